// How often each path of a loop is taken, as far as a run's samples tell.

#ifndef LOOPSMITH_ANALYSIS_MODEL_PATHWEIGHTS_H
#define LOOPSMITH_ANALYSIS_MODEL_PATHWEIGHTS_H

#include "support/Error.h"

#include <vector>

namespace loopsmith {

struct SampledBlock {
  unsigned Instructions = 0;
  uint64_t Samples = 0;
};

/// Each path lists indices into \p Blocks. The weights add up to 1, and are
/// equal if the samples are too few.
std::vector<double> weighPaths(ArrayRef<std::vector<unsigned>> Paths,
                               ArrayRef<SampledBlock> Blocks);

} // namespace loopsmith

#endif
