// What a search has measured, saved at each step so that it can be resumed.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_JOURNAL_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_JOURNAL_H

#include "assist/optimize/evaluate/Bench.h"

namespace loopsmith::assist {

inline constexpr char JournalName[] = "search.json";

class Journal {
public:
  /// With OptimizeOptions::Resume it reads the earlier one, which must be of
  /// the same sources and commands.
  Error open(const Bench &Runner);

  /// Fills in what was measured of \p Key, if anything was.
  bool recall(StringRef Key, TriedCandidate &Into) const;
  Error note(StringRef Key, const TriedCandidate &Measured);

  struct Contents {
    std::string Subject;
    /// By the digests of their keys.
    std::map<std::string, TriedCandidate> Entries;
  };

private:
  Error read(const Bench &Runner);

  const Workspace *Space = nullptr;
  std::string Path;
  Contents Saved;
};

} // namespace loopsmith::assist

#endif
