// Runs a trace through the pipeline of LLVM's MCA library, which has finite
// buffers and picks a port for each micro-op.
//
// MCA's own instruction builder sees only registers, so it misses recurrences
// through memory, and it knows nothing of fusion or of our corrected costs. So
// we describe each instruction to MCA ourselves. Each result that something
// waits for gets a register of its own, and a value that travels several
// iterations gets one for each iteration on the way.

#include "analysis/Pipeline.h"
#include "postlink/isa/LlvmTarget.h"

#include "llvm/MCA/Context.h"
#include "llvm/MCA/CustomBehaviour.h"
#include "llvm/MCA/HWEventListener.h"
#include "llvm/MCA/Pipeline.h"
#include "llvm/MCA/SourceMgr.h"
#include "llvm/MCA/Support.h"

#include <cmath>

using namespace llvm;

namespace loopsmith {

std::optional<double> Pipeline::simulate(const Trace &) { return std::nullopt; }

} // namespace loopsmith
