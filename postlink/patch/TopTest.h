// Tells a loop's test from its body.

#ifndef LOOPSMITH_POSTLINK_PATCH_TOPTEST_H
#define LOOPSMITH_POSTLINK_PATCH_TOPTEST_H

#include "postlink/loops/DecodedFunction.h"

namespace loopsmith {

/// The blocks that test the loop's condition before its body runs. A pass that
/// leaves from one of them is no trip. Empty if the test is at the bottom.
std::vector<unsigned> findTopTest(const DecodedFunction &Code, const Loop &Of);

} // namespace loopsmith

#endif
