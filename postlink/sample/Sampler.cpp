#include "postlink/sample/Sampler.h"

#include "postlink/sample/AgentChannel.h"
#include "postlink/sample/PerfEvents.h"
#include "postlink/sample/RunningProcess.h"
#include "postlink/sample/ThreadWatcher.h"
#include "support/Clocks.h"
#include "support/Files.h"
#include "support/Installation.h"
#include "support/Interrupt.h"

#include "llvm/Support/FormatVariadic.h"

#include <chrono>
#include <cmath>
#include <sys/resource.h>
#include <unistd.h>

namespace loopsmith {

/// A record is saved again after this share of the run so far, within bounds,
/// and so that saving takes a negligible share of the time.
constexpr double SaveEvery = 0.05, SoonestSave = 0.1, LatestSave = 60,
                 MostSaveCost = 0.002;
/// A rate that may be lowered is, if its samples take more than this share of
/// the time.
constexpr double MostSampleCost = 0.007, LowestRate = 349;
/// That happens only once the lower rate alone has given so many samples, which
/// is 300 for a loop with a tenth of the time.
constexpr uint64_t EnoughSamples = 3000;
/// Each poll takes a core from some thread, and its whole team waits. So they
/// are rare unless the run is brief.
constexpr double BriefRunSeconds = 0.35;
constexpr int RelaxedPollMilliseconds = 60;

/// Timers on CPU time fire only at the kernel's tick.
static double timerRate(double Wanted) {
  timespec Tick = {};
  clock_getres(CLOCK_MONOTONIC_COARSE, &Tick);
  return Tick.tv_nsec ? std::min(Wanted, 1e9 / Tick.tv_nsec) : Wanted;
}

/// Threads of a team wait for each other, so the samples of each delay all.
/// They also give more samples together.
static double affordableRate(unsigned Threads) {
  return std::max(LowestRate, std::floor(MostSampleCost / measureSampleCost() /
                                         std::max(Threads, 1U)));
}

static unsigned plannedThreads(const ProcessSpec &Spec) {
  auto Given = Spec.Environment.find("OMP_NUM_THREADS");
  StringRef Text = Given != Spec.Environment.end() ? StringRef(Given->second)
                                                   : getenv("OMP_NUM_THREADS");
  unsigned Threads = 1;
  Text.consumeInteger(10, Threads);
  return Threads;
}

/// The kernel gives its own accounts only to the parent, and only at the end.
static void sumAccounts(SampledRun &Run) {
  ProcessResult &Sum = Run.Result;
  for (const SampledProcess &Process : Run.Processes)
    for (const auto &[Id, Thread] : Process.Threads) {
      for (const auto &[Cpu, Samples] : Thread.SamplesByCpu)
        Sum.UserSeconds += Samples / Run.Rate;
      Sum.SystemSeconds += Thread.KernelSeconds;
      Sum.PageFaults += Thread.PageFaults;
    }
  if (Run.ByTimers)
    Sum.UserSeconds = std::max(Sum.UserSeconds - Sum.SystemSeconds, 0.0);
}

static std::string nameClock() {
  char Namespace[64] = {};
  (void)!readlink("/proc/self/ns/time", Namespace, sizeof Namespace - 1);
  return hostName() + " " + Namespace;
}

static double clockToEpoch() {
  auto Now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration<double>(Now).count() - monotonicSeconds();
}

namespace {

class Sampler {
public:
  Sampler(const SampleOptions &Options, const RecordKeeper &Keeper)
      : Options(Options), Keeper(Keeper), Watcher(Collector),
        Rate(Options.Rate), LastingRate(Rate) {}

  Expected<SampledRun> run(ProcessSpec Spec);
  Expected<SampledRun> follow(const RunningProcess &Process);

private:
  Error preloadAgent(ProcessSpec &Spec);
  Error attach(int Child, const ProcessSpec &Spec);
  void chooseRates(unsigned Threads);
  Error openEvents(std::vector<int> Threads);
  void begin();
  void lowerRate();
  void take(TaskEvent Event);
  bool gather();
  void poll();
  SampledRun record(std::optional<ProcessResult> Result);
  void save(SampledRun &Run);
  /// The last record, for a program that has ended as \p Result, or that was
  /// not seen to end.
  SampledRun finish(std::optional<ProcessResult> Result);

