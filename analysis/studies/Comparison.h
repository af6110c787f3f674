// Runs or binaries side by side. Ratios are to the first.

#ifndef LOOPSMITH_ANALYSIS_STUDIES_COMPARISON_H
#define LOOPSMITH_ANALYSIS_STUDIES_COMPARISON_H

#include "analysis/statistics/Speedup.h"
#include "analysis/studies/Contender.h"
#include "analysis/studies/LoopDifferences.h"

namespace loopsmith {

struct ComparedRun : Contender {
  /// Empty for a binary that was not run.
  std::optional<double> MedianSeconds;
  /// Above 1 it is faster than the first. Its interval is the 99% one of the
  /// runs if Pairs is set, and else the allowance for single runs.
  std::optional<Speedup> Gain;
  /// Of the function with most time.
  CompileUnit Unit;
  /// Over the user's loops, by time or else by number: the share that all the
  /// others have too, the same without loops that some have unrolled, and the
  /// mean vectorization ratio of the innermost.
  std::optional<double> MatchedShare, DirectlyMatchedShare, Vectorization;

  /// "faster", "slower", "same" if noise could explain it, or "unknown".
  const char *verdict() const;
  /// By more than \p Share, at the end of the interval that favours it.
  bool isSlowerBy(double Share) const {
    return Gain && 1 / Gain->High > 1 + Share;
  }
};

/// The source loops that have an issue.
struct IssueCount {
  std::string Rule;
  std::vector<unsigned> ByRun;
  /// Those that have it in every run, and in some but not all.
  unsigned InAll = 0, InSome = 0;
};

struct Comparison {
  std::vector<ComparedRun> Runs;
  std::vector<MatchedFunction> Functions;
  std::vector<MatchedLoop> Loops;
  std::vector<LoopDifference> Differences;
  std::vector<IssueCount> Issues;
  std::vector<std::string> Warnings;

  bool isTimed() const { return Runs[0].MedianSeconds.has_value(); }
  /// The machine loop that stands for \p Row in a run; null if there is none.
  const StaticLoop *codeOf(const MatchedLoop &Row, size_t Run) const {
    return Row.Runs[Run] ? &Runs[Run].Run.Loops[Row.Runs[Run]->Parts[0]].Code
                         : nullptr;
  }
};

/// Takes two or more. Fails, with the reason, if they cannot be compared.
Expected<Comparison> compare(std::vector<Contender> Contenders);

} // namespace loopsmith

#endif
