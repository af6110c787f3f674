// Times and checks the versions of the hot nests inside the running program.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_INPLACE_H
#define LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_INPLACE_H

#include "assist/optimize/inplace/Survey.h"

namespace loopsmith::assist {

class InPlace {
public:
  InPlace(Bench &Runner, RaceFolder Folder,
          llvm::MutableArrayRef<HotNest> Nests, const Permissions &Granted)
      : Runner(Runner), Nests(Nests), Folder(std::move(Folder)),
        Maker(Runner, Nests, this->Folder.library(), Granted) {}

  /// Comes before all else.
  Error survey();

  /// These are as in Evaluator. A race runs on \p Threads threads unless that
  /// is 0, and the winners are checked on each of those numbers too.
  double raceSeconds() const;
  Error race(ArrayRef<Heat> Heats, double MostSeconds, unsigned Threads = 0);
  double proofSeconds() const;
  Error prove(const Winners &Chosen, ArrayRef<unsigned> Threads,
              double MostSeconds);
  /// Those of \p Chosen that write what the original does, if both are built
  /// \p With these settings.
  Expected<Winners> findAgreeing(const Winners &Chosen, const Settings &With);

  Bench &Runner;
  llvm::MutableArrayRef<HotNest> Nests;
  RaceFolder Folder;
  Harnesses Maker;
  Survey Surveyed;
  /// Of the last race or proof.
  RunExtent Seen;
  /// The largest that the tolerance let pass in a proof.
  double Deviation = 0;

private:
  /// Versions that are built together, and what is to be done with them.
  struct Field {
    std::vector<HarnessOrder> Orders;
    /// For each order, where the verdicts on its versions after the first go.
    std::vector<std::vector<Candidate *>> Judged;
  };
  using Runs = llvm::function_ref<Error(const Field &, HarnessBuild &)>;

  double usualSeconds() const;
  double finalSeconds() const;
  double reachSeconds(ArrayRef<HarnessOrder> Orders) const;
  double instanceSeconds(const HarnessOrder &Order) const;
  Field fieldOf(ArrayRef<Heat> Heats, double Seconds, bool HasCopies);
  void planLanes(const Field &Entered, double Seconds, unsigned Rounds,
                 llvm::MutableArrayRef<Lane> Lanes) const;
  bool dropCulprits(Field &Entered) const;
  /// If the build fails, finds the versions to blame and runs the others.
  Error buildAndRun(Field Entered, const Settings &With, Runs Run);
  Expected<std::vector<Lane>> check(const Field &Entered,
                                    const HarnessBuild &Built, size_t Input,
                                    unsigned Threads);
  void noteRoadblocks(const Field &Entered, const HarnessBuild &Built) const;
  void noteChecks(size_t Nest, const Lane &Ran);
  void noteExtent(const Field &Entered, ArrayRef<Lane> Lanes);

  double LastRace = 0;
  /// What one copy of each leader adds to a build.
  double WinnersSeconds = 0;
};

} // namespace loopsmith::assist

#endif
