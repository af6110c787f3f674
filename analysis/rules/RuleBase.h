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
};

struct Bottleneck : Rule {
  /// The time that it concerns, if that is not the subject's.
  std::optional<Expression> Share;
  Template Message, Advice;
};

struct Solution : Rule {
  std::vector<std::string> For;
  /// It is also tried on the whole program, with no bottleneck.
  bool Always = false;
  /// The remedy, apart from the fields that follow.
  Remedy Fixed;
  std::vector<Template> Apply, Flags;
  std::map<std::string, Template> Environment;
  /// Where each of Apply stands, as for a RuleError.
  std::vector<std::string> ApplyPlaces;
};

struct RuleBase {
  std::vector<Bottleneck> Bottlenecks;
  std::vector<Solution> Solutions;
  /// The user's, as absolute paths.
  std::vector<std::string> Files;

  static const RuleBase &builtIn();
  /// The built-in rules, then those of each file. A rule replaces an earlier
  /// one of its name.
  static Expected<RuleBase> load(ArrayRef<std::string> Paths);
  /// Fails with a RuleError.
  Error read(StringRef Path, std::string Text);

  const Bottleneck *findBottleneck(StringRef Name) const;
  /// Of bottleneck rules and of detectors, each with its scope.
  std::map<std::string, Scope> findingScopes() const;
  /// Those, and the solutions'.
  std::vector<std::string> names() const;
};

/// A finding that code makes, from instructions, traces or the build's flags.
struct Detector {
  std::string Name, Summary;
  Scope Kind;
};

ArrayRef<Detector> allDetectors();

/// The files under builtin/, by name.
const std::map<std::string_view, std::string_view> &builtInRuleFiles();

} // namespace loopsmith::rules

#endif
