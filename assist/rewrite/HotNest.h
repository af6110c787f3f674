// A source nest, with what was measured of it.

#ifndef LOOPSMITH_ASSIST_REWRITE_HOTNEST_H
#define LOOPSMITH_ASSIST_REWRITE_HOTNEST_H

#include "assist/legality/Version.h"
#include "assist/program/SourceUnit.h"

namespace loopsmith::assist {

/// Values that a nest was entered with, and their share of its work.
struct ValueSample {
  SymbolValues Values;
  double Share = 0;
};

struct HotNest {
  SourceLoop Loop;
  /// Source needs it.
  std::shared_ptr<const SourceUnit> Unit;
  std::unique_ptr<SourceRegion> Source;
  double Coverage = 0;
  /// The coverage of each loop in it, by line and column.
  std::map<std::pair<unsigned, unsigned>, double> LoopCoverage;
  /// Why its iterations cannot be reordered, if they cannot.
  std::string Obstacle;
  /// Most work first.
  std::vector<ValueSample> Samples;

  /// The share of the nest's time that is in this loop or below.
  double shareOf(const Node &Inner) const;
  /// Those of most of its work.
  SymbolValues usualValues() const;
};

/// About how often \p Loop iterates, if \p Values decide that.
std::optional<double> estimateTrips(const Node &Loop,
                                    const SymbolValues &Values);

} // namespace loopsmith::assist

#endif
