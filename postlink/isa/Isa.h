// Everything that differs between instruction sets.

#ifndef LOOPSMITH_POSTLINK_ISA_ISA_H
#define LOOPSMITH_POSTLINK_ISA_ISA_H

#include "postlink/image/Image.h"
#include "postlink/isa/Instruction.h"

namespace loopsmith {

/// A vector instruction wanted by what it does, for modelling.
struct VectorForm {
  Operation Op = Operation::Move;
  bool IsFloat = false, Loads = false, Stores = false;
  unsigned ElementBits = 64, Bits = 128;
};

/// Safe to share between threads.
class Isa {
public:
  static const Isa &get(Architecture Target);
  virtual ~Isa() = default;

  /// Both read the instruction at the front of \p Bytes, if it is a valid one.
  /// step() is several times faster.
  virtual std::optional<Step> step(ArrayRef<uint8_t> Bytes,
                                   uint64_t Address) const = 0;
  virtual std::optional<Instruction> decode(ArrayRef<uint8_t> Bytes,
                                            uint64_t Address) const = 0;
  /// Assembly; Intel syntax on x86-64.
  virtual std::string text(const Instruction &Decoded) const = 0;
  /// A typical instruction of that form, on arbitrary registers.
  virtual std::optional<Instruction> typical(const VectorForm &Form) const = 0;

  virtual std::string registerName(Register R) const = 0;
  /// The number that DWARF gives a general register.
  virtual unsigned dwarfNumber(Register R) const = 0;
  virtual Register stackPointer() const = 0;
  virtual Register framePointer() const = 0;
};

} // namespace loopsmith

#endif
