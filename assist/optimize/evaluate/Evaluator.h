// What the search asks of whoever measures for it. Tests have an evaluator of
// their own, which runs nothing.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_EVALUATOR_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_EVALUATOR_H

#include "analysis/experiment/Optimization.h"
#include "assist/optimize/workspace/Builder.h"
#include "assist/transforms/Steps.h"

namespace loopsmith::assist {

/// A speedup below this is no gain: of a nest, or of the program by a remedy
/// that only whole runs can judge.
constexpr double NegligibleGain = 1.05;

/// A source nest, with what was measured of it.
struct HotNest : RegionProfile {
  SourceLoop Loop;
  /// The region has so many loops in a row.
  size_t Loops = 1;
  /// As in "solver.c:12", from the project's root.
  std::string Place;
  /// Source needs it.
  std::shared_ptr<const SourceUnit> Unit;
  std::unique_ptr<SourceRegion> Source;
  /// Why its iterations cannot be reordered, if they cannot.
  std::string Obstacle;

  /// Its time is that of other nests, which it calls.
  bool CallsHotNests = false;

  /// Of the run's elapsed time.
  double ElapsedShare = 0;
  /// Empty if its versions can be timed in place; and compared there.
  std::string WhyNotInPlace, WhyUnchecked;
  /// The run was stopped before it came to the nest.
  bool IsOutOfReach = false;
  /// How many candidates one race has room for.
  size_t MostChallengers = 16;
};

/// One rewritten form of a nest.
struct Candidate {
  std::vector<Step> Steps;
  std::shared_ptr<const Rewrite> Finished;
  std::vector<Edit> Edits;
  /// Of the new text, in bytes.
  size_t Size = 0;
  /// Those that it adds and removes, apart from definitions that nests share.
  size_t Lines = 0;
  TriedCandidate Log = {};
  /// If it is specialized: the candidate that serves all other values, or null.
  const Candidate *General = nullptr;

  /// If it starts threads: the candidate that does the same without, or null.
  const Candidate *Serial = nullptr;

  bool startsThreads() const { return Finished->startsThreads(); }
  bool isSpecialized() const { return !Finished->Specialized.empty(); }

  /// Over the original. 0 if it has not been timed.
  double gain() const {
    return Log.NestGain ? Log.NestGain->Ratio : Log.FirstRatio.value_or(0);
  }
};

/// The versions of one nest that race in one build.
struct Heat {
  size_t Nest = 0;
  /// The best so far, or null for the original.
  const Candidate *Leader = nullptr;
  std::vector<Candidate *> Challengers = {};
};

/// By the index of the nest.
using Winners = std::map<size_t, Candidate *>;

EditsByFile editsOf(ArrayRef<HotNest> Nests, const Winners &Chosen);
/// On the whole program, by Amdahl's law. A nest's share is measured by its
/// timers and by its samples, and the interval allows for either.
Speedup projectGain(ArrayRef<HotNest> Nests, const Winners &Chosen);
/// Whether \p Measured leaves less than a half of the \p Projected gain
/// possible.
bool refutes(const Speedup &Measured, const Speedup &Projected);
/// Whether \p Measured is the better figure. Runs that are too noisy for the
/// projected gain show one only when luck adds to it.
bool supersedes(const Speedup &Measured, const Speedup &Projected);
/// The interval that one or two pairs of runs are given.
Speedup roughSpeedup(double Ratio);

/// A change to the whole program.
struct Change {
  /// Tells it from every other change, also in a later search.
  std::string Key;
  Remedy Origin;
  /// Each becomes a patch of its own, under this name.
  std::vector<std::pair<std::string, EditsByFile>> Parts = {};
  Settings With = {};
  /// Set if the parts are rewrites whose gain was proved in place.
  Winners Rewrites = {};
  /// Set if its one part is a rewrite that whole runs judge.
  Winners TriedRewrite = {};
  /// The gain of Rewrites on the whole program. The evaluator sets it when it
  /// confirms them.
  Speedup Projected = {};

  /// It belongs to the patch's share of the gain.
  bool isSourceOnly() const {
    return !With.changesBuild() && With.Environment.empty() &&
           Origin.Step.empty();
  }
};

/// Changes to the source come first. PGO and BOLT come last, since any other
/// change outdates their profiles.
std::vector<Change> inBuildOrder(ArrayRef<Change> Program);
std::string keyOf(ArrayRef<Change> Program);
EditsByFile editsOf(ArrayRef<Change> Program);

/// What became of the changes in the confirmation, by their keys.
using Fates = std::map<std::string, TriedCandidate>;

/// An error means that no more can be measured: an interrupt, the end of the
/// budget, a full disk. A version that misbehaves is no error, and its Log says
/// what it did.
class Evaluator {
public:
  virtual ~Evaluator() = default;

  /// The budget that is left beyond what it takes to confirm \p Kept, and with
  /// \p HasOpenNests to prove the nests' winners.
  virtual double spareSeconds(ArrayRef<Change> Kept,
                              bool HasOpenNests) const = 0;

  /// How many lines a patch of \p Edits adds and removes.
  virtual size_t linesOf(const EditsByFile &Edits) const = 0;
  virtual PatchSeries seriesOf(ArrayRef<Change> Program) const = 0;

  /// About how long one race takes, with its build.
  virtual double raceSeconds() const = 0;
  /// Times and checks each challenger against its leader.
  virtual Error race(ArrayRef<Heat> Heats, double MostSeconds) = 0;
  /// The same on one thread.
  virtual Error raceAlone(ArrayRef<Heat> Heats, double MostSeconds) {
    return race(Heats, MostSeconds);
  }
  /// Rejects those whose machine code could change results on other inputs.
  virtual Error inspect(const Winners &Chosen) = 0;
  /// Times and checks each anew against the original. Those that hold are Kept.
  /// One that was inconclusive may get \p MostSeconds more than usual.
  virtual Error prove(const Winners &Chosen, double MostSeconds) = 0;
  /// For those that differ in their last digits: finds out whether fused
  /// operations are the cause, and if so makes them the rounding offer.
  virtual Error offer(const Winners &Inexact, const Winners &Exact) = 0;

  /// Why no such change can be tried on this program. Empty if it can.
  virtual std::string whyNoTrial(const Change &New) const = 0;
  virtual double trialSeconds(const Change &New) const = 0;
  /// Makes \p Log Kept if \p Rival gives the results of the original. It
  /// differs from \p Best by changes that need no trial.
  virtual Error admit(ArrayRef<Change> Best, ArrayRef<Change> Rival,
                      TriedCandidate &Log) = 0;
  /// The same if it is also faster than \p Best. A second call goes on with an
  /// inconclusive trial.
  virtual Error compare(ArrayRef<Change> Best, ArrayRef<Change> Rival,
                        double MostSeconds, TriedCandidate &Log) = 0;
  /// Measures afresh, and fills in the figures and the patches of what holds.
  virtual Error confirm(ArrayRef<Change> Kept, Optimization &Result,
                        Fates &Into) = 0;
};

} // namespace loopsmith::assist

#endif
