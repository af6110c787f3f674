// What an instruction costs on one CPU.

#ifndef LOOPSMITH_ANALYSIS_MODEL_CPUMODEL_H
#define LOOPSMITH_ANALYSIS_MODEL_CPUMODEL_H

#include "postlink/isa/Isa.h"

namespace loopsmith {

class LlvmTarget;
class ZenCosts;

struct PortUse {
  unsigned Port;
  float Cycles;
};

struct Cost {
  /// Dispatch slots.
  float MicroOps = 1;
  /// From a register operand to the result; and what a load adds to that.
  float Latency = 1, LoadLatency = 0;
  /// A group of ports is listed with every group that contains it.
  llvm::SmallVector<PortUse, 8> Ports;
};

struct Port {
  std::string Name;
  unsigned Units;
};

/// Safe to share between threads.
class CpuModel {
public:
  /// An empty \p Name is the host, or a common CPU of another architecture.
  static Expected<std::shared_ptr<const CpuModel>> get(Architecture Target,
                                                       StringRef Name);
  CpuModel(Architecture Target, StringRef Name);
  ~CpuModel();

  /// Nothing if the model lacks the instruction.
  std::optional<Cost> cost(const Instruction &Code, bool IsMisaligned) const;
  /// The cycles from a store's operand to the result of a plain load of it.
  float forwardingLatency(const Instruction &Load, const Cost &OfLoad,
                          bool AtFixedAddress) const;
  /// Whether the two share a dispatch slot when they follow each other.
  bool fuses(const Instruction &First, const Instruction &Jump) const;
  bool hasFeature(StringRef Feature) const;

  std::string Name;
  Architecture Target;
  std::unique_ptr<LlvmTarget> Tables;
  /// LLVM's processor resources, then limits of our own.
  std::vector<Port> Ports;
  unsigned DispatchWidth = 4, VectorBits = 128;
  /// The capacity of the micro-op cache, or 0.
  unsigned CachedMicroOps = 0;
  bool HasFma = false;
  /// The generation of AMD's Zen, or 0.
  unsigned Zen = 0;

private:
  std::unique_ptr<ZenCosts> Corrections;
};

} // namespace loopsmith

#endif
