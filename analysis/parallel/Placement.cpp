#include "analysis/parallel/Placement.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <set>

using llvm::formatv;

namespace loopsmith {

/// A thread lives on a core if it has this share of its samples there.
constexpr double HomeShare = 0.7;
/// Threads share a core if they want it for this many times the time that they
/// span.
constexpr double Crowded = 1.4;
constexpr double NotableQueueing = 0.2;
constexpr uint64_t FewestSamples = 20;

namespace {

struct Tenants {
  std::vector<const ThreadTime *> Threads;
  std::set<unsigned> Cpus;
};

} // namespace

static double wantedSeconds(const ThreadTime &Thread) {
  return std::max(Thread.Seconds - Thread.SleepSeconds, 0.0);
}

static bool isCrowded(const Tenants &Core) {
  double First = HUGE_VAL, Last = 0, Wanted = 0;
  for (const ThreadTime *Thread : Core.Threads) {
    First = std::min(First, Thread->Start);
    Last = std::max(Last, Thread->Start + Thread->Seconds);
    Wanted += wantedSeconds(*Thread);
  }
  return Core.Threads.size() > 1 && Wanted > Crowded * (Last - First);
}

static std::map<unsigned, Tenants>
findTenants(const NodeTime &Node, ArrayRef<const ThreadTime *> Threads) {
  std::map<unsigned, unsigned> CoreOf;
  if (Node.Machine)
    for (const HardwareThread &Each : Node.Machine->Cpus)
      CoreOf[Each.Cpu] = Each.Core;
  std::map<unsigned, Tenants> Cores;
  for (const ThreadTime *Thread : Threads) {
    std::map<unsigned, uint64_t> ByCore;
    for (const auto &[Cpu, Count] : Thread->SamplesByCpu)
      ByCore[CoreOf.try_emplace(Cpu, Cpu).first->second] += Count;
    for (const auto &[Core, Count] : ByCore)
      if (Count >= FewestSamples && Count > HomeShare * Thread->Samples)
        Cores[Core].Threads.push_back(Thread);
    for (const auto &[Cpu, Count] : Thread->SamplesByCpu)
      Cores[CoreOf[Cpu]].Cpus.insert(Cpu);
  }
  return Cores;
}

static std::string nameThread(const ThreadTime &Thread) {
  if (!Thread.Rank)
    return formatv("thread {0}", Thread.Thread);
  return Thread.Thread == Thread.Process
             ? formatv("rank {0}", *Thread.Rank).str()
             : formatv("thread {0} of rank {1}", Thread.Thread, *Thread.Rank)
                   .str();
}

std::vector<std::string> checkPlacement(const Experiment &Run) {
  std::map<std::string, std::vector<const ThreadTime *>> ByHost;
  double Queued = 0, Lived = 0;
  for (const ThreadTime &Thread : Run.Threads)
    if (Thread.Works) {
      ByHost[Thread.Host].push_back(&Thread);
      Queued += Thread.QueuedSeconds;
      Lived += Thread.Seconds;
    }
  std::string Example;
  unsigned Shared = 0;
  for (const NodeTime &Node : Run.Parallel.Nodes) {
    std::map<unsigned, Tenants> Cores = findTenants(Node, ByHost[Node.Host]);
    bool HasIdleCore =
        Node.Machine &&
        Node.Machine->Cores > llvm::count_if(Cores, [](auto &Core) {
          return !Core.second.Threads.empty();
        });
    for (const auto &[Number, Core] : Cores) {
      // Hardware threads are there to be used, once every core is.
      if (!isCrowded(Core) ||
          (Core.Threads.size() <= Core.Cpus.size() && !HasIdleCore))
        continue;
      if (!Shared++)
        Example = formatv("{0} and {1} share core {2} of {3}",
                          nameThread(*Core.Threads[0]),
                          nameThread(*Core.Threads[1]), Number, Node.Host);
    }
  }
  if (Shared)
    return {
        Example +
        (Shared > 1 ? formatv(" ({0} cores are shared)", Shared).str() : "") +
        "; give each thread a core, with the launcher's binding options and "
        "OMP_PLACES=cores"};
  if (Run.Samples >= FewestSamples && Queued > NotableQueueing * Lived)
    return {formatv("the threads waited for a core {0:p0} of their time, so "
                    "they share cores with each other or with other programs",
                    std::min(Queued / Lived, 1.0))};
  return {};
}

} // namespace loopsmith
