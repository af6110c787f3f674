// Corrections to LLVM's models of AMD's Zen 3 and Zen 4.

#ifndef LOOPSMITH_ANALYSIS_MODEL_ZENCOSTS_H
#define LOOPSMITH_ANALYSIS_MODEL_ZENCOSTS_H

#include "analysis/model/CpuModel.h"

namespace loopsmith {

class ZenCosts {
public:
  /// Adds the limits that LLVM lacks to the ports of \p Cpu.
  explicit ZenCosts(CpuModel &Cpu);

  void correct(const Instruction &Code, bool IsMisaligned, Cost &Own) const;
  float forwardingLatency(const Instruction &Load, bool AtFixedAddress) const;

private:
  /// A port, then every group that contains it.
  using Group = llvm::SmallVector<unsigned, 8>;

  Group group(StringRef Suffix) const;
  void correctArithmetic(const Instruction &Code, Cost &Own) const;
  void correctMemory(const Instruction &Code, bool IsMisaligned,
                     Cost &Own) const;

  const CpuModel &Cpu;
  Group AnyPipe, Multipliers, Adders, Shifters, IntegerMultipliers, Queues,
      VectorLoads, VectorStores, Accesses, Transfers;
};

} // namespace loopsmith

#endif
