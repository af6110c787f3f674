// The times of one nest's versions, round by round, and what they settle.
//
// Version 0 is the one to beat. Only times of one round and one process are
// compared, since these did the same work under the same noise.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_STANDINGS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_STANDINGS_H

#include "analysis/statistics/Speedup.h"

#include <map>
#include <optional>

namespace loopsmith::assist {

/// A bit for each version.
using VersionSet = uint64_t;

class Standings {
public:
  /// The same round of several ranks counts as one, with their times added up.
  void add(unsigned Run, int64_t Round, unsigned Process, unsigned Version,
           double Seconds);

  /// Those that it shares with version 0.
  unsigned rounds(unsigned Version) const;
  /// Of the versions \p New together, over the versions \p Old together. It has
  /// an interval only from two rounds on.
  std::optional<Speedup> gain(ArrayRef<unsigned> Old, ArrayRef<unsigned> New,
                              Confidence Level = Confidence::Percent95) const;
  std::optional<Speedup> gain(unsigned Version) const {
    return gain(0U, Version);
  }
  /// Those of \p Field whose place more rounds could change.
  VersionSet undecided(VersionSet Field) const;
  /// 0 if none of \p Field has beaten version 0.
  unsigned fastest(VersionSet Field) const;
  /// Of all versions, in the process that has taken longest.
  double seconds() const;

private:
  /// By run and round, then by process, then by version.
  std::map<std::pair<unsigned, int64_t>,
           std::map<unsigned, std::map<unsigned, double>>>
      Times;
  std::map<unsigned, double> Spent;
};

} // namespace loopsmith::assist

#endif
