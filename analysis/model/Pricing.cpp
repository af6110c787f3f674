// Models each path of a loop and each of its variants. With no run to say
// otherwise, all paths count the same.

#include "analysis/model/LoopFacts.h"
#include "postlink/variants/Variant.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace loopsmith {

static std::string whyUnknown(const LoopFacts &Facts, Pipeline &Model) {
  for (const Instruction &Code : Facts.Body.Instructions)
    if (Code.IsOpaque)
      return "the bytes at 0x" + utohexstr(Code.Address, true) +
             " are no instruction that Loopsmith knows";
  for (const Instruction &Code : Facts.Body.Instructions)
    if (!Model.cost(Code))
      return "the model of " + Model.Cpu.Name + " lacks '" +
             Isa::get(Model.Cpu.Target).text(Code) + "' at 0x" +
             utohexstr(Code.Address, true);
  return Facts.Traces.empty() ? "all its instructions belong to inner loops"
                              : "";
}

/// The cycle applies one associative operation to a value that it keeps.
static bool isReduction(const Trace &Path, const Limits &Found) {
  std::optional<Operation> Only;
  for (unsigned Index : Found.Cycle) {
    const TraceNode &Node = Path.Nodes[Index];
    Operation Op = Node.Code->Op;
    if (Node.Use.Why == Purpose::Glue || Node.Use.Why == Purpose::Spill)
      continue;
    if (Op == Operation::Fma)
      Op = Operation::Add;
    if (!Node.Use.isPackable() || (Only && *Only != Op) ||
        !is_contained({Operation::Add, Operation::Multiply, Operation::MinMax,
                       Operation::Logic},
                      Op))
      return false;
    Only = Op;
  }
  // A running value that is stored along an array, or used, is a scan.
  return Only && none_of(Path.Dependences, [&](const Dependence &Edge) {
           return binary_search(Found.Cycle, Edge.From) &&
                  (binary_search(Found.Cycle, Edge.To)
                       ? Edge.Through == Dependence::Memory &&
                             Path.Nodes[Edge.To].Use.Walks->Kind != Stride::Zero
                       : Path.Nodes[Edge.To].Use.isPackable());
         });
}

/// True if the cycle does more than count.
static bool carriesData(const Trace &Path, const Limits &Found) {
  return any_of(Found.Cycle, [&](unsigned Index) {
    return Path.Nodes[Index].Use.isPackable();
  });
}

/// The kind of instruction that uses \p Port most. A port that serves loads of
/// several kinds of instruction is a load port.
static StringRef heaviestUser(ArrayRef<Trace> Paths, unsigned Port,
                              Pipeline &Model) {
  std::map<StringRef, double> Cycles;
  bool AllLoad = true, AllAccess = true;
  for (const Trace &Path : Paths)
    for (const TraceNode &Node : Path.Nodes)
      for (PortUse Use : Model.cost(Node)->Ports)
        if (Use.Port == Port) {
          Cycles[mixName(*Node.Code)] += Use.Cycles;
          AllLoad &= Node.Code->loads();
          AllAccess &= !Node.Code->Memory.empty();
        }
  if (Cycles.size() > 1 && AllAccess)
    return AllLoad ? "load" : "load and store";
  return max_element(Cycles, less_second())->first;
}

static void nameBottleneck(ArrayRef<Trace> Paths, const Limits &Mean,
                           Pipeline &Model, Timing &Time) {
  const CpuModel &Cpu = Model.Cpu;
  size_t Busiest = 0;
  for (size_t Index = 1; Index < Mean.Ports.size(); ++Index) {
    if (Mean.Ports[Index] > 0)
      Time.Ports[Cpu.Ports[Index].Name] = Mean.Ports[Index];
    if (Mean.Ports[Index] > Mean.Ports[Busiest])
      Busiest = Index;
  }
  double Port = Mean.Ports[Busiest], Next;
  if (Mean.Recurrence > std::max(Port, Mean.FrontEnd)) {
    Time.Bottleneck = "recurrence";
    Next = std::max(Port, Mean.FrontEnd);
  } else if (Mean.FrontEnd > Port) {
    Time.Bottleneck = "front-end";
    Next = std::max({Port, Mean.Recurrence, 1.0});
  } else {
    Time.Bottleneck = Cpu.Ports[Busiest].Name;
    Time.BottleneckWork = heaviestUser(Paths, Busiest, Model);
    Next = std::max(Mean.FrontEnd, Mean.Recurrence);
    // Ports with the very same load are other names for the same units.
    for (double Other : Mean.Ports)
      if (Other < Port)
        Next = std::max(Next, Other);
  }
  Time.BottleneckGain = Mean.bound() / Next;
}

