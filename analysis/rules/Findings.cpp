// Findings come in the order in which to act: by their rules' priority, then
// the main cause of each place by the time at stake, and then the lesser
// causes.

#include "analysis/rules/Findings.h"

#include "analysis/experiment/BuildOptions.h"
#include "analysis/experiment/WholeProgram.h"
#include "analysis/rules/Firing.h"
#include "analysis/rules/Issues.h"
#include "analysis/rules/Remedies.h"

namespace loopsmith {

/// The share of all time that acting might save. Where nothing is promised it
/// is a guess, which serves only to order the findings.
static double stakeOf(const Finding &Item) {
  constexpr double OfLoop = 0.15, OfWaste = 0.5;
  return std::max(timeSaved(1, Item.Speedup.value_or(1)),
                  *Item.Coverage * (Item.Loop ? OfLoop : OfWaste));
}

/// Of the causes of one loop, the greatest is its main one. Among equals, that
/// is the one whose rule comes first.
static auto weightOf(const Finding &Item) {
  return std::pair(!Item.Directives.empty(), Item.Ceiling.value_or(1));
}

static void markLesserCauses(Experiment &Run) {
  llvm::stable_sort(Run.Findings, [](const Finding &A, const Finding &B) {
    return weightOf(A) > weightOf(B);
  });
  rules::Subject Program = {&Run};
  std::set<unsigned> Loops;
  for (Finding &Item : Run.Findings)
    if (Item.Loop)
      Item.IsLesser |=
          !Loops
               .insert(
                   Program.other(rules::Scope::Loop, *Item.Loop).copies()[0])
               .second;
}

static void addFindings(Experiment &Run, const rules::RuleBase &Rules,
                        bool OfProgram) {
  rules::Subject Program = {&Run};
  for (Finding &Item : rules::fireBottlenecks(Run, Rules, OfProgram)) {
    Item.Remedies = rules::findRemedies(Program, Rules, Item);
    if (OfProgram)
      rules::promiseSettings(Item);
    Run.Findings.push_back(std::move(Item));
  }
}

void drawFindings(Experiment &Run, const rules::RuleBase &Rules,
                  const rules::DirectiveOracle &Try) {
  Run.Findings.clear();
  Run.ExpectedSpeedup.reset();
  Run.OptionsScore = scoreBuildOptions(Run);
  rules::findIssues(Run, Rules);
  addFindings(Run, Rules, /*OfProgram=*/false);
  if (Try)
    rules::promiseDirectives(Run, Rules, Try);
  // These rules may ask what the others promise.
  addFindings(Run, Rules, /*OfProgram=*/true);
  markLesserCauses(Run);
  llvm::stable_sort(Run.Findings, [](const Finding &A, const Finding &B) {
    return std::tuple(A.Priority, !A.IsLesser, stakeOf(A)) >
           std::tuple(B.Priority, !B.IsLesser, stakeOf(B));
  });
  rules::addCommands(Run, Rules);
}

} // namespace loopsmith
