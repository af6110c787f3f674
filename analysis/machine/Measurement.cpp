// A ceiling is the median of many short windows. Other work on the host lowers
// some, and often for long, so the windows of one kernel are spread over the
// whole measurement. The best would be a burst that no program sustains.

#include "analysis/machine/Ceilings.h"
#include "analysis/machine/Kernels.h"
#include "analysis/statistics/Spread.h"
#include "postlink/sample/Topology.h"
#include "support/Clocks.h"
#include "support/Process.h"

#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Memory.h"

#include <atomic>
#include <cstring>
#include <sched.h>
#include <set>
#include <thread>

namespace loopsmith {

constexpr double WindowSeconds = 0.01;
constexpr unsigned Rounds = 8, WindowsInRound = 2;

namespace {

struct Task {
  /// Runs so many passes over a thread's own data.
  std::function<void(char *, size_t)> Run;
  /// FLOP or bytes.
  double WorkPerPass;
  double *Result;
  size_t Passes = 1;
  WeightedValues Rates = {};
};

/// Threads that each stay on one core, and do everything at the same moment.
class Team {
public:
  Team(ArrayRef<unsigned> Cpus, std::vector<Task> Tasks)
      : Cpus(Cpus), Tasks(std::move(Tasks)) {}

  /// Each thread touches its own \p Bytes of \p Data first, which puts them in
  /// its node's memory.
  void run(char *Data, size_t Bytes) {
    std::vector<std::thread> Threads;
    Threads.reserve(Cpus.size());
    for (size_t Index = 0; Index < Cpus.size(); ++Index)
      Threads.emplace_back([this, Index, Own = Data + Index * Bytes, Bytes] {
        cpu_set_t Set;
        CPU_ZERO(&Set);
        CPU_SET(Cpus[Index], &Set);
        sched_setaffinity(0, sizeof Set, &Set);
        std::memset(Own, 1, Bytes);
        for (unsigned Round = 0; Round < Rounds; ++Round)
          for (Task &Each : Tasks)
            measure(Each, Own, /*Leads=*/Index == 0);
      });
    llvm::for_each(Threads, std::mem_fn(&std::thread::join));
    for (Task &Each : Tasks)
      *Each.Result = Each.Rates.quantile(0.5);
  }

private:
  /// Returns the time at which the last thread arrived.
  double meet() {
    unsigned Seen = Meetings;
    if (++Arrived == Cpus.size()) {
      Arrived = 0;
      MetAt = monotonicSeconds();
      ++Meetings;
    }
    while (Meetings == Seen)
      std::this_thread::yield();
    return MetAt;
  }

  /// Windows that are too short only warm the caches, and size the next.
  void measure(Task &Own, char *Data, bool Leads) {
    for (unsigned Window = 0; Window < WindowsInRound;) {
      double Start = meet();
      size_t Passes = Own.Passes;
      Own.Run(Data, Passes);
      double Seconds = meet() - Start;
      bool Counts = Seconds >= WindowSeconds / 2;
      Window += Counts;
      if (Leads && Counts)
        Own.Rates.add(Own.WorkPerPass * Passes * Cpus.size() / Seconds);
      else if (Leads)
        Own.Passes = Passes * std::clamp(WindowSeconds / Seconds, 2.0, 100.0);
    }
  }

