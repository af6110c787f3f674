// Writes a patch into a copy of an ELF file, with the runtime that it needs.

#ifndef LOOPSMITH_POSTLINK_PATCH_INSTRUMENTEDFILE_H
#define LOOPSMITH_POSTLINK_PATCH_INSTRUMENTEDFILE_H

#include "postlink/patch/ModulePatch.h"

namespace loopsmith {

struct PlanIdentity {
  /// It names the records' files.
  uint64_t Id;
  uint32_t ProbeCount;
  /// The copy leaves these bytes beside its records.
  std::string Description;
};

/// Says why \p Binary cannot take a patch, if it cannot.
Error checkInstrumentable(const Image &Binary);

Error writeInstrumentedFile(const Image &Binary, const ModulePatch &Patch,
                            const PlanIdentity &Plan, const std::string &Path);

bool isStaticProgram(const Image &Binary);

} // namespace loopsmith

#endif
