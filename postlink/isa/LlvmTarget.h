// LLVM's machine-code tables for one CPU.

#ifndef LOOPSMITH_POSTLINK_ISA_LLVMTARGET_H
#define LOOPSMITH_POSTLINK_ISA_LLVMTARGET_H

#include "postlink/image/Image.h"

#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"

namespace loopsmith {

/// Safe to share between threads.
class LlvmTarget {
public:
  /// \p Cpu must be one of cpuNames(), or "generic".
  LlvmTarget(Architecture Target, StringRef Cpu);
  ~LlvmTarget();

  std::vector<std::string> cpuNames() const;
  /// Decodes every extension, whether or not this CPU has it.
  std::optional<llvm::MCInst> decode(ArrayRef<uint8_t> Bytes) const;
  /// With branch targets as absolute addresses.
  std::string print(const llvm::MCInst &Decoded, uint64_t Address) const;

  std::unique_ptr<const llvm::MCRegisterInfo> Registers;
  std::unique_ptr<const llvm::MCInstrInfo> Instructions;
  std::unique_ptr<const llvm::MCSubtargetInfo> Subtarget;

private:
  struct Tools;
  std::unique_ptr<Tools> Own;
};

} // namespace loopsmith

#endif
