// The call chains of all records, in one tree.

#ifndef LOOPSMITH_ANALYSIS_PROFILE_CALLCHAINS_H
#define LOOPSMITH_ANALYSIS_PROFILE_CALLCHAINS_H

#include "analysis/profile/CodeMap.h"

#include "llvm/ADT/DenseMap.h"

namespace loopsmith {

struct Chain {
  unsigned Caller = ThreadRoot;
  /// Null for ThreadRoot and UnknownCallers.
  const Spot *At = nullptr;
  /// What its time counts as: work that is done for a runtime is the runtime's.
  StringRef Category = "other";
  /// The body of the innermost OpenMP region that it is in.
  const Routine *Region = nullptr;
  /// The user's call for more iterations of a loop, if it is inside one.
  const Spot *Dispatch = nullptr;
  /// It asks a runtime for the time, which is no work of the runtime's.
  bool ReadsClock = false;
  /// Some frame of it is MPI's; some frame is the program's own.
  bool HasMpi = false, HasProgram = false;
  double Samples = 0, SleepSeconds = 0;
};

/// A thread's samples, or its seconds of sleep, by the index of their Chain.
using ChainWeights = std::vector<std::pair<unsigned, double>>;

class CallChains {
public:
  explicit CallChains(CodeMap &Code) : Code(Code), Chains(UnknownCallers + 1) {}

  /// The index of each of \p Frames.
  std::vector<unsigned> adopt(ArrayRef<ChainFrame> Frames,
                              const CodeMap::Translation &ToOwn);
  /// Only some samples have a chain. The others of each function are taken to
  /// have the same chains, in the same proportions.
  ChainWeights weigh(const SampledThread &Thread, ArrayRef<unsigned> Adopted,
                     const CodeMap::Translation &ToOwn);

  Chain &operator[](unsigned Index) { return Chains[Index]; }
  ArrayRef<Chain> all() const { return Chains; }

  /// Fills in the call tree, and the time of functions and loops with that of
  /// their callees.
  void summarize(Experiment &Run) const;

private:
  unsigned extend(unsigned Caller, const Spot &At);

  CodeMap &Code;
  /// Callers come before their callees.
  std::vector<Chain> Chains;
  llvm::DenseMap<std::pair<unsigned, const Spot *>, unsigned> Indices;
};

} // namespace loopsmith

#endif