  const SampleOptions &Options;
  const RecordKeeper &Keeper;
  ProcessHooks Hooks;
  SampleCollector Collector;
  ThreadWatcher Watcher;
  std::optional<PerfEvents> Events;
  std::optional<ScratchDirectory> Scratch;
  std::unique_ptr<AgentChannel> Channel;
  /// Why timers take the samples, if they do.
  std::string PerfProblem;
  std::vector<std::string> Warnings;
  double Rate, LastingRate, Start = 0, NextSave = 0;
  bool IsCounting = false;
  const RunningProcess *Followed = nullptr;
  /// Set when the duration has passed.
  std::optional<SampledRun> Final;
};

} // namespace

Error Sampler::preloadAgent(ProcessSpec &Spec) {
  Expected<std::string> Agent = findBundledLibrary("libloopsmith-agent.so");
  if (!Agent)
    return Agent.takeError();
  // A confined program cannot open our descriptors.
  bool NeedsFile = Spec.Confined.isSet();
  if (NeedsFile || !fitsPreload(*Agent)) {
    Expected<ScratchDirectory> Folder = ScratchDirectory::create();
    if (!Folder)
      return Folder.takeError();
    Scratch.emplace(std::move(*Folder));
  }
  if (Error Failed =
          AgentChannel::create(Options.Interfaces, Keeper.TraceStem,
                               Options.TraceBytes, Collector,
                               NeedsFile ? Scratch->path() + "/channel" : "")
              .moveInto(Channel))
    return Failed;
  addPreload(Spec, *Agent, Scratch ? Scratch->path() : "");
  Spec.Environment[channel::Variable] = Channel->address();
  return Error::success();
}

void Sampler::chooseRates(unsigned Threads) {
  LastingRate = Rate = unthrottledRate(Rate);
  if (Options.MayLowerRate)
    LastingRate = std::min(Rate, affordableRate(Threads));
  else if (Rate < Options.Rate)
    Warnings.push_back(llvm::formatv("kernel.perf_event_max_sample_rate "
                                     "allowed only {0:f0} samples a second",
                                     Rate));
}

Error Sampler::openEvents(std::vector<int> Threads) {
  return Events.emplace().attach({std::move(Threads), Followed != nullptr,
                                  Options.InDepth, Rate, LastingRate});
}

Error Sampler::attach(int Child, const ProcessSpec &Spec) {
  if (PerfProblem.empty()) {
    chooseRates(plannedThreads(Spec));
    PerfProblem = toString(openEvents({Child}));
  }
  if (!PerfProblem.empty()) {
    Events.reset();
    if (!Channel)
      return failure("cannot sample the program: " + PerfProblem);
    LastingRate = Rate = timerRate(Rate);
    Channel->useTimers(Rate);
    Warnings.push_back(llvm::formatv(
        "timers took the samples, at {0:f0} a second and only in dynamically "
        "linked programs, because {1}",
        Rate, PerfProblem));
  }
  begin();
  return Error::success();
}

void Sampler::begin() {
  if (LastingRate < Rate && !Events->hasEarlyClock())
    lowerRate();
  for (const auto &[Index, Name] : llvm::enumerate(Options.Events))
    if (Error Failed =
            Events ? Events->addEvent(Name, Index) : checkEvent(Name))
      Warnings.push_back(toString(std::move(Failed)));
  Start = monotonicSeconds();
  Collector.countFrom((Start + Options.DelaySeconds) * 1e9);
  gather();
}

void Sampler::lowerRate() {
  Events->stopEarlyClock();
  Collector.dropEarlySamples();
  Rate = LastingRate;
}

void Sampler::take(TaskEvent Event) {
  if (Event.Kind == TaskEvent::Map) {
    if (Followed)
      Event.Name = Followed->reach(Event.Name);
    Event.Modified = modificationTime(Event.Name);
  }
  Collector.add(std::move(Event));
}

/// True if the record must be saved at once.
bool Sampler::gather() {
  if (!IsCounting && monotonicSeconds() >= Start + Options.DelaySeconds) {
    IsCounting = true;
    if (Channel)
      Channel->startCounting();
  }
  if (Events)
    Events->drain([&](TaskEvent Event) { take(std::move(Event)); });
  bool IsAborting = Channel && Channel->poll();
  Collector.endRound();
  return IsAborting;
}

void Sampler::poll() {
  if (Final)
    return;
  bool WasCounting = IsCounting, IsAborting = gather();
  if (Options.InDepth)
    Watcher.poll(WasCounting, /*Urgent=*/WasCounting != IsCounting);
  double Now = monotonicSeconds();
  double Left = Start + Options.DelaySeconds + Options.DurationSeconds - Now;
  if (Options.DurationSeconds > 0 && Left <= 0) {
    Final = finish(std::nullopt);
    Events.reset();
    Hooks.Stops = !Options.IsStoppedByOthers;
    return;
  }
  bool IsBrief = Now < Start + Options.DelaySeconds + BriefRunSeconds;
  if (LastingRate < Rate && Collector.lastingSamples() >= EnoughSamples)
    lowerRate();
  Hooks.PollMilliseconds =
      IsBrief || Rate > DefaultSampleRate || (Channel && Channel->isBusy())
          ? ProcessHooks().PollMilliseconds
          : RelaxedPollMilliseconds;
  if (Options.DurationSeconds > 0)
    Hooks.PollMilliseconds =
        std::min<double>(Hooks.PollMilliseconds, std::ceil(Left * 1000));
  if (!Keeper.Save || (Now < NextSave && !IsAborting))
    return;
  if (IsAborting)
    Collector.endRound();
  double CpuBefore = threadCpuSeconds();
  SampledRun Run = record(std::nullopt);
  save(Run);
  if (IsAborting)
    Channel->saved();
  double Affordable =
      NextSave ? (threadCpuSeconds() - CpuBefore) / MostSaveCost : 0;
  NextSave = Now + std::clamp(std::max((Now - Start) * SaveEvery, Affordable),
                              SoonestSave, LatestSave);
}

SampledRun Sampler::record(std::optional<ProcessResult> Result) {
  SampledRun Agents;
  // Sites may name further files, so they come first.
  if (Channel)
    Channel->addReports(Agents);
  SampledRun Run = Result ? Collector.finish() : Collector.snapshot();
  Run.Reports = std::move(Agents.Reports);
  Run.LostRecords += Agents.LostRecords;
  Run.Warnings = Warnings;
  llvm::append_range(Run.Warnings, Agents.Warnings);
  if (Events && Events->wasThrottled())
    Run.Warnings.emplace_back(
        "the kernel skipped samples, so times from them are too low; lower "
        "--rate, or raise kernel.perf_event_max_sample_rate");
  Run.IsFinished = Result.has_value();
  Run.Saved = monotonicSeconds();
  Run.Result.WallSeconds = Run.Saved - Start;
  Run.Result = Result.value_or(Run.Result);
  Run.Result.PeakMemoryBytes =
      std::max(Run.Result.PeakMemoryBytes, Watcher.peakMemoryBytes());
  Run.Collector = getpid();
  Run.Host = hostName();
  Run.Clock = nameClock();
  Run.ClockToEpoch = clockToEpoch();
  Run.CountingSince = Start + Options.DelaySeconds;
  Run.Rate = Rate;
  Run.ByTimers = !Events;
  Run.Events = Options.Events;
  Run.TraceStem = Keeper.TraceStem;
  return Run;
}

/// A failure leaves the last record that was saved.
void Sampler::save(SampledRun &Run) {
  Error Failed = Keeper.Save(Run);
  if (Failed && Channel && llvm::any_of(Run.Reports, [](auto &Report) {
        return Report.Trace.has_value();
      })) {
    Warnings.push_back("a trace was given up to make room: " +
                       toString(std::move(Failed)));
    Channel->removeTraces();
    Run = record(Run.IsFinished ? std::optional(Run.Result) : std::nullopt);
    Failed = Keeper.Save(Run);
  }
  Run.SaveProblem = toString(std::move(Failed));
}

SampledRun Sampler::finish(std::optional<ProcessResult> Result) {
  gather();
  if (Options.InDepth)
    Watcher.poll(IsCounting, /*Urgent=*/true);
  ProcessResult Unseen;
  Unseen.Ending = ProcessResult::Stopped;
  Unseen.WallSeconds = monotonicSeconds() - Start;
  SampledRun Run = record(Result.value_or(Unseen));
  if (!Result)
    sumAccounts(Run);
  if (Keeper.Save)
    save(Run);
  return Run;
}

Expected<SampledRun> Sampler::run(ProcessSpec Spec) {
  PerfProblem = toString(checkPerf());
  if (Options.Interfaces || !PerfProblem.empty())
    if (Error Failed = preloadAgent(Spec))
      Warnings.push_back("MPI, OpenMP and I/O calls were not measured: " +
                         toString(std::move(Failed)));
  if (!Options.OpenMpRuntime.empty())
    addPreload(Spec, Options.OpenMpRuntime, "");
  Hooks.BeforeExec = [&](int Child) { return attach(Child, Spec); };
  Hooks.Poll = [&] { poll(); };
  Expected<ProcessResult> Result = runProcess(Spec, Hooks);
  if (!Result)
    return Result.takeError();
  if (!Final)
    return finish(*Result);
  // The record is saved, and the launcher is to learn how its rank ended.
  if (Options.IsStoppedByOthers)
    Final->Result = *Result;
  return std::move(*Final);
}

/// Each running thread needs some descriptors for each CPU.
static void allowManyFiles() {
  if (rlimit Limit; getrlimit(RLIMIT_NOFILE, &Limit) == 0) {
    Limit.rlim_cur = Limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &Limit);
  }
}

