// The fast bound: the largest of the front end, the busiest group of ports and
// the longest recurrence.

#include "analysis/model/Pipeline.h"

using namespace llvm;

namespace loopsmith {

const Cost *Pipeline::cost(const Instruction &Code, bool IsMisaligned) {
  auto [Entry, IsNew] = Known.try_emplace({&Code, IsMisaligned});
  if (IsNew)
    if (std::optional<Cost> Found = Cpu.cost(Code, IsMisaligned))
      Entry->second = &Costs.emplace_back(std::move(*Found));
  return Entry->second;
}

float Pipeline::latency(const Trace &Path, const Dependence &Edge) {
  const Instruction *Code = Path.Nodes[Edge.To].Code;
  if (!Code)
    return 0;
  const Cost &Own = *cost(*Code);
  switch (Edge.Through) {
  case Dependence::Data:
    return Own.Latency;
  case Dependence::Address:
    return Own.Latency + Own.LoadLatency;
  case Dependence::Memory:
    break;
  }
  bool IsFixed = Path.Nodes[Edge.To].Use.Walks->Kind == Stride::Zero;
  return Own.Latency +
         (Code->loads() ? Cpu.forwardingLatency(*Code, Own, IsFixed) : 0);
}

/// Runs the dependences alone for some iterations. The node whose finishing
/// time then grows fastest is on the longest recurrence, or waits for it.
void Pipeline::findRecurrence(const Trace &Path, Limits &Result) {
  size_t Count = Path.Nodes.size();
  SmallVector<float, 64> Latencies;
  unsigned Farthest = 1;
  for (const Dependence &Edge : Path.Dependences) {
    Latencies.push_back(latency(Path, Edge));
    Farthest = std::max(Farthest, Edge.Distance);
  }
  const unsigned Window = 6 * Farthest, Rounds = 2 * Window + 1;
  std::vector<float> Finish(Rounds * Count);
  std::vector<const Dependence *> Cause(Finish.size());
  for (unsigned Round = 0; Round < Rounds; ++Round)
    for (const auto &[Edge, Latency] : zip(Path.Dependences, Latencies)) {
      if (Edge.Distance > Round)
        continue;
      float Ready =
          Finish[(Round - Edge.Distance) * Count + Edge.From] + Latency;
      if (size_t Slot = Round * Count + Edge.To; Ready > Finish[Slot]) {
        Finish[Slot] = Ready;
        Cause[Slot] = &Edge;
      }
    }

  unsigned Round = Rounds - 1, Node = 0;
  float Growth = 0;
  for (unsigned Index = 0; Index < Count; ++Index)
    if (float Own =
            Finish[Round * Count + Index] - Finish[Window * Count + Index];
        Own > Growth) {
      Growth = Own;
      Node = Index;
    }

  // Follow the causes back until a node repeats; that cycle gives the figure.
  SmallVector<const Dependence *> Chain;
  std::vector<int> SeenAt(Count, -1);
  while (Growth && SeenAt[Node] < 0) {
    const Dependence *Edge = Cause[Round * Count + Node];
    if (!Edge)
      return;
    SeenAt[Node] = Chain.size();
    Chain.push_back(Edge);
    Round -= Edge->Distance;
    Node = Edge->From;
  }
  if (!Growth)
    return;
  double Cycles = 0, Iterations = 0;
  for (const Dependence *Edge : drop_begin(Chain, SeenAt[Node])) {
    Cycles += Latencies[Edge - Path.Dependences.data()];
    Iterations += Edge->Distance;
    Result.Cycle.push_back(Edge->To);
    Result.ThroughMemory |= Edge->Through == Dependence::Memory;
  }
  Result.Recurrence = Cycles / Iterations;
  sort(Result.Cycle);
}

std::optional<Limits> Pipeline::limits(const Trace &Path) {
  Limits Result;
  Result.Ports.resize(Cpu.Ports.size());
  unsigned Taken = 0;
  for (const auto &[Index, Node] : enumerate(Path.Nodes)) {
    if (!Node.Code)
      continue;
    const Cost *Own = cost(Node);
    if (!Own)
      return std::nullopt;
    const Instruction *Next =
        Index + 1 < Path.Nodes.size() ? Path.Nodes[Index + 1].Code : nullptr;
    // A fused pair runs as its jump does, but a load still needs its port.
    if (!Next || !Cpu.fuses(*Node.Code, *Next))
      Result.MicroOps += Own->MicroOps * Node.Copies;
    else if (!Node.Code->loads())
      continue;
    for (PortUse Use : Own->Ports)
      Result.Ports[Use.Port] +=
          double(Use.Cycles) * Node.Copies / Cpu.Ports[Use.Port].Units;
    Taken += Node.Taken * Node.Copies;
  }
  Result.FrontEnd =
      std::max({Result.MicroOps / Cpu.DispatchWidth, double(Taken), 1.0});
  findRecurrence(Path, Result);
  return Result;
}

} // namespace loopsmith
