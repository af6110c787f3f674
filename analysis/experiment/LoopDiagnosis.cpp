#include "analysis/experiment/LoopDiagnosis.h"

#include "llvm/ADT/StringSwitch.h"

#include <cmath>

namespace loopsmith {

/// A loop that takes so many times its modelled cycles waits for something that
/// the model leaves out. The model's own error is well below that.
constexpr double StallFactor = 1.5;

static LoopLimit limitByVariants(const MeasuredLoop &Loop) {
  if (!Loop.Variants.Result)
    return LoopLimit::Unknown;
  return llvm::StringSwitch<LoopLimit>(Loop.Variants.Result->Bound)
      .Case("page-faults", LoopLimit::PageFaults)
      .Case("data", LoopLimit::Memory)
      .Case("divide", LoopLimit::Divisions)
      .Case("control", LoopLimit::Branches)
      .Case("computation", LoopLimit::Arithmetic)
      .Case("l1-access", LoopLimit::LoadsAndStores)
      .Case("mixed", LoopLimit::Mixed)
      .Default(LoopLimit::Unknown);
}

static LoopLimit limitByModel(const Timing &Time) {
  if (Time.Bottleneck == "recurrence")
    return LoopLimit::Recurrence;
  if (Time.Bottleneck == "front-end")
    return LoopLimit::InstructionCount;
  return llvm::StringSwitch<LoopLimit>(Time.BottleneckWork)
      .Cases({"divide", "root"}, LoopLimit::Divisions)
      .Cases({"load", "store", "load and store"}, LoopLimit::LoadsAndStores)
      .Case("branch", LoopLimit::Branches)
      .Default(LoopLimit::Arithmetic);
}

static std::optional<LineCall> findMainCallee(ArrayRef<LineCall> Calls) {
  std::map<StringRef, double> Sums;
  std::optional<LineCall> Main;
  for (const LineCall &Each : Calls) {
    if (Each.IsInlined)
      continue;
    double Sum = Sums[Each.Place.Function] += Each.Coverage;
    if (!Main || Sum > Main->Coverage)
      Main = {Each.Place, false, Sum};
  }
  return Main;
}

static void measureCycles(const Experiment &Run, const MeasuredLoop &Loop,
                          LoopDiagnosis &Found) {
  constexpr uint64_t FewestSamples = 25;
  constexpr double FarMore = 2;
  std::optional<double> Seconds = Run.secondsPerIteration(Loop);
  if (!Seconds || !Loop.isInnermost() || !Loop.Trips || !Loop.Trace ||
      !Loop.Trace->Cycles || !(Loop.Trace->SecondsPerIteration > 0) ||
      (Loop.Trace->IsInstrumented ? !Loop.Code.Calls.empty()
                                  : Loop.Samples < FewestSamples))
    return;
  double Clocked = *Loop.Trace->SecondsPerIteration,
         Cycles = Loop.Trace->Cycles->Mean;
  Found.MeasuredCycles = Cycles * *Seconds / Clocked;
  // The two come from different runs, so the gap is only roughly known.
  double Gap = (Clocked - *Seconds) * Loop.Trips->Total;
  if (Loop.Code.Calls.empty() && Clocked >= FarMore * *Seconds &&
      Gap <= FarMore * Run.Unsampled.Kernel &&
      Loop.Trace->InstanceCycles >= TrustedCycles)
    Found.CyclesWithKernel = Cycles;
}

/// Beyond the noise of the samples.
static bool isStalled(const MeasuredLoop &Loop, const LoopDiagnosis &Found) {
  double Noise = Loop.Samples ? 2 / std::sqrt(Loop.Samples) : 0;
  return Loop.Code.Time && Found.MeasuredCycles &&
         *Found.MeasuredCycles * (1 - Noise) >=
             StallFactor * Loop.Code.Time->Cycles;
}

static void findLimit(const MeasuredLoop &Loop, LoopDiagnosis &Found) {
  auto Decide = [&](LoopLimit Limit, LoopDiagnosis::Source Basis) {
    Found.Limit = Limit;
    Found.Basis = Basis;
  };
  double Total = Loop.totalCoverage(), Called = Total - Loop.InclusiveCoverage,
         Inner = Loop.InclusiveCoverage - Loop.Coverage;
  if (std::max(Called, Inner) > Loop.Coverage) {
    Found.ShareElsewhere = std::max(Called, Inner) / Total;
    Decide(Called > Inner ? LoopLimit::Callees : LoopLimit::InnerLoops,
           LoopDiagnosis::Samples);
  } else if (LoopLimit Measured = limitByVariants(Loop);
             Measured != LoopLimit::Unknown) {
    Decide(Measured, LoopDiagnosis::Variants);
  } else if (isStalled(Loop, Found)) {
    Decide(LoopLimit::Stalls, LoopDiagnosis::Timing);
  } else if (Loop.Code.Time) {
    Decide(limitByModel(*Loop.Code.Time), LoopDiagnosis::Model);
  }
}

static Disagreement omittedPart(LoopLimit Limit) {
  return Limit == LoopLimit::Callees      ? Disagreement::OmitsCallees
         : Limit == LoopLimit::InnerLoops ? Disagreement::OmitsInnerLoops
                                          : Disagreement::None;
}

static bool waitsForMemory(LoopLimit Limit) {
  return Limit == LoopLimit::Memory || Limit == LoopLimit::PageFaults;
}

/// The variants tell fewer limits apart than the model does.
static bool covers(LoopLimit Measured, LoopLimit Modelled) {
  switch (Measured) {
  case LoopLimit::Mixed:
    return true;
  case LoopLimit::Arithmetic:
    return Modelled != LoopLimit::LoadsAndStores &&
           Modelled != LoopLimit::Branches;
  case LoopLimit::Divisions:
    return Modelled == Measured || Modelled == LoopLimit::Recurrence;
  default:
    return Modelled == Measured;
  }
}

static Disagreement checkModel(const MeasuredLoop &Loop,
                               const LoopDiagnosis &Found) {
  if (!Loop.Code.Time || Found.Basis == LoopDiagnosis::Model)
    return Disagreement::None;
  if (Found.Basis == LoopDiagnosis::Samples)
    return omittedPart(Found.Limit);
  if (Found.Limit == LoopLimit::Stalls)
    return Disagreement::ModelAssumesNoStalls;
  if (waitsForMemory(Found.Limit))
    return Disagreement::ModelAssumesL1;
  if (Found.Limit == LoopLimit::Branches && isStalled(Loop, Found))
    return Disagreement::ModelAssumesPredictedBranches;
  if (!covers(Found.Limit, limitByModel(*Loop.Code.Time)))
    return Disagreement::ModelIsApproximate;
  return isStalled(Loop, Found) ? Disagreement::ModelIsOptimistic
                                : Disagreement::None;
}

static Disagreement checkRoofline(const LoopDiagnosis &Found) {
  constexpr double FarBelow = 2;
  if (!Found.OnRoofline || Found.Basis == LoopDiagnosis::Nothing)
    return Disagreement::None;
  if (Found.Basis == LoopDiagnosis::Samples)
    return omittedPart(Found.Limit);
  const RooflinePoint &Point = *Found.OnRoofline;
  bool IsBeyondL1 = !Point.RoofLanes && Point.Roof != "L1",
       IsFar = Point.RoofFlops >= FarBelow * Point.Flops;
  if (waitsForMemory(Found.Limit) || Found.Limit == LoopLimit::Stalls)
    return IsBeyondL1 && !IsFar ? Disagreement::None
                                : Disagreement::RooflineSeesNoLatency;
  if (IsBeyondL1)
    return Disagreement::RoofIsOnlyNearest;
  return IsFar ? Disagreement::RooflineLacksThisLimit : Disagreement::None;
}

static bool isOfVectorizer(const LoopRemark &Remark) {
  return Remark.Pass == "loop-vectorize";
}

/// A refusal comes as two remarks, and the "analysis" one has the reason.
static const LoopRemark *chooseRemark(const StaticLoop &Loop) {
  auto Rank = [](const LoopRemark &Each) {
    return std::tuple(isOfVectorizer(Each), Each.Kind == "passed",
                      Each.Kind == "analysis");
  };
  auto Best = llvm::max_element(
      Loop.Remarks, [&](auto &A, auto &B) { return Rank(A) < Rank(B); });
  return Best == Loop.Remarks.end() ? nullptr : &*Best;
}

static Disagreement checkRemark(const StaticLoop &Loop,
                                const LoopDiagnosis &Found) {
  constexpr double Noticeable = 0.25;
  if (!Found.Remark || !isOfVectorizer(*Found.Remark) ||
      !Loop.Work.VectorizationRatio)
    return Disagreement::None;
  double Ratio = *Loop.Work.VectorizationRatio;
  // The vectorizer also reports success where it has only interleaved.
  if (Found.Remark->Kind == "passed" &&
      StringRef(Found.Remark->Message).starts_with("vectorized"))
    return Ratio > 0 ? Disagreement::None : Disagreement::RemarkIsOfAnotherCopy;
  if (Ratio >= Noticeable)
    return Disagreement::RemarkOmitsStatementVectors;
  return waitsForMemory(Found.Limit) ? Disagreement::RemarkIsBesideTheLimit
                                     : Disagreement::None;
}

LoopDiagnosis diagnoseLoop(const Experiment &Run, const MeasuredLoop &Loop,
                           ArrayRef<LineCall> Calls) {
  LoopDiagnosis Found;
  Found.MainCallee = findMainCallee(Calls);
  measureCycles(Run, Loop, Found);
  Found.OnRoofline = placeOnRoofline(Run, Loop);
  Found.Remark = chooseRemark(Loop.Code);
  findLimit(Loop, Found);
  Found.OfModel = checkModel(Loop, Found);
  Found.OfRoofline = checkRoofline(Found);
  Found.OfRemark = checkRemark(Loop.Code, Found);
  return Found;
}

} // namespace loopsmith
