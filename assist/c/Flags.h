// How Clang must be asked to read a file as the build's compiler does.

#ifndef LOOPSMITH_ASSIST_C_FLAGS_H
#define LOOPSMITH_ASSIST_C_FLAGS_H

#include "assist/compiler/Compiler.h"

namespace loopsmith::assist {

struct ParserSetup {
  std::vector<std::string> Arguments;
  /// The compiler's folder for `stddef.h` and its intrinsics, if it has one.
  /// Clang can read only those of its headers that it lacks itself.
  std::string OwnHeaders;
  bool StrictAliasing = true;
  /// Why no proof about the file would hold. Empty if there is no such reason.
  std::string Obstacle;
};

ParserSetup readFlags(const Compiler &Real);

/// Whether an argument of GCC's `optimize` pragma or attribute, such as
/// `"O3,unroll-loops"`, leaves the meaning of the code alone.
bool isHarmlessOptimization(StringRef Literal);
/// Whether such a string lets the compiler round as it likes.
bool isFastMath(StringRef Literal);

} // namespace loopsmith::assist

#endif
