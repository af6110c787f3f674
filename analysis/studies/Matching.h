// The functions and source loops of several runs, side by side. The runs may be
// of one binary, of one source under different compilers, or of changed
// sources.

#ifndef LOOPSMITH_ANALYSIS_STUDIES_MATCHING_H
#define LOOPSMITH_ANALYSIS_STUDIES_MATCHING_H

#include "analysis/experiment/Categories.h"
#include "analysis/experiment/Experiment.h"

namespace loopsmith {

/// What one run spent in a function or a loop.
struct RunShare {
  uint64_t Samples = 0;
  double Coverage = 0;
  /// CPU time: of all threads, and of the one that spent most there.
  double Seconds = 0, SlowestSeconds = 0;
};

struct FunctionInRun : RunShare {
  /// This run has no code of that name, only copies inside other functions.
  bool IsInlined = true;
  /// In its calls, summed over the threads: asleep; in MPI, OpenMP and
  /// pthreads; and the part of that which is spent on locks.
  double SleepSeconds = 0, RuntimeSeconds = 0, LockSeconds = 0;
  unsigned Loops = 0;
};

struct LoopInRun : RunShare {
  /// The ids of its machine loops: versions, remainders and inlined copies. The
  /// first stands for them all.
  std::vector<unsigned> Parts;
  /// Those of loops that another run has unrolled into this one. Their time is
  /// counted here.
  std::vector<unsigned> Absorbed;
};

/// It has an entry for each run, which is empty if the run does not show it.
template <typename T> struct Matched {
  std::string Function, Category;
  /// For a loop, as in the first run that has it. Without source lines, Line is
  /// 0 and File is the module with the loop's address.
  std::string File;
  unsigned Line = 0;
  std::vector<std::optional<T>> Runs;

  bool isInAll() const { return !llvm::is_contained(Runs, std::nullopt); }
  /// Zeros if the run does not show it.
  T in(size_t Run) const { return Runs[Run].value_or(T()); }
};

using MatchedFunction = Matched<FunctionInRun>;
using MatchedLoop = Matched<LoopInRun>;
using RunList = ArrayRef<const Experiment *>;

/// Both lists have the most time first. Inlined code counts for the function
/// that it came from, if that holds a loop or is a function in any of the runs.
std::vector<MatchedFunction> matchFunctions(RunList Runs);
std::vector<MatchedLoop> matchLoops(RunList Runs);

/// A step of matchLoops(). It joins the rows of a nest whose time is in
/// different loops of it in different runs.
void mergeMovedLoops(RunList Runs, std::vector<MatchedLoop> &Rows);

/// What stays of a function's name under any compiler: no parameters, template
/// arguments or result, and an OpenMP body is its parent.
std::string portableName(StringRef Name);

/// That of the function in whose text \p Loop stands.
std::string ownerOf(const StaticLoop &Loop);

/// Whether \p B ran the very file that \p A has as \p Module.
bool isSameBuild(const Experiment &A, const Experiment &B, StringRef Module);

/// By the index of the thread; without those too small to be recorded.
using ThreadSamples = std::map<size_t, double>;

/// Fills in the times that follow from Samples.
void convertSamples(const Experiment &Run, const ThreadSamples &ByThread,
                    RunShare &Share);

template <typename T> void sortByTime(std::vector<Matched<T>> &Rows) {
  auto Most = [](const Matched<T> &Row) {
    double Seconds = 0;
    for (const std::optional<T> &Each : Row.Runs)
      Seconds = std::max(Seconds, Each ? Each->Seconds : 0);
    return Seconds;
  };
  llvm::stable_sort(Rows, [&](auto &A, auto &B) { return Most(A) > Most(B); });
}

} // namespace loopsmith

#endif
