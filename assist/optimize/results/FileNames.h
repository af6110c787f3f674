// Matches up files whose names hold a date, a process id or random letters.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_FILENAMES_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_FILENAMES_H

#include "support/Error.h"

#include <string>
#include <vector>

namespace loopsmith::results {

/// The name with "#" for each run of digits.
std::string namePattern(StringRef Name);

/// Pairs of indices into the two lists, which have no name in common. Names of
/// one pattern are paired in the order of their numbers. Those that are left
/// are paired if they differ in long words only, as the names from mkstemp()
/// do.
std::vector<std::pair<size_t, size_t>> matchNames(ArrayRef<StringRef> Mine,
                                                  ArrayRef<StringRef> Theirs);

} // namespace loopsmith::results

#endif
