// The forms that a variant can give to one memory access of a loop. None of
// them changes a byte of the program's memory. In what they make, fs stands for
// the thread's probe::Scratch.

#ifndef LOOPSMITH_POSTLINK_VARIANTS_ACCESSEDITOR_H
#define LOOPSMITH_POSTLINK_VARIANTS_ACCESSEDITOR_H

#include "postlink/isa/X86Encoding.h"
#include "postlink/variants/LoopSlices.h"

namespace loopsmith {

class AccessEditor {
public:
  /// The registers of \p Busy are left alone.
  AccessEditor(const LoopSlices &Loop, const Slice &Kept, RegisterSet Busy);

  /// These add to Made, for the instruction at a position of the body.
  ///
  /// As it is, but for a slot. It must store to nothing else.
  void keep(unsigned Position);
  /// At its own address, where a store puts back what was there.
  void keepAddress(unsigned Position);
  /// Likewise, but without the arithmetic.
  void keepAccessOnly(unsigned Position);
  void moveToCache(unsigned Position);
  /// Arithmetic takes a register for its memory operand, and anything else only
  /// gives its vector register an ordinary value.
  void dropAccess(unsigned Position);
  void prefetch(unsigned Position, int64_t Distance);
  /// What must run before the loop.
  void prepare();

  /// Notes a failure if there is no \p Code.
  void add(std::optional<Instruction> Code);

  std::vector<Instruction> Made;
  bool HasFailed = false;

private:
  std::optional<Instruction> move(Register Name, x86::Operand Place,
                                  bool Stores) const;
  void addOnScratch(std::optional<Instruction> Code, uint32_t Offset);
  void storeBack(unsigned Position);
  std::optional<unsigned> findFeedingStore(unsigned Position) const;
  bool isRewritten(unsigned Position) const;
  bool mayChangeFlags(unsigned Position) const;

  const LoopSlices &Loop;
  const Slice &Kept;
  Register SpareGeneral = NoRegister, SpareVector = NoRegister;
  bool IsAvx = false;
  unsigned VectorBytes = 16;
  /// By position: each access's line among the stand-ins for arrays.
  std::vector<uint32_t> Lines;
};

} // namespace loopsmith

#endif
