// What can be told of text that the preprocessor keeps from the parser, but
// that another build of the program may compile.

#ifndef LOOPSMITH_ASSIST_PROGRAM_UNREADCODE_H
#define LOOPSMITH_ASSIST_PROGRAM_UNREADCODE_H

#include "support/Error.h"

namespace loopsmith::assist {

struct SoughtName {
  StringRef Name;
  bool IgnoresCase = false;

  /// The text that follows each place where \p Text has it as a word.
  std::vector<StringRef> usesIn(StringRef Text) const;
  /// Whether \p Line, from after its `#`, defines another macro with it.
  bool isInMacro(StringRef Line) const;
  /// Whether \p Line, a `#include` from after its `#` or Fortran's INCLUDE, may
  /// bring it into \p File. Any file may that is not found beside that one.
  bool mayBeIncluded(StringRef Line, StringRef File) const;
};

/// Whether a variable is given a value if \p Rest follows it.
bool startsAssignment(StringRef Rest);

} // namespace loopsmith::assist

#endif
