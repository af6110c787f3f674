// Line differences between two texts.

#ifndef LOOPSMITH_ASSIST_EDIT_DIFF_H
#define LOOPSMITH_ASSIST_EDIT_DIFF_H

#include "assist/edit/Edit.h"
#include "support/Error.h"

#include <string>
#include <vector>

namespace loopsmith::assist {

/// Each line keeps its line ending.
std::vector<StringRef> splitLines(StringRef Text);

/// The indices, in \p Old and in \p New, of a common subsequence. It is a
/// longest one unless the two differ in thousands of lines.
std::vector<std::pair<size_t, size_t>> commonLines(ArrayRef<StringRef> Old,
                                                   ArrayRef<StringRef> New);

/// Whole lines, so that the edits of different changes can be combined.
std::vector<Edit> editsBetween(StringRef Old, StringRef New);

/// How many lines a patch between the two adds and removes.
size_t changedLines(StringRef Old, StringRef New);

/// A patch for `patch -p1` and `git apply`; empty if the texts are equal.
std::string unifiedDiff(StringRef Path, StringRef Old, StringRef New);

} // namespace loopsmith::assist

#endif
