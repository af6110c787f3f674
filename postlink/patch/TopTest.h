// Tells a loop's test from its body.

#ifndef LOOPSMITH_POSTLINK_PATCH_TOPTEST_H
#define LOOPSMITH_POSTLINK_PATCH_TOPTEST_H

#include "postlink/loops/LoopForest.h"

#include <map>

namespace loopsmith {

/// The instructions of a loop, by the index of their block.
using DecodedBlocks = std::map<unsigned, std::vector<Instruction>>;

/// The blocks that test the loop's condition before its body runs. A pass that
/// leaves from one of them is no trip. Empty if the test is at the bottom.
std::vector<unsigned> findTopTest(const Image &Binary, const ControlFlow &Graph,
                                  const Loop &Of, const DecodedBlocks &Blocks);

} // namespace loopsmith

#endif
