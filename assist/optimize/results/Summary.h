// What is compared and what is not, for the user to read.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_SUMMARY_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_SUMMARY_H

#include <map>
#include <string>
#include <vector>

namespace loopsmith::results {

struct Summary {
  /// Lines, datasets and binary files that hold something that is compared.
  size_t Compared = 0;
  /// The most significant digits that a compared fraction is printed with.
  unsigned MostDigits = 0;
  /// A checksum or binary data shows every bit of some result.
  bool ShowsAllBits = false;
  /// Some result varies between runs of the original.
  bool Varies = false;
  std::vector<std::string> LeftOut, Noisy, Files;
  /// For those of LeftOut that hide values: the line with them.
  std::map<std::string, std::string> RealLines;
};

} // namespace loopsmith::results

#endif
