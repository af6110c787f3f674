// From the findings' remedies to what the search tries.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_CHANGES_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_CHANGES_H

#include "assist/optimize/evaluate/Evaluator.h"
#include "assist/optimize/search/NestPlan.h"

namespace loopsmith::assist {

/// A remedy that is no chain on one nest.
struct Proposal {
  Remedy What;
  /// Its edits at each place. They are tried together.
  std::vector<EditsByFile> Edits;
  /// If it has a detail, it is not to be tried.
  TriedChange Log;
  bool LackedTime = false;

  /// It belongs to the patch's share of the gain.
  bool isSourceOnly() const {
    return What.Flags.empty() && What.Environment.empty() &&
           What.Compiler.empty() && What.Step.empty();
  }
};

struct Agenda {
  /// For each hot nest.
  std::vector<NestOrders> Orders;
  /// Changes to the source alone, then the others, each by expected gain. PGO
  /// and BOLT come last, since any other change outdates their profiles.
  std::vector<Proposal> Proposals;
};

/// The workspace's sources must be the original ones.
Agenda makeAgenda(const Bench &Runner, const Experiment &Run,
                  ArrayRef<HotNest> Nests);

/// Has \p Eval try it, and completes its log.
Error tryProposal(Evaluator &Eval, Proposal &Offered);

} // namespace loopsmith::assist

#endif
