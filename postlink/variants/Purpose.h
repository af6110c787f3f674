// Why each instruction of a loop is there.

#ifndef LOOPSMITH_POSTLINK_VARIANTS_PURPOSE_H
#define LOOPSMITH_POSTLINK_VARIANTS_PURPOSE_H

#include "postlink/loops/LoopBody.h"

namespace loopsmith {

enum class Purpose : uint8_t {
  /// Counting, the exit test and the jumps that close or leave the loop.
  Control,
  /// A jump between the loop's own paths.
  Branch,
  Address,
  /// A move to or from a place that is the same in every iteration.
  Spill,
  /// A register copy, a constant, a shuffle or a no-op.
  Glue,
  /// A call, a prefetch or a system instruction.
  Other,
  /// Arithmetic, a load or a store that could be a vector one.
  Work
};

struct Usage {
  Purpose Why = Purpose::Work;
  /// The stream of its memory operand, if it has one.
  const Stream *Walks = nullptr;
  /// In bytes from that stream's first access.
  int64_t Offset = 0;
  /// The data that it really works on. Moves and bitwise instructions do not
  /// tell, so theirs is taken from the arithmetic that they serve.
  uint16_t ElementBits = 0, Lanes = 1;

  /// The size of an element in memory.
  uint16_t AccessBits = 0;
  /// A vector access that is not aligned if its stream's lowest one is.
  bool IsMisaligned = false;

  bool isPackable() const { return Why == Purpose::Work; }
  unsigned bits() const { return ElementBits * Lanes; }
};

/// One for each instruction of \p Body, which they point into.
std::vector<Usage> findUsage(const ControlFlow &Graph, const Loop &Of,
                             const LoopBody &Body);

/// Floating-point work other than moving data.
inline bool isFloatArithmetic(const Instruction &Code) {
  return Code.IsFloat && Code.Op != Operation::Move &&
         Code.Op != Operation::Shuffle && !Code.IsZeroIdiom;
}

/// It touches no vector, mask or x87 register.
inline bool isScalarInteger(const Instruction &Code) {
  static const RegisterSet Plain =
      RegisterSet::general() | RegisterSet::flags();
  return Code.isCall() || ((Code.Reads | Code.Writes) - Plain).empty();
}

} // namespace loopsmith

#endif
