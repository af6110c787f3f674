// Comparisons, scaling and stability, for people and for programs. The JSON is
// that of docs/studies.schema.json.

#ifndef LOOPSMITH_REPORT_STUDIES_STUDYREPORTS_H
#define LOOPSMITH_REPORT_STUDIES_STUDYREPORTS_H

#include "analysis/studies/Comparison.h"
#include "analysis/studies/Scaling.h"
#include "analysis/studies/Stability.h"
#include "report/document/Document.h"

namespace loopsmith {

/// The detail pages refer to \p Result.
Document makeDocument(const Comparison &Result);
Document makeDocument(const ScalingStudy &Study);
Document makeDocument(const StabilityStudy &Study);

std::string renderJson(const Comparison &Result);
std::string renderJson(const ScalingStudy &Study);
std::string renderJson(const StabilityStudy &Study);

/// With the title of a series, and no pages yet.
Document startDocument(const Series &Done, StringRef Study);

} // namespace loopsmith

#endif
