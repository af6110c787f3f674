// Races the beams' candidates, and has the winners proved and put in the patch.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_NESTSEARCH_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_NESTSEARCH_H

#include "assist/optimize/search/Beam.h"
#include "assist/optimize/search/Contest.h"

namespace loopsmith::assist {

class NestSearch {
public:
  NestSearch(Evaluator &Eval, Contest &Program, ArrayRef<HotNest> Nests,
             ArrayRef<NestOrders> Orders, const Permissions &Granted,
             Journal &Notes, const ProgressHook &Progress);

  /// The share of the run that one more race is expected to save. 0 if there is
  /// nothing to race.
  double promise();
  Error race(double MostSeconds);
  /// Ends the search on one core, and gives the fastest chains threads.
  void addThreads();
  /// Each nest's best candidate that passes all checks goes into the patch.
  Error decide();
  /// Searches the nests that cannot be timed in place, by whole runs.
  Error searchByTrials();
  /// Has the fastest candidates measured that only move last digits.
  Error offerInexact();
  /// As findSmallestPatch().
  Error offerSmallest(Optimization &Result);
  /// For a dry run: makes the candidates of the first race, and returns the
  /// seconds that the search should take.
  double plan();
  void list(std::vector<TriedNest> &Into) const;
  /// Lists them with their last verdicts. Returns the seconds that should
  /// settle what is open. Sets \p LackedTime if something promising was not
  /// tried.
  double report(std::vector<TriedNest> &Into, bool &LackedTime);

private:
  bool racesInPlace(size_t Nest) const;
  bool isOpen(size_t Nest) const;
  double savingOf(size_t Nest, double Gain) const;
  double promiseOf(size_t Nest);
  bool isWorthSettling(size_t Nest, const Candidate &Own);
  std::vector<Candidate *> unsettled(size_t Nest);
  bool hasVariants(size_t Nest);
  std::vector<Candidate *> contendersOf(size_t Nest);
  Candidate *winnerOf(size_t Nest);
  Winners winnersThatFit(const Winners &Taken);
  Change changeOf(size_t Nest, Candidate *Own) const;
  Expected<Winners> chooseWinners(const Winners &Proved);
  Error prove(const Winners &Chosen, Winners &Proved);
  Error keepSerialSpeed(const Winners &Proved);
  Error addToPatch(const Winners &Proved);
  Error note(size_t Nest, ArrayRef<Candidate *> Judged);

  Evaluator &Eval;
  Contest &Program;
  ArrayRef<HotNest> Nests;
  Journal &Notes;
  const ProgressHook &Progress;
  std::deque<Beam> Beams;
  /// How often each candidate has raced, and been put to the proof.
  std::map<const Candidate *, unsigned> Races, Proofs;
  std::multiset<size_t> ProofsOfNest;
  std::set<const Candidate *> Inspected;
  /// The nests that have been searched for as long as is worth it.
  std::set<size_t> Exhausted;
};

} // namespace loopsmith::assist

#endif
