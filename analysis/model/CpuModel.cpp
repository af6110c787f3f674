#include "analysis/model/CpuModel.h"
#include "analysis/model/ZenCosts.h"
#include "postlink/isa/LlvmTarget.h"
#include "postlink/variants/Purpose.h"
#include "support/Spelling.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

#include <map>
#include <mutex>

using namespace llvm;

namespace loopsmith {

static std::string defaultCpu(Architecture Target,
                              ArrayRef<std::string> Known) {
  bool IsX86 = Target == Architecture::X86;
  std::string Host = sys::getHostCPUName().str();
  if (Triple(sys::getProcessTriple()).isX86() == IsX86 && Host != "generic" &&
      is_contained(Known, Host))
    return Host;
  return IsX86 ? "x86-64-v3" : "neoverse-v2";
}

Expected<std::shared_ptr<const CpuModel>> CpuModel::get(Architecture Target,
                                                        StringRef Name) {
  static std::map<std::pair<Architecture, std::string>,
                  std::shared_ptr<const CpuModel>>
      Made;
  static std::mutex Lock;
  std::lock_guard Guard(Lock);
  std::shared_ptr<const CpuModel> &Model = Made[{Target, Name.str()}];
  if (Model)
    return Model;
  std::vector<std::string> Known = LlvmTarget(Target, "generic").cpuNames();
  std::string Chosen =
      Name.empty() || Name == "native" ? defaultCpu(Target, Known) : Name.str();
  if (!is_contained(Known, Chosen))
    return failure("LLVM has no model of an " +
                   Twine(Target == Architecture::X86 ? "x86-64" : "AArch64") +
                   " CPU named '" + Name + "'; " + suggestName(Name, Known));
  return Model = std::make_shared<CpuModel>(Target, Chosen);
}

CpuModel::CpuModel(Architecture Target, StringRef Name)
    : Name(Name), Target(Target),
      Tables(std::make_unique<LlvmTarget>(Target, Name)) {
  const MCSchedModel &Model = Tables->Subtarget->getSchedModel();
  DispatchWidth = Model.IssueWidth;
  Ports.resize(Model.getNumProcResourceKinds());
  for (unsigned Index = 1; Index < Ports.size(); ++Index)
    Ports[Index] = {Model.getProcResource(Index)->Name,
                    Model.getProcResource(Index)->NumUnits};
  if (Target == Architecture::AArch64) {
    HasFma = true;
    VectorBits = StringSwitch<unsigned>(Name)
                     .Case("a64fx", 512)
                     .Cases({"neoverse-v1", "neoverse-512tvb"}, 256)
                     .Default(128);
    return;
  }
  HasFma = hasFeature("fma") || hasFeature("fma4");
  VectorBits = hasFeature("avx512f") ? 512 : hasFeature("avx") ? 256 : 128;
  if (Name.consume_front("znver"))
    Name.getAsInteger(10, Zen);
  if (Zen == 3 || Zen == 4)
    Corrections = std::make_unique<ZenCosts>(*this);
  CachedMicroOps = Zen >= 4                  ? 6912
                   : Zen >= 2                ? 4096
                   : Zen                     ? 2048
                   : hasFeature("serialize") ? 4096
                   : hasFeature("gfni")      ? 2304
                   : hasFeature("avx")       ? 1536
                                             : 0;
}

CpuModel::~CpuModel() = default;

bool CpuModel::hasFeature(StringRef Feature) const {
  return Tables->Subtarget->checkFeatures(("+" + Feature).str());
}

static const MCSchedClassDesc *classOf(const LlvmTarget &Tables,
                                       const MCInst &Decoded) {
  const MCSubtargetInfo &Cpu = *Tables.Subtarget;
  const MCSchedModel &Model = Cpu.getSchedModel();
  unsigned Class =
      Tables.Instructions->get(Decoded.getOpcode()).getSchedClass();
  while (Class && Model.getSchedClassDesc(Class)->isVariant())
    Class = Cpu.resolveVariantSchedClass(
        Class, &Decoded, Tables.Instructions.get(), Model.getProcessorID());
  const MCSchedClassDesc *Found = Model.getSchedClassDesc(Class);
  return Class && Found->isValid() ? Found : nullptr;
}

std::optional<Cost> CpuModel::cost(const Instruction &Code,
                                   bool IsMisaligned) const {
  Cost Result;
  if (Code.Op == Operation::Nop) {
    Result.Latency = 0;
    return Result;
  }
  std::optional<MCInst> Decoded = Tables->decode(Code.bytes());
  const MCSchedClassDesc *Class =
      Decoded ? classOf(*Tables, *Decoded) : nullptr;
  if (!Class || (Target == Architecture::X86 && Code.bits() > 256 &&
                 VectorBits < Code.bits()))
    return std::nullopt;

  const MCSubtargetInfo &Cpu = *Tables->Subtarget;
  for (const MCWriteProcResEntry &Entry : make_range(
           Cpu.getWriteProcResBegin(Class), Cpu.getWriteProcResEnd(Class)))
    if (Entry.ReleaseAtCycle > Entry.AcquireAtCycle)
      Result.Ports.push_back(
          {Entry.ProcResourceIdx,
           float(Entry.ReleaseAtCycle - Entry.AcquireAtCycle)});
  Result.MicroOps = std::max<unsigned>(Class->NumMicroOps, 1);
  Result.Latency = std::max(MCSchedModel::computeInstrLatency(Cpu, *Class), 0);
  if (Code.loads()) {
    int Late = 0;
    for (const MCReadAdvanceEntry &Entry : Cpu.getReadAdvanceEntries(*Class))
      Late = std::max(Late, Entry.Cycles);
    if (!Late)
      Late = Code.Op == Operation::Move ? Result.Latency
                                        : Cpu.getSchedModel().LoadLatency;
    Result.LoadLatency = std::min<float>(Late, Result.Latency);
    Result.Latency -= Result.LoadLatency;
  }
  // The time until a stored value can be read is the reader's.
  if (Code.stores())
    Result.Latency = Code.Op != Operation::Move;
  if (Code.isCall())
    Result.Latency = 1;
  // LLVM counts Intel's micro-ops before a load or a store is fused.
  if (Target == Architecture::X86 && !Zen && Result.MicroOps > 1 &&
      (Code.stores() || (Code.loads() && Code.Op != Operation::Move)))
    Result.MicroOps -= 1;
  if (Corrections)
    Corrections->correct(Code, IsMisaligned, Result);
  return Result;
}

float CpuModel::forwardingLatency(const Instruction &Load, const Cost &OfLoad,
                                  bool AtFixedAddress) const {
  return Corrections ? Corrections->forwardingLatency(Load, AtFixedAddress)
                     : OfLoad.LoadLatency;
}

bool CpuModel::fuses(const Instruction &First, const Instruction &Jump) const {
  return Target == Architecture::X86 && Jump.Control == Flow::ConditionalJump &&
         isScalarInteger(First) && First.Writes.contains(ZeroFlag) &&
         !First.stores() && !(First.loads() && First.Immediate) &&
         (First.Op == Operation::Compare ||
          ((First.Op == Operation::Add || First.Op == Operation::Logic) &&
           (!Zen || Zen >= 3)));
}

} // namespace loopsmith
