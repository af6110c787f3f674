#include "assist/c/Conditions.h"

#include "assist/nest/Aliasing.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace loopsmith::assist {

/// Left minus right, for a comparison of integers.
static std::optional<IntegerValue> difference(ValueModel &Model,
                                              const BinaryOperator &Test) {
  std::optional<IntegerValue> Left = Model.integer(*Test.getLHS());
  std::optional<IntegerValue> Right = Model.integer(*Test.getRHS());
  if (!Left || !Right ||
      cancelsExposedSymbol(Model.nest(), Left->Value, Right->Value,
                           Left->Value - Right->Value))
    return std::nullopt;
  llvm::append_range(Left->Assumes, Right->Assumes);
  Left->Value = Left->Value - Right->Value;
  return Left;
}

static void addFacts(ValueModel &Model, const Expr &Given, bool Outcome,
                     Facts &Into) {
  const Expr *Test = Given.IgnoreUnlessSpelledInSource()->IgnoreParenImpCasts();
  if (const auto *Not = dyn_cast<UnaryOperator>(Test);
      Not && Not->getOpcode() == UO_LNot)
    return addFacts(Model, *Not->getSubExpr(), !Outcome, Into);
  const auto *Binary = dyn_cast<BinaryOperator>(Test);
  if (Binary && Binary->getOpcode() == (Outcome ? BO_LAnd : BO_LOr)) {
    addFacts(Model, *Binary->getLHS(), Outcome, Into);
    // The right side is not always evaluated.
    auto Reached = std::exchange(Model.Reached, std::nullopt);
    addFacts(Model, *Binary->getRHS(), Outcome, Into);
    Model.Reached = std::move(Reached);
    return;
  }
  std::optional<IntegerValue> Excess;
  BinaryOperatorKind Relation = BO_NE;
  if (Binary && (Binary->isRelationalOp() || Binary->isEqualityOp())) {
    Relation = Outcome
                   ? Binary->getOpcode()
                   : BinaryOperator::negateComparisonOp(Binary->getOpcode());
    Excess = difference(Model, *Binary);
  }
  if (!Excess || Relation == BO_NE) {
    Into.Complete = false;
    return;
  }
  llvm::append_range(Into.Assumes, Excess->Assumes);
  if (Relation != BO_LT && Relation != BO_LE)
    Into.Holds.push_back(Excess->Value - (Relation == BO_GT));
  if (Relation != BO_GT && Relation != BO_GE)
    Into.Holds.push_back(-Excess->Value - (Relation == BO_LT));
}

Facts factsOf(ValueModel &Model, const Expr &Test, bool Outcome) {
  Facts Found;
  addFacts(Model, Test, Outcome, Found);
  return Found;
}

static Condition negated(Condition Test) {
  return {Condition::Not, {}, {}, {std::move(Test)}};
}

Condition conditionOf(ValueModel &Model, const Expr &Given) {
  if (Given.isInstantiationDependent())
    return {};
  const Expr *Test = Given.IgnoreParenImpCasts();
  if (const auto *Not = dyn_cast<UnaryOperator>(Test);
      Not && Not->getOpcode() == UO_LNot)
    return negated(conditionOf(Model, *Not->getSubExpr()));
  const auto *Binary = dyn_cast<BinaryOperator>(Test);
  if (Binary && Binary->isLogicalOp()) {
    Condition Left = conditionOf(Model, *Binary->getLHS());
    llvm::SaveAndRestore Unsure(Model.Reached, {});
    return {Binary->getOpcode() == BO_LAnd ? Condition::All : Condition::Any,
            {},
            {},
            {Left, conditionOf(Model, *Binary->getRHS())}};
  }
  if (!Binary || !(Binary->isRelationalOp() || Binary->isEqualityOp())) {
    const Expr *Operand = Given.IgnoreParens();
    if (const auto *Cast = dyn_cast<ImplicitCastExpr>(Operand);
        Cast && Cast->getCastKind() == CK_IntegralToBoolean)
      Operand = Cast->getSubExpr();
    std::optional<IntegerValue> Value = Model.integer(*Operand);
    return Value ? negated({Condition::Zero, Value->Value, Value->Assumes})
                 : Condition();
  }
  std::optional<IntegerValue> Excess = difference(Model, *Binary);
  if (!Excess)
    return {};
  BinaryOperatorKind Relation = Binary->getOpcode();
  Condition Found{
      Binary->isEqualityOp() ? Condition::Zero : Condition::NonNegative,
      Relation == BO_GT || Relation == BO_LE ? -Excess->Value : Excess->Value,
      Excess->Assumes};
  return Relation == BO_NE || Relation == BO_LT || Relation == BO_GT
             ? negated(Found)
             : Found;
}

