// An experiment, for people to read.

#ifndef LOOPSMITH_REPORT_EXPERIMENT_EXPERIMENTREPORT_H
#define LOOPSMITH_REPORT_EXPERIMENT_EXPERIMENTREPORT_H

#include "analysis/experiment/Experiment.h"
#include "report/document/Document.h"

namespace loopsmith {

/// One screen: where the time goes, and what to do first.
/// Its hints name \p Directory as the place of the experiment. It takes 80
/// columns, and up to \p Width where a name would be cut otherwise.
std::string renderSummary(const Experiment &Run, const std::string &Directory,
                          size_t Width = 80);

/// Its detail pages refer to \p Run.
Document makeDocument(const Experiment &Run);

/// saveExperiment(), and the HTML report.
Error saveWithReport(const Experiment &Run, StringRef Directory);

/// "Directory/report/index.html".
std::string htmlReportPath(StringRef Directory);

} // namespace loopsmith

#endif
