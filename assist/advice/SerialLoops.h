// Says of the loops that a scaling study found serial whether they can get
// threads.

#ifndef LOOPSMITH_ASSIST_ADVICE_SERIALLOOPS_H
#define LOOPSMITH_ASSIST_ADVICE_SERIALLOOPS_H

#include "analysis/studies/Scaling.h"

namespace loopsmith::assist {

void reviewSerialLoops(ScalingStudy &Study, ArrayRef<Experiment> Runs);

} // namespace loopsmith::assist

#endif
