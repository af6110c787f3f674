// One stream or file of the original, compared in the way that suits its
// format.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_OUTPUTREFERENCE_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_OUTPUTREFERENCE_H

#include "assist/optimize/results/ArraysReference.h"
#include "assist/optimize/results/BytesReference.h"
#include "assist/optimize/results/Outputs.h"

#include <variant>

namespace loopsmith::results {

class OutputReference {
public:
  OutputReference(Output First, const IgnoreList &Ignore);

  void learn(const Output &Run, bool SlowClock);
  void compare(StringRef Name, const Output &Run, Comparison &How) const;
  void describe(StringRef Name, Summary &Into) const;
  /// The data that varies and has no spread. compare() passes over it.
  void listIncomparable(StringRef Name, std::vector<std::string> &Into) const;

private:
  bool hasFormOf(const Output &Run) const;

  /// It keeps the bytes that Contents points into.
  Output First;
  std::optional<std::variant<TextReference, BytesReference, ArraysReference>>
      Contents;
  /// As a link does whose target has a date in its name.
  bool FactVaries = false;
  bool FormVaries = false;
};

} // namespace loopsmith::results

#endif
