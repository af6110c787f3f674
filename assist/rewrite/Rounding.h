// Compares how a compiler rounds in each statement, before and after a patch.

#ifndef LOOPSMITH_ASSIST_REWRITE_ROUNDING_H
#define LOOPSMITH_ASSIST_REWRITE_ROUNDING_H

#include "assist/rewrite/CompiledCheck.h"
#include "assist/rewrite/LineOrigins.h"
#include "assist/rewrite/ObjectFacts.h"

namespace loopsmith::assist {

/// What the flags and the source leave to the compiler.
struct RoundingFreedom {
  /// The flag or pragma that lets it round as it likes, if there is one.
  std::string LooseFlag;
  std::vector<LooseRounding::Loop> LooseLoops;
  /// It decides by the source alone which product of a sum it would fuse.
  bool FusesBySource = false;
  /// Its vectorizer may drop a conversion to a narrower type and back.
  bool DropsConversions = false;
  /// The patch gives it new constants, from which it computes math functions
  /// and complex products more exactly than the program would.
  bool FoldsExactly = false;
  /// It may swap the arguments of Fortran's MIN and MAX, or of C's `fmin` and
  /// `fmax`.
  bool SwapsMax = false, SwapsFmax = false;
};

/// \p Origins has the files that the patch changes.
std::vector<CodeChange>
compareRounding(const ObjectFacts &Old, const ObjectFacts &New,
                std::map<std::string, LineOrigins> &Origins,
                const RoundingFreedom &Freedom);

} // namespace loopsmith::assist

#endif
