// `loopsmith explain`: the catalogue of loop issues and of parallel ones.

#include "analysis/IssueCatalogue.h"
#include "analysis/parallel/ParallelFindings.h"
#include "driver/Command.h"
#include "report/Format.h"
#include "report/LoopListing.h"
#include "support/Spelling.h"

#include "llvm/Support/raw_ostream.h"

namespace loopsmith {
namespace {

class Explain final : public Command {
public:
  void declare(Options &Options) override {
    Options.text("RULE", Name, "",
                 "The rule to explain; all are listed without");
  }

  Expected<ExitStatus> run() override {
    if (Name.empty()) {
      llvm::outs() << renderRuleList();
      return ExitSuccess;
    }
    std::vector<std::string> Known;
    for (const IssueRule &Rule : allIssueRules()) {
      if (Name == Rule.Name) {
        llvm::outs() << renderRule(Rule);
        return ExitSuccess;
      }
      Known.emplace_back(Rule.Name);
    }
    for (const ParallelRule &Rule : allParallelRules()) {
      if (Name == Rule.Name) {
        llvm::outs() << wrapText("", Name + ": " + Rule.Summary) << '\n'
                     << wrapText("  ", asSentence(Rule.Advice));
        return ExitSuccess;
      }
      Known.emplace_back(Rule.Name);
    }
    return usageError("unknown rule '" + Name + "'; " +
                      suggestName(Name, Known));
  }

private:
  std::string Name;
};

} // namespace

std::unique_ptr<Command> createExplain() { return std::make_unique<Explain>(); }

} // namespace loopsmith
