#include "analysis/studies/Comparison.h"
#include "analysis/statistics/Distribution.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

namespace loopsmith {

const char *ComparedRun::verdict() const {
  return !Gain            ? "unknown"
         : Gain->Low > 1  ? "faster"
         : Gain->High < 1 ? "slower"
                          : "same";
}

/// The time for which other programs kept the slowest thread from running.
static double queuedSeconds(const Experiment &Run) {
  double Most = 0;
  for (const ThreadTime &Thread : Run.Threads)
    Most = std::max(Most, Thread.QueuedSeconds);
  return Most;
}

static Speedup measureGain(const ComparedRun &First, const ComparedRun &Own) {
  constexpr size_t FewestRuns = 3;
  double Before = *First.MedianSeconds, After = *Own.MedianSeconds;
  if (std::min(First.Seconds.size(), Own.Seconds.size()) >= FewestRuns) {
    // Two series ran at different times, and the machine may have changed pace
    // in between. Their best runs show least of that.
    Speedup Gain =
        unpairedSpeedup(First.Seconds, Own.Seconds, Confidence::Percent99);
    double OfBest =
        *llvm::min_element(First.Seconds) / *llvm::min_element(Own.Seconds);
    constexpr double DriftAllowance = 1.03;
    return {Gain.Ratio, std::min(Gain.Low, OfBest) / DriftAllowance,
            std::max(Gain.High, OfBest) * DriftAllowance, Gain.Pairs};
  }
  constexpr double StartSeconds = 0.01;
  auto Least = [](const ComparedRun &Each) {
    constexpr double LeastShare = 0.05;
    return std::max(*Each.MedianSeconds - queuedSeconds(Each.Run) -
                        StartSeconds,
                    LeastShare * *Each.MedianSeconds) /
           SingleRunAllowance;
  };
  return {Before / After, Least(First) / After, Before / Least(Own), 0};
}

static void summarizeLoops(const Comparison &Result, size_t Index,
                           ComparedRun &Own) {
  double All = 0, Matched = 0, Direct = 0, Packable = 0, Packed = 0;
  for (const MatchedLoop &Row : Result.Loops) {
    if (Row.Category != "user" || !Row.Runs[Index])
      continue;
    const LoopInRun &Loop = *Row.Runs[Index];
    double Weight = Result.isTimed() ? Loop.Samples : 1, Unrolled = 0;
    for (unsigned Id : Loop.Absorbed)
      Unrolled += Own.Run.Loops[Id].Samples;
    All += Weight;
    Matched += Row.isInAll() ? Weight : 0;
    Direct += Row.isInAll() ? Weight - Unrolled : 0;
    if (const StaticLoop &Code = *Result.codeOf(Row, Index);
        Code.Kind == "innermost" && Code.Work.VectorizationRatio) {
      Packable += Weight;
      Packed += Weight * *Code.Work.VectorizationRatio;
    }
  }
  if (All > 0) {
    Own.MatchedShare = Matched / All;
    Own.DirectlyMatchedShare = Direct / All;
  }
  if (Packable > 0)
    Own.Vectorization = Packed / Packable;
}

static std::vector<IssueCount> countIssues(const Comparison &Result) {
  std::map<StringRef, IssueCount> Counts;
  size_t RunCount = Result.Runs.size();
  for (const MatchedLoop &Row : Result.Loops) {
    std::map<StringRef, std::set<size_t>> Runs;
    for (size_t Index = 0; Index < RunCount && Row.Category == "user"; ++Index)
      if (const StaticLoop *Code = Result.codeOf(Row, Index))
        for (const LoopIssue &Issue : Code->Issues)
          Runs[Issue.Rule].insert(Index);
    for (const auto &[Rule, Indices] : Runs) {
      IssueCount &Count = Counts[Rule];
      Count.Rule = Rule;
      Count.ByRun.resize(RunCount);
      for (size_t Index : Indices)
        ++Count.ByRun[Index];
      ++(Indices.size() == RunCount ? Count.InAll : Count.InSome);
    }
  }
  auto Values = llvm::make_second_range(Counts);
  std::vector<IssueCount> List(Values.begin(), Values.end());
  llvm::stable_sort(List, [](auto &A, auto &B) {
    return A.InAll + A.InSome > B.InAll + B.InSome;
  });
  return List;
}

/// Two programs that share no more than `main` are not versions of one.
static Error checkKinship(const Comparison &Result, size_t Index) {
  unsigned Shared = 0, Counts[2] = {};
  for (const MatchedFunction &Row : Result.Functions) {
    if (Row.Category != "user" || StringRef(Row.Function).starts_with("["))
      continue;
    bool IsMain = StringRef(Row.Function).equals_insensitive("main");
    auto Has = [&](size_t Run) {
      return Row.Runs[Run] && (!IsMain || Row.Runs[Run]->Loops) &&
             (!Result.isTimed() || Row.Runs[Run]->Samples);
    };
    Counts[0] += Has(0) && !IsMain;
    Counts[1] += Has(Index) && !IsMain;
    Shared += Has(0) && Has(Index) && !IsMain;
  }
  bool SharesLoop = llvm::any_of(Result.Loops, [&](const MatchedLoop &Row) {
    return Row.Category == "user" && Row.Runs[0] && Row.Runs[Index] &&
           !StringRef(Row.Function).equals_insensitive("main");
  });
  const ComparedRun &First = Result.Runs[0], &Own = Result.Runs[Index];
  if (Shared || SharesLoop || !Counts[0] || !Counts[1] ||
      First.Run.Command[0] == Own.Run.Command[0])
    return Error::success();
  return failure("'" + First.Name + "' and '" + Own.Name +
                 "' have no function in common, so they seem to be different "
                 "programs; if one was stripped, keep its symbols");
}

static void checkConditions(const ComparedRun &First, const ComparedRun &Own,
                            std::vector<std::string> &Warnings) {
  const Experiment &A = First.Run, &B = Own.Run;
  auto Differ = [&](StringRef What, const std::string &One,
                    const std::string &Other) {
    if (One != Other)
      Warnings.push_back(
          llvm::formatv("'{0}' and '{1}' differ in their {2}: {3} and {4}",
                        First.Name, Own.Name, What, One.empty() ? "none" : One,
                        Other.empty() ? "none" : Other));
  };
  Differ("arguments", quoteForShell(ArrayRef(A.Command).drop_front()),
         quoteForShell(ArrayRef(B.Command).drop_front()));
  Differ("depths, which decide what issues are looked for", A.Depth, B.Depth);
  Differ("hosts", A.Host, B.Host);
  Differ("working threads", std::to_string(std::max(A.Parallel.Width, 1U)),
         std::to_string(std::max(B.Parallel.Width, 1U)));
  if (!A.Cpu.empty() && !B.Cpu.empty())
    Differ("modelled CPUs", A.Cpu, B.Cpu);
}

static void checkRun(const ComparedRun &Own,
                     std::vector<std::string> &Warnings) {
  const Experiment &Run = Own.Run;
  if (Run.isPartial())
    Warnings.push_back("the time of '" + Own.Name +
                       "' is not compared, since " + Run.describeFailure());
  if (Run.wasSampled() && StringRef(sampleQuality(Run.Samples)) == "unreliable")
    Warnings.push_back(
        "'" + Own.Name +
        "' has under 100 samples, too few to compare functions and loops by");
  auto Users = llvm::make_filter_range(Run.Loops,
                                       std::mem_fn(&MeasuredLoop::isUserCode));
  if (!Users.empty() &&
      llvm::none_of(Users, [](auto &Loop) { return Loop.Code.Line; }))
    Warnings.push_back("'" + Own.Name +
                       "' has no source lines, so its loops are matched only "
                       "by address or order; compile with -g");
}

Expected<Comparison> compare(std::vector<Contender> Contenders) {
  Comparison Result;
  for (Contender &Each : Contenders) {
    ComparedRun &Own = Result.Runs.emplace_back();
    static_cast<Contender &>(Own) = std::move(Each);
    if (!Own.Seconds.empty())
      Own.MedianSeconds = median(Own.Seconds);
    if (Own.MedianSeconds.has_value() != Result.isTimed())
      return failure(
          "of '" + Result.Runs[0].Name + "' and '" + Own.Name +
          "' one is a run and one a binary; give runs only, or binaries only");
    for (const MeasuredFunction &Function : Own.Run.Functions)
      if (Function.Category == "user" && Own.Unit.Producer.empty())
        Own.Unit = Function.Unit;
  }
  std::vector<const Experiment *> Runs;
  Runs.reserve(Result.Runs.size());
  for (const ComparedRun &Own : Result.Runs)
    Runs.push_back(&Own.Run);
  Result.Functions = matchFunctions(Runs);
  Result.Loops = matchLoops(Runs);
  const ComparedRun &First = Result.Runs[0];
  for (auto [Index, Own] : llvm::enumerate(Result.Runs)) {
    summarizeLoops(Result, Index, Own);
    checkRun(Own, Result.Warnings);
    if (!Index)
      continue;
    if (Error Failed = checkKinship(Result, Index))
      return Failed;
    checkConditions(First, Own, Result.Warnings);
    if (Result.isTimed() && !First.Run.isPartial() && !Own.Run.isPartial())
      Own.Gain = measureGain(First, Own);
  }
  Result.Differences = findDifferences(Runs, Result.Loops);
  Result.Issues = countIssues(Result);
  return Result;
}

} // namespace loopsmith
