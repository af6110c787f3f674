// The figures of a whole binary. With no run to weigh its loops, each source
// loop that is innermost counts the same.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_STATICTOTALS_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_STATICTOTALS_H

#include "analysis/model/StaticLoop.h"

#include <set>

namespace loopsmith {

class StaticTotals {
public:
  /// \p Loops are those of one function.
  void add(const Image &Binary, ArrayRef<StaticLoop> Loops);

  std::optional<double> arrayAccessEfficiency() const;
  std::optional<double> unitStrideShare() const;
  /// Empty if the binary records the flags of less than half of the loops.
  std::optional<double> optionsScore() const;
  /// Those that some loop is known to lack.
  const std::set<std::string> &flagsToAdd() const { return Flags; }

private:
  size_t All = 0, WithStreams = 0, WithFlags = 0;
  double Efficiency = 0, UnitShare = 0, Score = 0;
  std::set<std::string> Flags;
};

} // namespace loopsmith

#endif
