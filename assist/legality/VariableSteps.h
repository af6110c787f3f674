// Gives a counter to a DO loop whose step is not a constant:
//
//   do i = first, last, step
//   do i_index = 0, (last - first + step)/step - 1
//     i = first + i_index*step
//
// As in Inductions.h, the short form is printed where the long one is
// untouched.

#ifndef LOOPSMITH_ASSIST_LEGALITY_VARIABLESTEPS_H
#define LOOPSMITH_ASSIST_LEGALITY_VARIABLESTEPS_H

#include "assist/legality/Region.h"

namespace loopsmith::assist {

/// Leaves \p Loop as it is unless it is such a loop, with limits that do not
/// change in it and a variable that is not read afterwards.
void countVariableSteps(Region &Source, Stmt &Loop);

} // namespace loopsmith::assist

#endif
