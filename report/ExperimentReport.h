// An experiment, for people to read.

#ifndef LOOPSMITH_REPORT_EXPERIMENTREPORT_H
#define LOOPSMITH_REPORT_EXPERIMENTREPORT_H

#include "analysis/Experiment.h"

namespace loopsmith {

/// One screen: where the time goes, and what to do first.
std::string renderSummary(const Experiment &Run);

/// One page that needs no other file. It belongs in htmlReportPath().
std::string renderHtml(const Experiment &Run);

/// "Directory/report/index.html".
std::string htmlReportPath(StringRef Directory);

} // namespace loopsmith

#endif
