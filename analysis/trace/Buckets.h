// The ranges of cycles per iteration that instances are sorted into.

#ifndef LOOPSMITH_ANALYSIS_TRACE_BUCKETS_H
#define LOOPSMITH_ANALYSIS_TRACE_BUCKETS_H

#include "support/Error.h"

#include <optional>
#include <vector>

namespace loopsmith {

struct BucketEdges {
  /// From a list such as "1,2.5,10". An empty one gives the default.
  static Expected<BucketEdges> parse(StringRef List);

  /// A start, and an end unless there is none.
  using Range = std::pair<double, std::optional<double>>;
  Range rangeOf(double Cycles) const;

  /// Rising. None stands for the powers of two from 1.
  std::vector<double> Edges;
};

} // namespace loopsmith

#endif
