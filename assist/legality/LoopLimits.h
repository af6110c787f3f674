// Finds the values that the counter of a loop takes.

#ifndef LOOPSMITH_ASSIST_LEGALITY_LOOPLIMITS_H
#define LOOPSMITH_ASSIST_LEGALITY_LOOPLIMITS_H

#include "assist/legality/ValueModel.h"

namespace loopsmith::assist {

/// Empty if \p Loop moves its counter, and only it does. Else the reason, to
/// follow "the loop on line 9 ".
std::string whyUncounted(const ValueModel &Values, const Stmt &Loop);
/// The counter starts at the one of these that is furthest along. Call it
/// before the counter is bound.
std::vector<IntegerValue> startsOf(ValueModel &Values, const Stmt &Loop);
/// Fills in the bounds of \p Loop, and what they assume. The counter must be
/// bound.
void findLimits(ValueModel &Values, ArrayRef<IntegerValue> Starts, Node &Loop);
/// The one value at which the counter starts, which may be an element of an
/// index array. Call it before the counter is bound.
std::optional<IntegerValue> listedStartOf(ValueModel &Values, const Stmt &Loop,
                                          ArrayRef<IntegerValue> Starts);
/// Sets LoopBounds::Listed if \p Loop, which lacks a limit, runs over a list.
void findListedLimits(ValueModel &Values, const IntegerValue &Start,
                      Node &Loop);
/// Adds to \p Reached, the tests under which \p Loop is reached, those for its
/// body. Leaves it absent if there are none that can be made before the region.
void enterLoop(const Region &Source, const Node &Loop,
               std::optional<std::vector<Polynomial>> &Reached);

} // namespace loopsmith::assist

#endif
