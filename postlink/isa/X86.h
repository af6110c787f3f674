// x86-64, on Zydis.

#ifndef LOOPSMITH_POSTLINK_ISA_X86_H
#define LOOPSMITH_POSTLINK_ISA_X86_H

#include "postlink/isa/Isa.h"

#include <Zydis/Zydis.h>

namespace loopsmith {

const Isa &x86Isa();

Operation x86Operation(const ZydisDecodedInstruction &Raw);

/// The packed instruction that does \p Form's work, if there is one.
std::optional<ZydisEncoderRequest> x86Request(const VectorForm &Form);

} // namespace loopsmith

#endif
