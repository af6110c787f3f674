// Looks backwards through a function for what gave a register its value.

#ifndef LOOPSMITH_POSTLINK_LOOPS_DEFINITIONS_H
#define LOOPSMITH_POSTLINK_LOOPS_DEFINITIONS_H

#include "postlink/loops/ControlFlow.h"

#include <map>

namespace loopsmith {

/// The point just before an instruction, or at the end of a block.
struct Place {
  unsigned Block, Position;
};

class Definitions {
public:
  Definitions(const Image &Binary, const ControlFlow &Graph)
      : Binary(Binary), Graph(Graph) {}

  ArrayRef<Instruction> instructions(unsigned Block);
  const Instruction &at(Place Where) {
    return instructions(Where.Block)[Where.Position];
  }
  Place endOf(unsigned Block) {
    return {Block, unsigned(instructions(Block).size())};
  }

  struct Reaching {
    /// The nearest first.
    llvm::SmallVector<Place, 2> Places;
    /// False if the caller's value may reach too, or the search gave up.
    bool Complete = true;
  };
  Reaching find(Place Before, Register Reg);

  /// The value that \p Reg has at \p Before on every path, if it is constant.
  std::optional<int64_t> constant(Place Before, Register Reg,
                                  unsigned Depth = 0);

private:
  const Image &Binary;
  const ControlFlow &Graph;
  std::map<unsigned, std::vector<Instruction>> Decoded;
};

/// What \p Writer makes of \p Reg, if we can follow it.
const IntegerEffect *effectOn(const Instruction &Writer, Register Reg);

} // namespace loopsmith

#endif
