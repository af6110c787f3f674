// What a search has measured, saved at each step so that it can be resumed.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_JOURNAL_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_JOURNAL_H

#include "assist/optimize/evaluate/Bench.h"

namespace loopsmith::assist {

inline constexpr char JournalName[] = "search.json";

/// Until it is opened, it is kept in memory only.
class Journal {
public:
  /// With OptimizeOptions::Resume it reads the earlier one, which must be of
  /// the same sources and commands.
  Error open(const Bench &Runner);

  /// Fills in what was measured of \p Key, if anything was.
  bool recall(StringRef Key, TriedCandidate &Into) const;
  void note(StringRef Key, const TriedCandidate &Measured);
  Error save() const;

  struct Contents {
    std::string Subject;
    /// The project's root as the saved profile names it. Empty if that profile
    /// may be another search's.
    std::string ProfileRoot;
    /// By the digests of their keys.
    std::map<std::string, TriedCandidate> Entries;
  } Saved;

private:
  Error read(const Bench &Runner);

  const Workspace *Space = nullptr;
  std::string Path;
};

} // namespace loopsmith::assist

#endif
