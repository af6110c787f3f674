// How a program is run again, with probes or with variants.

#ifndef LOOPSMITH_ANALYSIS_TRACE_RERUNOPTIONS_H
#define LOOPSMITH_ANALYSIS_TRACE_RERUNOPTIONS_H

#include "analysis/trace/Buckets.h"
#include "support/Process.h"

namespace loopsmith {

using ProgressHook = std::function<void(const Twine &)>;

struct RerunOptions {
  /// How many of the hottest source loops are traced.
  unsigned TracedLoops = 128;
  BucketEdges Buckets;
  /// Words to put before the program's, as in {"mpirun", "-n", "4"}.
  std::vector<std::string> Launcher;
  /// Called before each run after the first, to keep it from the user's files.
  /// It may change the launcher. It is needed beyond Depth::Sample.
  std::function<Error(ProcessSpec &, std::vector<std::string> &Launcher)>
      ConfineRerun;
  /// Told of each step that takes time.
  ProgressHook Progress;
};

} // namespace loopsmith

#endif
