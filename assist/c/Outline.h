// Moves a version into a function whose pointer parameters are `restrict`.
// Compilers act on the qualifier there, and mostly ignore it on local pointers.
// C gets a static function, C++ a lambda that is called on the spot.

#ifndef LOOPSMITH_ASSIST_C_OUTLINE_H
#define LOOPSMITH_ASSIST_C_OUTLINE_H

#include "assist/c/CRegion.h"

namespace loopsmith::assist {

struct Outlined {
  /// Goes before the nest's function. Empty for a lambda.
  std::string Definition;
  /// Goes where the nest was, from its first character.
  std::string Call;
  /// More operands for the guard.
  std::vector<std::string> Tests;
  /// The variables that the function has copies of, and its caller may not use.
  std::vector<std::string> Unused;
};

/// \p Suffix tells apart the functions for the versions of one region.
Expected<Outlined> outline(const CRegion &Source, Stmt Code, int Indent,
                           StringRef Suffix);

} // namespace loopsmith::assist

#endif
