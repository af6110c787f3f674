// What the compiler made of rewritten code, as plain data.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_VERIFICATION_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_VERIFICATION_H

#include "analysis/model/StaticLoop.h"

namespace loopsmith {

struct VerifiedPart {
  std::string File;
  unsigned Line = 0;
  /// The transformations, as they were asked for.
  std::string Request, Compiler, Cpu;
  /// Innermost machine loops. Those of After have the lines of the new text,
  /// and leave out the original where it was kept as a fallback.
  std::vector<StaticLoop> Before, After;

  /// For each transformation that the compiler is free to ignore.
  struct Verdict {
    std::string Name;
    /// Absent if the code does not show it.
    std::optional<bool> Honoured;
    std::string Evidence;
  };
  std::vector<Verdict> Verdicts;
};

} // namespace loopsmith

#endif
