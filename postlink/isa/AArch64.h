// AArch64 with NEON and SVE, on LLVM's disassembler.

#ifndef LOOPSMITH_POSTLINK_ISA_AARCH64_H
#define LOOPSMITH_POSTLINK_ISA_AARCH64_H

#include "postlink/isa/Isa.h"

namespace loopsmith {

const Isa &aarch64Isa();

namespace aarch64 {

inline constexpr Register FramePointer = 29, LinkRegister = 30,
                          StackPointer = 31;

/// The register of a name such as "w3", "sp", "d7" or "p1", in either case.
/// NoRegister for the zero register and all that we do not follow.
Register registerNamed(StringRef Name);

/// By the mnemonic that LLVM prints, which is the preferred alias.
Operation operationOf(StringRef Mnemonic);

/// The encoding of a 128-bit NEON instruction that does \p Form's work.
std::optional<uint32_t> typicalEncoding(const VectorForm &Form);

/// Fills in what the assembly \p Text tells of \p Out: its operation, shape,
/// memory operand and integer effects. Its Step and Reads must be set.
void readAssembly(StringRef Text, Instruction &Out);

} // namespace aarch64
} // namespace loopsmith

#endif
