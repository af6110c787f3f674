#include "analysis/rules/Issues.h"

namespace loopsmith::rules {

static LoopIssue makeIssue(const Bottleneck &Own, const Subject &Of) {
  const StaticLoop &Code = Of.Run->Loops[Of.Index].Code;
  const IssueTraits &Traits = *Own.Issue;
  LoopIssue Issue;
  Reading Unused;
  Issue.Rule = Own.Name;
  Issue.Categories = Traits.Categories;
  Issue.Penalty =
      std::clamp(Traits.Penalty.number(Of, Unused).value_or(0), 0.0, 1e6);
  Issue.Message = Own.Message.fill(Of, Unused);
  Issue.Advice = Own.Advice.fill(Of, Unused);
  Issue.WhatIf = Traits.WhatIf;
  if (auto Behind = instructionsOf(Code, Traits.Instructions))
    Issue.Instructions = std::move(*Behind);
  // The most specific remark comes first; "loop not vectorized" comes last.
  for (const LoopRemark &Remark : Code.Remarks)
    for (const std::string &Words : Traits.Remarks)
      if (Issue.Remark.empty() && StringRef(Remark.Message).contains(Words))
        Issue.Remark = Remark.Message;
  return Issue;
}

void findIssues(Experiment &Run, const RuleBase &Base) {
  Subject Program = {&Run};
  for (auto [Index, Loop] : llvm::enumerate(Run.Loops)) {
    Subject Of = Program.other(Scope::Loop, Index);
    std::vector<LoopIssue> &Issues = Loop.Code.Issues;
    for (const Bottleneck &Each : Base.Issues) {
      Value Holds = Each.When.evaluate(Of);
      if (std::holds_alternative<bool>(Holds))
        llvm::erase_if(Issues,
                       [&](auto &Old) { return Old.Rule == Each.Name; });
      if (Holds == Value(true))
        Issues.push_back(makeIssue(Each, Of));
    }
    llvm::stable_sort(Issues, [](const LoopIssue &A, const LoopIssue &B) {
      return A.Penalty > B.Penalty;
    });
  }
}

std::vector<StaticLoop> withIssues(std::vector<StaticLoop> Loops) {
  Experiment Run;
  for (StaticLoop &Each : Loops)
    Run.Loops.emplace_back().Code = std::move(Each);
  findIssues(Run);
  for (auto [Code, Loop] : llvm::zip(Loops, Run.Loops))
    Code = std::move(Loop.Code);
  return Loops;
}

} // namespace loopsmith::rules
