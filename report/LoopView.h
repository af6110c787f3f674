// One loop's part of the HTML report.

#ifndef LOOPSMITH_REPORT_LOOPVIEW_H
#define LOOPSMITH_REPORT_LOOPVIEW_H

#include "analysis/Experiment.h"

namespace loopsmith {

/// The values for one element of {{#loops}} in assets/experiment.html. Links
/// lead only to the first \p Shown loops.
nlohmann::ordered_json viewLoop(const Experiment &Run, const MeasuredLoop &Loop,
                                size_t Shown);

} // namespace loopsmith

#endif
