// Changes to the bytes of a source file.

#ifndef LOOPSMITH_ASSIST_EDIT_EDIT_H
#define LOOPSMITH_ASSIST_EDIT_EDIT_H

#include "support/Error.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace loopsmith::assist {

/// Replaces the bytes from Begin up to End.
struct Edit {
  size_t Begin = 0, End = 0;
  std::string Text;
  /// Set for a definition that several rewrites rely on. Of those with the same
  /// scope and text, only the first in the file is made.
  std::optional<size_t> SharedIn = {};
  /// Where Text goes on with the code that it replaces, kept as a fallback.
  size_t OriginalAt = SIZE_MAX;
  /// Text with each statement on the lines that it had, if layout changed
  /// those.
  std::string Unformatted = {};
  /// Text has new OpenMP directives, which need a build with OpenMP.
  bool StartsThreads = false;
};

using EditsByFile = std::map<std::string, std::vector<Edit>>;
/// Contents that stand in for the files at these absolute paths.
using Overlay = std::map<std::string, std::string>;

struct LineRange {
  unsigned First = 0, Last = 0;
  bool contains(unsigned Line) const { return First <= Line && Line <= Last; }
};

struct EditedText {
  std::string Text;
  /// For each edit, in the order given: the lines of Text that it wrote. For
  /// one that wrote nothing, First is where it stands and Last is 0.
  std::vector<LineRange> Written;
  /// And where its text starts in Text. Absent if it was not made.
  std::vector<std::optional<size_t>> Offsets;
};

bool startsThreads(const EditsByFile &Edits);

/// The edits may come in any order, and must not overlap.
EditedText applyEdits(StringRef Original, ArrayRef<Edit> Edits);
/// The same code, in which the compiled check can tell each line's origin.
std::string applyUnformatted(StringRef Original, std::vector<Edit> Edits);

} // namespace loopsmith::assist

#endif
