// Turns an experiment's findings into requests for transformations.

#ifndef LOOPSMITH_ASSIST_ADVICE_ADVISOR_H
#define LOOPSMITH_ASSIST_ADVICE_ADVISOR_H

#include "analysis/rules/RuleBase.h"
#include "assist/compiler/CompileCommand.h"
#include "assist/transforms/RewriteUnit.h"

namespace loopsmith::assist {

struct Suggestion {
  std::vector<Request> Steps;
  /// What was measured: "62% of the time; the loop branches at line 12".
  std::string Reason;
  /// The nest with these steps and the earlier ones, or with their refusal.
  NestRewrite Outcome;
};

/// Their directives, with commas between.
std::string describe(ArrayRef<Request> Steps);

class Advisor {
public:
  /// Fails with a SourceError if a source is not what \p Run measured. \p Rules
  /// must outlive the advisor.
  static Expected<Advisor> create(Experiment Run, const rules::RuleBase &Rules,
                                  bool Reassociate);

  /// All that are known of the program; and those of them with hot loops.
  std::vector<CompileCommand> Build, Commands;

  /// Offers each hot loop of \p Unit its remedies, best first, until \p Take
  /// takes a legal one, which joins \p Requests. Refusals are shown to it too.
  void advise(const SourceUnit &Unit, std::vector<Request> &Requests,
              llvm::function_ref<bool(const Suggestion &)> Take);

private:
  Experiment Run;
  const rules::RuleBase *Rules = nullptr;
  Permissions Granted;
  std::set<SourcePosition> Advised;
  /// What was taken, for the other compilations that include the same file.
  std::vector<Request> Taken;
};

} // namespace loopsmith::assist

#endif
