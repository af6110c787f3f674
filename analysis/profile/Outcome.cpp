#include "analysis/profile/Outcome.h"

#include "llvm/Support/FormatVariadic.h"

using llvm::formatv;

namespace loopsmith {

void Outcome::add(const SampledRun &Record) {
  constexpr size_t MostWarnings = 10;
  const ProcessResult &Result = Record.Result;
  ++Count;
  Sum.WallSeconds = std::max(Sum.WallSeconds, Result.WallSeconds);
  Sum.UserSeconds += Result.UserSeconds;
  Sum.SystemSeconds += Result.SystemSeconds;
  Sum.PageFaults += Result.PageFaults;
  Sum.PeakMemoryBytes = std::max(Sum.PeakMemoryBytes, Result.PeakMemoryBytes);
  if (Result.Ending == ProcessResult::Stopped)
    Sum.Ending = Result.Ending;
  LostRecords += Record.LostRecords;
  if (Record.Rank) {
    Ranks.insert(*Record.Rank);
    RankCount = std::max(RankCount, Record.RankCount.value_or(0));
  }
  for (const std::string &Warning : Record.Warnings)
    if (Warnings.size() < MostWarnings &&
        !llvm::is_contained(Warnings, Warning))
      Warnings.push_back(Warning);

  if (!Record.IsFinished) {
    ++Unfinished;
    for (const SampledProcess &Process : Record.Processes)
      for (const auto &[Id, Thread] : Process.Threads) {
        for (const auto &[Cpu, Samples] : Thread.SamplesByCpu)
          Sum.UserSeconds += Samples / Record.Rate;
        Sum.SystemSeconds += Thread.KernelSeconds;
        Sum.PageFaults += Thread.PageFaults;
      }
  } else if (Result.Ending == ProcessResult::Interrupted) {
    WasInterrupted = true;
  } else if (double At = Record.Saved + Record.ClockToEpoch;
             !Result.succeeded() && (!Failure || At < FailedAt)) {
    Failure = Result;
    FailedAt = At;
    FailedRank = Record.Rank ? formatv("rank {0}", *Record.Rank).str()
                             : "a process on " + Record.Host;
  }
}

double Outcome::countedSeconds(const Experiment &Run) const {
  // The ranks' delays start when the launcher has started them.
  return Run.DelaySeconds > 0
             ? std::max(Sum.WallSeconds - Run.DelaySeconds, 0.0)
             : Run.Result.WallSeconds;
}

void Outcome::summarize(std::optional<ProcessResult> Launched,
                        Experiment &Run) const {
  Run.Result = Sum;
  if (Launched && Launched->WallSeconds > 0 &&
      Sum.Ending != ProcessResult::Stopped)
    Run.Result.WallSeconds = Launched->WallSeconds;
  std::optional<ProcessResult> Ended = Failure;
  // A launcher only passes on that its ranks were stopped.
  if (Launched && !Launched->succeeded() &&
      (Failure || !WasInterrupted || Launched->Ending != ProcessResult::Exited))
    Ended = Launched;
  if (Ended) {
    Run.Result.Ending = Ended->Ending;
    Run.Result.Code = Ended->Code;
  } else if (WasInterrupted || (Unfinished && !Launched)) {
    Run.Result.Ending = ProcessResult::Interrupted;
  }

  if (Failure && (Count > 1 || Failure->describe() != Run.Result.describe()))
    Run.Gaps.push_back(FailedRank + " " + Failure->describe());
  if (Launched && !Launched->succeeded() && !Ended)
    Run.Gaps.push_back("its ranks were stopped from outside, as at a time "
                       "limit, and the job " +
                       Launched->describe());
  if (Unfinished)
    Run.Gaps.push_back(formatv("the last moments of {0} of {1} records are "
                               "missing: their collectors were killed, still "
                               "run, or could not write",
                               Unfinished, Count));
  if (Ranks.size() < size_t(RankCount))
    Run.Gaps.push_back(
        formatv("{0} of {1} ranks left no record; all nodes must "
                "be able to write to the experiment's folder",
                RankCount - Ranks.size(), RankCount));
  llvm::append_range(Run.Warnings, Warnings);
  if (LostRecords)
    Run.Warnings.push_back(
        formatv("{0} samples were dropped; lower --rate", LostRecords));
}

} // namespace loopsmith
