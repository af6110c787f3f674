// Finds the loop statements in source text, with no compiler. DWARF has no
// word for a loop, so this is all there is for binaries without records.

#ifndef LOOPSMITH_ANALYSIS_MODEL_LOOPSTATEMENTS_H
#define LOOPSMITH_ANALYSIS_MODEL_LOOPSTATEMENTS_H

#include "analysis/model/SourceStride.h"

#include <vector>

namespace loopsmith {

struct LoopStatement {
  unsigned Line, EndLine;
  /// 0 if unknown.
  unsigned Column = 0;
  /// The first line of the directives right before it, or 0.
  unsigned DirectiveLine = 0;
  /// A Fortran statement that may work on whole arrays.
  bool IsImplicit = false;
  SourceStride Stride = {};
};

/// In order of their first lines. \p Path only tells the language.
std::vector<LoopStatement> findLoopStatements(StringRef Path, StringRef Text);

} // namespace loopsmith

#endif
