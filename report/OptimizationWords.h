// The phrases that the text and HTML reports of `optimize` share.

#ifndef LOOPSMITH_REPORT_OPTIMIZATIONWORDS_H
#define LOOPSMITH_REPORT_OPTIMIZATIONWORDS_H

#include "analysis/Optimization.h"

namespace loopsmith {

std::string nameOf(TriedCandidate::Kind Verdict);
std::string verdictOf(const Optimization &Result);
/// Empty if nothing is left open.
std::string budgetOf(const Optimization &Result);
/// Empty if nothing was timed in place.
std::string inPlaceCheckOf(const Optimization &Result);
/// What the user must know of the results. Empty if they are the very same.
std::string roundingOf(const Optimization &Result);
std::string offerOf(const Optimization &Result);
bool hasSettings(const Optimization &Result);
std::string checkOf(const Optimization &Result);
std::string placeOf(const TriedNest &Nest);

} // namespace loopsmith

#endif
