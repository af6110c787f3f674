// What the program model has read in the sources behind a run, as plain data.
// assist/advice fills it in, and rules ask about it.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_SOURCEFACTS_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_SOURCEFACTS_H

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace loopsmith {

/// Of one source loop.
struct SourceFacts {
  /// Empty if it has none.
  std::string Variable;
  /// Elements or variables as the source spells them, and lines. Each key is
  /// the name of a metric `source.KEY`.
  std::map<std::string, std::vector<std::string>> Names;
  std::map<std::string, std::vector<unsigned>> Lines;
  /// What one iteration loads and stores in the arrays that are "swept".
  double SweptBytes = 0;
  /// Set if its limits are constants.
  std::optional<double> Trips;
};

/// A race in the user's own OpenMP directives.
struct SourceRace {
  std::string File;
  unsigned Line = 0;
  /// As in "missing-private".
  std::string Kind, Cause, Remedy;
};

/// A directive that would change the user's OpenMP, and is legal on the loop at
/// this line.
struct TeamDirective {
  std::string File;
  unsigned Line = 0;
  std::string Name;
  /// The index of the measured region that it concerns.
  std::optional<unsigned> Region;
  /// For `first_touch`: the array, and where the threads use it.
  std::string Array = {};
  unsigned UsedAt = 0;
};

/// For JsonFields.h.
template <typename IO> void describe(IO &Fields, SourceFacts &Facts) {
  Fields.ifKnown("variable", Facts.Variable);
  Fields.field("names", Facts.Names);
  Fields.field("lines", Facts.Lines);
  Fields.field("swept_bytes", Facts.SweptBytes);
  Fields.field("trips", Facts.Trips);
}

} // namespace loopsmith

#endif
