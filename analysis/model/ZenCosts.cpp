// LLVM's tables for these CPUs send vector loads through the store pipes, miss
// that most 512-bit instructions take two turns, and price gathers as plain
// loads. The costs here were fitted on a Zen 4, to the half of the loops in
// utils/model-accuracy that is not held out. Zen 3 has the same ports.

#include "analysis/model/ZenCosts.h"
#include "postlink/isa/LlvmTarget.h"
#include "postlink/variants/Purpose.h"

using namespace llvm;

namespace loopsmith {

static void occupy(ArrayRef<unsigned> Group, float Cycles, Cost &Own) {
  for (unsigned Port : Group) {
    auto *Use = find_if(Own.Ports, [&](PortUse U) { return U.Port == Port; });
    if (Use == Own.Ports.end())
      Own.Ports.push_back({Port, Cycles});
    else
      Use->Cycles += Cycles;
  }
}

static void release(ArrayRef<unsigned> Group, Cost &Own) {
  erase_if(Own.Ports, [&](PortUse U) { return is_contained(Group, U.Port); });
}

ZenCosts::Group ZenCosts::group(StringRef Suffix) const {
  const MCSchedModel &Model = Cpu.Tables->Subtarget->getSchedModel();
  auto UnitsOf = [&](unsigned Index) {
    const MCProcResourceDesc &Desc = *Model.getProcResource(Index);
    return ArrayRef(Desc.SubUnitsIdxBegin,
                    Desc.SubUnitsIdxBegin ? Desc.NumUnits : 0);
  };
  Group Found;
  for (unsigned Index = 1; Index < Model.getNumProcResourceKinds(); ++Index)
    if (StringRef(Cpu.Ports[Index].Name).drop_front(3) == Suffix)
      Found.push_back(Index);
  if (Found.empty())
    return Found;
  unsigned Own = Found.front();
  ArrayRef<unsigned> Units =
      UnitsOf(Own).empty() ? ArrayRef(Own) : UnitsOf(Own);
  for (unsigned Index = 1; Index < Model.getNumProcResourceKinds(); ++Index)
    if (Index != Own && all_of(Units, [&](unsigned Unit) {
          return is_contained(UnitsOf(Index), Unit);
        }))
      Found.push_back(Index);
  return Found;
}

ZenCosts::ZenCosts(CpuModel &Cpu) : Cpu(Cpu) {
  AnyPipe = group("FPFMisc0123");
  Multipliers = group("FPFMul01");
  Adders = group("FPFAdd01");
  Shifters = group("FPVShift01");
  IntegerMultipliers = group("FPVMul01");

  Transfers = group("FP45");
  Queues = group("LSU");
  auto Add = [&](const char *Name, unsigned Units) {
    Cpu.Ports.push_back({Cpu.Ports[1].Name.substr(0, 3) + Name, Units});
    return Group{unsigned(Cpu.Ports.size() - 1)};
  };
  VectorLoads = Add("VectorLoad", 2);
  VectorStores = Add("VectorStore", 1);
  Accesses = Add("DataCache", 3);
}

static bool is512(const Instruction &Code) { return Code.bits() > 256; }

void ZenCosts::correctArithmetic(const Instruction &Code, Cost &Own) const {
  const Group *Pipes = nullptr;
  float Turns = is512(Code) ? 2 : 1;
  switch (Code.Op) {
  case Operation::Add:
    Pipes = Code.IsFloat ? &Adders : &AnyPipe;
    break;
  case Operation::Multiply:
  case Operation::Fma:
    Pipes = Code.IsFloat ? &Multipliers : &IntegerMultipliers;
    break;
  case Operation::MinMax:
  case Operation::Compare:
    Pipes = Code.IsFloat || !Code.Writes.intersects(RegisterSet::vectors())
                ? &Multipliers
                : &AnyPipe;
    break;
  case Operation::Logic:
    Pipes = &AnyPipe;
    break;
  case Operation::Move:
    Pipes = Code.IsMasked && Code.Memory.empty() ? &AnyPipe : nullptr;
    break;
  case Operation::Shift:
  case Operation::Shuffle:
    Pipes = &Shifters;
    break;
  case Operation::Convert:
    Pipes = Code.IsFloat ? &Adders : &Shifters;
    break;
  default:
    break;
  }
  // Microcode, and moves between register files, keep LLVM's figures.
  if (!Pipes || Code.IsZeroIdiom || Own.MicroOps > 2 ||
      (Code.DataReads | Code.Writes)
          .intersects(RegisterSet::general() | RegisterSet::flags()))
    return;
  erase_if(Own.Ports, [&](PortUse Use) {
    return StringRef(Cpu.Ports[Use.Port].Name).drop_front(3).starts_with("FP");
  });
  occupy(*Pipes, Turns, Own);
  if (Code.Op == Operation::MinMax && Code.IsFloat && Cpu.Zen >= 4)
    Own.Latency = 2;
}

void ZenCosts::correctMemory(const Instruction &Code, bool IsMisaligned,
                             Cost &Own) const {
  const MemoryOperand &Memory = Code.Memory.front();
  if (Memory.isGather()) {
    Own.Ports.clear();
    Own.MicroOps = (Memory.Stores ? 9 : 7.75F) * Code.Lanes;
    Own.LoadLatency = 20;
    return;
  }
  release(Queues, Own);
  if (isScalarInteger(Code)) {
    occupy(Accesses, Memory.Loads + Memory.Stores, Own);
    if (Memory.Index != NoRegister && !Own.Latency)
      Own.LoadLatency += 1;
    return;
  }
  // The cache is read in aligned pieces of 32 bytes.
  float Pieces = std::max(Memory.Bytes / 32, 1);
  if (IsMisaligned)
    Pieces += Memory.Bytes / 32.0F;
  if (Memory.Stores) {
    occupy(VectorStores, Pieces, Own);
  } else {
    release(Transfers, Own);
    occupy(VectorLoads, Pieces, Own);
  }
  // Wide loads and stores get in each other's way.
  occupy(Accesses,
         Pieces * (Memory.Bytes > 32   ? 1.25F
                   : Memory.Bytes > 16 ? 1.1F
                                       : 1),
         Own);
}

void ZenCosts::correct(const Instruction &Code, bool IsMisaligned,
                       Cost &Own) const {
  if (Code.isCall() || Code.Op == Operation::System ||
      Code.Writes.contains(LegacyFloat))
    return;
  if (!isScalarInteger(Code))
    correctArithmetic(Code, Own);
  if (Code.loads() || Code.stores())
    correctMemory(Code, IsMisaligned, Own);
  if (Code.Op == Operation::Divide && Code.IsFloat && Code.ElementBits == 64 &&
      Code.bits() >= 256)
    for (PortUse &Use : Own.Ports)
      Use.Cycles *= Use.Cycles >= 5 ? 0.9F : 1;
}

/// A general register that is stored at a fixed address is renamed instead.
float ZenCosts::forwardingLatency(const Instruction &Load,
                                  bool AtFixedAddress) const {
  if (!isScalarInteger(Load))
    return 9;
  return AtFixedAddress ? 0 : 5;
}

} // namespace loopsmith
