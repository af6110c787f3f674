// The names that a project's code mentions anywhere, also in comments and in
// branches that the build leaves out. It serves only to rule remedies out.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_WORKSPACE_SOURCEWORDS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_WORKSPACE_SOURCEWORDS_H

#include "assist/optimize/workspace/Workspace.h"

#include "llvm/ADT/StringMap.h"

namespace loopsmith::assist {

/// Stands for a comparison of a value with itself, the old test for NaN.
inline constexpr char SelfComparison[] = "x != x";

class SourceWords {
public:
  /// Reads the project's code, and the files \p Others.
  SourceWords(const Workspace &Space, const std::set<std::string> &Others);

  /// As in "solver.c:12 uses errno", for the first of \p Names that is used.
  /// Letter case does not count. A directive's name is given as "omp atomic".
  std::optional<std::string> findUse(ArrayRef<StringRef> Names) const;

private:
  void addLine(StringRef Line, const std::string &File, unsigned Number);

  /// The first place of each.
  llvm::StringMap<std::string> Places;
};

} // namespace loopsmith::assist

#endif
