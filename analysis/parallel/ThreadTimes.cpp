#include "analysis/parallel/ThreadTimes.h"

#include "analysis/experiment/Categories.h"
#include "analysis/experiment/Shares.h"

#include <numeric>
#include <queue>

namespace loopsmith {

constexpr const char *Runtimes[] = {"mpi", "openmp", "pthread"};
/// A thread works if it computes for this share of the busiest one's time.
constexpr double WorkingShare = 0.02;
/// Threads with under half of the busiest one's time work only if together they
/// do this share of the computing. Each worker adds the elapsed time to the
/// whole, so one that hardly matters would halve all shares.
constexpr double MinorThreadsShare = 0.1;
/// A thread that waits for child processes for this share of its life hands its
/// place to them.
constexpr double ParentShare = 0.1;

static double sumOf(const std::map<std::string, double> &Seconds) {
  auto Values = llvm::make_second_range(Seconds);
  return std::accumulate(Values.begin(), Values.end(), 0.0);
}

static double computing(const ThreadEvidence &Known) {
  double Seconds = 0;
  for (const auto &[Name, Part] : Known.Running)
    if (!llvm::is_contained(Runtimes, Name))
      Seconds += Part;
  return Seconds;
}

/// Samples cannot tell for whom the kernel worked, nor for whom a thread
/// slept whose stack is unknown or cut short. What the agent's clock shows
/// beyond the samples must have been those.
static void chargeUnseen(ThreadEvidence &Known) {
  ThreadTime &Thread = Known.Thread;
  double Unqueued =
      Thread.Seconds > 0 ? 1 - Thread.QueuedSeconds / Thread.Seconds : 1;
  double Kernel = Known.SampledInKernel ? 0 : Thread.KernelSeconds;
  for (const auto &[Name, Seconds] : Known.Measured) {
    double Unseen = std::max(
        Seconds * Unqueued - Known.Running[Name] - Known.Asleep[Name], 0.0);
    double InKernel = std::min(Unseen, Kernel);
    Known.Running[Name] += InKernel;
    Thread.RuntimeKernelSeconds += InKernel;
    Kernel -= InKernel;
    Unseen -= InKernel;
    for (const char *Unplaced : {"other", "system"}) {
      double Asleep = std::min(Unseen, Known.Asleep[Unplaced]);
      Known.Asleep[Unplaced] -= Asleep;
      Known.Asleep[Name] += Asleep;
      Unseen -= Asleep;
    }
  }
  Known.Running["system"] += Kernel;
}

static void settle(ThreadEvidence &Known) {
  ThreadTime &Thread = Known.Thread;
  chargeUnseen(Known);
  Thread.SleepSeconds = sumOf(Known.Asleep) + Known.ForChildren;
  double OnCpu = sumOf(Known.Running), Waiting = Known.ForChildren;
  double Stretch = OnCpu > 0 ? 1 + Thread.QueuedSeconds / OnCpu : 1;
  for (const char *Name : Runtimes)
    Waiting += std::max(Known.Measured[Name],
                        Known.Running[Name] * Stretch + Known.Asleep[Name]);
  Waiting = std::max(Waiting - Known.MpiSetup, 0.0);
  Thread.UsefulSeconds = std::max(Thread.Seconds - Waiting, 0.0);
  for (const char *Name : CategoryNames)
    if (double Seconds =
            Known.Running[Name] + Thread.Works * Known.Asleep[Name];
        Seconds > 0)
      Thread.Categories[Name] = Seconds;
}

/// Threads that follow one another, as those of a script's programs do, count
/// as one: a lane. Returns the useful seconds of each lane of one host.
static std::vector<double> formLanes(std::vector<const ThreadTime *> Threads,
                                     double &Span) {
  llvm::stable_sort(Threads,
                    [](auto *A, auto *B) { return A->Start < B->Start; });
  std::vector<double> Useful;
  using Vacancy = std::pair<double, unsigned>;
  std::priority_queue<Vacancy, std::vector<Vacancy>, std::greater<>> Free;
  for (const ThreadTime *Thread : Threads) {
    unsigned Lane = Useful.size();
    if (!Free.empty() && Free.top().first <= Thread->Start) {
      Lane = Free.top().second;
      Free.pop();
    } else {
      Useful.push_back(0);
    }
    Useful[Lane] += Thread->UsefulSeconds;
    Free.emplace(Thread->Start + Thread->Seconds, Lane);
    Span = std::max(Span, Thread->Start + Thread->Seconds - Threads[0]->Start);
  }
  return Useful;
}

static std::vector<double> formAllLanes(ArrayRef<const ThreadTime *> Threads,
                                        double &Span) {
  std::map<std::string, std::vector<const ThreadTime *>> ByHost;
  for (const ThreadTime *Thread : Threads)
    ByHost[Thread->Host].push_back(Thread);
  std::vector<double> Lanes;
  for (const auto &[Host, Own] : ByHost)
    llvm::append_range(Lanes, formLanes(Own, Span));
  return Lanes;
}

/// A thread that starts late or ends early is idle for the rest of the run.
/// Without that time, a short phase with many threads would pass for most of
/// the run.
static UnsampledTime findUnsampledTime(ArrayRef<ThreadEvidence> Threads,
                                       double Elapsed, const Experiment &Run) {
  UnsampledTime Time;
  std::vector<const ThreadTime *> Workers;
  double Filled = 0, Span = 0;
  for (const ThreadEvidence &Known : Threads) {
    const ThreadTime &Thread = Known.Thread;
    Time.Kernel += Known.SampledInKernel ? 0 : Thread.KernelSeconds;
    Time.Asleep += Thread.Works ? sumOf(Known.Asleep) : 0;
    bool HasLane =
        Thread.Works && Known.ForChildren <= ParentShare * Thread.Seconds;
    if (HasLane)
      Workers.push_back(&Thread);
    Filled += HasLane ? Thread.Seconds : Thread.total();
  }
  // The threads' accounts miss their last moments, and brief processes.
  if (!Run.ByTimers && Run.DelaySeconds == 0) {
    double Missed = std::max(Run.Result.SystemSeconds - Time.Kernel, 0.0);
    Time.Kernel += Missed;
    Filled += Missed;
  }
  size_t Lanes = std::max<size_t>(formAllLanes(Workers, Span).size(), 1);
  Time.Idle = std::max(Lanes * Elapsed - Filled, 0.0);
  return Time;
}

static void estimatePerfectRuntime(double Elapsed, Experiment &Run) {
  std::vector<const ThreadTime *> Workers;
  for (const ThreadTime &Thread : Run.Threads)
    if (Thread.Works)
      Workers.push_back(&Thread);
  double &Span = Run.Parallel.WorkSeconds;
  std::vector<double> Lanes = formAllLanes(Workers, Span);
  Run.Parallel.Width = Lanes.size();
  double Sum = std::accumulate(Lanes.begin(), Lanes.end(), 0.0);
  if (Sum <= 0 || (Lanes.size() == 1 && Run.Parallel.Ranks < 2))
    return;
  auto Without = [&](double Left) {
    double Outside = std::max(Elapsed - Span, 0.0);
    return Potential{std::max((Span + Outside) / (Left + Outside), 1.0), 0};
  };
  Run.Potentials["perfect_runtime"] = Without(*llvm::max_element(Lanes));
  Run.Potentials["perfect_balance"] = Without(Sum / Lanes.size());
}

static void sumUp(Experiment &Run) {
  std::vector<ProcessTime> &Processes = Run.Parallel.Processes;
  std::map<std::string, NodeTime *> Nodes;
  for (NodeTime &Node : Run.Parallel.Nodes)
    Nodes[Node.Host] = &Node;
  TimeUse All;
  for (const ThreadTime &Thread : Run.Threads) {
    if (Processes.empty() || Processes.back().Process != Thread.Process ||
        Processes.back().Host != Thread.Host)
      Processes.push_back(
          {{}, Thread.Process, Thread.Program, Thread.Host, Thread.Rank});
    Processes.back().add(Thread);
    if (NodeTime *Node = Nodes[Thread.Host])
      Node->add(Thread);
    All.add(Thread);
  }
  if (!Run.Samples)
    return;
  const UnsampledTime &Rest = Run.Unsampled;
  // What no listed thread accounts for is the kernel's.
  All.Categories["system"] +=
      std::max(Run.wholeSeconds() - Rest.Idle - All.total(), 0.0);
  All.Categories["idle"] = Rest.Idle;
  double Total = All.total();
  for (const char *Name : CategoryNames)
    Run.Categories[Name] = All.Categories[Name] / Total;
  Run.Categories["idle"] = Rest.Idle / Total;
}

/// MPI's progress threads and daemons load libraries and read files, which in a
/// short run is as much as the program computes.
static bool servesMpi(ThreadEvidence &Known) {
  return Known.IsInMpi && !Known.IsInProgram &&
         Known.Running["user"] <= sumOf(Known.Running) / 2;
}

void findWorkers(llvm::MutableArrayRef<ThreadEvidence> Threads) {
  double Busiest = 0, All = 0, Minor = 0;
  for (const ThreadEvidence &Known : Threads)
    Busiest = std::max(Busiest, sumOf(Known.Running));
  auto Own = [](ThreadEvidence &Known) {
    return servesMpi(Known) ? 0 : computing(Known);
  };
  for (ThreadEvidence &Known : Threads) {
    All += Own(Known);
    Minor += Own(Known) <= Busiest / 2 ? Own(Known) : 0;
  }
  double Least =
      Busiest * (Minor < MinorThreadsShare * All ? 0.5 : WorkingShare);
  for (ThreadEvidence &Known : Threads)
    Known.Thread.Works = Own(Known) > Least || Known.Measured["mpi"] > 0 ||
                         Known.Measured["openmp"] > 0 || Known.IsInTeam;
}

void sumThreadTimes(std::vector<ThreadEvidence> Threads, double Elapsed,
                    Experiment &Run) {
  llvm::for_each(Threads, settle);
  Run.Unsampled = findUnsampledTime(Threads, Elapsed, Run);
  for (ThreadEvidence &Known : Threads) {
    if (Known.Thread.Samples || Known.Thread.Works)
      Run.Threads.push_back(std::move(Known.Thread));
    Known = {};
  }
  Run.Parallel.ClockedSeconds = clockedSeconds(Run);
  sumUp(Run);
  estimatePerfectRuntime(Elapsed, Run);
}

} // namespace loopsmith
