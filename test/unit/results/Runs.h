// Makes up runs of a program for the tests of assist/optimize/results.

#ifndef LOOPSMITH_TEST_UNIT_RESULTS_RUNS_H
#define LOOPSMITH_TEST_UNIT_RESULTS_RUNS_H

#include "assist/optimize/results/Reference.h"

#include <gmock/gmock.h>

namespace loopsmith::results {

/// A path in a folder that is removed at exit.
std::string scratchFile();

/// A run with these contents, by their names.
Outputs wrote(const std::map<std::string, std::string> &Files);
inline Outputs printed(const std::string &Text) {
  return wrote({{"stdout", Text}});
}

Reference learned(ArrayRef<Outputs> Runs, ArrayRef<std::string> Ignore = {});
/// From what ordinary runs printed, and then one with slow clocks, if given.
Reference learnedText(const std::vector<std::string> &Runs,
                      const std::optional<std::string> &Slow = std::nullopt);

/// The message, or "same".
std::string verdict(const Reference &Known, const Outputs &Run,
                    Tolerance Allowed = {});
inline std::string verdict(const Reference &Known, const std::string &Text,
                           Tolerance Allowed = {}) {
  return verdict(Known, printed(Text), Allowed);
}

/// The present time, as strftime() writes it, but \p Later seconds later.
std::string now(const char *Format, int Later = 0);

template <typename Type> std::string bytesOf(const std::vector<Type> &Values) {
  return {reinterpret_cast<const char *>(Values.data()),
          Values.size() * sizeof(Type)};
}

} // namespace loopsmith::results

#endif
