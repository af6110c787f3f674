#include "assist/program/Refusal.h"

namespace loopsmith::assist {

StringRef nameOf(Rule Broken) {
  switch (Broken) {
  case Rule::BadDirective:
    return "bad-directive";
  case Rule::BadPlan:
    return "bad-plan";
  case Rule::CannotInline:
    return "cannot-inline";
  case Rule::CannotOutline:
    return "cannot-outline";
  case Rule::CannotOverlap:
    return "cannot-overlap";
  case Rule::Dependence:
    return "dependence";
  case Rule::DifferentLoops:
    return "different-loops";
  case Rule::EarlyExit:
    return "early-exit";
  case Rule::FixedLoop:
    return "fixed-loop";
  case Rule::ImpossibleGuard:
    return "impossible-guard";
  case Rule::IntegerWrap:
    return "integer-wrap";
  case Rule::LayoutEscapes:
    return "layout-escapes";
  case Rule::Label:
    return "label";
  case Rule::LiveCounter:
    return "live-counter";
  case Rule::Macro:
    return "macro";
  case Rule::MayAlias:
    return "may-alias";
  case Rule::MessageOrder:
    return "message-order";
  case Rule::MissingModule:
    return "missing-module";
  case Rule::NoSuchArray:
    return "no-such-array";
  case Rule::NoSuchLoops:
    return "no-such-loops";
  case Rule::NotInnermost:
    return "not-innermost";
  case Rule::NotInvariant:
    return "not-invariant";
  case Rule::NothingToDo:
    return "nothing-to-do";
  case Rule::OldStandard:
    return "old-standard";
  case Rule::OtherConfiguration:
    return "other-configuration";
  case Rule::ParallelLoop:
    return "parallel-loop";
  case Rule::Preprocessor:
    return "preprocessor";
  case Rule::Shadowing:
    return "shadowing";
  case Rule::SideEffect:
    return "side-effect";
  case Rule::StalePlan:
    return "stale-plan";
  case Rule::StaticLocal:
    return "static-local";
  case Rule::Template:
    return "template";
  case Rule::TooLarge:
    return "too-large";
  case Rule::Triangular:
    return "triangular";
  case Rule::UnknownConstruct:
    return "unknown-construct";
  case Rule::UnknownFlag:
    return "unknown-flag";
  case Rule::UnknownRange:
    return "unknown-range";
  case Rule::UnsafeGuard:
    return "unsafe-guard";
  }
  llvm_unreachable("a rule without a name");
}

void Refusal::log(llvm::raw_ostream &Stream) const {
  Stream << Cause << " [" << nameOf(Broken) << ']';
}

Error refuse(Rule Broken, const Twine &Cause) {
  return llvm::make_error<Refusal>(Broken, Cause.str());
}

std::optional<Rule> ruleOf(Error &Failed) {
  std::optional<Rule> Found;
  Failed = handleErrors(std::move(Failed),
                        [&](std::unique_ptr<Refusal> Each) -> Error {
                          Found = Each->Broken;
                          return {std::move(Each)};
                        });
  return Found;
}

} // namespace loopsmith::assist
