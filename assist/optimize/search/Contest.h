// The changes that have been kept so far, and the trials that alter them.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_CONTEST_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_CONTEST_H

#include "analysis/profile/RunExperiment.h"
#include "assist/optimize/evaluate/Evaluator.h"
#include "assist/optimize/evaluate/Journal.h"

namespace loopsmith::assist {

class Contest {
public:
  Contest(Evaluator &Eval, ArrayRef<HotNest> Nests, Journal &Notes,
          const ProgressHook &Progress, size_t MostLines)
      : MostLines(MostLines), Eval(Eval), Nests(Nests), Notes(Notes),
        Progress(Progress) {}

  double spareSeconds() const { return Eval.spareSeconds(Kept, HasOpenNests); }
  bool isKept(StringRef Key) const;
  /// Tries \p New on top of what is kept. It takes the place of the changes
  /// that rewrite the same lines, and of the one whose key is \p Instead. \p
  /// Log must last as long as this object.
  Error challenge(const Change &New, TriedCandidate &Log, double MostSeconds,
                  StringRef Instead = "");
  /// Tries what is kept without the change whose key is \p Key.
  Error tryWithout(const std::string &Key, double MostSeconds);
  /// Adds \p Proved to the patch, if the program then gives the original's
  /// results. \p Log says whether it does.
  Error addRewrites(const Winners &Proved, TriedCandidate &Log);
  /// The changes to the source, with \p Others for the patch's rewrites. Empty
  /// if that program does not give the original's results. What is kept stays.
  Expected<std::vector<Change>> checkApart(const Winners &Others);
  /// Whether the patch is within MostLines if it has \p Rewrites.
  bool hasRoomFor(const Winners &Rewrites) const;
  /// Those that are in the patch.
  Winners rewrites() const;
  /// Gives each kept change's log its fate. One that has none is unconfirmed.
  void settle(const Fates &Confirmed);

  const size_t MostLines;
  std::vector<Change> Kept;
  /// As SearchJob::ForThreads.
  Change ForThreads;
  /// Time is put aside for proving the nests' winners.
  bool HasOpenNests = false;
  /// What an earlier search had kept has been found to change results.
  bool HasRefuted = false;

private:
  Change patchOf(const Winners &Proved) const;
  std::vector<Change> withRewrites(const Winners &All) const;
  bool isTooLong(ArrayRef<Change> Rival, TriedCandidate &Log) const;
  std::vector<Change> rivalWith(Change New, StringRef Instead) const;
  std::vector<TriedCandidate *> logsOf(const Change &Own) const;
  std::vector<Change> withThreadLevel(std::vector<Change> Rival) const;
  void adopt(ArrayRef<Change> Rival);
  Error compare(ArrayRef<Change> Rival, const std::string &Key,
                double MostSeconds, TriedCandidate &Log);

  Evaluator &Eval;
  ArrayRef<HotNest> Nests;
  Journal &Notes;
  const ProgressHook &Progress;
  std::map<std::string, TriedCandidate *> Logs;
};

/// It was found to change results, or their rounding.
bool changesResults(const TriedCandidate &Log);
/// As in "solver.c-12", for the file of a nest's patch.
std::string partNameOf(const HotNest &Hot);

} // namespace loopsmith::assist

#endif
