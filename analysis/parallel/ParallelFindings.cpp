#include "analysis/parallel/ParallelFindings.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using llvm::formatv;

namespace loopsmith {

/// A kind of waiting is worth a word with this share of the time and so many
/// seconds, and then each place with this part of it is.
constexpr double NotableWait = 0.05, NotableSeconds = 0.02, NotablePart = 0.15;
/// Overhead and small transfers are plain waste, so less of them is.
constexpr double NotableWaste = 0.01;
constexpr uint64_t ManyCalls = 1000;

static const ParallelRule Rules[] = {
    {"late-sender", "A receive waits because its send has not begun.",
     "balance the work that comes before the send, or post MPI_Irecv early and "
     "compute until the data is needed, as the 'overlap' rewrite does"},
    {"late-sender-wrong-order-same-source",
     "A receive waits while an older message from the same rank lies ready.",
     "receive the messages in the order in which they are sent, or send them "
     "in the order in which they are needed"},
    {"late-sender-wrong-order-different-sources",
     "A receive waits while an older message from another rank lies ready.",
     "take messages as they come, with MPI_ANY_SOURCE or with MPI_Irecv and "
     "MPI_Waitany"},
    {"late-receiver", "A send waits because its receive has not been posted.",
     "post the receive earlier with MPI_Irecv, or send with MPI_Isend and "
     "compute meanwhile"},
    {"wait-at-barrier", "Ranks wait at a barrier for the last one.",
     "balance the work before the barrier, or remove it if nothing but timing "
     "depends on it"},
    {"barrier-completion", "Ranks stay in a barrier after the first has left.",
     "use fewer barriers, and give each rank a core of its own"},
    {"wait-at-n-to-n",
     "Ranks wait for the last one in an all-to-all, allreduce or allgather.",
     "balance the work before the call, merge several such calls into one, or "
     "use the nonblocking form and compute meanwhile"},
    {"n-to-n-completion",
     "Ranks stay in an N-to-N operation after the first has left.",
     "even out the amounts that the ranks exchange, and give each rank a core "
     "of its own"},
    {"late-broadcast", "Ranks wait in a broadcast or scatter for its root.",
     "take work off the root before the call, or let every rank compute the "
     "value itself"},
    {"early-reduce", "The root of a reduction or gather waits for the others.",
     "balance the work before the call, or give the root more of it"},
    {"early-scan", "Ranks wait in a scan for a lower rank.",
     "balance the work before the scan, or give the lower ranks less of it"},
    {"wait-at-init", "Ranks wait in MPI_Init for the last one to start.",
     "call MPI_Init before any lengthy work, and look for a node that is slow "
     "to load the program"},
    {"wait-at-finalize", "Ranks wait in MPI_Finalize for the last one to end.",
     "spread the last stretch of work, such as writing the results, over all "
     "ranks"},
    {"pgas-imbalance", "OpenSHMEM's processes wait at a barrier for the last.",
     "balance the work before the barrier, or wait only for the processes "
     "whose data is needed"},
    {"small-remote-accesses",
     "One line makes many remote accesses of a few bytes each.",
     "gather the elements in a local buffer, and move that with one put or get "
     "for each partner"},
    {"openmp-imbalance",
     "Threads wait at a barrier for the one with most work.",
     "if iterations differ in cost, use schedule(dynamic) or "
     "schedule(static,1); if there are few, use collapse; and shorten single "
     "and master parts"},
    {"openmp-overhead",
     "A region's overhead is over half its time: it is not worth "
     "parallelizing.",
     "run it serially or under an 'if' clause, parallelize a loop further out, "
     "or hand out larger chunks"},
    {"openmp-lock-wait", "Threads wait for a critical section or a lock.",
     "use a reduction, or let each thread collect its results and merge them "
     "once"},
    {"openmp-race",
     "Two threads of an OpenMP loop use the same memory, and one writes it.",
     "add the clause that the finding names, or remove the 'nowait'"},
    {"openmp-neighbours", "Short loops in a row each start their own threads.",
     "give them one team, with the directive 'merge_regions'"},
    {"openmp-restart", "Each iteration of a loop starts threads anew.",
     "start them once, with the directive 'hoist_region'"},
    {"openmp-needless-barrier",
     "Threads wait at a barrier that no access needs.",
     "remove it with the directive 'nowait'"},
    {"openmp-shared-update", "Threads take turns to update one variable.",
     "let each form its own part, with the directive 'reduce'"},
    {"openmp-false-sharing",
     "Threads update neighbouring elements, which share a cache line.",
     "keep each thread's element in a variable, with the directive 'unshare'"},
    {"openmp-small-region", "A loop starts threads however little work it has.",
     "add an 'if' clause, with the directive 'serialize'"},
    {"openmp-first-touch",
     "One thread fills an array, so all its pages lie next to one core.",
     "let all threads fill it, with the directive 'first_touch'"},
    {"small-io", "A file is read or written in many tiny pieces.",
     "move whole arrays in one call, and do not flush after each record"}};

ArrayRef<ParallelRule> allParallelRules() { return Rules; }

static Finding makeFinding(StringRef Rule, const SourcePlace &Place,
                           std::string Message, double Seconds, double Share) {
  Finding New;
  New.Rule = Rule;
  New.File = Place.File;
  New.Line = Place.Line;
  New.Message = std::move(Message);
  if (!Place.Line && !Place.Function.empty())
    New.Message = "in " + describePlace(Place) + ", " + New.Message;
  New.Advice = llvm::find_if(Rules, [&](const ParallelRule &Each) {
                 return Each.Name == Rule;
               })->Advice;
  New.Seconds = Seconds;
  New.Coverage = Share;
  return New;
}

static std::string describeLoss(double Seconds, double Share) {
  return formatv("{0} s in all, {1:p0} of the time",
                 formatv(Seconds < 0.1 ? "{0:f3}" : "{0:f2}", Seconds), Share);
}

/// Keeps those of \p Candidates, all of one rule, that stand out.
static void keepNotable(std::vector<Finding> Candidates, double Least,
                        std::vector<Finding> &Findings) {
  double Share = 0, Seconds = 0;
  for (const Finding &Each : Candidates) {
    Share += *Each.Coverage;
    Seconds += *Each.Seconds;
  }
  llvm::stable_sort(Candidates, [](const Finding &A, const Finding &B) {
    return A.Coverage > B.Coverage;
  });
  if (Share < Least || Seconds < NotableSeconds)
    return;
  for (Finding &Each : Candidates)
    if (&Each == &Candidates.front() || *Each.Coverage >= Least ||
        *Each.Coverage >= NotablePart * Share)
      Findings.push_back(std::move(Each));
}

static void checkWaits(const ParallelProfile &Profile,
                       std::vector<Finding> &Findings) {
  std::map<std::string, std::vector<Finding>> ByRule;
  for (const WaitState &Wait : Profile.WaitStates) {
    std::string Message = formatv(
        "{0} {1} {2}; longest on rank {3}", Wait.Call,
        Wait.LateRank ? "waits" : "lingers after the first rank has left for",
        describeLoss(Wait.Seconds, Wait.Share), Wait.WaitingRank);
    if (Wait.LateRank)
      Message += formatv(", and mostly for rank {0}", *Wait.LateRank);
    if (Wait.LatePlace &&
        describePlace(*Wait.LatePlace) != describePlace(Wait.Place))
      Message += " to reach " + describePlace(*Wait.LatePlace);
    ByRule[Wait.Rule].push_back(
        makeFinding(Wait.Rule, Wait.Place, Message, Wait.Seconds, Wait.Share));
  }
  for (auto &[Rule, Candidates] : ByRule)
    keepNotable(std::move(Candidates), NotableWait, Findings);
}

/// Equal shares also give unequal counts of samples.
static bool isAboveNoise(const OpenMpConstruct &Construct) {
  if (!Construct.Samples)
    return true;
  double Each = double(*Construct.Samples) / Construct.Threads;
  return Construct.Imbalance / Construct.Seconds * std::sqrt(Each) > 3;
}

/// The loop that causes most of a region's imbalance is the better address.
static const OpenMpConstruct &blame(ArrayRef<OpenMpConstruct> All,
                                    unsigned Region) {
  for (const OpenMpConstruct &Loop : All)
    if (Loop.Region == Region && Loop.Imbalance > All[Region].Imbalance / 2)
      return Loop;
  return All[Region];
}

static void checkOpenMp(const ParallelProfile &Profile,
                        std::vector<Finding> &Findings) {
  std::vector<Finding> Imbalances, Overheads, Locks;
  for (const auto &[Index, Region] : llvm::enumerate(Profile.OpenMp)) {
    if (Region.IsLoop || Region.Seconds <= 0)
      continue;
    if (Region.Overhead > Region.Seconds / 2 && Region.Instances > 1U) {
      double Part = *Region.Overhead / Region.Seconds;
      Overheads.push_back(makeFinding(
          "openmp-overhead", Region.Place,
          formatv(
              "the region is not worth parallelizing: {0:p0} of its time is "
              "overhead, over {1:N} instances of {2:f1} microseconds",
              Part, *Region.Instances,
              Region.Seconds / *Region.Instances * 1e6),
          *Region.Overhead, Part * Region.Share));
      continue;
    }
    if (double Waited = Region.LockWait.value_or(0); Waited > 0)
      Locks.push_back(
          makeFinding("openmp-lock-wait", Region.Place,
                      "threads wait for locks " +
                          describeLoss(Waited, Profile.shareOf(Waited)),
                      Waited, Profile.shareOf(Waited)));
    constexpr double NotableImbalance = 0.1;
    const OpenMpConstruct &Cause = blame(Profile.OpenMp, Index);
    if (Cause.Imbalance < NotableImbalance * Cause.Seconds ||
        !isAboveNoise(Cause))
      continue;
    double Idle = Cause.Imbalance * Cause.Threads;
    double Share = Cause.Share * Cause.Imbalance / Cause.Seconds;
    Imbalances.push_back(makeFinding(
        "openmp-imbalance", Cause.Place,
        formatv("the {0} threads of this {1} have unequal work, and wait {2}",
                Cause.Threads, Cause.IsLoop ? "loop" : "region",
                describeLoss(Idle, Share)),
        Idle, Share));
    Imbalances.back().Speedup = Cause.BalancedSpeedup;
  }
  keepNotable(std::move(Imbalances), NotableWait, Findings);
  keepNotable(std::move(Overheads), NotableWaste, Findings);
  keepNotable(std::move(Locks), NotableWait, Findings);
}

static void checkSmallTransfers(const ParallelProfile &Profile,
                                std::vector<Finding> &Findings) {
  // Between nodes each takes microseconds, however fast it was within one.
  constexpr double SecondsOverNetwork = 10e-6;
  for (const CallSite &Site : Profile.CallSites) {
    double Share = Profile.shareOf(Site.Seconds);
    if (Site.SmallCalls >= ManyCalls &&
        std::max(Share, Profile.shareOf(Site.SmallCalls *
                                        SecondsOverNetwork)) >= NotableWaste)
      Findings.push_back(makeFinding(
          "small-remote-accesses", Site.Place,
          formatv(
              "{0:N} calls of {1} move at most {2} bytes each, and take {3}",
              Site.SmallCalls, Site.Name, channel::SmallAccessBytes,
              describeLoss(Site.Seconds, Share)),
          Site.Seconds, Share));
  }
  for (const FileTime &File : Profile.Files) {
    const FileUse &Use = File.Use;
    double Share = Profile.shareOf(Use.Seconds);
    if (Use.SmallCalls >= ManyCalls &&
        2 * Use.SmallCalls > Use.Reads + Use.Writes && Share >= NotableWaste)
      Findings.push_back(makeFinding(
          "small-io", File.SmallPlace.value_or(SourcePlace()),
          formatv(
              "{0:N} calls move at most {1} bytes each {2} '{3}', and take {4}",
              Use.SmallCalls, channel::SmallIoBytes,
              Use.Writes > Use.Reads ? "to" : "from", File.Path,
              describeLoss(Use.Seconds, Share)),
          Use.Seconds, Share));
  }
}

std::vector<Finding> checkParallelism(const ParallelProfile &Profile) {
  std::vector<Finding> Findings;
  checkWaits(Profile, Findings);
  checkOpenMp(Profile, Findings);
  checkSmallTransfers(Profile, Findings);
  llvm::stable_sort(Findings, [](const Finding &A, const Finding &B) {
    return A.Coverage > B.Coverage;
  });
  return Findings;
}

} // namespace loopsmith
