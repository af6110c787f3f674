#include "postlink/isa/AArch64.h"
#include "postlink/isa/X86.h"

namespace loopsmith {

const Isa &Isa::get(Architecture Target) {
  return Target == Architecture::X86 ? x86Isa() : aarch64Isa();
}

} // namespace loopsmith
