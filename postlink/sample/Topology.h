// The host's processors, and the settings that bear on its speed.

#ifndef LOOPSMITH_POSTLINK_SAMPLE_TOPOLOGY_H
#define LOOPSMITH_POSTLINK_SAMPLE_TOPOLOGY_H

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace loopsmith {

/// A hardware thread, with the system's number for it.
struct HardwareThread {
  unsigned Cpu = 0, Core = 0, Package = 0, NumaNode = 0;
};

struct Topology {
  /// Each is empty if the host does not tell.
  std::string Model, Governor, HugePages;
  unsigned Packages = 0, NumaNodes = 0, Cores = 0;
  uint64_t MemoryBytes = 0;
  /// The size of one data cache, by level.
  std::map<unsigned, uint64_t> CacheBytes;
  std::vector<HardwareThread> Cpus;
};

std::optional<Topology> readTopology();

/// For JsonFields.h.
template <typename IO> void describe(IO &Fields, HardwareThread &Thread) {
  Fields.field("cpu", Thread.Cpu);
  Fields.field("core", Thread.Core);
  Fields.field("package", Thread.Package);
  Fields.field("numa_node", Thread.NumaNode);
}

template <typename IO> void describe(IO &Fields, Topology &Machine) {
  Fields.ifKnown("model", Machine.Model);
  Fields.ifKnown("governor", Machine.Governor);
  Fields.ifKnown("huge_pages", Machine.HugePages);
  Fields.field("packages", Machine.Packages);
  Fields.field("numa_nodes", Machine.NumaNodes);
  Fields.field("cores", Machine.Cores);
  Fields.field("memory_bytes", Machine.MemoryBytes);
  Fields.field("cache_bytes", Machine.CacheBytes);
  Fields.field("cpus", Machine.Cpus);
}

} // namespace loopsmith

#endif
