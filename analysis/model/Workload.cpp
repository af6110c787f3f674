// Counts what a loop does: instructions, FLOP, bytes and vector use.

#include "analysis/model/LoopFacts.h"
#include "postlink/image/Names.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace llvm;

namespace loopsmith {

const char *mixName(const Instruction &Code) {
  static const char *const Names[] = {
      "move",    "add",     "multiply", "fma",   "divide", "root",
      "min_max", "compare", "select",   "logic", "shift",  "convert",
      "shuffle", "branch",  "prefetch", "nop",   "system", "other"};
  if (Code.isCall())
    return "call";
  if (Code.Op == Operation::Move && !Code.Memory.empty())
    return Code.stores() ? "store" : "load";
  return Names[unsigned(Code.Op)];
}

static const char *arithmeticClass(Operation Op) {
  switch (Op) {
  case Operation::Move:
    return nullptr;
  case Operation::Add:
    return "add";
  case Operation::Multiply:
    return "multiply";
  case Operation::Fma:
    return "fma";
  case Operation::Divide:
  case Operation::Root:
    return "divide_root";
  default:
    return "other";
  }
}

static unsigned flopsPerLane(const Instruction &Code) {
  if (!Code.IsFloat || Code.Op < Operation::Add || Code.Op > Operation::Root)
    return 0;
  return Code.Op == Operation::Fma ? 2 : 1;
}

static void countMemory(const TraceNode &Node, double Share, double Scale,
                        Workload &Sum) {
  bool OnStack = Node.Use.Walks && Node.Use.Walks->OnStack;
  for (const MemoryOperand &Memory : Node.Code->Memory) {
    double Bytes = Memory.isGather() ? Node.Code->bits() / 8 : Memory.Bytes;
    Sum.Loads += Share * Memory.Loads;
    Sum.Stores += Share * Memory.Stores;
    Sum.StackLoads += Share * (Memory.Loads && OnStack);
    Sum.StackStores += Share * (Memory.Stores && OnStack);
    Sum.BytesLoaded += Share * Scale * Bytes * Memory.Loads;
    Sum.BytesStored += Share * Scale * Bytes * Memory.Stores;
  }
}

/// A path that is never taken adds no kind of instruction to the mix.
constexpr double NegligibleWeight = 1e-6;

static Workload meanWork(ArrayRef<Trace> Paths, ArrayRef<double> Weights,
                         const CpuModel &Cpu) {
  Workload Sum;
  ClassUse All;
  for (const auto &[Path, Weight] : zip(Paths, Weights))
    for (const TraceNode &Node : Path.Nodes) {
      double Share = Weight;
      if (Share < NegligibleWeight)
        break;
      const Instruction &Code = *Node.Code;
      double Scale = Code.IsScalable ? Cpu.VectorBits / 128 : 1;
      Sum.Instructions += Share;
      Sum.Mix[mixName(Code)] += Share;
      if (double Flops = Share * Scale * flopsPerLane(Code) * Code.Lanes) {
        Sum.Flops += Flops;
        Sum.SingleFlops += Code.ElementBits <= 32 ? Flops : 0;
        Sum.FlopLanes = std::max<unsigned>(Sum.FlopLanes, Scale * Code.Lanes);
      }
      countMemory(Node, Share, Scale, Sum);
      if (!Node.Use.isPackable())
        continue;
      auto Count = [&](ClassUse &Class) {
        Class.Instructions += Share;
        Class.VectorizationRatio += Share * (Node.Use.Lanes > 1);
        Class.VectorLengthUse +=
            Share * std::min(Scale * Node.Use.bits() / Cpu.VectorBits, 1.0);
      };
      Count(All);
      if (Code.loads())
        Count(Sum.Classes["load"]);
      if (Code.stores())
        Count(Sum.Classes["store"]);
      if (const char *Name = arithmeticClass(Code.Op))
        Count(Sum.Classes[Name]);
    }
  for (auto &[Name, Class] : Sum.Classes) {
    Class.VectorizationRatio /= Class.Instructions;
    Class.VectorLengthUse /= Class.Instructions;
  }
  if (All.Instructions) {
    Sum.VectorizationRatio = All.VectorizationRatio / All.Instructions;
    Sum.VectorLengthUse = All.VectorLengthUse / All.Instructions;
  }
  return Sum;
}

static std::string calleeName(const Image &Binary, const Instruction &Call) {
  // An object file's first function is at 0.
  StringRef Symbol = Call.Target || Call.Control == Flow::Call
                         ? Binary.calleeAt(Call.Target)
                         : "";
  if (!Symbol.empty())
    return sourceName(Binary, Call.Address, Symbol);
  return Call.Control == Flow::Call ? "sub_" + utohexstr(Call.Target, true)
                                    : "(indirect)";
}

void countWork(const LoopFacts &Facts, const CpuModel &Cpu,
               StaticLoop &Result) {
  Result.Paths = Facts.Body.PathCount;
  Result.Work = meanWork(Facts.Traces, Facts.Weights, Cpu);
  if (Facts.Traces.size() > 1)
    for (const auto &[Path, Blocks] : zip(Facts.Traces, Facts.Body.Paths)) {
      PathSummary &Summary = Result.PathDetails.emplace_back();
      Summary.Work = meanWork(Path, 1.0, Cpu);
      for (unsigned Index : Blocks)
        Summary.Blocks.push_back(
            Facts.Graph.Blocks[Facts.Body.Blocks[Index].Block].Begin);
    }

  std::set<std::string> Sets, Calls;
  std::set<uint64_t> Targets;
  for (const Instruction &Code : Facts.Body.Instructions) {
    if (*Code.Extension)
      Sets.insert(Code.Extension);
    if (Code.isCall() && Targets.insert(Code.Target).second)
      Calls.insert(calleeName(Facts.Binary, Code));
  }
  Result.InstructionSets.assign(Sets.begin(), Sets.end());
  Result.Calls.assign(Calls.begin(), Calls.end());
}

} // namespace loopsmith
