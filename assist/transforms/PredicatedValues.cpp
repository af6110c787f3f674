// The part of Predication that computes expressions.

#include "assist/transforms/IdleValues.h"
#include "assist/transforms/Predication.h"

namespace loopsmith::assist {

static ExprPtr negated(const ExprPtr &Flag) {
  return Flag->is(Op::Not) ? Flag->Operands[0] : makeOperation(Op::Not, {Flag});
}

ExprPtr Predication::flagFor(const ExprPtr &Test, const Mask &When) {
  ExprPtr Tested = Test;
  if (const Expr &Bare = bare(*Test); Bare.Is == Expr::Convert && Bare.Implicit)
    Tested = Bare.Operands[0];
  // In C, any number is a test.
  if (Tested->Has.Is != Type::Logical &&
      !(bare(*Tested).Is == Expr::Operation &&
        bare(*Tested).Operator >= Op::Less && bare(*Tested).Operator <= Op::Or))
    Tested = makeOperation(Op::NotEqual, {Tested, makeInteger(0)});
  ExprPtr Made = value(Tested, When).Is;
  return Made->Named && Made->Named->isNew() && Made->Has.Is == Type::Logical
             ? Made
             : Writer.define(Code.Language.newFlag(), "taken", Made);
}

Predication::Mask Predication::within(const Mask &When, const ExprPtr &Flag,
                                      bool Outcome) {
  ExprPtr Own = Outcome ? Flag : negated(Flag);
  Mask &Known = Narrowed[(When ? keyOf(*When) : "") + keyOf(*Own)];
  if (!Known)
    Known = When ? Writer.define(Code.Language.newFlag(), "active",
                                 Writer.combine(Op::And, When, Own))
                 : Own;
  return Known;
}

Predication::Value Predication::tame(const Value &Given, const Mask &When) {
  auto &[From, Known] = Tamed[{keyOf(*When), keyOf(*Given.Is)}];
  if (!From) {
    From = Given.Is;
    ExprPtr Own = withCast(From), One = Writer.one(*Own);
    Known = {Writer.define(Code.like(*Own), stemOf(*Own) + "_or_1",
                           Writer.blend(When, Own, One)),
             1, When};
  }
  return Known;
}

ExprPtr Predication::withBindings(const ExprPtr &Object) const {
  return rebuild(Object, [&](const ExprPtr &Part) -> ExprPtr {
    auto Found = Part != Object && Part->isPlace() ? Bound.find(keyOf(*Part))
                                                   : Bound.end();
    return Found == Bound.end() ? nullptr : Found->second.Holds.Is;
  });
}

Predication::Value Predication::load(const ExprPtr &Given, const Mask &When) {
  if (auto Found = Bound.find(keyOf(*Given)); Found != Bound.end())
    return Found->second.Holds.IsDeferred ? value(Found->second.Holds.Is, When)
                                          : Found->second.Holds;
  ExprPtr Object = withBindings(Given);
  // A subscript that is one of two gives one of two elements.
  ExprPtr Flag;
  forEachExpr(*Object, [&](const Expr &Part) {
    if (!Flag && Part.Is == Expr::Select && Part[0].Named &&
        Part[0].Named->isNew())
      Flag = Part.Operands[0];
  });
  if (Flag && Object->Has.isNumber() && !Object->Rank) {
    std::vector<ExprPtr> Operands = {Flag};
    for (size_t Arm : {1, 2}) {
      std::function<ExprPtr(const ExprPtr &)> Choose =
          [&](const ExprPtr &Part) {
            return Part->Is == Expr::Select && (*Part)[0].Named == Flag->Named
                       ? rebuild(Part->Operands[Arm], Choose)
                       : nullptr;
          };
      Operands.push_back(rebuild(Object, Choose));
    }
    ExprPtr Either = makeExpr(Expr::Select, Object->Has, Operands);
    auto &[From, Known] =
        Tamed[{When ? "load" + keyOf(*When) : "", keyOf(*Either)}];
    if (!From) {
      From = Either;
      Known = {Writer.define(Code.like(*Object), stemOf(*Object) + "_picked",
                             select(Either, When).Is)};
    }
    return Known;
  }
  if (!When || Loads.isSafe(Object))
    return {Object};
  ExprPtr Copy = Writer.define(Code.like(*Object), stemOf(*Object) + "_or_1",
                               Writer.one(*Object));
  Writer.Out.push_back(Code.branch(When, {Code.assign(Copy, Object)}));
  return {Copy, 1, When};
}

Predication::Value Predication::select(const ExprPtr &Given, const Mask &When) {
  ExprPtr Flag = flagFor(Given->Operands[0], When);
  std::vector<ExprPtr> Arms;
  for (bool Outcome : {true, false}) {
    const ExprPtr &Arm = Given->Operands[Outcome ? 1 : 2];
    // An arm that needs no mask gets none made.
    bool IsFree = Arm->Is == Expr::Literal ||
                  (Arm->isPlace() && !Bound.count(keyOf(*Arm)) &&
                   withBindings(Arm) == Arm && Loads.isSafe(Arm));
    Arms.push_back(
        withCast(IsFree ? Arm : value(Arm, within(When, Flag, Outcome)).Is));
  }
  ++Removed;
  return {Writer.blend(Flag, Arms[0], Arms[1])};
}

Predication::Value Predication::logical(const ExprPtr &Given,
                                        const Mask &When) {
  ExprPtr First = flagFor(Given->Operands[0], When);
  // Fortran may evaluate both sides.
  Mask Inner = Code.Source.Rules.ShortCircuits
                   ? within(When, First, Given->is(Op::And))
                   : When;
  if (const Expr &Rest = bare((*Given)[1]);
      Rest.Is == Expr::Operation && Rest.Operator >= Op::Less &&
      Rest.Operator <= Op::NotEqual &&
      llvm::all_of(Rest.Operands, [&](const ExprPtr &Each) {
        return Compared.count(keyOf(*Each)) || Each->Is == Expr::Literal;
      }))
    Inner = When;
  ++Removed;
  return {Writer.combine(Given->Operator, First,
                         flagFor(Given->Operands[1], Inner))};
}

Predication::Value Predication::operation(const ExprPtr &Given,
                                          const Mask &When) {
  std::vector<Value> Parts;
  for (const ExprPtr &Each : Given->Operands)
    Parts.push_back(value(Each, When));
  auto Result = [&] {
    auto Operands =
        llvm::map_range(Parts, [](const Value &Each) { return Each.Is; });
    return withOperands(Given, {Operands.begin(), Operands.end()});
  };
  if (!When) {
    if (Given->Is == Expr::Operation && Given->Operator >= Op::Less &&
        Given->Operator <= Op::GreaterEqual)
      for (const ExprPtr &Each : Given->Operands)
        Compared.insert(keyOf(*Each));
    return {Result()};
  }
  if (!canSpeculate(*Given)) {
    unsupported("'" + Code.Language.print(*Given) + "'", Line);
    return {Given};
  }
  auto IsTame = [&](const Value &Each) {
    return Each.Idle && (!Each.Under || Each.Under == When);
  };
  auto Idle = [&]() -> std::optional<double> {
    std::vector<double> Operands;
    for (const Value &Each : Parts) {
      if (!IsTame(Each))
        return std::nullopt;
      Operands.push_back(*Each.Idle);
    }
    return harmlessResult(*Given, Operands);
  };
  // First the operands that may be anything, then those that are computed, and
  // then the literals too.
  for (int Round = 0; Round < 3 && !isQuiet(*Given) && !Idle(); ++Round)
    for (Value &Each : Parts)
      if (!IsTame(Each) || (Each.Idle != 1 && Round > (Each.Under ? 0 : 1)))
        Each = tame(Each, When);
  std::optional<double> Known = Idle();
  bool IsConstant = llvm::none_of(
      Parts, [](const Value &Each) { return Each.Under != nullptr; });
  return {Result(), Known && isReliable(*Given, *Known) ? Known : std::nullopt,
          IsConstant ? nullptr : When};
}

Predication::Value Predication::value(const ExprPtr &Given, const Mask &When) {
  switch (Given->Is) {
  case Expr::Literal:
    return {Given, harmlessLiteral(*Given)};
  case Expr::Constant:
  case Expr::Absent:
  case Expr::Mention:
    return {Given};
  case Expr::Parentheses:
  case Expr::Temporary: {
    Value Inner = value(Given->Operands[0], When);
    Inner.Is = withOperands(Given, {Inner.Is});
    return Inner;
  }
  case Expr::Assign:
  case Expr::Declare:
  case Expr::Sequence:
  case Expr::Opaque:
    unsupported("an assignment inside an expression", Line);
    return {Given};
  case Expr::Address:
    if (When)
      unsupported("an address", Line);
    if (withBindings(Given) != Given)
      unsupported("the address of a chosen element", Line);
    return {Given};
  default:
    break;
  }
  if (Given->isPlace())
    return load(Given, When);
  if (Given->Is == Expr::Select &&
      (Given->Has.Is == Type::Real || Given->Has.Is == Type::Integer))
    return select(Given, When);
  if (Given->is(Op::And) || Given->is(Op::Or))
    return logical(Given, When);
  if (ExprPtr Result = Given->Is == Expr::Call && When
                           ? Values.Model.resultOf(*Given)
                           : nullptr)
    return value(Result, When);
  if (Given->Is == Expr::Select) {
    if (When || withBindings(Given) != Given)
      unsupported("a choice between two values that are no numbers", Line);
    return {Given};
  }
  return operation(Given, When);
}

} // namespace loopsmith::assist
