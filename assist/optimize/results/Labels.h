// What the words around a value say about it.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_LABELS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_LABELS_H

#include "assist/optimize/results/Tokens.h"

#include <vector>

namespace loopsmith::results {

/// A label alone seldom decides; see isIncidental().
enum class Label : uint8_t {
  None,
  /// "residual", "energy"
  Result,
  /// "checksum", "crc"
  Checksum,
  /// "%", "speedup", "rank": it may be derived from timings.
  Share,
  /// "rate", "m/s", "simulated time"
  MaybeTiming,
  /// "time", "ms"
  Duration,
  /// "elapsed"
  Elapsed,
  /// "MFlops", "GB/s"
  Rate,
  /// "wall clock", "CPU time"
  Clock,
  /// "host", "date", "MB": it is no result if it varies.
  Circumstance,
  /// "pid", "peak memory", "compiled": it is no result.
  Process,
};

inline bool speaksOfTime(Label Kind) {
  return Kind >= Label::MaybeTiming && Kind <= Label::Clock;
}

/// For text such as "Grind time (us/z/c)", or a name such as "cpuSeconds".
Label labelOf(StringRef Text);

/// One for each token of \p Line. \p Head is the head of the table that has the
/// line as a row, or empty.
std::vector<Label> labelsOf(StringRef Line, ArrayRef<Token> Parts,
                            StringRef Head);

} // namespace loopsmith::results

#endif
