// A host's ceilings, for people to read.

#ifndef LOOPSMITH_REPORT_MACHINEREPORT_H
#define LOOPSMITH_REPORT_MACHINEREPORT_H

#include "analysis/experiment/Roofline.h"
#include "report/document/Document.h"

namespace loopsmith {

Table peakTable(const Ceilings &Machine);
Table bandwidthTable(const Ceilings &Machine);

/// "L2 cache" or "256-bit peak", as drawRoofs() calls that line.
std::string describeRoof(const RooflinePoint &Point);

/// The roofs of one of so many threads, over these intensities.
Chart drawRoofs(const Ceilings &Machine, unsigned Threads, StringRef Precision,
                double From, double To);

Document makeDocument(const Ceilings &Machine);

} // namespace loopsmith

#endif
