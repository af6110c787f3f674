#include "postlink/sample/Topology.h"

#include "support/Files.h"

#include "llvm/ADT/ScopeExit.h"

#include <hwloc.h>

static_assert(HWLOC_API_VERSION >= 0x20100, "hwloc 2.1 or later is needed");

namespace loopsmith {

static std::string readSetting(const char *Path) {
  std::string Text = llvm::expectedToOptional(readFile(Path)).value_or("");
  // The chosen one of a list stands in brackets.
  StringRef Chosen = StringRef(Text).split('[').second.split(']').first;
  return (Chosen.empty() ? StringRef(Text).trim() : Chosen).str();
}

static HardwareThread describeCpu(hwloc_topology_t Tree, hwloc_obj_t Cpu) {
  auto IndexOf = [&](hwloc_obj_type_t Type, unsigned Otherwise) {
    hwloc_obj_t Above = hwloc_get_ancestor_obj_by_type(Tree, Type, Cpu);
    return Above ? Above->logical_index : Otherwise;
  };
  return {Cpu->os_index, IndexOf(HWLOC_OBJ_CORE, Cpu->logical_index),
          IndexOf(HWLOC_OBJ_PACKAGE, 0),
          unsigned(std::max(hwloc_bitmap_first(Cpu->nodeset), 0))};
}

std::optional<Topology> readTopology() {
  // Its plugins find devices, and take long to load.
  bool HidesPlugins = !getenv("HWLOC_PLUGINS_PATH");
  if (HidesPlugins)
    setenv("HWLOC_PLUGINS_PATH", "", 1);
  hwloc_topology_t Tree = nullptr;
  int Failed = hwloc_topology_init(&Tree);
  if (HidesPlugins)
    unsetenv("HWLOC_PLUGINS_PATH");
  if (Failed)
    return std::nullopt;
  llvm::scope_exit Destroy([&] { hwloc_topology_destroy(Tree); });
  // Asking each CPU in turn would disturb the ranks that run on them.
  hwloc_topology_set_components(Tree, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                "x86");
  hwloc_topology_set_flags(Tree, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  if (hwloc_topology_load(Tree) != 0)
    return std::nullopt;

  Topology Machine;
  Machine.Packages = hwloc_get_nbobjs_by_type(Tree, HWLOC_OBJ_PACKAGE);
  Machine.NumaNodes = hwloc_get_nbobjs_by_type(Tree, HWLOC_OBJ_NUMANODE);
  Machine.Cores = hwloc_get_nbobjs_by_type(Tree, HWLOC_OBJ_CORE);
  Machine.MemoryBytes = hwloc_get_root_obj(Tree)->total_memory;
  for (hwloc_obj_t Cpu = nullptr;
       (Cpu = hwloc_get_next_obj_by_type(Tree, HWLOC_OBJ_PU, Cpu));)
    Machine.Cpus.push_back(describeCpu(Tree, Cpu));
  for (hwloc_obj_t Part = hwloc_get_obj_by_type(Tree, HWLOC_OBJ_PU, 0); Part;
       Part = Part->parent) {
    if (hwloc_obj_type_is_dcache(Part->type))
      Machine.CacheBytes[Part->attr->cache.depth] = Part->attr->cache.size;
    if (const char *Model = hwloc_obj_get_info_by_name(Part, "CPUModel"))
      Machine.Model = Model;
  }
  Machine.Governor =
      readSetting("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor");
  Machine.HugePages =
      readSetting("/sys/kernel/mm/transparent_hugepage/enabled");
  return Machine;
}

} // namespace loopsmith
