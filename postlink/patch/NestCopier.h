// Moves a loop nest of an x86-64 function into a patch, with probes.

#ifndef LOOPSMITH_POSTLINK_PATCH_NESTCOPIER_H
#define LOOPSMITH_POSTLINK_PATCH_NESTCOPIER_H

#include "postlink/loops/DecodedFunction.h"
#include "postlink/patch/ModulePatch.h"
#include "postlink/runtime/ProbeFormat.h"

namespace loopsmith {

struct ProbedLoop {
  Probe *Wanted;
  /// With the place of the return address filled in.
  probe::Subject Facts;
};

/// Adds loop \p Top to \p Patch, with probes in those of \p Loops, by index,
/// that it holds. An error says why that would not be safe, and adds nothing.
Error copyNest(const DecodedFunction &Code, unsigned Top,
               const std::map<unsigned, ProbedLoop> &Loops, ModulePatch &Patch);

} // namespace loopsmith

#endif
