#include "assist/legality/Reductions.h"

namespace loopsmith::assist {

static Access::Combination combinationOf(Op Operator) {
  switch (Operator) {
  case Op::Add:
  case Op::Subtract:
    return Access::Sum;
  case Op::Multiply:
    return Access::Product;
  case Op::Min:
    return Access::Min;
  case Op::Max:
    return Access::Max;
  default:
    return Access::Plain;
  }
}

static bool hasEffects(const Expr &Value) {
  bool Found = false;
  forEachExpr(Value, [&](const Expr &Part) {
    Found |= Part.Is == Expr::Assign || Part.Is == Expr::Opaque ||
             (Part.Is == Expr::Call && Part.Has.Is != Type::Pointer &&
              Part.Has.Is != Type::Integer);
  });
  return Found;
}

static bool isSame(const Expr &A, const Expr &B) {
  return A.Has.Is == B.Has.Is && keyOf(A) == keyOf(B) && !hasEffects(A);
}

static const Expr &unwrapped(const Expr &Value) {
  const Expr *Inner = &Value;
  while (Inner->Is == Expr::Parentheses || Inner->Is == Expr::Temporary)
    Inner = Inner->Operands[0].get();
  return *Inner;
}

/// \p Target as a term, a factor or a candidate of \p Given.
static const Expr *findOperand(const Expr &Given, const Expr &Target,
                               Access::Combination Kind) {
  const Expr &Value = unwrapped(Given);
  if (Value.isPlace())
    return isSame(Value, Target) ? &Value : nullptr;
  // An integer that takes a real value is cut off at each step.
  if (Value.Is != Expr::Operation || combinationOf(Value.Operator) != Kind ||
      Value.Has.Is != Target.Has.Is ||
      (Kind >= Access::Min && Value.Has.Bits != Target.Has.Bits))
    return nullptr;
  for (const ExprPtr &Each :
       ArrayRef(Value.Operands)
           .take_front(Value.is(Op::Subtract) ? 1 : Value.Operands.size()))
    if (const Expr *Found = findOperand(*Each, Target, Kind))
      return Found;
  return nullptr;
}

static bool isMagnitude(const Expr &Value) {
  StringRef Name = Value.Name;
  Name.consume_front("std::");
  return Value.Is == Expr::Intrinsic &&
         llvm::is_contained({"abs", "dabs", "fabs", "fabsf"}, Name);
}

/// For a choice of \p Taken over \p Target when \p Given holds.
static bool markChoice(const Expr &Given, bool Outcome, const Expr &Target,
                       const Expr &Taken, Updates &Into) {
  const Expr &Test = unwrapped(Given);
  bool Less = Test.is(Op::Less) || Test.is(Op::LessEqual);
  if (!Less && !Test.is(Op::Greater) && !Test.is(Op::GreaterEqual))
    return false;
  // Such a test never takes a NaN, and the candidates have only one zero.
  bool IsExact = Outcome && (Test.is(Op::Less) || Test.is(Op::Greater)) &&
                 isMagnitude(unwrapped(Taken));
  for (size_t Own : {0, 1})
    if (isSame(unwrapped(Test[Own]), Target) &&
        isSame(unwrapped(Test[1 - Own]), unwrapped(Taken)) &&
        Taken.Has.Bits == Target.Has.Bits) {
      Into[&Target] = Into[&unwrapped(Test[Own])] = {
          (Less == (Own == 0)) == Outcome ? Access::Max : Access::Min,
          Target.Has.Is == Type::Integer || IsExact};
      return true;
    }
  return false;
}

static void findUpdates(const Expr &Code, Updates &Into) {
  if (Code.Is == Expr::Sequence || Code.Is == Expr::Parentheses)
    for (const ExprPtr &Each : Code.Operands)
      findUpdates(*Each, Into);
  if (Code.Is != Expr::Assign || Code[0].Rank || !Code[0].Has.isNumber() ||
      Code[0].Has.Bits < 8)
    return;
  const Expr &Target = Code[0], &Value = unwrapped(Code[1]);
  bool IsInteger = Target.Has.Is == Type::Integer;
  bool Wraps = IsInteger && Target.Has.Unsigned && Target.Has.Bits >= 32;
  if (Code.Operator != Op::None) {
    if (Code.Name == "++" && !Wraps && IsInteger)
      Into[&Target] = {Access::Count, true};
    else if (!IsInteger || Value.Has.Is == Type::Integer)
      Into[&Target] = {
          combinationOf(Code.Operator),
          Wraps && (Value.Has.Unsigned || Value.Has.Bits <= Target.Has.Bits)};
    return;
  }
  for (Access::Combination Kind :
       {Access::Sum, Access::Product, Access::Min, Access::Max})
    if (const Expr *Operand =
            Value.isPlace() ? nullptr : findOperand(Value, Target, Kind))
      Into[&Target] =
          Into[Operand] = {Kind, Kind >= Access::Min ? IsInteger : Wraps};
  if (Value.Is == Expr::Select)
    for (size_t Kept : {1, 2})
      if (isSame(unwrapped(Value[Kept]), Target) &&
          markChoice(Value[0], Kept == 2, Target, Value[3 - Kept], Into))
        Into[&unwrapped(Value[Kept])] = Into[&Target];
}

void findUpdates(const Stmt &Code, Updates &Into) {
  if (Code.Is == Stmt::Simple && Code.Code)
    findUpdates(*Code.Code, Into);
  if (Code.Is != Stmt::If || Code.Blocks.size() != 1 ||
      Code.body().size() != 1 || Code.Code)
    return;
  const Stmt &Only = Code.body()[0];
  if (Only.Is == Stmt::Simple && Only.Code && Only.Code->Is == Expr::Assign &&
      Only.Code->Operator == Op::None && (*Only.Code)[0].Has.isNumber())
    markChoice(*Code.Test, true, (*Only.Code)[0], (*Only.Code)[1], Into);
}

} // namespace loopsmith::assist
