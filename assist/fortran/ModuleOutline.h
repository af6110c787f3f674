// What a Fortran file offers to others and takes from them, by its syntax
// alone.

#ifndef LOOPSMITH_ASSIST_FORTRAN_MODULEOUTLINE_H
#define LOOPSMITH_ASSIST_FORTRAN_MODULEOUTLINE_H

#include "assist/compiler/ContentCache.h"
#include "assist/fortran/Flags.h"
#include "assist/fortran/SourceLines.h"

namespace loopsmith::assist::fortran {

/// Names are in lower case.
struct ModuleOutline {
  struct Use {
    std::string Module;
    /// The file has a submodule of it, which also sees its private names.
    bool IsParent = false;
    /// It is among the module's own declarations, so the names are passed on.
    bool IsOfModule = false;
    bool HasOnly = false;
    std::vector<std::string> Only = {};
    /// Empty unless the statement can be blanked out of the file.
    Span Text = {};
  };

  std::vector<std::string> Modules;
  std::vector<Use> Uses;
  /// At least the names that its modules declare or rename.
  std::vector<std::string> Declared;
  /// All names but those that only a `USE` statement lists.
  std::vector<std::string> Mentioned;
  /// It is one module that is the same in every build, and that offers nothing
  /// without a name, such as an operator.
  bool IsSimple = false;
  /// Its names are private by default.
  bool IsPrivate = false;
  /// Flang can parse it, and can do so with the lines of widened().
  bool IsParsed = false, IsWide = false;
};

/// \p Code has the offsets of \p Source. The result is not simple.
ModuleOutline outlineOf(const SourceLines &Source, const Tree &Code);

/// Parses \p Source, unless \p Cache, which may be null, has the answer.
ModuleOutline readOutline(SourceLines Source, const Settings &Flags,
                          ContentCache *Cache);

/// Whether the line may bring in the text of another file.
bool mayInclude(const SourceLines &Source, const SourceLine &Line);

/// The compiler provides it.
bool isIntrinsicModule(StringRef Name);

} // namespace loopsmith::assist::fortran

#endif
