// What one run produced.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_OUTPUTS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_OUTPUTS_H

#include "assist/optimize/results/Snapshot.h"

#include <map>
#include <string>

namespace loopsmith::results {

struct Output {
  enum Class { Fact, Text, Bytes, Arrays } Kind = Fact;
  /// For Arrays, what decode() gave.
  Snapshot Contents;
  /// The fact, or the reason why a file of arrays is compared by bytes.
  std::string Note;
};

/// Each output has a name for the user: "stdout", "stderr", "--check", or the
/// path of a file.
class Outputs {
public:
  /// Reads the file now, and tells its format from its contents.
  Error add(StringRef Name, StringRef Path);
  /// For what has no contents: "a folder", "deleted", "a link to X".
  void addFact(StringRef Name, StringRef What);
  /// Empty if there is no such output, or if it is not text.
  std::string text(StringRef Name) const;

  const std::map<std::string, Output> &all() const { return ByName; }

private:
  std::map<std::string, Output> ByName;
};

inline constexpr char CheckName[] = "--check";

inline bool isStream(StringRef Name) {
  return Name == "stdout" || Name == "stderr" || Name == CheckName;
}

} // namespace loopsmith::results

#endif
