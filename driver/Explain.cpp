// `loopsmith explain`: the catalogue of rules and metrics.

#include "driver/RuleOptions.h"
#include "report/RuleCatalogue.h"
#include "support/Spelling.h"

#include "llvm/Support/raw_ostream.h"

namespace loopsmith {
namespace {

class Explain final : public Command {
public:
  void declare(Options &Options) override {
    Options.text(
        "RULE", Name, "",
        "A rule or metric, or 'metrics'; the rules are listed without");
    Rules.declare(Options);
  }

  Expected<ExitStatus> run() override {
    if (!Rules.load())
      return ExitFailure;
    std::string Text = Name.empty() ? renderRuleList(Rules.Base)
                       : Name == "metrics"
                           ? renderMetricList(Rules.Base)
                           : renderExplanation(Rules.Base, Name);
    llvm::outs() << Text;
    if (!Text.empty())
      return ExitSuccess;
    std::vector<std::string> Known = Rules.Base.names();
    for (const rules::Metric &Each : rules::allMetrics())
      Known.push_back(Each.Name);
    return usageError(
        "unknown rule '" + Name + "'; " +
        suggestName(Name, Known, "'loopsmith explain' lists them"));
  }

private:
  std::string Name;
  RuleOptions Rules;
};

} // namespace

std::unique_ptr<Command> createExplain() { return std::make_unique<Explain>(); }

} // namespace loopsmith
