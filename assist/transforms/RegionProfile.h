// What was measured of a region, for transformations to propose from.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_REGIONPROFILE_H
#define LOOPSMITH_ASSIST_TRANSFORMS_REGIONPROFILE_H

#include "assist/legality/Proof.h"

namespace loopsmith::assist {

/// Values that a region was entered with, and their share of its work.
struct ValueSample {
  SymbolValues Values;
  double Share = 0;
};

struct RegionProfile {
  /// Of the program's time.
  double Coverage = 0;
  /// The coverage of each loop in it, by line and column. Empty if it has not
  /// been run; every loop then counts as hot.
  std::map<std::pair<unsigned, unsigned>, double> LoopCoverage;
  /// Most work first.
  std::vector<ValueSample> Samples;
  /// If it ran on several inputs: the integers whose values differed among
  /// them.
  std::optional<std::set<SymbolId>> VaryWithInput;
  /// The machine's caches, by level.
  std::map<unsigned, uint64_t> CacheBytes;

  /// How many threads its loops may be given.
  unsigned Threads = 1;
  /// The program links a BLAS library.
  bool HasBlas = false;

  /// The share of the region's time that is in this loop or below.
  double shareOf(const Node &Inner) const;
  /// Those of most of its work.
  SymbolValues usualValues(const Region &Source) const;
};

/// About how often \p Loop iterates, if \p Values decide that.
std::optional<double> estimateTrips(const Node &Loop,
                                    const SymbolValues &Values);

} // namespace loopsmith::assist

#endif