  ArrayRef<unsigned> Cpus;
  std::vector<Task> Tasks;
  std::atomic<unsigned> Arrived = 0, Meetings = 0;
  std::atomic<double> MetAt = 0;
};

} // namespace

/// One for each core that this process may use.
static std::vector<unsigned> chooseCpus(const Topology &Host) {
  cpu_set_t Allowed;
  bool IsKnown = !sched_getaffinity(0, sizeof Allowed, &Allowed);
  std::vector<unsigned> Cpus;
  std::set<unsigned> Cores;
  for (const HardwareThread &Each : Host.Cpus)
    if ((!IsKnown || CPU_ISSET(Each.Cpu, &Allowed)) &&
        Cores.insert(Each.Core).second)
      Cpus.push_back(Each.Cpu);
  return Cpus;
}

/// For each level, the data of one of so many threads: well beyond the level
/// before, and well within this one. Caches past the second are taken to be
/// shared.
static std::vector<std::pair<std::string, size_t>>
chooseSizes(const Topology &Host, size_t Threads) {
  constexpr size_t LeastForMemory = size_t(1) << 29;
  std::vector<std::pair<std::string, size_t>> Sizes;
  size_t Before = 0;
  for (auto [Level, Bytes] : Host.CacheBytes) {
    size_t Own =
        Level > 2 ? std::max(Bytes / 4 / Threads, 2 * Before) : Bytes / 2;
    Sizes.emplace_back("L" + std::to_string(Level), Own);
    Before = Bytes;
  }
  Sizes.emplace_back("memory",
                     std::min(std::max(LeastForMemory / Threads, 4 * Before),
                              Host.MemoryBytes / 4 / Threads));
  for (auto &[Name, Bytes] : Sizes)
    Bytes = llvm::alignTo(std::max<size_t>(Bytes, 1), SweepUnit);
  return Sizes;
}

static Error measureOn(ArrayRef<unsigned> Cpus, const Topology &Host,
                       double Rate::*Figure, uint64_t Bandwidth::*Size,
                       Ceilings &Into) {
  std::vector<FlopKernel> Flops = listFlopKernels();
  std::vector<SweepKernel> Sweeps = listSweepKernels();
  auto Sizes = chooseSizes(Host, Cpus.size());
  Into.Peaks.resize(Flops.size());
  Into.Bandwidths.resize(Sizes.size() * Sweeps.size());
  std::vector<Task> Tasks;
  for (auto [Peak, Kernel] : llvm::zip(Into.Peaks, Flops)) {
    Peak.Precision = Kernel.Precision;
    Peak.Lanes = Kernel.Lanes;
    Tasks.push_back({[Run = Kernel.Run](char *, size_t Passes) { Run(Passes); },
                     Kernel.FlopsPerPass, &(Peak.*Figure)});
  }
  size_t Largest = 0;
  for (auto [Index, Speed] : llvm::enumerate(Into.Bandwidths)) {
    const SweepKernel &Kernel = Sweeps[Index % Sweeps.size()];
    size_t Bytes = Sizes[Index / Sweeps.size()].second;
    Speed.Level = Sizes[Index / Sweeps.size()].first;
    Speed.Kernel = Kernel.Name;
    Speed.*Size = Bytes * Cpus.size();
    Largest = std::max(Largest, Bytes);
    Tasks.push_back({[Run = Kernel.Run, Bytes](char *Data, size_t Passes) {
                       Run(Data, Bytes, Passes);
                     },
                     Kernel.Traffic * Bytes, &(Speed.*Figure)});
  }
  using llvm::sys::Memory;
  std::error_code Code;
  llvm::sys::OwningMemoryBlock Data(
      Memory::allocateMappedMemory(Largest * Cpus.size(), nullptr,
                                   Memory::MF_READ | Memory::MF_WRITE, Code));
  if (Code)
    return failure("cannot get " + Twine(Largest * Cpus.size() >> 20) +
                   " MiB to measure the memory with: " + Code.message());
  Team(Cpus, std::move(Tasks)).run(static_cast<char *>(Data.base()), Largest);
  return Error::success();
}

Expected<Ceilings> measureCeilings() {
  if (listFlopKernels().empty())
    return failure("the ceilings can be measured only on x86-64");
  std::optional<Topology> Host = readTopology();
  std::vector<unsigned> Cpus =
      Host ? chooseCpus(*Host) : std::vector<unsigned>();
  if (Cpus.empty())
    return failure("hwloc cannot tell this host's cores");
  Ceilings Measured = {
      hostName(), Host->Model, currentDate(), unsigned(Cpus.size()), {}, {}};
  if (Error Failed = measureOn(Cpus.back(), *Host, &Rate::OneCore,
                               &Bandwidth::Bytes, Measured))
    return Failed;
  if (Error Failed = measureOn(Cpus, *Host, &Rate::AllCores,
                               &Bandwidth::AllBytes, Measured))
    return Failed;
  return Measured;
}

} // namespace loopsmith
