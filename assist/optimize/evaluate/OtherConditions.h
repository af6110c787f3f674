// Checks a patch under other conditions than those that the program is timed
// in.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_OTHERCONDITIONS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_OTHERCONDITIONS_H

#include "assist/optimize/evaluate/Bench.h"

namespace loopsmith::assist {

inline constexpr char NoFusing[] = "-ffp-contract=off";

/// The numbers of threads on which a patch is checked, beside that of the runs.
/// \p StartsThreads says that it has teams of its own.
std::vector<unsigned> threadCountsFor(bool StartsThreads);

class OtherConditions {
public:
  explicit OtherConditions(Bench &Runner) : Runner(Runner) {}

  /// Empty if \p Edits touch no threaded code, or give the original's results
  /// on several threads. \p Built has them, and \p With.
  Expected<std::string> differenceOnThreads(const EditsByFile &Edits,
                                            const Settings &With,
                                            const Build &Built);

  /// Whether \p Edits give the original's results, also on several threads,
  /// when neither side fuses multiplications and additions.
  Expected<bool> agreeWithoutFusing(const EditsByFile &Edits);
  /// About how long that takes.
  double secondsWithoutFusing() const;

  /// Those on which a patch with new teams has given the original's results.
  std::set<unsigned> ComparedOn;
  /// Which checks could not be made, and why.
  std::vector<std::string> Warnings;

  enum class Threading { None, Built, NotBuilt };
  Threading threadingOf(const EditsByFile &Edits) const;

private:
  /// For each input, or none if the original does not work with \p Flags.
  Expected<std::vector<size_t>>
  baselinesFor(const std::vector<std::string> &Flags, unsigned Threads);
  Expected<std::string> differenceOfNewTeams(const Build &Built);
  Expected<std::string> difference(const Build &Version,
                                   ArrayRef<size_t> Baselines);
  /// Builds \p Edits first.
  Expected<std::string> difference(const EditsByFile &Edits,
                                   const Settings &With,
                                   ArrayRef<size_t> Baselines);

  Bench &Runner;
  std::map<std::pair<std::vector<std::string>, unsigned>, std::vector<size_t>>
      Learnt;
};

} // namespace loopsmith::assist

#endif
