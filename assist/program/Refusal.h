// Why a transformation is not made. docs/legality.md explains each rule.

#ifndef LOOPSMITH_ASSIST_PROGRAM_REFUSAL_H
#define LOOPSMITH_ASSIST_PROGRAM_REFUSAL_H

#include "support/Error.h"

#include <optional>
#include <string>

namespace loopsmith::assist {

enum class Rule {
  BadDirective,
  BadPlan,
  CannotInline,
  CannotOutline,
  CannotOverlap,
  Dependence,
  DifferentLoops,
  EarlyExit,
  FixedLoop,
  ImpossibleGuard,
  IntegerWrap,
  Label,
  LayoutEscapes,
  LiveCounter,
  Macro,
  MayAlias,
  MessageOrder,
  MissingModule,
  NoSuchArray,
  NoSuchLoops,
  NotInnermost,
  NotInvariant,
  NothingToDo,
  OldStandard,
  OtherConfiguration,
  ParallelLoop,
  Preprocessor,
  Shadowing,
  SideEffect,
  StalePlan,
  StaticLocal,
  Template,
  TooLarge,
  Triangular,
  UnknownConstruct,
  UnknownFlag,
  UnknownRange,
  UnsafeGuard
};

/// As in "fixed-loop".
StringRef nameOf(Rule Broken);

/// It reads "cause [rule]".
class Refusal final : public llvm::ErrorInfo<Refusal> {
public:
  static inline char ID = 0;

  Refusal(Rule Broken, std::string Cause)
      : Broken(Broken), Cause(std::move(Cause)) {}
  void log(llvm::raw_ostream &Stream) const override;
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  Rule Broken;
  std::string Cause;
};

Error refuse(Rule Broken, const Twine &Cause);
/// Absent unless \p Failed is a refusal. It stays as it is.
std::optional<Rule> ruleOf(Error &Failed);

/// Code that the model does not cover.
struct Hazard {
  /// What it rules out. Code that cannot be copied cannot be reordered either.
  enum Limit { Reordering, Copying } Prevents = Reordering;
  /// A noun phrase, as in "the call to 'printf'".
  std::string What;
  unsigned Line = 0;
  Rule Broken = Rule::SideEffect;
  /// What the user can do about it. May be empty.
  std::string Remedy = {};
};

} // namespace loopsmith::assist

#endif
