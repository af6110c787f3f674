// Turns what an experiment measured into requests for transformations.

#ifndef LOOPSMITH_ASSIST_REWRITE_ADVICE_H
#define LOOPSMITH_ASSIST_REWRITE_ADVICE_H

#include "analysis/experiment/SourceLoops.h"
#include "assist/compiler/CompileCommand.h"
#include "assist/transforms/RewriteUnit.h"

namespace loopsmith::assist {

struct Suggestion {
  Request Step;
  /// What was measured: "62% of the time, and a stride that skips elements".
  std::string Reason;
  /// The nest with this step and the earlier ones, or with their refusal.
  NestRewrite Outcome;
};

class Advisor {
public:
  /// Fails with a SourceError if a source is not what \p Run measured. \p Run
  /// must outlive the advisor.
  static Expected<Advisor> create(const Experiment &Run, bool Reassociate);

  /// For the files with advice, as far as the experiment knows their flags.
  /// The compiler's word is empty where the default will do.
  std::vector<CompileCommand> commands() const;

  /// Offers each hot loop of \p Unit its remedies, best first, until \p Take
  /// takes a legal one, which joins \p Requests. Refusals are shown to it too.
  void advise(const SourceUnit &Unit, std::vector<Request> &Requests,
              llvm::function_ref<bool(const Suggestion &)> Take);

private:
  Advisor(const Experiment &Run, bool Reassociate)
      : Run(&Run), Granted{Reassociate, false} {}

  const Experiment *Run;
  Permissions Granted;
  std::vector<MeasuredSourceLoop> Hot;
  std::set<SourcePosition> Advised;
  /// What was taken, for the other compilations that include the same file.
  std::vector<Request> Taken;
};

} // namespace loopsmith::assist

#endif
