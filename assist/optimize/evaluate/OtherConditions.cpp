#include "assist/optimize/evaluate/OtherConditions.h"
#include "support/Clocks.h"

#include "llvm/Support/Regex.h"

#include <numeric>

namespace loopsmith::assist {

/// Three divide few loops evenly, and differ from what most runs use.
static unsigned otherThreadCount() {
  const char *Given = getenv("OMP_NUM_THREADS");
  return Given && StringRef(Given) == "3" ? 4 : 3;
}

std::vector<unsigned> threadCountsFor(bool StartsThreads) {
  return StartsThreads ? std::vector<unsigned>{1, 2, 3, 8}
                       : std::vector{otherThreadCount()};
}

/// A loop with no directive near it may still be called from a parallel region,
/// so in a build with OpenMP, every patch counts.
OtherConditions::Threading
OtherConditions::threadingOf(const EditsByFile &Edits) const {
  static const llvm::Regex Directive("(\\$|pragma[ \t(\"]+)omp[ \t]",
                                     llvm::Regex::IgnoreCase);
  if (Edits.empty())
    return Threading::None;
  if (Runner.Builds.hasOpenMp() || startsThreads(Edits))
    return Threading::Built;
  for (const auto &[File, Own] : Edits)
    if (Directive.match(Runner.Space.originalText(File).value_or("")))
      return Threading::NotBuilt;
  return Threading::None;
}

Expected<std::vector<size_t>>
OtherConditions::baselinesFor(const std::vector<std::string> &Flags,
                              unsigned Threads) {
  auto [Entry, IsNew] = Learnt.try_emplace({Flags, Threads});
  if (!IsNew)
    return Entry->second;
  Expected<Build> Original =
      Flags.empty() ? Runner.original()
                    : Runner.Builds.build({}, {Flags, {}, {}}, /*Quiet=*/true);
  std::string Problem = toString(Original.takeError());
  std::vector<size_t> Found;
  for (size_t Input = 0;
       Problem.empty() && Input < Runner.Options.Inputs.size(); ++Input)
    Problem = toString(Runner.addBaseline(Input, *Original, Threads)
                           .moveInto(Found.emplace_back()));
  if (Error Stopped = Runner.checkStop())
    return Stopped;
  if (Problem.empty())
    Entry->second = Found;
  else if (Threads)
    Warnings.push_back("the original cannot be compared on several threads: " +
                       Problem);
  return Entry->second;
}

Expected<std::string> OtherConditions::difference(const Build &Version,
                                                  ArrayRef<size_t> Baselines) {
  for (size_t Each : Baselines) {
    Expected<RunResult> Run = Runner.run(Version, {false, false, true, Each});
    if (!Run)
      return Run.takeError();
    if (Run->Verdict != RunResult::Good)
      return Run->Problem;
  }
  return "";
}

Expected<std::string> OtherConditions::difference(const EditsByFile &Edits,
                                                  const Settings &With,
                                                  ArrayRef<size_t> Baselines) {
  Expected<Build> Version = Runner.Builds.build(Edits, With, /*Quiet=*/true);
  if (!Version) {
    std::string Cause = toString(Version.takeError());
    if (Error Stopped = Runner.checkStop())
      return Stopped;
    return Cause;
  }
  Expected<std::string> Found = difference(*Version, Baselines);
  Runner.Builds.discard(*Version);
  return Found;
}

/// Threads that sleep at each of many barriers can make a run fifty times as
/// long.
static Expected<bool> isTooSlowOn(Bench &Runner, unsigned Threads) {
  constexpr double OfBudget = 0.03, Slower = 2;
  if (Threads == 1 || !Runner.Builds.hasOpenMp())
    return false;
  double End = monotonicSeconds() +
               std::max(OfBudget * Runner.Options.BudgetSeconds,
                        Slower * Runner.Threads * Runner.originalSeconds() + 1);
  bool IsLate = false;
  if (Error Failed =
          Runner
              .runPartly(Runner.original(), 0, Threads, "",
                         [&] { return IsLate = monotonicSeconds() > End; })
              .takeError())
    return Failed;
  return IsLate;
}

/// An original without OpenMP is the same on any number of threads.
Expected<std::string>
OtherConditions::differenceOfNewTeams(const Build &Built) {
  ComparedOn.clear();
  std::set<unsigned> Passed;
  for (unsigned Count : threadCountsFor(/*StartsThreads=*/true)) {
    Expected<bool> IsSlow = isTooSlowOn(Runner, Count);
    if (!IsSlow)
      return IsSlow.takeError();
    if (*IsSlow) {
      Warnings.push_back("whole runs on " + std::to_string(Count) +
                         " threads or more take too long for the budget, so "
                         "they were not compared");
      break;
    }
    std::vector<size_t> Inputs(Runner.Options.Inputs.size());
    std::iota(Inputs.begin(), Inputs.end(), 0);
    if (Error Failed = Runner.Builds.hasOpenMp()
                           ? baselinesFor({}, Count).moveInto(Inputs)
                           : Error::success())
      return Failed;
    for (size_t Each : Inputs) {
      Expected<RunResult> Run =
          Runner.run(Built, {false, false, true, Each, false, Count});
      if (!Run)
        return Run.takeError();
      if (Run->Verdict != RunResult::Good)
        return "on " + std::to_string(Count) +
               (Count == 1 ? " thread, " : " threads, ") + Run->Problem;
      Passed.insert(Count);
    }
  }
  ComparedOn = Passed;
  return "";
}

Expected<std::string>
OtherConditions::differenceOnThreads(const EditsByFile &Edits,
                                     const Settings &With, const Build &Built) {
  if (startsThreads(Edits))
    return differenceOfNewTeams(Built);
  Threading Kind = threadingOf(Edits);
  if (Kind == Threading::None)
    return "";
  Settings Extra;
  if (Kind == Threading::NotBuilt)
    Extra.Flags = {OpenMpFlag};
  Expected<std::vector<size_t>> Baselines =
      baselinesFor(Extra.Flags, otherThreadCount());
  if (!Baselines)
    return Baselines.takeError();
  if (Baselines->empty())
    return Kind == Threading::Built
               ? "it could not be checked on several threads"
               : "";
  // A race need not show in one run.
  std::vector<size_t> Twice = *Baselines;
  llvm::append_range(Twice, *Baselines);
  Extra.add(With);
  Expected<std::string> Found = Kind == Threading::Built
                                    ? difference(Built, Twice)
                                    : difference(Edits, Extra, Twice);
  if (!Found || Found->empty())
    return Found;
  return (Kind == Threading::Built ? "on " : "with -fopenmp, on ") +
         std::to_string(otherThreadCount()) + " threads, " + *Found;
}

double OtherConditions::secondsWithoutFusing() const {
  return (Learnt.count({{NoFusing}, 0}) ? 1 : 3) *
         (Runner.Builds.fullSeconds() + 2 * Runner.originalSeconds());
}

Expected<bool> OtherConditions::agreeWithoutFusing(const EditsByFile &Edits) {
  if (!Learnt.count({{NoFusing}, 0}))
    Runner.Options.Progress("  rounding may differ; building both sides with "
                            "-ffp-contract=off");
  Threading Kind = threadingOf(Edits);
  for (bool OnThreads : {false, true}) {
    if (OnThreads && Kind == Threading::None)
      break;
    Settings With = {{NoFusing}, {}, {}};
    if (OnThreads && Kind == Threading::NotBuilt)
      With.Flags.emplace_back(OpenMpFlag);
    Expected<std::vector<size_t>> Baselines =
        baselinesFor(With.Flags, OnThreads ? otherThreadCount() : 0);
    if (!Baselines)
      return Baselines.takeError();
    if (Baselines->empty())
      return OnThreads;
    Expected<std::string> Found = difference(Edits, With, *Baselines);
    if (!Found)
      return Found.takeError();
    if (!Found->empty())
      return false;
  }
  return true;
}

} // namespace loopsmith::assist
