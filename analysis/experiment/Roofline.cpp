#include "analysis/experiment/Roofline.h"

namespace loopsmith {

std::vector<std::pair<std::string, double>>
listMemoryRoofs(const Ceilings &Machine, unsigned Threads) {
  std::vector<std::pair<std::string, double>> Roofs;
  for (const Bandwidth &Speed : Machine.Bandwidths) {
    if (Roofs.empty() || Roofs.back().first != Speed.Level)
      Roofs.emplace_back(Speed.Level, 0);
    Roofs.back().second =
        std::max(Roofs.back().second, Machine.perThread(Speed, Threads));
  }
  return Roofs;
}

static void findRoofs(const Ceilings &Machine, unsigned Threads,
                      const MeasuredLoop &Loop, RooflinePoint &Point) {
  const Workload &Work = Loop.Code.Work;
  const std::optional<Verdict> &Bound = Loop.Variants.Result;
  bool IsInL1 = Bound && llvm::is_contained(
                             {"divide", "control", "computation", "l1-access"},
                             Bound->Bound);
  double Own = 0, Widest = 0;
  for (const FlopPeak &Peak : Machine.Peaks) {
    if ((Peak.Precision == "single") != Point.IsSingle)
      continue;
    double Flops = Machine.perThread(Peak, Threads);
    Widest = std::max(Widest, Flops);
    if ((!Work.FlopLanes || Peak.Lanes <= Work.FlopLanes) && Flops >= Own) {
      Own = Flops;
      Point.RoofLanes = Peak.Lanes;
    }
  }
  Point.Roof = "compute";
  Point.RoofFlops = Own;
  Point.TopFlops = Widest;
  if (!Point.Intensity)
    return;
  // The nearest level holds even for a loop that was measured a little above
  // it.
  for (const auto &[Index, Level] :
       llvm::enumerate(listMemoryRoofs(Machine, Threads))) {
    double Flops = Level.second * *Point.Intensity;
    if (!Index)
      Point.TopFlops = std::min(Widest, Flops);
    if (Flops < Point.RoofFlops &&
        (!Index || (Flops >= Point.Flops && !IsInL1))) {
      Point.Roof = Level.first;
      Point.RoofFlops = Flops;
      Point.RoofLanes = 0;
    }
  }
}

std::optional<RooflinePoint> placeOnRoofline(const Experiment &Run,
                                             const MeasuredLoop &Loop) {
  constexpr double HotCoverage = 0.005;
  const Workload &Work = Loop.Code.Work;
  std::optional<double> Flops = Run.perSecond(Loop, Work.Flops);
  if (!Run.Machine || !(Flops > 0) || !Loop.isInnermost() ||
      Loop.isRuntimeCode() || Loop.Coverage < HotCoverage)
    return std::nullopt;
  RooflinePoint Point;
  Point.Loop = Loop.Code.Id;
  Point.Flops = *Flops;
  Point.IsSingle = Work.isSinglePrecision();
  if (double Bytes = Work.BytesLoaded + Work.BytesStored; Bytes > 0)
    Point.Intensity = Work.Flops / Bytes;
  findRoofs(*Run.Machine, Run.Parallel.Width, Loop, Point);
  return Point;
}

std::vector<RooflinePoint> placeOnRoofline(const Experiment &Run) {
  std::vector<RooflinePoint> Points;
  for (const MeasuredLoop &Loop : Run.Loops)
    if (std::optional<RooflinePoint> Point = placeOnRoofline(Run, Loop))
      Points.push_back(std::move(*Point));
  return Points;
}

void adoptCachedCeilings(Experiment &Run) {
  if (Run.Machine || !Run.isTraced() || Run.Parallel.Nodes.empty())
    return;
  const NodeTime &Node = Run.Parallel.Nodes[0];
  Run.Machine =
      findCachedCeilings(Node.Host, Node.Machine ? Node.Machine->Model : "");
}

} // namespace loopsmith
