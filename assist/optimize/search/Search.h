// The order in which `optimize` spends its budget. It runs nothing itself.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_SEARCH_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_SEARCH_H

#include "analysis/profile/RunExperiment.h"
#include "assist/optimize/search/Changes.h"

namespace loopsmith::assist {

struct SearchJob {
  ArrayRef<HotNest> Nests;
  Agenda Work;
  Permissions Granted;
  ProgressHook Progress;
  /// The most lines that the patch may add and remove.
  size_t MostLines = SIZE_MAX;
  /// What else must change if the program gets threads. It may have no parts.
  Change ForThreads = {};
};

/// Fills in \p Result's candidates, figures, patches and outcome, also after an
/// error. Its BudgetNeeded counts from the present budget. \p Unconfirmed gets
/// the changes that had been kept if the confirmation was not reached.
Error search(Evaluator &Eval, SearchJob Job, Journal &Notes,
             Optimization &Result, std::vector<Change> &Unconfirmed);

/// Lists in \p Result what search() would try first, and the seconds that it
/// should take as BudgetNeeded.
void planSearch(Evaluator &Eval, SearchJob Job, Journal &Notes,
                Optimization &Result);

} // namespace loopsmith::assist

#endif
