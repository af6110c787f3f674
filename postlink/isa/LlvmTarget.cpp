#include "postlink/isa/LlvmTarget.h"

#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using namespace llvm;

namespace loopsmith {

struct LlvmTarget::Tools {
  MCTargetOptions Options;
  std::unique_ptr<MCAsmInfo> Syntax;
  std::unique_ptr<MCSubtargetInfo> Everything;
  std::optional<MCContext> Context;
  std::unique_ptr<MCDisassembler> Decoder;
  std::unique_ptr<MCInstPrinter> Printer;
  std::mutex PrinterLock;
};

LlvmTarget::LlvmTarget(Architecture Target, StringRef Cpu)
    : Own(std::make_unique<Tools>()) {
  static std::once_flag Once;
  std::call_once(Once, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86Disassembler();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64Disassembler();
  });
  bool IsX86 = Target == Architecture::X86;
  Triple Name(IsX86 ? "x86_64-linux-gnu" : "aarch64-linux-gnu");
  std::string Unused;
  const llvm::Target &Factory = *TargetRegistry::lookupTarget(Name, Unused);
  Registers.reset(Factory.createMCRegInfo(Name));
  Instructions.reset(Factory.createMCInstrInfo());
  Subtarget.reset(Factory.createMCSubtargetInfo(Name, Cpu, ""));
  Own->Everything.reset(
      Factory.createMCSubtargetInfo(Name, "generic", IsX86 ? "" : "+all"));
  Own->Syntax.reset(Factory.createMCAsmInfo(*Registers, Name, Own->Options));
  Own->Context.emplace(Name, Own->Syntax.get(), Registers.get(),
                       Own->Everything.get());
  Own->Decoder.reset(
      Factory.createMCDisassembler(*Own->Everything, *Own->Context));
  Own->Printer.reset(Factory.createMCInstPrinter(Name, 0, *Own->Syntax,
                                                 *Instructions, *Registers));
  Own->Printer->setPrintBranchImmAsAddress(true);
}

LlvmTarget::~LlvmTarget() = default;

std::vector<std::string> LlvmTarget::cpuNames() const {
  std::vector<std::string> Names;
  for (const SubtargetSubTypeKV &Cpu : Subtarget->getAllProcessorDescriptions())
    if (Cpu.SchedModel->hasInstrSchedModel())
      Names.emplace_back(Cpu.Key);
  return Names;
}

std::optional<MCInst> LlvmTarget::decode(ArrayRef<uint8_t> Bytes) const {
  // LLVM gives some x86 prefixes as instructions of their own.
  for (uint64_t Size = 0; !Bytes.empty(); Bytes = Bytes.drop_front(Size)) {
    MCInst Decoded;
    if (Own->Decoder->getInstruction(Decoded, Size, Bytes, 0, nulls()) ==
            MCDisassembler::Fail ||
        !Size)
      break;
    if (Size >= Bytes.size())
      return Decoded;
  }
  return std::nullopt;
}

std::string LlvmTarget::print(const MCInst &Decoded, uint64_t Address) const {
  std::string Text;
  raw_string_ostream Stream(Text);
  std::lock_guard Guard(Own->PrinterLock);
  Own->Printer->printInst(&Decoded, Address, "", *Own->Everything, Stream);
  llvm::replace(Text, '\t', ' ');
  return StringRef(Text).trim().str();
}

} // namespace loopsmith
