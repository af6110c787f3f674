// What a macro stands for, which decides how a patch allows for other values.

#ifndef LOOPSMITH_ASSIST_C_MACROROLE_H
#define LOOPSMITH_ASSIST_C_MACROROLE_H

#include "assist/c/Catalogue.h"

namespace loopsmith::assist {

enum class MacroRole {
  Number,
  /// Such as `restrict` or `static inline`.
  Qualifier,
  RealType,
  SignedType,
  UnsignedType,
  Code
};

/// The macros that \p Macro names are taken as they are at \p Place.
MacroRole roleOf(const Catalogue &Unit, const clang::MacroInfo &Macro,
                 clang::SourceLocation Place);

/// Conditions in C that hold while \p Name is an integer type like the one that
/// \p Macro has now.
std::string testForIntegerType(const Catalogue &Unit, StringRef Name,
                               const clang::MacroInfo &Macro, MacroRole Role);

} // namespace loopsmith::assist

#endif
