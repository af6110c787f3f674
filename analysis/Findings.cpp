// Findings come in the order in which to act: what spoils the measurement, the
// build's flags, long waits, what the optimizer can try unaided, and then the
// rest by the time at stake.

#include "analysis/Findings.h"

#include "analysis/BuildOptions.h"
#include "analysis/SampledModule.h"
#include "analysis/WholeProgram.h"
#include "analysis/parallel/ParallelFindings.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

namespace loopsmith {

/// The shares of the time that make a loop, and a kind of work, worth a word.
constexpr double NotableLoop = 0.01, NotableShare = 0.15;

static Finding general(const char *Rule, std::string Message,
                       std::string Advice,
                       std::optional<double> Coverage = {}) {
  Finding New;
  New.Rule = Rule;
  New.Message = std::move(Message);
  New.Advice = std::move(Advice);
  New.Coverage = Coverage;
  return New;
}

static void checkLength(const Experiment &Run, std::vector<Finding> &Findings) {
  if (StringRef(sampleQuality(Run.Samples)) != "good" && !Run.isPartial())
    Findings.push_back(general(
        "short-run",
        llvm::formatv("the run gave {0} sample{1}, too few to rank loops by",
                      Run.Samples, Run.Samples == 1 ? "" : "s"),
        "use an input that computes for a second or more"));
}

static std::string guessBuildCommand(const std::string &Directory) {
  for (const char *Name : {"/Makefile", "/makefile", "/GNUmakefile"})
    if (llvm::sys::fs::exists(Directory + Name))
      return "make";
  if (llvm::sys::fs::exists(Directory + "/CMakeLists.txt"))
    return "cmake -B build && cmake --build build";
  return "YOUR BUILD COMMAND";
}

static void offerOptimizer(const Experiment &Run,
                           std::vector<Finding> &Findings) {
  double Coverage = 0;
  for (const MeasuredLoop &Loop : Run.Loops)
    if (Loop.isUserCode() && !isSystemFile(Loop.Code.Module) &&
        !Loop.Code.SourceLanguage.empty())
      Coverage = std::min(Coverage + Loop.Coverage, 1.0);
  if (Coverage < NotableShare)
    return;
  Finding &New = Findings.emplace_back(general(
      "try-optimize",
      llvm::formatv("{0:p0} of the time is in the program's own loops",
                    Coverage),
      "from the project's root, let Loopsmith search for a faster, checked "
      "patch",
      Coverage));
  std::vector<std::string> Words = {"loopsmith", "optimize", "--build",
                                    guessBuildCommand(Run.Directory), "--"};
  llvm::append_range(Words, Run.Launcher);
  llvm::append_range(Words, Run.Command);
  New.Command = quoteForShell(Words);
}

/// Of all time. Starting and ending MPI takes as long in any run.
static double shareOfMpiSetup(const ParallelProfile &Profile) {
  double Setup = 0, Total = 0;
  for (const CallSite &Site : Profile.CallSites)
    if (StringRef Name = StringRef(Site.Name).split('_').second;
        Name.starts_with_insensitive("init") ||
        Name.equals_insensitive("finalize"))
      Setup += Site.Seconds;
  for (const NodeTime &Node : Profile.Nodes)
    Total += Node.total();
  return Total > 0 ? Setup / Total : 0;
}

static void checkCategories(const Experiment &Run,
                            std::vector<Finding> &Findings) {
  static const struct {
    const char *Category, *Rule, *What, *Advice;
  } Checks[] = {
      {"math", "time-in-math-library", "math libraries",
       "move calls with unchanging arguments out of loops, write small powers "
       "as products, or link a tuned library"},
      {"memory", "time-in-allocator", "the memory allocator",
       "allocate work arrays once, outside the hot loops"},
      {"string", "time-in-copies", "copying, filling and comparing memory",
       "look for temporary arrays, and for objects passed by value"},
      {"io", "time-in-io", "formatting and transferring data",
       "write less often, or in a binary format"},
      {"openmp", "time-in-openmp", "the OpenMP runtime, mostly waiting",
       "balance the threads' work, merge small parallel regions, and use no "
       "more threads than cores"},
      {"mpi", "time-in-mpi", "MPI, mostly waiting",
       "balance the ranks' work, and send fewer and larger messages"},
      {"pthread", "time-in-locks", "locks and other thread calls",
       "give each thread its own data, and combine the results at the end"}};
  for (const auto &Check : Checks) {
    auto Share = Run.Categories.find(Check.Category);
    if (Share == Run.Categories.end())
      continue;
    double Fixed = Share->first == "mpi" ? shareOfMpiSetup(Run.Parallel) : 0;
    if (Share->second - Fixed < NotableShare)
      continue;
    Findings.push_back(general(Check.Rule,
                               llvm::formatv("{0:p0} of the time is in {1}",
                                             Share->second, Check.What),
                               Check.Advice, Share->second));
  }
}

static void checkKernelTime(const Experiment &Run,
                            std::vector<Finding> &Findings) {
  // Starting any program takes some milliseconds of the kernel's time.
  constexpr double NotableSeconds = 0.1, SecondsPerFault = 0.25e-6;
  const ProcessResult &Result = Run.Result;
  double Seconds = Result.SystemSeconds;
  for (const ThreadTime &Thread : Run.Threads)
    Seconds -= Thread.RuntimeKernelSeconds;
  double Share = Seconds / (Result.SystemSeconds + Result.UserSeconds);
  if (Seconds < NotableSeconds || Share < NotableShare)
    return;
  bool Faults = Result.PageFaults * SecondsPerFault > Result.SystemSeconds / 20;
  Findings.push_back(general(
      "time-in-kernel",
      llvm::formatv("{0:p0} of the CPU time is in the kernel, where no samples "
                    "are taken; there were {1:N} page faults",
                    Share, Result.PageFaults),
      Faults ? "reuse large arrays instead of freeing them, or run with "
               "MALLOC_TRIM_THRESHOLD_=4000000000 "
               "MALLOC_MMAP_THRESHOLD_=4000000000"
             : "count the system calls with 'strace -c -f'",
      Share));
}

namespace {

struct RankedFinding {
  Finding Item;
  /// The share of the time that acting might save. Where no model says, it is
  /// a guess that serves only to order the findings.
  double Stake;
};

} // namespace

static std::optional<double> savingOf(const MeasuredLoop &Loop,
                                      const std::string &WhatIf) {
  auto Found = Loop.Code.WhatIfs.find(WhatIf);
  if (Found == Loop.Code.WhatIfs.end())
    return std::nullopt;
  return timeSaved(Loop.Coverage, Found->second);
}

static bool isRoadblock(const LoopIssue &Issue) {
  return llvm::is_contained(Issue.Categories, "vectorization-roadblock");
}

/// The models have all data in L1, so they miss what such a stride costs.
static bool skipsCacheLines(const StaticLoop &Loop) {
  constexpr int64_t FarBytes = 256;
  return llvm::any_of(Loop.Streams, [&](const StreamSummary &Stream) {
    unsigned Copies = Loop.SourceIterations.value_or(
        std::max({Stream.Loads, Stream.Stores, 1U}));
    return Stream.Stride == "constant" &&
           std::abs(Stream.StepBytes.value_or(0)) >= FarBytes * Copies;
  });
}

static RankedFinding rankIssue(const MeasuredLoop &Loop,
                               const LoopIssue &Issue) {
  constexpr double SharePerPoint = 0.04, LargestShare = 0.4;
  const VariantFigures *Measured =
      Issue.Rule == "data-bound" ? Loop.Variants.find("dl1") : nullptr;
  std::optional<double> Saved =
      Measured ? timeSaved(1, Measured->OverallSpeedup.value_or(1))
               : savingOf(Loop, Issue.WhatIf);
  RankedFinding Ranked = {
      {Issue.Rule, Loop.Code.File, Loop.Code.Line, Loop.Code.Id, Issue.Message,
       Issue.Advice, "", Loop.Coverage, std::nullopt, std::nullopt},
      Saved.value_or(Loop.Coverage *
                     std::min(SharePerPoint * Issue.Penalty, LargestShare))};
  Ranked.Item.IsMeasured = Measured;
  if (Saved)
    Ranked.Item.Speedup = speedupFromSaving(*Saved);
  // What keeps a loop from being vectorized comes before the fact that it is
  // not.
  if (isRoadblock(Issue) && Loop.Code.Work.VectorizationRatio < 0.5)
    Ranked.Stake =
        std::max(Ranked.Stake, savingOf(Loop, "fully_vectorized").value_or(0));
  if (Issue.Rule == "non-unit-stride" && Loop.isInnermost() &&
      skipsCacheLines(Loop.Code))
    Ranked.Stake = Loop.Coverage;
  // While a loop waits for its data, the models' gains are out of reach.
  if (const auto &Result = Loop.Variants.Result;
      Result && Result->Bound == "data" && Saved && !Measured) {
    Ranked.Item.Speedup.reset();
    Ranked.Stake = std::min(Ranked.Stake, Loop.Coverage * SharePerPoint);
  }
  return Ranked;
}

/// One finding for each rule and source loop, from its hottest machine loop.
static void checkLoops(const Experiment &Run,
                       std::vector<RankedFinding> &Findings) {
  std::set<std::pair<unsigned, std::string>> Seen;
  for (const MeasuredLoop &Loop : Run.Loops) {
    if (!Loop.isUserCode() || Loop.Coverage < NotableLoop)
      continue;
    std::vector<LoopIssue> Issues = Loop.Code.Issues;
    llvm::stable_sort(Issues, [](const LoopIssue &A, const LoopIssue &B) {
      return std::pair(isRoadblock(A), A.Penalty) >
             std::pair(isRoadblock(B), B.Penalty);
    });
    // A remainder loop is scalar on purpose.
    for (const LoopIssue &Issue : Issues)
      if ((!Loop.isRemainder() ||
           StringRef(Issue.Rule).starts_with("peel-tail")) &&
          Seen.emplace(Loop.Code.Group, Issue.Rule).second)
        Findings.push_back(rankIssue(Loop, Issue));
  }
}

void drawFindings(Experiment &Run) {
  Run.Findings.clear();
  Run.OptionsScore = scoreBuildOptions(Run);
  checkLength(Run, Run.Findings);
  // Calls are timed by the clock, so what they show needs no samples.
  bool HasSamples = StringRef(sampleQuality(Run.Samples)) != "unreliable";
  if (HasSamples)
    llvm::append_range(Run.Findings, checkBuildOptions(Run));
  std::vector<RankedFinding> Rest;
  for (const Finding &Item : checkParallelism(Run.Parallel)) {
    if (*Item.Coverage >= NotableShare)
      Run.Findings.push_back(Item);
    else
      Rest.push_back({Item, *Item.Coverage});
  }
  if (HasSamples) {
    offerOptimizer(Run, Run.Findings);
    std::vector<Finding> General;
    checkCategories(Run, General);
    checkKernelTime(Run, General);
    for (const Finding &Item : General)
      Rest.push_back({Item, *Item.Coverage / 2});
    checkLoops(Run, Rest);
  }
  llvm::stable_sort(Rest, [](const RankedFinding &A, const RankedFinding &B) {
    return A.Stake > B.Stake;
  });
  for (RankedFinding &Ranked : Rest)
    Run.Findings.push_back(std::move(Ranked.Item));
}

} // namespace loopsmith
