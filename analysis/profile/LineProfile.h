// Time by source line. It reads only line tables, so it is cheap enough for
// every run of a search.

#ifndef LOOPSMITH_ANALYSIS_PROFILE_LINEPROFILE_H
#define LOOPSMITH_ANALYSIS_PROFILE_LINEPROFILE_H

#include "postlink/image/Image.h"
#include "postlink/sample/Sampler.h"

namespace loopsmith {

struct LineProfile {
  struct Place {
    /// The instruction's own position, then each call that it was inlined
    /// through. Files are absolute. Never empty.
    std::vector<SourceFrame> Chain;
    uint64_t Samples = 0;
  };

  ProcessResult Result;
  /// All samples, with those that have no source position.
  uint64_t Samples = 0;
  /// One for each sampled instruction that has a position. The libraries of
  /// the system are left out.
  std::vector<Place> Places;
  /// The share of the run's time that has samples, if the caller knows it.
  double SampledShare = 1;

  /// Of the run's time.
  double shareOf(uint64_t Count) const {
    return SampledShare * Count / Samples;
  }
  /// The samples with any frame in these lines, both included. Each counts
  /// once.
  uint64_t samplesIn(StringRef File, unsigned First, unsigned Last) const;
};

/// The sampled files must not have been rebuilt since the run.
LineProfile profileLines(const SampledRun &Run);

/// Runs the program once. Fails as sampleProgram() does.
Expected<LineProfile> profileLines(const ProcessSpec &Spec,
                                   double Rate = DefaultSampleRate);

} // namespace loopsmith

#endif
