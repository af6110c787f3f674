// Carries out the directives that stand in a source file.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_REWRITEUNIT_H
#define LOOPSMITH_ASSIST_TRANSFORMS_REWRITEUNIT_H

#include "assist/nest/Frontend.h"

namespace loopsmith::assist {

struct Refusal {
  SourcePosition Position;
  /// "cause [rule]".
  std::string Cause;
};

struct UnitRewrite {
  /// By file. Not to be used if there are refusals.
  std::map<std::string, std::vector<Edit>> Edits;
  std::vector<Refusal> Refusals;
};

/// Directives on loops inside one another act on one nest, in the order
/// written.
UnitRewrite rewriteUnit(const SourceUnit &Unit);

} // namespace loopsmith::assist

#endif
