// The time of each hot nest in one run, from its samples.
//
// One build can then carry a candidate for every nest. And where enough code is
// unchanged, its samples tell how fast the machine was during that run.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_NESTTIMES_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_NESTTIMES_H

#include "analysis/LineProfile.h"
#include "assist/optimize/search/HotNests.h"

namespace loopsmith::assist {

/// For each nest, its edits or null.
using NestEdits = std::vector<const std::vector<Edit> *>;

EditsByFile joinEdits(ArrayRef<HotNest> Nests, const NestEdits &Edits);

/// Where each nest stands in its file, after the edits.
std::vector<std::vector<LineRange>> locateNests(ArrayRef<HotNest> Nests,
                                                const NestEdits &Edits,
                                                const Workspace &Space);

struct NestTimes {
  /// In samples: of each nest, of the project's other lines, and of the rest.
  std::vector<double> InNests;
  double Elsewhere = 0, Libraries = 0;
  double Seconds = 0;

  static NestTimes of(const LineProfile &Profile, ArrayRef<HotNest> Nests,
                      ArrayRef<std::vector<LineRange>> Lines);
  static NestTimes mean(ArrayRef<NestTimes> Runs);

  /// Whether the samples can judge this nest. If not, the elapsed time must.
  bool sees(size_t Nest) const;
  /// The speedup of a nest from this run to \p New, which has \p Edits.
  double ratio(const NestTimes &New, const NestEdits &Edits, size_t Nest) const;
};

} // namespace loopsmith::assist

#endif
