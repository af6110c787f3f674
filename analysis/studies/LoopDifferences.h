// What one build did to a loop that another did not, and how to ask for it.

#ifndef LOOPSMITH_ANALYSIS_STUDIES_LOOPDIFFERENCES_H
#define LOOPSMITH_ANALYSIS_STUDIES_LOOPDIFFERENCES_H

#include "analysis/studies/Matching.h"

namespace loopsmith {

/// Two single runs of one program may differ by this factor through noise
/// alone.
inline constexpr double SingleRunAllowance = 1.2;

struct LoopDifference {
  /// The index of the matched loop, of the run that has it, and of one that
  /// lacks it.
  size_t Loop = 0, Has = 0, Lacks = 0;
  /// "vectorized", "wider-vectors", "interchanged", "fully-unrolled",
  /// "unrolled", "inlined" or "fused-multiply-add".
  std::string Kind;
  /// Completes "the one build ...".
  std::string Message;
  /// A line to put before the statement at File and Line, for `rewrite`; or
  /// else compiler flags. Both may be empty, and are unless IsMeasured.
  std::string Directive, Flags, File;
  unsigned Line = 0;
  /// Of the loop, in the run that has it over the other.
  std::optional<double> Speedup;
  /// The samples show the speedup beyond their noise. Otherwise it is modelled.
  bool IsMeasured = false;
};

/// In the order of \p Loops. What is no faster is left out.
std::vector<LoopDifference> findDifferences(RunList Runs,
                                            ArrayRef<MatchedLoop> Loops);

/// For one iteration of the source loop, by the model.
std::optional<double> cyclesPerSourceIteration(const StaticLoop &Loop);

} // namespace loopsmith

#endif
