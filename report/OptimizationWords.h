// The phrases that the text and HTML reports of `optimize` share.

#ifndef LOOPSMITH_REPORT_OPTIMIZATIONWORDS_H
#define LOOPSMITH_REPORT_OPTIMIZATIONWORDS_H

#include "analysis/experiment/Optimization.h"

namespace loopsmith {

std::string nameOf(TriedCandidate::Kind Verdict);
/// What became of the candidate, for people: "did not compile".
std::string describeFate(TriedCandidate::Kind Verdict);
std::string verdictOf(const Optimization &Result);
/// Empty if nothing is left open.
std::string budgetOf(const Optimization &Result);
/// Empty if nothing was timed in place.
std::string inPlaceCheckOf(const Optimization &Result);
/// Whether the results were identical, or how far they moved.
std::string resultsOf(const Optimization &Result);
/// Why its figures differ from each other. May be empty.
std::string differencesOf(const Optimization &Result);
/// Empty if there is no smaller patch.
std::string smallestOf(const Optimization &Result);
/// At most \p Most of the lines that were left out, and how many more there
/// are.
std::vector<std::string> leftOutOf(const Optimization &Result, size_t Most);
std::string offerOf(const Optimization &Result);
bool hasSettings(const Optimization &Result);
std::string checkOf(const Optimization &Result);
std::string placeOf(const TriedNest &Nest);

} // namespace loopsmith

#endif
