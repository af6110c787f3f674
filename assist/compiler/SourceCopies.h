// Some builds compile a copy of each source, or what `sed` or `cpp` makes of
// it. A patch for the copy would be lost in the next build, so it is carried
// over to the original, line by line.

#ifndef LOOPSMITH_ASSIST_COMPILER_SOURCECOPIES_H
#define LOOPSMITH_ASSIST_COMPILER_SOURCECOPIES_H

#include "assist/edit/Edit.h"
#include "support/Error.h"

namespace loopsmith::assist {

/// False if \p Text cannot hold a directive of ours.
bool hasDirectiveWord(StringRef Text);
/// Whether the line is one of our directives, in any language.
bool isDirectiveLine(StringRef Line);

/// The file names that the original of \p Copy may have, its own first. For
/// `a.f90`, the others include `a.F90` and `a.f90.in`.
std::vector<std::string> namesOfOriginal(StringRef Copy);

enum class Likeness {
  /// Also if the copy has a directive that the original lacks.
  Unrelated,
  /// Most lines of the copy are in the original.
  Altered,
  /// The original has more directives, and is otherwise the same.
  SameCode,
  Same
};
Likeness likenessOf(StringRef Copy, StringRef Original);

/// The edits of \p Original that do what \p Edits do to \p Copy. It fails if
/// the build changes the edited lines or those of \p Nests, would change the
/// new text, or may give another build other declarations for them.
Expected<std::vector<Edit>> transferEdits(StringRef Copy, StringRef Original,
                                          ArrayRef<Edit> Edits,
                                          ArrayRef<LineRange> Nests = {});

} // namespace loopsmith::assist

#endif
