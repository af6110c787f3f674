// The tolerance, and the verdict on one run.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_COMPARISON_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_COMPARISON_H

#include "support/Error.h"

#include <optional>
#include <string>

namespace loopsmith::results {

/// How far a floating-point value may move. Either bound suffices.
struct Tolerance {
  double Relative = 0, Absolute = 0;
};

struct Difference {
  /// Rounding: only floating-point values differ, so a tolerance can accept it.
  enum Nature { Rounding, Other } Kind = Other;
  std::string Message;
  /// For Rounding: the largest relative deviation over all outputs.
  double Deviation = 0;
  /// For Rounding: round figures that accept all outputs.
  Tolerance Needed;
};

/// Collects what differs while the outputs of a run are compared.
class Comparison {
public:
  explicit Comparison(Tolerance Allowed) : Allowed(Allowed) {}

  /// Judges a floating-point value that is not identical to the original's, and
  /// lies \p Gap outside of the original's range. For -0 and 0, that is 0.
  bool accepts(double Gap, double Magnitude);

  /// The first difference of the worst kind is the one to tell.
  bool wants(Difference::Nature Kind) const {
    return !Found || Found->Kind < Kind;
  }
  void report(Difference::Nature Kind, const Twine &Message);
  /// Nothing that follows can change the verdict.
  bool isSettled() const { return !wants(Difference::Other); }

  std::optional<Difference> verdict() const;
  /// The largest deviation that only the relative tolerance let pass.
  double acceptedDeviation() const { return Accepted; }

private:
  Tolerance Allowed, Needed;
  double Largest = 0, Accepted = 0;
  std::optional<Difference> Found;
};

/// Short, and safe to print on a terminal.
std::string excerpt(StringRef Text);

/// As in 2,880,008.
std::string withCommas(uint64_t Count);

} // namespace loopsmith::results

#endif
