// One answer to "what limits this loop?". The samples, the variants, the timed
// instances, the model, the roofline and the compiler each see a part of that.
// The most direct measurement decides. For each other source that points
// elsewhere, the diagnosis says what it cannot see.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_LOOPDIAGNOSIS_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_LOOPDIAGNOSIS_H

#include "analysis/experiment/Roofline.h"
#include "analysis/experiment/SourceFunctions.h"

namespace loopsmith {

enum class LoopLimit {
  Unknown,
  /// Most of its time is not in its own instructions.
  Callees,
  InnerLoops,
  /// It waits for something outside the core.
  PageFaults,
  Memory,
  /// It is much slower than its instructions explain, for an unmeasured reason.
  Stalls,
  Branches,
  Divisions,
  Arithmetic,
  Recurrence,
  InstructionCount,
  /// Their number, though the data is in the L1 cache.
  LoadsAndStores,
  Mixed
};

/// Why a source points elsewhere than the verdict, or than the machine code.
enum class Disagreement {
  None,
  /// These two are for the model and the roofline alike.
  OmitsCallees,
  OmitsInnerLoops,
  ModelAssumesL1,
  ModelAssumesNoStalls,
  ModelAssumesPredictedBranches,
  /// It names another part of the core than the variants found.
  ModelIsApproximate,
  /// It names the same part, but far fewer cycles than were measured.
  ModelIsOptimistic,
  /// The loop waits for memory, though at a rate far from any bandwidth.
  RooflineSeesNoLatency,
  /// Its roof is a slow level of memory, which the loop does not wait for.
  RoofIsOnlyNearest,
  /// The limit in the core is none of those that the roofline draws.
  RooflineLacksThisLimit,
  /// The remark says "vectorized", and this machine loop is scalar.
  RemarkIsOfAnotherCopy,
  /// The remark says "not vectorized", and the loop has vector instructions.
  RemarkOmitsStatementVectors,
  /// The remark says "not vectorized", but vectors would not lift the limit.
  RemarkIsBesideTheLimit
};

struct LoopDiagnosis {
  enum Source { Nothing, Samples, Variants, Timing, Model };
  LoopLimit Limit = LoopLimit::Unknown;
  Source Basis = Nothing;
  /// For callees and inner loops: their part of the loop's time.
  double ShareElsewhere = 0;
  /// The called function with most time, summed over the loop's lines.
  std::optional<LineCall> MainCallee;
  /// Of one machine iteration, by the loop's own samples as on the roofline.
  /// Empty unless it was traced and has enough of them.
  std::optional<double> MeasuredCycles;
  /// The same by the clock, from the loop's start to its end. It is set only if
  /// that is far more, and the run's time in the kernel can explain the gap.
  std::optional<double> CyclesWithKernel;
  std::optional<RooflinePoint> OnRoofline;
  /// The one that says most about vectorization; null if there is none.
  const LoopRemark *Remark = nullptr;
  Disagreement OfModel = Disagreement::None, OfRoofline = Disagreement::None,
               OfRemark = Disagreement::None;
};

/// \p Calls are as SourceFunctions::callsFrom() gives them.
LoopDiagnosis diagnoseLoop(const Experiment &Run, const MeasuredLoop &Loop,
                           ArrayRef<LineCall> Calls);

} // namespace loopsmith

#endif
