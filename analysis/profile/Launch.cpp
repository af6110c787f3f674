#include "analysis/profile/Launch.h"

#include "postlink/sample/PerfEvents.h"
#include "support/Clocks.h"
#include "support/Files.h"
#include "support/Interrupt.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <cmath>
#include <unistd.h>

namespace path = llvm::sys::path;

namespace loopsmith {

/// How long records may take to show on a network file system, and how long
/// the other ranks get once the job has failed.
constexpr double LateRecordSeconds = 10, FailedJobSeconds = 0.3;

/// Waits until \p Expected records are there and none is being added to.
static void awaitRecords(const Inbox &Folder, size_t Expected,
                         std::optional<double> Limit) {
  double Start = monotonicSeconds();
  for (int Pause = 5;; Pause = std::min(Pause + Pause / 2, 1000)) {
    std::vector<std::string> Found = Folder.records();
    double Waited = monotonicSeconds() - Start;
    if ((llvm::none_of(Found, Inbox::isAlive) &&
         (Found.size() >= Expected || Waited > LateRecordSeconds)) ||
        Waited > Limit.value_or(HUGE_VAL) ||
        (interruptSignal() && Waited > FailedJobSeconds))
      return;
    waitForSignal(Pause);
  }
}

/// \p Folder may be null.
static Expected<Launched>
launchDirectly(ProcessSpec Spec, const JobOrder &Order, const Inbox *Folder) {
  Spec.Words.insert(Spec.Words.begin(), Order.Launcher.begin(),
                    Order.Launcher.end());
  Expected<SampledRun> Own =
      Folder ? Folder->collect(Spec, Order.Sampling, std::nullopt)
             : sampleProgram(Spec, Order.Sampling);
  if (!Own)
    return Own.takeError();
  Launched Job = {Folder ? Records(*Folder) : Records(), std::nullopt};
  Job.Left.add(std::move(*Own));
  return Job;
}

static Expected<std::vector<std::string>>
commandWithCollector(const JobOrder &Order, const Inbox &Folder) {
  Expected<std::string> StandIn = Folder.standIn(Order);
  if (!StandIn)
    return StandIn.takeError();
  std::vector<std::string> Words = Order.Launcher;
  Words.push_back(*StandIn);
  llvm::append_range(Words, llvm::drop_begin(Order.Command));
  return Words;
}

static Expected<Launched>
gather(const Inbox &Folder, const ProcessResult &Ended, const Twine &Starter) {
  if (Ended.succeeded())
    awaitRecords(Folder, 0, LateRecordSeconds);
  Launched Job = {Records(Folder), Ended};
  if (Job.Left.empty())
    return failure(Starter + " " + Ended.describe() +
                   ", and no rank left a record in '" +
                   path::parent_path(Folder.path()) +
                   "'; it must start the program, on nodes that see Loopsmith "
                   "and can write to that folder");
  return Job;
}

/// Whether all ranks have handed in their last records while they still run.
static bool hasSampledEnough(const Inbox &Folder) {
  std::vector<std::string> Found = Folder.records();
  if (!llvm::all_of(Found, Inbox::isFinished))
    return false;
  for (const std::string &Each : Found)
    if (auto Record = llvm::expectedToOptional(Inbox::read(Each));
        Record && Record->Result.Ending == ProcessResult::Stopped)
      return Found.size() >= size_t(Record->RankCount.value_or(0)) ||
             std::time(nullptr) - Folder.lastChange() / 1e9 > LateRecordSeconds;
  return false;
}

static Expected<Launched> launchThroughLauncher(ProcessSpec Spec,
                                                const JobOrder &Order,
                                                const Inbox &Folder) {
  if (Error Failed = commandWithCollector(Order, Folder).moveInto(Spec.Words))
    return Failed;
  // A machine's first perf event takes the kernel some 20 ms. Opening one while
  // the launcher starts spares the ranks on this node that wait.
  ProcessHooks Hooks;
  Hooks.PollMilliseconds = 200; // Each poll takes a core from some rank.
  Hooks.Poll = [&, IsOpened = false]() mutable {
    if (!std::exchange(IsOpened, true))
      llvm::consumeError(checkPerf());
    // A rank that ended first would make the launcher abort the others.
    if (Order.Sampling.DurationSeconds > 0 && !Hooks.Stops)
      Hooks.Stops = hasSampledEnough(Folder);
  };
  Expected<ProcessResult> Ended = runProcess(Spec, Hooks);
  if (!Ended)
    return Ended.takeError();
  return gather(Folder, *Ended, "'" + Order.Launcher[0] + "'");
}

static Expected<Launched> launchInBatch(const std::string &Script,
                                        const JobOrder &Order,
                                        const Inbox &Folder,
                                        const ProgressHook &Progress) {
  Expected<std::string> Text = readFile(Script);
  if (!Text)
    return Text.takeError();
  Expected<std::vector<std::string>> Words =
      commandWithCollector(Order, Folder);
  if (!Words)
    return Words.takeError();
  Expected<BatchJob> Job = submitBatchJob(
      Script,
      fillBatchScript(*Text, Order.Command[0],
                      quoteForShell((*Words)[Order.Launcher.size()]),
                      quoteForShell(*Words)),
      Folder.path(), Progress);
  if (!Job)
    return Job.takeError();
  auto &[Id, Ended] = *Job;
  if (Id.empty() && !Ended.succeeded() && Folder.records().empty())
    return failure("'" + Script + "' was not submitted: sbatch " +
                   Ended.describe());
  if (interruptSignal()) {
    return failure("job " + Id + " goes on; end it with 'scancel " + Id +
                   "', or run 'loopsmith report " +
                   path::parent_path(Folder.path()) + "' when it is over");
  }
  // The time in the queue is not the program's.
  Ended.WallSeconds = 0;
  return gather(Folder, Ended, "job " + Id);
}

static Expected<Launched> launchAsRank(const ProcessSpec &Spec,
                                       const JobOrder &Order,
                                       const Inbox &Folder,
                                       const JobPlace &Place,
                                       const ProgressHook &Progress) {
  Expected<SampledRun> Own = Folder.collect(Spec, Order.Sampling, Place);
  if (!Own)
    return Own.takeError();
  ProcessResult Result = Own->Result;
  // The launcher ends the other ranks only when this one is gone, and gives
  // nobody the time to merge.
  if (Place.Rank != 0 || !Result.succeeded()) {
    if (!Own->SaveProblem.empty())
      Progress("warning: " + Own->SaveProblem);
    bool Interrupted = Result.Ending == ProcessResult::Interrupted;
    if (!Result.succeeded() && (Place.Rank == 0 || !Interrupted))
      Progress("rank " + Twine(Place.Rank) + " " + Result.describe() +
               "; 'loopsmith report " + path::parent_path(Folder.path()) +
               "' shows what was sampled");
    endLike(Result);
  }
  awaitRecords(Folder, Place.RankCount, std::nullopt);
  Launched Job = {Records(Folder), std::nullopt};
  Job.Left.add(std::move(*Own));
  return Job;
}

/// Such a launcher reads the program, so no collector can stand in for that.
static bool endsInInterpreter(ArrayRef<std::string> Launcher) {
  static const llvm::Regex Names(
      "^((ba|da|k|z|t?c)?sh|python[0-9.]*|perl|ld-linux.*)$");
  while (Launcher.size() > 1 && Launcher.back() != "-c" &&
         StringRef(Launcher.back()).starts_with("-"))
    Launcher = Launcher.drop_back();
  return Names.match(path::filename(Launcher.back()));
}

Expected<Launched> launch(const ProcessSpec &Spec, const JobOrder &Order,
                          const ExperimentOptions &Options) {
  if (Options.Directory.empty())
    return launchDirectly(Spec, Order, nullptr);
  Inbox Folder = Inbox::of(Options.Directory,
                           Options.Place ? Options.Place->Job
                                         : Order.Host + Order.Date +
                                               std::to_string(getpid()));
  bool IsBatch = !Options.BatchScript.empty();
  bool IsDirect = !IsBatch && !Options.Place &&
                  (Order.Launcher.empty() || endsInInterpreter(Order.Launcher));
  auto Start = [&]() -> Expected<Launched> {
    if (Error Failed = Folder.create(Order)) {
      if (!IsDirect)
        return Failed;
      // On a full disk, the summary is still worth the run.
      llvm::consumeError(std::move(Failed));
    }
    if (Options.Place)
      return launchAsRank(Spec, Order, Folder, *Options.Place,
                          Options.Progress);
    if (IsBatch)
      return launchInBatch(Options.BatchScript, Order, Folder,
                           Options.Progress);
    return IsDirect ? launchDirectly(Spec, Order, &Folder)
                    : launchThroughLauncher(Spec, Order, Folder);
  };
  Expected<Launched> Job = Start();
  bool MayGoOn = Options.Place || (IsBatch && interruptSignal());
  if (!Job && !MayGoOn)
    Folder.remove();
  return Job;
}

} // namespace loopsmith
