// Applies the rules to an experiment.

#ifndef LOOPSMITH_ANALYSIS_RULES_FIRING_H
#define LOOPSMITH_ANALYSIS_RULES_FIRING_H

#include "analysis/rules/RuleBase.h"

namespace loopsmith::rules {

/// One finding for each rule and subject; of the machine loops that one source
/// loop became, for the hottest. The loops must have their issues. \p OfProgram
/// takes the rules of the program's scope, in place of all others.
std::vector<Finding> fireBottlenecks(const Experiment &Run,
                                     const RuleBase &Base, bool OfProgram);

/// The remedies for \p Item, best first. \p Program is the whole experiment.
std::vector<Remedy> findRemedies(const Subject &Program, const RuleBase &Base,
                                 const Finding &Item);

/// Those of the solutions that need no bottleneck.
std::vector<Remedy> findStandingRemedies(const Experiment &Run,
                                         const RuleBase &Base);

/// A rule that could still fire, if more were measured.
struct Need {
  const Rule *Asker;
  Subject Of;
};

/// The rules that wait for a metric from \p From. Solutions count if \p Run has
/// a finding that they are for.
std::vector<Need> findNeeds(const Experiment &Run, const RuleBase &Base,
                            Source From);

/// The ids of the loops whose measurement would meet \p Needs.
std::set<unsigned> loopsFor(ArrayRef<Need> Needs);

} // namespace loopsmith::rules

#endif
