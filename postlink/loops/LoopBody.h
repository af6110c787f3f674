// What one iteration of a loop does: its instructions and paths, the registers
// that count, and the addresses that it walks through.

#ifndef LOOPSMITH_POSTLINK_LOOPS_LOOPBODY_H
#define LOOPSMITH_POSTLINK_LOOPS_LOOPBODY_H

#include "postlink/loops/LoopForest.h"

namespace loopsmith {

/// A general register that every path round the loop changes by one amount.
struct Induction {
  Register Reg = NoRegister;
  /// Empty if the amount is fixed during the loop, but not a constant.
  std::optional<int64_t> Step;
  /// The width of the narrowest arithmetic on it: it wraps round there.
  unsigned Bits = 64;
  /// The address of the one instruction that writes it in the loop, or 0 if
  /// there are several.
  uint64_t Update = 0;
};

enum class Stride { Zero, Unit, Constant, Unknown, Indirect };

struct Access {
  /// Indices into LoopBody::Instructions, and into that one's Memory.
  unsigned Position, Operand;
  /// In bytes from the stream's first access.
  int64_t Offset;
};

/// Accesses that advance together through one array.
struct Stream {
  Stride Kind = Stride::Unknown;
  /// Bytes per machine iteration, if constant.
  std::optional<int64_t> Step;
  /// A spill slot or a local variable.
  bool OnStack = false;
  /// The registers whose values at the header the addresses are made from.
  RegisterSet Origins;
  /// The constant part of the first access's address.
  int64_t Constant = 0;
  llvm::SmallVector<Access, 2> Accesses;
};

struct BodyBlock {
  /// Its index in the function's control flow.
  unsigned Block;
  /// Its instructions.
  unsigned Begin, End;
  /// Indices of the body's blocks that follow within one iteration. An inner
  /// loop is stepped over.
  llvm::SmallVector<unsigned, 2> Next;
  bool IsLatch = false;
  /// What the inner loops that directly follow it write.
  RegisterSet Clobbers;
};

struct LoopBody {
  /// Without inner loops; in the order of Loop::Blocks.
  std::vector<BodyBlock> Blocks;
  std::vector<Instruction> Instructions;
  /// The ways from the header back to it. Saturates at UINT32_MAX.
  uint32_t PathCount = 0;
  /// As indices into Blocks: all of them, or above MaxPaths an even sample.
  std::vector<std::vector<unsigned>> Paths;
  static constexpr unsigned MaxPaths = 8;

  std::vector<Induction> Inductions;
  std::vector<Stream> Streams;
  /// Of the whole loop, inner loops too.
  RegisterSet Writes;
};

/// \p Decoded has the instructions of every block, or is empty.
LoopBody readLoopBody(const Image &Binary, const ControlFlow &Graph,
                      ArrayRef<Loop> Forest, unsigned Index,
                      ArrayRef<std::vector<Instruction>> Decoded = {});

} // namespace loopsmith

#endif
