// What a host was measured to compute and to move in a second, at its peak.

#ifndef LOOPSMITH_ANALYSIS_MACHINE_CEILINGS_H
#define LOOPSMITH_ANALYSIS_MACHINE_CEILINGS_H

#include "support/Error.h"

#include <optional>
#include <vector>

namespace loopsmith {

/// FLOP or bytes per second. The second is the sum over all cores.
struct Rate {
  double OneCore = 0, AllCores = 0;
};

struct FlopPeak : Rate {
  /// "single" or "double".
  std::string Precision;
  /// 1 for scalar instructions.
  unsigned Lanes = 1;

  unsigned bits() const { return Lanes * (Precision == "single" ? 32 : 64); }
};

/// Bytes are those that the instructions load and store.
struct Bandwidth : Rate {
  /// "L1", "L2", ... or "memory"; and "load", "copy" or "update".
  std::string Level, Kernel;
  /// The data that were swept: by one core, and by all together.
  uint64_t Bytes = 0, AllBytes = 0;
};

struct Ceilings {
  std::string Host, Model, Date;
  unsigned Cores = 0;
  /// From narrow to wide.
  std::vector<FlopPeak> Peaks;
  /// From near to far.
  std::vector<Bandwidth> Bandwidths;

  /// What each of so many busy threads can have.
  double perThread(const Rate &Limit, unsigned Threads) const {
    return std::min(Limit.OneCore,
                    std::max(Limit.AllCores, Limit.OneCore) /
                        std::clamp(Threads, 1U, std::max(Cores, 1U)));
  }
};

/// Runs kernels for about ten seconds, on each core that this process may use.
Expected<Ceilings> measureCeilings();

/// How fast one core sweeps as much data as a program has.
struct MemoryCeiling {
  uint64_t Bytes = 0;
  double BytesPerSecond = 0, CyclesPerSecond = 0;
};

/// It takes a fifth of a second at most. Empty if this host cannot measure it.
std::optional<MemoryCeiling> measureMemoryCeiling(uint64_t Bytes);

/// Empty unless they were measured on a host of this name and processor.
std::optional<Ceilings> findCachedCeilings(StringRef Host, StringRef Model);
Error cacheCeilings(const Ceilings &Measured);
std::string encodeCeilings(const Ceilings &Measured);

/// For JsonFields.h.
template <typename IO> void describe(IO &Fields, FlopPeak &Peak) {
  Fields.field("precision", Peak.Precision);
  Fields.field("lanes", Peak.Lanes);
  Fields.field("one_core", Peak.OneCore);
  Fields.field("all_cores", Peak.AllCores);
}

template <typename IO> void describe(IO &Fields, Bandwidth &Speed) {
  Fields.field("level", Speed.Level);
  Fields.field("kernel", Speed.Kernel);
  Fields.field("bytes", Speed.Bytes);
  Fields.field("all_bytes", Speed.AllBytes);
  Fields.field("one_core", Speed.OneCore);
  Fields.field("all_cores", Speed.AllCores);
}

template <typename IO> void describe(IO &Fields, Ceilings &Machine) {
  Fields.field("host", Machine.Host);
  Fields.ifKnown("model", Machine.Model);
  Fields.field("date", Machine.Date);
  Fields.field("cores", Machine.Cores);
  Fields.field("flops_per_second", Machine.Peaks);
  Fields.field("bytes_per_second", Machine.Bandwidths);
}

template <typename IO> void describe(IO &Fields, MemoryCeiling &Limit) {
  Fields.field("bytes", Limit.Bytes);
  Fields.field("bytes_per_second", Limit.BytesPerSecond);
  Fields.field("cycles_per_second", Limit.CyclesPerSecond);
}

} // namespace loopsmith

#endif
