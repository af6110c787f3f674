#include "postlink/isa/X86.h"

namespace loopsmith {

const Isa &Isa::get(Architecture) { return x86Isa(); }

} // namespace loopsmith
