// What the steps of the static analysis share about one loop.

#ifndef LOOPSMITH_ANALYSIS_MODEL_LOOPFACTS_H
#define LOOPSMITH_ANALYSIS_MODEL_LOOPFACTS_H

#include "analysis/model/Pipeline.h"
#include "analysis/model/SourceStride.h"
#include "analysis/model/StaticLoop.h"

namespace loopsmith {

struct LoopFacts {
  const Image &Binary;
  const ControlFlow &Graph;
  const Loop &Shape;
  LoopBody Body;
  /// Each has one entry for each instruction of the body.
  std::vector<Usage> Uses;
  std::vector<std::vector<SourceFrame>> Sources;
  /// One of each for each of Body.Paths.
  std::vector<Trace> Traces;
  std::vector<double> Weights;
  /// The longest recurrence only accumulates, so it could be split.
  bool IsReduction = false;
};

/// What lies behind a loop's SourceIterations.
struct FactorBasis {
  /// The most lanes of any of its vectors.
  unsigned Lanes = 1;
  /// If not, it is a guess that serves only to compare loops.
  bool IsConfirmed = false;
};

/// Its key in Workload::Mix.
const char *mixName(const Instruction &Code);

/// Each fills the fields of \p Result that its name says, in this order.
void countWork(const LoopFacts &Facts, const CpuModel &Cpu, StaticLoop &Result);
FactorBasis findUnrollFactor(const LoopFacts &Facts, SourceStride Stride,
                             const CpuModel &Cpu, StaticLoop &Result);
void describeStreams(const LoopFacts &Facts, StaticLoop &Result);
void priceLoop(LoopFacts &Facts, Pipeline &Model, bool Simulate,
               StaticLoop &Result);
void findTraits(const LoopFacts &Facts, Pipeline &Model, StaticLoop &Result);

/// Sets the group and the role of each loop of a function, and withdraws the
/// unroll factors that its group does not confirm either.
void assignRoles(const ControlFlow &Graph, ArrayRef<Loop> Forest,
                 std::vector<FactorBasis> Bases,
                 std::vector<StaticLoop> &Loops);

} // namespace loopsmith

#endif
