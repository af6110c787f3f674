// An experiment, for people to read.

#ifndef LOOPSMITH_REPORT_EXPERIMENTREPORT_H
#define LOOPSMITH_REPORT_EXPERIMENTREPORT_H

#include "report/RunTables.h"

namespace loopsmith {

/// One screen: where the time goes, and what to do first.
std::string renderSummary(const Experiment &Run);

/// One table in full, as text.
std::string renderTable(const Experiment &Run, const RunTable &Which);

/// One page that needs no other file. It belongs in htmlReportPath().
std::string renderHtml(const Experiment &Run);

/// saveExperiment(), and the page.
Error saveWithReport(const Experiment &Run, StringRef Directory);

/// "Directory/report/index.html".
std::string htmlReportPath(StringRef Directory);

} // namespace loopsmith

#endif
