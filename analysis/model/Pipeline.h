// The cycles that a trace takes per iteration, with all its data in L1.

#ifndef LOOPSMITH_ANALYSIS_MODEL_PIPELINE_H
#define LOOPSMITH_ANALYSIS_MODEL_PIPELINE_H

#include "analysis/model/CpuModel.h"
#include "postlink/variants/Trace.h"

#include "llvm/ADT/DenseMap.h"

#include <deque>

namespace loopsmith {

/// Each limit is in cycles per repetition of the trace.
struct Limits {
  double MicroOps = 0, FrontEnd = 0, Recurrence = 0;
  /// Indexed like CpuModel::Ports.
  std::vector<double> Ports;
  /// The nodes of the longest recurrence, in order.
  llvm::SmallVector<unsigned> Cycle;
  bool ThroughMemory = false;

  double busiestPort() const { return *llvm::max_element(Ports); }
  double bound() const {
    return std::max({FrontEnd, Recurrence, busiestPort()});
  }
};

/// Remembers costs by the instructions' addresses in memory, so it must not
/// outlive them.
class Pipeline {
public:
  explicit Pipeline(const CpuModel &Cpu) : Cpu(Cpu) {}

  /// Null if the model lacks the instruction.
  const Cost *cost(const Instruction &Code, bool IsMisaligned = false);
  const Cost *cost(const TraceNode &Node) {
    return cost(*Node.Code, Node.Use.IsMisaligned);
  }
  /// Nothing if the model lacks an instruction.
  std::optional<Limits> limits(const Trace &Path);
  /// With finite buffers and real port choices. limits() must have succeeded.
  std::optional<double> simulate(const Trace &Path);

  /// The cycles from the result of Edge.From to that of Edge.To.
  float latency(const Trace &Path, const Dependence &Edge);

  const CpuModel &Cpu;

private:
  void findRecurrence(const Trace &Path, Limits &Result);

  llvm::DenseMap<std::pair<const Instruction *, char>, const Cost *> Known;
  std::deque<Cost> Costs;
};

} // namespace loopsmith

#endif
