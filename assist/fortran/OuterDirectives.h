// What the OpenMP, OpenACC and vector directives around a nest mean for it.

#ifndef LOOPSMITH_ASSIST_FORTRAN_OUTERDIRECTIVES_H
#define LOOPSMITH_ASSIST_FORTRAN_OUTERDIRECTIVES_H

#include "assist/fortran/Values.h"

namespace loopsmith::assist::fortran {

/// Call once \p Model has its root.
void readOuterDirectives(const NestContext &Context, Nest &Model);

} // namespace loopsmith::assist::fortran

#endif
