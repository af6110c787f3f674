#include "assist/program/Expr.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

ExprPtr share(Expr Made) {
  return std::make_shared<const Expr>(std::move(Made));
}

ExprPtr makeExpr(Expr::Kind Is, Type Has, std::vector<ExprPtr> Operands,
                 StringRef Name) {
  Expr Made;
  Made.Is = Is;
  Made.Has = std::move(Has);
  Made.Operands = std::move(Operands);
  Made.Name = Name;
  return share(std::move(Made));
}

ExprPtr makeVariable(VariablePtr Named) {
  Expr Made;
  Made.Is = Expr::Var;
  Made.Has = Named->Is;
  Made.Rank = Named->Rank;
  Made.Named = std::move(Named);
  return share(std::move(Made));
}

ExprPtr makeInteger(int64_t Value, Type Has, StringRef Suffix) {
  Expr Made;
  Made.Is = Expr::Literal;
  Made.Has = std::move(Has);
  Made.Value = Value;
  Made.Name = intern(Twine(Value) + Suffix);
  return share(std::move(Made));
}

ExprPtr makeOperation(Op Operator, std::vector<ExprPtr> Operands) {
  Expr Made;
  Made.Is = Expr::Operation;
  Made.Operator = Operator;
  Made.Has = Operands[0]->Has;
  for (const ExprPtr &Each : Operands)
    if (Made.Has.Is == Type::Integer && Each->Has.Bits > Made.Has.Bits)
      Made.Has = Each->Has;
  if (Operator >= Op::Less && Operator <= Op::Or)
    Made.Has = {Type::Logical};
  // Whoever writes new arithmetic proves that it does not overflow.
  Made.Has.Wraps = false;
  Made.Operands = std::move(Operands);
  return share(std::move(Made));
}

ExprPtr makeAssignment(ExprPtr Target, ExprPtr Value) {
  Type Has = Target->Has;
  return makeExpr(Expr::Assign, Has, {std::move(Target), std::move(Value)});
}

ExprPtr makeDeclaration(VariablePtr Named, ExprPtr Value) {
  std::vector<ExprPtr> Operands = {makeVariable(std::move(Named))};
  if (Value)
    Operands.push_back(std::move(Value));
  return makeExpr(Expr::Declare, {}, std::move(Operands));
}

ExprPtr makeConjunction(ArrayRef<ExprPtr> Tests) {
  return Tests.size() == 1
             ? Tests[0]
             : makeOperation(
                   Op::And, {makeConjunction(Tests.drop_back()), Tests.back()});
}

void forEachExpr(const Expr &Top,
                 llvm::function_ref<void(const Expr &)> Visit) {
  Visit(Top);
  for (const ExprPtr &Each : Top.Operands)
    forEachExpr(*Each, Visit);
}

ExprPtr rewrite(const ExprPtr &Top, Replacer Replace) {
  if (ExprPtr New = Replace(*Top)) {
    Expr Placed = *New;
    Placed.Use = Top->Use;
    Placed.Replaces = true;
    return share(std::move(Placed));
  }
  std::optional<Expr> Changed;
  for (auto [Index, Each] : llvm::enumerate(Top->Operands))
    if (ExprPtr New = rewrite(Each, Replace); New != Each)
      (Changed ? *Changed : Changed.emplace(*Top)).Operands[Index] =
          std::move(New);
  return Changed ? share(std::move(*Changed)) : Top;
}

ExprPtr withOperands(const ExprPtr &Old, std::vector<ExprPtr> Operands) {
  if (Operands == Old->Operands)
    return Old;
  Expr Made = *Old;
  Made.Operands = std::move(Operands);
  Made.Written = {};
  Made.Use.Slot = {};
  Made.Value.reset();
  // The name stood for the old operand.
  if (Made.Is == Expr::Alias)
    return Made.Operands[0];
  return share(std::move(Made));
}

ExprPtr rebuild(const ExprPtr &Top,
                llvm::function_ref<ExprPtr(const ExprPtr &)> Replace) {
  if (ExprPtr New = Replace(Top))
    return New;
  std::vector<ExprPtr> Operands;
  Operands.reserve(Top->Operands.size());
  for (const ExprPtr &Each : Top->Operands)
    Operands.push_back(rebuild(Each, Replace));
  return withOperands(Top, std::move(Operands));
}

ExprPtr withCast(const ExprPtr &Value) {
  if (Value->Is != Expr::Temporary &&
      !(Value->Is == Expr::Convert && Value->Implicit))
    return Value;
  Expr Made = *Value;
  if (Made.Is == Expr::Temporary) {
    Made.Operands[0] = withCast(Made.Operands[0]);
  } else {
    Made.Implicit = false;
    Made.Unnameable |= !Made.Has.isNumber();
  }
  return share(std::move(Made));
}

const Expr &bare(const Expr &Value) {
  const Expr *Inner = &Value;
  while (Inner->Is == Expr::Parentheses || Inner->Is == Expr::Alias ||
         Inner->Is == Expr::Temporary)
    Inner = Inner->Operands[0].get();
  return *Inner;
}

const Variable *variableIn(const Expr &Value) {
  return Value.Is == Expr::Parentheses || Value.Is == Expr::Alias
             ? variableIn(Value[0])
             : Value.Named.get();
}

const Variable *rootOf(const Expr &Place) {
  switch (Place.Is) {
  case Expr::Member:
  case Expr::Element:
  case Expr::View:
  case Expr::Alias:
  case Expr::Parentheses:
    return rootOf(Place[0]);
  default:
    return Place.Named.get();
  }
}

bool mentions(const Expr &Top, const Variable &Named) {
  return Top.Named.get() == &Named ||
         llvm::any_of(Top.Operands, [&](const ExprPtr &Each) {
           return mentions(*Each, Named);
         });
}

std::string keyOf(const Variable &Named) {
  return Named.LinkName.empty()
             ? "@" + llvm::utohexstr(reinterpret_cast<uintptr_t>(&Named))
             : Named.LinkName;
}

static void addKey(const Expr &Value, std::string &Key) {
  if (Value.Is == Expr::Parentheses || Value.Is == Expr::Alias ||
      Value.Is == Expr::Temporary)
    return addKey(Value[0], Key);
  Key += char('A' + Value.Is);
  Key += char('a' + int(Value.Operator));
  if (Value.Named)
    Key += keyOf(*Value.Named);
  else if (Value.Selected)
    Key += Value.Selected->LinkName;
  else if (Value.Called)
    Key += Value.Called->LinkName;
  else
    Key += Value.Name;
  if (Value.Is == Expr::Constant && Value.Value)
    Key += "=" + llvm::itostr(*Value.Value);
  if (Value.Is == Expr::Convert || Value.Is == Expr::Inquiry)
    Key += llvm::utostr(Value.Has.Is) + (Value.Has.Unsigned ? "u" : "s") +
           llvm::utostr(Value.Has.Bits);
  Key += '(';
  for (const ExprPtr &Each : Value.Operands)
    addKey(*Each, Key);
  Key += ')';
}

std::string keyOf(const Expr &Value) {
  std::string Key;
  addKey(Value, Key);
  return Key;
}

} // namespace loopsmith::assist
