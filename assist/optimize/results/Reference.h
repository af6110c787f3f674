// Everything that every version of the program must produce; see
// docs/results.md.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_REFERENCE_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_REFERENCE_H

#include "assist/optimize/results/Comparison.h"
#include "assist/optimize/results/IgnoreList.h"
#include "assist/optimize/results/Outputs.h"

#include <optional>
#include <string>
#include <vector>

namespace loopsmith::results {

class OutputReference;
struct Summary;

/// Learns from runs of the original which values are results, and how far those
/// vary by themselves.
class Reference {
public:
  /// The patterns are those of --ignore.
  static Expected<Reference> create(ArrayRef<std::string> IgnorePatterns);

  /// Takes a run of the original. With \p SlowClock, all its clocks ran 17
  /// times slower; the first run must be an ordinary one.
  void learn(const Outputs &Run, bool SlowClock = false);

  /// Fails if the original produces data that varies and has no spread, such as
  /// a binary file. No run is accepted then. If the original was given to a
  /// --check command, such data is left to that command instead.
  Error checkComparable() const;

  /// What is wrong with \p Run, if anything. The output of --check is compared
  /// only if \p Run has it. If nothing is wrong, \p Deviation is raised to the
  /// largest relative difference that only Tolerance::Relative lets pass.
  std::optional<Difference> difference(const Outputs &Run,
                                       Tolerance Allowed = {},
                                       double *Deviation = nullptr) const;

  /// Some result varies between runs, so more runs give a better spread.
  bool varies() const;
  /// The most significant digits that a compared fraction has; nothing if there
  /// is none, or if there is a checksum or binary data too.
  std::optional<unsigned> mostDigits() const;
  /// The lines, datasets and binary files that hold something that is compared.
  size_t comparedLines() const;
  /// What is left out, each as "stdout:3: took <varies> s".
  std::vector<std::string> varyingLines() const;
  /// The same as in "stdout:3: took 0.5 s (left out: 0.5)".
  std::vector<std::string> leftOutLines() const;
  /// What is held to its spread, each with the spread.
  std::vector<std::string> noisyValues() const;
  std::vector<std::string> comparedFiles() const;

private:
  struct Entry {
    /// Copies of a Reference share it until one of them learns.
    std::shared_ptr<OutputReference> Known;
    bool IsOptional = false, NameVaries = false;
  };
  /// For each entry that \p Run has, its name there. \p Others gets the names
  /// that belong to no entry.
  std::map<StringRef, StringRef> match(const Outputs &Run, bool IsOriginal,
                                       std::vector<StringRef> &Others) const;
  bool isIgnored(StringRef Name) const;
  std::vector<std::string> incomparable() const;
  const Summary &summary() const;

  IgnoreList Ignore;
  std::map<std::string, Entry> Entries;
  std::vector<std::string> IgnoredFiles;
  bool HasLearned = false;
  mutable std::shared_ptr<const Summary> Described;
};

} // namespace loopsmith::results

#endif
