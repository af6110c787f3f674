// Finds the source nests that a profile's time is in.

#ifndef LOOPSMITH_ASSIST_TUNE_HOTNESTS_H
#define LOOPSMITH_ASSIST_TUNE_HOTNESTS_H

#include "analysis/LineProfile.h"
#include "assist/c/CompileCommand.h"
#include "assist/nest/Frontend.h"
#include "assist/tune/Workspace.h"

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
  std::unique_ptr<SourceNest> Source;
  double Coverage = 0;
  /// The coverage of each loop in it, by line and column.
  std::map<std::pair<unsigned, unsigned>, double> LoopCoverage;
  /// Why its iterations cannot be reordered, if they cannot.
  std::string Obstacle;
  /// Most work first.
  std::vector<ValueSample> Samples;

  /// The share of the nest's time that is in this loop or below.
  double shareOf(const Node &Inner) const;
};

/// The hottest first; none is inside another. Each is the outermost loop that
/// the model covers whole, where there is one.
std::vector<HotNest> findHotNests(const LineProfile &Profile,
                                  ArrayRef<CompileCommand> Commands,
                                  const Workspace &Space,
                                  std::vector<std::string> &Warnings);

} // namespace loopsmith::assist

#endif
