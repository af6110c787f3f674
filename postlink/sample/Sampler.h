// Runs a program and samples where its threads and child processes spend
// their CPU time.

#ifndef LOOPSMITH_POSTLINK_SAMPLE_SAMPLER_H
#define LOOPSMITH_POSTLINK_SAMPLE_SAMPLER_H

#include "support/Process.h"

#include <cstdint>

namespace loopsmith {

/// Samples per second of CPU time. A prime, so that it does not keep step with
/// a program's own timers.
constexpr double DefaultSampleRate = 1999;

/// A file that held code, or a region such as "[vdso]" or "[anonymous]".
struct MappedFile {
  std::string Path;
  /// Its modificationTime() when it was mapped.
  uint64_t Modified = 0;
};

/// In nanoseconds; 0 if there is no such file.
uint64_t modificationTime(const std::string &Path);

/// Sample counts by index of the MappedFile and offset in it. Offsets do not
/// depend on where a process loaded the file.
using SampleCounts = std::map<std::pair<unsigned, uint64_t>, uint64_t>;

struct SampledProcess {
  int Id = 0;
  /// The name of the last program that it executed.
  std::string Name;
  std::map<int, SampleCounts> Threads;
};

struct SampledRun {
  ProcessResult Result;
  std::vector<MappedFile> Files;
  /// Those with at least one sample, in order of their start.
  std::vector<SampledProcess> Processes;
  /// Records that the kernel dropped because a buffer was full.
  uint64_t LostRecords = 0;

  /// The sum over all threads of all processes.
  SampleCounts merged() const;
};

/// Samples user-mode time. Fails only if the program cannot be started or the
/// kernel refuses to sample; a crash or an interrupt keeps the samples.
Expected<SampledRun> sampleProgram(const ProcessSpec &Spec,
                                   double Rate = DefaultSampleRate);

} // namespace loopsmith

#endif