/// `i != n` with a unit step is `i < n`, if `i` does not start beyond `n`.
static std::optional<Facts> inequalityAsLimit(ValueModel &Model,
                                              const Expr &Test,
                                              const LoopControl &Control) {
  const auto *Binary = dyn_cast<BinaryOperator>(Test.IgnoreParenImpCasts());
  if (!Binary || Binary->getOpcode() != BO_NE || std::abs(Control.Step) != 1)
    return std::nullopt;
  std::optional<IntegerValue> Excess = difference(Model, *Binary);
  if (!Excess)
    return std::nullopt;
  bool Approaches = Excess->Value.coefficient(Control.Counter) == -Control.Step;
  Polynomial Remaining = Approaches ? Excess->Value : -Excess->Value;
  Excess->Assumes.push_back(Remaining);
  return Facts{{Remaining - 1}, Excess->Assumes, true};
}

void setLimits(ValueModel &Model, const ForStmt &For,
               const CountedLoop &Counted,
               const std::optional<IntegerValue> &Start, Node &Loop) {
  LoopControl &Control = Loop.Control;
  std::vector<Polynomial> &InBody = Loop.Blocks[0].Assumes;
  int Direction = Control.direction();
  Polynomial Next = Polynomial::symbol(Control.Counter) + Control.Step;
  std::optional<Facts> Test = inequalityAsLimit(Model, *For.getCond(), Control);
  if (!Test)
    Test = factsOf(Model, *For.getCond(), true);
  std::vector<Polynomial> &Near = Control.nearLimits(),
                          &Far = Control.farLimits();

  if (Start) {
    Control.Start = Start->Value;
    Near.push_back(Start->Value);
    llvm::append_range(Loop.Assumes, Start->Assumes);
  }
  // The test is evaluated at the start, and after each iteration.
  for (const Polynomial &Assumed : Test->Assumes) {
    if (!Assumed.mentions(Control.Counter) || Start)
      Loop.Assumes.push_back(
          Assumed.substitute(Control.Counter, Control.Start.value_or(0)));
    else
      Test->Holds.clear();
    if (Assumed.mentions(Control.Counter) && Start)
      InBody.push_back(Assumed.substitute(Control.Counter, Next));
  }
  for (const Polynomial &Fact : Test->Holds) {
    if (Fact.coefficient(Control.Counter) == -Direction)
      Far.push_back(Fact.substitute(Control.Counter, 0) * Direction);
    else
      Test->Complete = false;
  }
  if (!Start || !Test->Complete || Far.empty() || !Loop.Hazards.empty())
    Control.Fixed = "has limits that are not known before it starts";

  // A step that is a macro is only known for this build.
  if (Counted.StepSize)
    if (std::optional<IntegerValue> Size = Model.integer(*Counted.StepSize)) {
      Polynomial Excess =
          Size->Value -
          Counted.StepSize
              ->EvaluateKnownConstInt(Counted.Variable->getASTContext())
              .getExtValue();
      if (!Excess.asConstant())
        llvm::append_values(Loop.Assumes, Excess, -Excess);
    }
  QualType Type = Counted.Variable->getType();
  if (Model.wraps(Type) && !Far.empty()) {
    IntegerValue Stepped{Next};
    Model.assumeFits(Stepped, Type);
    llvm::append_range(InBody, Stepped.Assumes);
  }
}

} // namespace loopsmith::assist