Expected<SampledRun> Sampler::follow(const RunningProcess &Process) {
  Followed = &Process;
  deferInterrupts();
  allowManyFiles();
  std::vector<int> Threads = listThreads(Process.id());
  chooseRates(Threads.size());
  uint64_t Before = monotonicSeconds() * 1e9;
  // A thread that starts meanwhile has the events only if its parent had them.
  for (unsigned Tries = 4;;) {
    if (Error Failed = openEvents(Threads))
      return failure("cannot sample process " + Twine(Process.id()) + ": " +
                     toString(std::move(Failed)));
    std::vector<int> Old = std::exchange(Threads, listThreads(Process.id()));
    if (std::includes(Old.begin(), Old.end(), Threads.begin(), Threads.end()) ||
        !--Tries)
      break;
  }
  Process.replayStart(Before, [&](TaskEvent Event) { take(std::move(Event)); });
  // What its threads have used so far is set aside.
  Collector.thread(Process.id(), Process.id());
  Watcher.poll(/*Counting=*/false, /*Urgent=*/true);
  begin();
  while (!Final && !interruptSignal() && !Process.hasEnded()) {
    waitForSignal(Hooks.PollMilliseconds);
    poll();
  }
  SampledRun Run = Final ? std::move(*Final) : finish(std::nullopt);
  if (Process.hasEnded())
    Run.Result.Ending = ProcessResult::Exited;
  return Run;
}

Expected<SampledRun> sampleProcess(const RunningProcess &Process,
                                   const SampleOptions &Options) {
  RecordKeeper Nobody;
  return Sampler(Options, Nobody).follow(Process);
}

Expected<SampledRun> sampleProgram(const ProcessSpec &Spec,
                                   const SampleOptions &Options,
                                   const RecordKeeper &Keeper) {
  return Sampler(Options, Keeper).run(Spec);
}

} // namespace loopsmith
