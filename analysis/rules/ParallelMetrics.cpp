// The metrics of OpenMP regions and directives, of MPI's waits and calls, and
// of files.

#include "analysis/rules/MetricTable.h"

namespace loopsmith::rules {

static bool hasTheImbalance(const OpenMpConstruct &Own, const Experiment &Run) {
  ArrayRef<OpenMpConstruct> All = Run.Parallel.OpenMp;
  const OpenMpConstruct &Region = Own.Region ? All[*Own.Region] : Own;
  const OpenMpConstruct *Cause = llvm::find_if(All, [&](auto &Loop) {
    return Loop.Region == &Region - All.data() &&
           Loop.Imbalance > Region.Imbalance / 2;
  });
  return Cause == All.end() ? !Own.IsLoop : Cause == &Own;
}

static double sumOfPattern(const Experiment &Run, const WaitState &Own,
                           double WaitState::*Field) {
  double Sum = 0;
  for (const WaitState &Each : Run.Parallel.WaitStates)
    Sum += Each.Rule == Own.Rule ? Each.*Field : 0;
  return Sum;
}

static void addRegionMetrics(std::vector<Metric> &All) {
  using Region = OpenMpConstruct;
  MetricTable<Region> Table{All, Scope::Region,
                            [](const Subject &Of) -> const Region & {
                              return Of.Run->Parallel.OpenMp[Of.Index];
                            },
                            Source::OpenMp};
  Table.add("coverage", "Its share of all threads' time.", &Region::Share);
  Table.add("worksharing", "It is a loop, not a whole parallel region.",
            &Region::IsLoop);
  Table.add("threads", "The size of its team.", &Region::Threads);
  Table.add("instances", "How often it ran.", &Region::Instances);
  Table.add("seconds", "Its elapsed time.", &Region::Seconds);
  Table.add("imbalance", "The seconds that equal shares would save.",
            &Region::Imbalance);
  Table.add("overhead", "The runtime's seconds.", &Region::Overhead);
  Table.add("barrier_wait", "Seconds, summed over the team.",
            &Region::BarrierWait);
  Table.add("lock_wait", "Seconds, summed over the team.", &Region::LockWait);
  Table.add("region_samples", "Its samples, if only sampling saw it.",
            &Region::Samples);
  Table.add("balanced_speedup",
            "The program's modelled speedup without its imbalance.",
            &Region::BalancedSpeedup);
  Table.add("has_the_imbalance",
            "It is the place to blame: a loop with over half of its region's "
            "imbalance, or a region with no such loop.",
            hasTheImbalance);
}

static void addMpiMetrics(std::vector<Metric> &All) {
  MetricTable<WaitState> Waits{All, Scope::Wait,
                               [](const Subject &Of) -> const WaitState & {
                                 return Of.Run->Parallel.WaitStates[Of.Index];
                               },
                               Source::Mpi};
  Waits.add("coverage", "Its share of all ranks' time.", &WaitState::Share);
  Waits.add("pattern", "Such as 'late-sender'.", &WaitState::Rule);
  Waits.add("call", "The function that waits.", &WaitState::Call);
  Waits.add("seconds", "Summed over ranks.", &WaitState::Seconds);
  Waits.add("instances", "How often it was seen.", &WaitState::Instances);
  Waits.add("waiting_rank", "The rank that waited longest.",
            &WaitState::WaitingRank);
  Waits.add("late_rank", "The rank that was waited for longest.",
            &WaitState::LateRank);
  Waits.add("late_call_site",
            "The call that this rank came late to, if it is another line.",
            [](const WaitState &Wait) {
              return Wait.LatePlace && describePlace(*Wait.LatePlace) !=
                                           describePlace(Wait.Place)
                         ? std::optional(describePlace(*Wait.LatePlace))
                         : std::nullopt;
            });
  Waits.add("pattern_coverage", "The coverage of all waits of its pattern.",
            [](const WaitState &Wait, const Experiment &Run) {
              return sumOfPattern(Run, Wait, &WaitState::Share);
            });
  Waits.add("pattern_seconds", "Their seconds.",
            [](const WaitState &Wait, const Experiment &Run) {
              return sumOfPattern(Run, Wait, &WaitState::Seconds);
            });
  Waits.add("longest_of_pattern", "None of them is longer than this one.",
            [](const WaitState &Wait, const Experiment &Run) {
              return llvm::none_of(Run.Parallel.WaitStates, [&](auto &Each) {
                return Each.Rule == Wait.Rule && Each.Seconds > Wait.Seconds;
              });
            });
  MetricTable<CallSite> Calls{All, Scope::Call,
                              [](const Subject &Of) -> const CallSite & {
                                return Of.Run->Parallel.CallSites[Of.Index];
                              },
                              Source::Mpi};
  Calls.add("coverage", "Its share of all threads' time.",
            [](const CallSite &Site, const Experiment &Run) {
              return Run.Parallel.shareOf(Site.Seconds);
            });
  Calls.add("call", "The function of MPI or OpenSHMEM.", &CallSite::Name);
  Calls.add("instances", "How often the line called it.", &CallSite::Calls);
  Calls.add("small_calls",
            "Its remote accesses of up to " +
                std::to_string(channel::SmallAccessBytes) + " bytes.",
            &CallSite::SmallCalls);
  Calls.add("bytes", "Summed over the calls.", &CallSite::Bytes);
  Calls.add("seconds", "Summed over ranks.", &CallSite::Seconds);
  Calls.add("slowest_seconds", "In the rank that spent most there.",
            &CallSite::SlowestSeconds);
}

static void addFileMetrics(std::vector<Metric> &All) {
  MetricTable<FileTime> Table{All, Scope::File,
                              [](const Subject &Of) -> const FileTime & {
                                return Of.Run->Parallel.Files[Of.Index];
                              },
                              Source::Io};
  Table.add("coverage", "Its share of all threads' time.",
            [](const FileTime &File, const Experiment &Run) {
              return Run.Parallel.shareOf(File.Use.Seconds);
            });
  Table.add("path", "The file's path.", &FileTime::Path);
  Table.add("seconds", "The time in calls on it.",
            [](const FileTime &File) { return File.Use.Seconds; });
  Table.add("reads", "The calls that read it.",
            [](const FileTime &File) { return File.Use.Reads; });
  Table.add("writes", "The calls that write it.",
            [](const FileTime &File) { return File.Use.Writes; });
  Table.add("small_calls", "Those of up to 512 bytes.",
            [](const FileTime &File) { return File.Use.SmallCalls; });
}

static void addOpenMpSourceMetrics(std::vector<Metric> &All) {
  MetricTable<SourceRace> Races{All, Scope::Race,
                                [](const Subject &Of) -> const SourceRace & {
                                  return Of.Run->Races[Of.Index];
                                },
                                Source::Program};
  Races.add("kind", "Such as 'missing-private'.", &SourceRace::Kind);
  Races.add("cause", "The accesses that race, in words.", &SourceRace::Cause);
  Races.add("remedy", "The change that ends the race, in words.",
            &SourceRace::Remedy);
  MetricTable<TeamDirective> Legal{
      All, Scope::Directive,
      [](const Subject &Of) -> const TeamDirective & {
        return Of.Run->TeamDirectives[Of.Index];
      },
      Source::Program};
  Legal.add(
      "directive",
      "A directive that would change your OpenMP, and is legal on this loop.",
      &TeamDirective::Name);
  Legal.add("measured", "A run has measured its region.",
            [](const TeamDirective &Own) { return Own.Region.has_value(); });
  Legal.add("array", "For 'first_touch': the array that the loop fills.",
            &TeamDirective::Array);
  Legal.add("used_at", "The line at which threads use that array.",
            &TeamDirective::UsedAt);
}

void addParallelMetrics(std::vector<Metric> &All) {
  addRegionMetrics(All);
  addMpiMetrics(All);
  addFileMetrics(All);
  addOpenMpSourceMetrics(All);
}

} // namespace loopsmith::rules
