// Checks a patch under other conditions than those that the program is timed
// in.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_OTHERCONDITIONS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_OTHERCONDITIONS_H

#include "assist/optimize/evaluate/Bench.h"

namespace loopsmith::assist {

inline constexpr char NoFusing[] = "-ffp-contract=off";

/// Three divide few loops evenly, and differ from what most runs use.
unsigned otherThreadCount();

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

  /// Which checks could not be made, and why.
  std::vector<std::string> Warnings;

  enum class Threading { None, Built, NotBuilt };
  Threading threadingOf(const EditsByFile &Edits) const;

private:
  /// For each input, or none if the original does not work with \p Flags.
  Expected<std::vector<size_t>>
  baselinesFor(const std::vector<std::string> &Flags, bool OnThreads);
  Expected<std::string> difference(const Build &Version,
                                   ArrayRef<size_t> Baselines);
  /// Builds \p Edits first.
  Expected<std::string> difference(const EditsByFile &Edits,
                                   const Settings &With,
                                   ArrayRef<size_t> Baselines);

  Bench &Runner;
  std::map<std::pair<std::vector<std::string>, bool>, std::vector<size_t>>
      Learnt;
};

} // namespace loopsmith::assist

#endif