static Timing meanTiming(ArrayRef<Trace> Paths, ArrayRef<Limits> All,
                         ArrayRef<double> Weights, Pipeline &Model) {
  Timing Time;
  Limits Mean;
  Mean.Ports.resize(Model.Cpu.Ports.size());
  for (const auto &[Each, Weight] : zip(All, Weights)) {
    Time.Bound += Each.bound() * Weight;
    Time.MicroOps += Each.MicroOps * Weight;
    Mean.FrontEnd += Each.FrontEnd * Weight;
    Mean.Recurrence += Each.Recurrence * Weight;
    for (auto [Sum, Own] : zip(Mean.Ports, Each.Ports))
      Sum += Own * Weight;
  }
  Time.Cycles = Time.Bound;
  Time.FrontEnd = Mean.FrontEnd;
  Time.Recurrence = Mean.Recurrence;
  nameBottleneck(Paths, Mean, Model, Time);
  const Limits *Longest = max_element(
      All, [](auto &A, auto &B) { return A.Recurrence < B.Recurrence; });
  Time.RecurrenceThroughMemory = Longest->ThroughMemory;
  for (unsigned Index : Longest->Cycle)
    Time.RecurrenceInstructions.push_back(
        Paths[Longest - All.begin()].Nodes[Index].Code->Address);
  return Time;
}

static double variantCycles(const Trace &Path, const Limits &Before,
                            Variant Kind, Pipeline &Model) {
  std::optional<Trace> Changed =
      makeVariant(Path, Kind, Isa::get(Model.Cpu.Target), Model.Cpu.VectorBits);
  std::optional<Limits> After = Changed ? Model.limits(*Changed) : std::nullopt;
  if (!After)
    return Before.bound();
  double Cycles = After->bound() / Changed->Iterations;
  // Lanes can share a reduction, but no other chain between iterations.
  if (Changed->Iterations > 1 && carriesData(Path, Before) &&
      !isReduction(Path, Before))
    Cycles = std::max(Cycles, Before.Recurrence);
  return std::min(Cycles, Before.bound());
}

static void simulatePaths(const LoopFacts &Facts, ArrayRef<Limits> All,
                          Pipeline &Model, StaticLoop &Result) {
  double Mean = 0;
  for (const auto &[Index, Path] : enumerate(Facts.Traces)) {
    std::optional<double> Cycles = Model.simulate(Path);
    if (!Cycles)
      return;
    Cycles = std::max(*Cycles, All[Index].bound());
    Mean += *Cycles * Facts.Weights[Index];
    if (!Result.PathDetails.empty())
      Result.PathDetails[Index].Time->Simulated =
          Result.PathDetails[Index].Time->Cycles = *Cycles;
  }
  Result.Time->Simulated = Result.Time->Cycles = Mean;
}

void priceLoop(LoopFacts &Facts, Pipeline &Model, bool Simulate,
               StaticLoop &Result) {
  Result.UnknownBecause = whyUnknown(Facts, Model);
  if (!Result.UnknownBecause.empty())
    return;
  std::vector<Limits> All;
  double Longest = 0;
  for (const Trace &Path : Facts.Traces) {
    const Limits &Own = All.emplace_back(*Model.limits(Path));
    if (Own.Recurrence > Longest) {
      Longest = Own.Recurrence;
      Facts.IsReduction = isReduction(Path, Own);
    }
  }
  Result.Time = meanTiming(Facts.Traces, All, Facts.Weights, Model);
  for (const auto &[Index, Path] : enumerate(Result.PathDetails))
    Path.Time = meanTiming(Facts.Traces[Index], All[Index], 1.0, Model);
  if (Simulate)
    simulatePaths(Facts, All, Model, Result);

  for (const VariantName &Each : allVariants()) {
    // The compiler vectorizes only innermost loops.
    bool Packs = Each.Kind == Variant::FpVectorized ||
                 Each.Kind == Variant::FullyVectorized;
    double Cycles = 0;
    for (const auto &[Path, Before, Weight] :
         zip(Facts.Traces, All, Facts.Weights))
      Cycles += Weight * (Packs && !Facts.Shape.Children.empty()
                              ? Before.bound()
                              : variantCycles(Path, Before, Each.Kind, Model));
    Result.WhatIfs[Each.Key] = std::max(Result.Time->Bound / Cycles, 1.0);
  }
}

} // namespace loopsmith
