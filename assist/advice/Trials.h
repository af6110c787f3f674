// Finds out whether `rewrite` accepts a directive for a remedy.
//
// A proof takes milliseconds, and the compiled check as long as compiling the
// file twice. So remedies are chosen by their proofs alone, and the chosen ones
// of a file are then compiled together. After a refusal, the caller chooses
// again.

#ifndef LOOPSMITH_ASSIST_ADVICE_TRIALS_H
#define LOOPSMITH_ASSIST_ADVICE_TRIALS_H

#include "analysis/rules/Promises.h"
#include "assist/advice/SourceReader.h"
#include "assist/compiler/ContentCache.h"
#include "assist/rewrite/Project.h"

namespace loopsmith::assist {

class Trials {
public:
  explicit Trials(SourceReader &Sources) : Sources(Sources) {}

  rules::DirectiveTrial tryRemedy(const Finding &Item, const Remedy &Asked);

  /// Puts the directives of \p Findings through the compiled check. Returns
  /// whether all of them have passed.
  bool confirm(ArrayRef<Finding> Findings);

private:
  struct Trial {
    const ParsedSource *In;
    std::vector<PlanEntry> Plan;
    /// Empty while it counts as accepted.
    std::string Refusal = {};
    bool MayRound = false, Rounds = false, IsConfirmed = false;

    /// One that may round gets a second chance, with --reassociate.
    void refuse(std::string Cause);
  };

  RewriteJob jobFor(const Trial &Own);
  void prove(Trial &Own, ArrayRef<Request> Steps);
  bool compile(ArrayRef<Trial *> Batch);

  SourceReader &Sources;
  ContentCache Cache;
  /// By the file and the directives.
  std::map<std::string, Trial> Known;
};

} // namespace loopsmith::assist

#endif
