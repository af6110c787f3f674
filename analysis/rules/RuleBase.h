// Bottleneck and solution rules; docs/rules.md has the format.

#ifndef LOOPSMITH_ANALYSIS_RULES_RULEBASE_H
#define LOOPSMITH_ANALYSIS_RULES_RULEBASE_H

#include "analysis/rules/Expression.h"

namespace loopsmith::rules {

/// Its text reads "file:line:column: error: cause [bad-rule]".
class RuleError final : public llvm::ErrorInfo<RuleError> {
public:
  static inline char ID = 0;

  RuleError(std::string Place, std::string Cause)
      : Place(std::move(Place)), Cause(std::move(Cause)) {}
  void log(llvm::raw_ostream &Stream) const override {
    Stream << Place << ": error: " << Cause << " [bad-rule]";
  }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  std::string Place, Cause;
};

struct Rule {
  std::string Name, Summary;
  /// Its lines in its file.
  std::string Yaml;
  bool IsBuiltIn = false;
  Scope Kind = Scope::Program;
  Expression When;
  /// The speedup of the time that it concerns.
  std::optional<Expression> Gain;
  /// Its gain comes from moving fewer bytes, so the memory does not bound it.
  bool SavesTraffic = false;
};

/// What makes a loop's bottleneck an issue, which is listed for cold loops too.
struct IssueTraits {
  Expression Penalty;
  std::vector<std::string> Categories;
  /// As in instructionsOf(), and a key of StaticLoop::WhatIfs. Both may be
  /// empty.
  std::string Instructions, WhatIf;
  /// Parts of the compiler's remarks that bear on it.
  std::vector<std::string> Remarks;
};

struct Bottleneck : Rule {
  /// The time that it concerns, if that is not the subject's.
  std::optional<Expression> Share;
  /// The most that this time could gain; and the seconds that are lost.
  std::optional<Expression> Ceiling, Seconds;
  /// Findings with a higher one come first.
  std::optional<Expression> Priority;
  Wording Message, Advice;
  std::optional<IssueTraits> Issue;
  /// It asks for no measurement.
  bool IsPassive = false;
};

struct Solution : Rule {
  std::vector<std::string> For;
  /// It is also tried on the whole program, with no bottleneck.
  bool Always = false;
  /// The remedy, apart from the fields that follow.
  Remedy Fixed;
  Wording Advice;
  std::vector<Template> Apply, Flags;
  std::map<std::string, Template> Environment;
  /// Where each of Apply stands, as for a RuleError.
  std::vector<std::string> ApplyPlaces;
};

struct RuleBase {
  std::vector<Bottleneck> Bottlenecks;
  std::vector<Solution> Solutions;
  /// The bottlenecks with an Issue. Only another such rule replaces one here.
  std::vector<Bottleneck> Issues;
  Definitions Metrics;
  /// The user's, as absolute paths.
  std::vector<std::string> Files;

  static const RuleBase &builtIn();
  /// The built-in rules, then those of each file. A rule replaces an earlier
  /// one of its name.
  static Expected<RuleBase> load(ArrayRef<std::string> Paths);
  /// Fails with a RuleError.
  Error read(StringRef Path, std::string Text);

  const Bottleneck *findBottleneck(StringRef Name) const;
  const Solution *findSolution(StringRef Name) const;
  /// Of all rules and defined metrics.
  std::vector<std::string> names() const;
};

/// The files under builtin/, by name.
const std::map<std::string_view, std::string_view> &builtInRuleFiles();

} // namespace loopsmith::rules

#endif
