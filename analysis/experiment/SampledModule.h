// A run's samples, by the addresses of the files that they fell in.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_SAMPLEDMODULE_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_SAMPLEDMODULE_H

#include "postlink/image/Image.h"
#include "postlink/sample/SampledRun.h"

namespace loopsmith {

using AddressSamples = std::map<uint64_t, uint64_t>;

struct SampledModule {
  MappedFile File;
  uint64_t Samples = 0;
  /// Null for a region that is no file, or if Problem says why.
  std::unique_ptr<Image> Binary;
  std::string Problem;
  /// Empty without Binary.
  AddressSamples ByAddress;

  /// Sets Binary or Problem, the first time.
  void open();
  void charge(uint64_t Offset, uint64_t Count);
};

/// Whether the file came with the system or a compiler.
bool isSystemFile(StringRef Path);

} // namespace loopsmith

#endif
