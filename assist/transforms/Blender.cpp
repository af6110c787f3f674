#include "assist/transforms/Blender.h"

namespace loopsmith::assist {

void Blender::fail(Error Cause) {
  handleAllErrors(std::move(Cause), [&](const Refusal &Own) {
    if (!Failure)
      Failure.emplace(Own.Broken, Own.Cause);
  });
}

Error Blender::finish() {
  if (Failure)
    return refuse(Failure->Broken, Failure->Cause);
  if (!UsesBits)
    return Error::success();
  Code.In.IsForThisCompiler = true;
  return Code.In.When.requireNonNegative(
      Polynomial::symbol(Code.Source.derive(Code.Language.compilerTest(), {})) -
      1);
}

ExprPtr Blender::define(const Variable &Like, StringRef Stem, ExprPtr Value) {
  if (Like.NewType.empty())
    fail(unnamedType("'" + Code.Language.print(*Value) + "'"));
  VariablePtr Made = Code.scalar(Like, Stem);
  Out.push_back(Code.declare(Made, std::move(Value)));
  return makeVariable(Made);
}

ExprPtr Blender::hold(const ExprPtr &Value, StringRef Stem) {
  return Value->Named && Value->Named->isNew()
             ? Value
             : define(Code.like(*Value), Stem, Value);
}

/// A value that a later statement replaces stays, since it may set `errno`.
void Blender::markUnread() {
  std::map<const Variable *, unsigned> Mentions;
  for (const Stmt &Each : Out)
    forEachExpr(Each, [&](const Expr &Part) { ++Mentions[Part.Named.get()]; });
  for (size_t Index = Out.size();
       Code.Source.Rules.ShortCircuits && Index-- > 0;)
    if (const ExprPtr &Own = Out[Index].Code;
        Own && Own->Is == Expr::Declare && (*Own)[0].Named->isNew() &&
        Mentions[(*Own)[0].Named.get()] == 1)
      Out.insert(
          Out.begin() + Index + 1,
          makeStatement(makeExpr(Expr::Convert, {},
                                 {makeVariable((*Own)[0].Named)}, "void"),
                        Out[Index]));
}

ExprPtr Blender::one(const Expr &Value) {
  if (Code.Source.Rules.ShortCircuits)
    return makeInteger(1, Value.Has);
  if (Value.Has.Is == Type::Logical)
    return Code.Language.truth(true);
  Variable Like = Code.like(Value);
  // Another build may give two types different kinds.
  ExprPtr &Known = Ones[Code.Source.Rules.RealsMayVary
                            ? Like.NewType
                            : std::to_string(Like.Is.Is * 1000 + Like.Is.Bits)];
  return Known ? Known : Known = define(Like, "one", makeInteger(1));
}

/// GCC would make a branch of the plain operator, and move the arithmetic
/// behind \p Second into it.
ExprPtr Blender::combine(Op Operator, ExprPtr First, ExprPtr Second) {
  Type Integer = {Type::Integer, 32};
  if (Code.Source.Rules.ShortCircuits) {
    // GCC warns of `!a & b`.
    if (First->is(Op::Not))
      First = makeExpr(Expr::Parentheses, First->Has, {First});
    Expr Bits = *makeExpr(Expr::Operation, Integer,
                          {std::move(First), std::move(Second)},
                          Operator == Op::And ? "&" : "|");
    Bits.Operator = Op::Other;
    return makeOperation(Op::NotEqual,
                         {share(std::move(Bits)), makeInteger(0)});
  }
  if (!Code.Source.Rules.ReordersExtremes)
    return makeOperation(Operator, {std::move(First), std::move(Second)});
  UsesBits = true;
  std::vector<ExprPtr> Bits;
  for (const ExprPtr &Each : {First, Second})
    Bits.push_back(
        makeExpr(Expr::Intrinsic, Integer, {Each, makeInteger(0)}, "transfer"));
  return makeOperation(Op::NotEqual,
                       {makeExpr(Expr::Intrinsic, Integer, Bits,
                                 Operator == Op::And ? "iand" : "ior"),
                        makeInteger(0)});
}

ExprPtr Blender::blend(const ExprPtr &Flag, ExprPtr First, ExprPtr Second) {
  if (Flag->is(Op::Not))
    return blend(Flag->Operands[0], std::move(Second), std::move(First));
  std::optional<Variable> Like = Code.Language.maskFor(Code.like(*First));
  if (!Like)
    return Code.Language.blend(Flag, std::move(First), std::move(Second));
  UsesBits = true;
  ExprPtr &Mask = Masks[{
      keyOf(*Flag) + (Code.Source.Rules.RealsMayVary ? Like->NewType : ""),
      Like->Is.Bits}];
  if (!Mask)
    Mask = define(*Like, Flag->Named->Name + "_bits",
                  makeOperation(Op::Negate, {NewCode::countOf(Flag)}));
  // One of the two is named twice.
  if (!First->isPlace() && !Second->Named)
    First = hold(First, "value");
  return Code.Language.blend(Mask, std::move(First), std::move(Second));
}

} // namespace loopsmith::assist
