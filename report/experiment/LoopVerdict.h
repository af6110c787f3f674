// A loop's diagnosis, in words.

#ifndef LOOPSMITH_REPORT_EXPERIMENT_LOOPVERDICT_H
#define LOOPSMITH_REPORT_EXPERIMENT_LOOPVERDICT_H

#include "analysis/experiment/LoopDiagnosis.h"
#include "report/document/Document.h"

namespace loopsmith {

/// The verdict, and then the compiler's remark.
void addVerdict(const MeasuredLoop &Loop, const LoopDiagnosis &Found,
                Page &Into);

/// What each other method says, and why it differs if it does.
ItemList listMethods(const MeasuredLoop &Loop, const LoopDiagnosis &Found);

} // namespace loopsmith

#endif
