// The part of CDialect that spells expressions from their parts. What comes
// from a callee was written for another scope: a private field needs its
// getter, and a hidden name its qualifier.

#include "assist/c/CDialect.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace loopsmith::assist {

constexpr int Assigning = 2, Selecting = 3, Prefix = 15;

static std::pair<StringRef, int> spellingOf(const Expr &Value) {
  switch (Value.Operator) {
  case Op::Add:
    return {"+", 12};
  case Op::Subtract:
    return {"-", 12};
  case Op::Multiply:
    return {"*", 13};
  case Op::Divide:
    return {"/", 13};
  case Op::Remainder:
    return {"%", 13};
  case Op::Negate:
    return {"-", Prefix};
  case Op::Not:
    return {"!", Prefix};
  case Op::Less:
    return {"<", 10};
  case Op::LessEqual:
    return {"<=", 10};
  case Op::Greater:
    return {">", 10};
  case Op::GreaterEqual:
    return {">=", 10};
  case Op::Equal:
    return {"==", 9};
  case Op::NotEqual:
    return {"!=", 9};
  case Op::And:
    return {"&&", 5};
  case Op::Or:
    return {"||", 4};
  default:
    return {Value.Name, Value.Operands.size() == 1 ? Prefix : 6};
  }
}

static bool isDecay(const Expr &Value) {
  return Value.Is == Expr::Address && Value[0].Is == Expr::Element &&
         Value[0].Implicit;
}

static bool returnsReference(const Expr &Call) {
  return Call.Is == Expr::Call && Call.Called->Origin &&
         static_cast<const FunctionDecl *>(Call.Called->Origin)
             ->getReturnType()
             ->isReferenceType();
}

int CDialect::precedenceOf(const Expr &Value) const {
  switch (Value.Is) {
  case Expr::Literal:
    return Value.Name.starts_with("-") ? Prefix : Primary;
  case Expr::Constant:
    return Value.Operator == Op::Other ? Assigning : Primary;
  case Expr::Operation:
    return Value.is(Op::Min) || Value.is(Op::Max) ||
                   (Value.Has.Is == Type::Pointer &&
                    Value.Written.ends_with("()") &&
                    Value[1].Is == Expr::Inquiry && Value[1].Written.empty())
               ? Primary
               : spellingOf(Value).second;
  case Expr::Dereference:
    return (Value[0].is(Op::Add) && !Value.Written.starts_with("*")) ||
                   returnsReference(Value[0])
               ? Primary
               : Prefix;
  case Expr::Convert:
    return Value.Implicit ? precedenceOf(Value[0]) : Prefix;
  case Expr::Address:
    return isDecay(Value)   ? Primary
           : Value.Implicit ? precedenceOf(Value[0])
                            : Prefix;
  case Expr::Call:
    if (returnsReference(Value) && Value.Written.empty())
      return Prefix;
    return returnsReference(Value) ||
                   (!Value.Written.empty() && !Value.Written.ends_with(")")) ||
                   (!Value.Written.empty() &&
                    StringRef(Value.Called->Name).starts_with("operator"))
               ? Assigning
               : Primary;
  case Expr::Temporary:
  case Expr::View:
    return Value.Written.empty() ? precedenceOf(Value[0]) : Prefix;
  case Expr::Inquiry:
    return Value[0].Has.Is == Type::Array && Value.Written.empty() ? Prefix
                                                                   : Primary;
  case Expr::Intrinsic:
    return Value.Unnameable ? Assigning : Primary;
  case Expr::Select:
    return Selecting;
  case Expr::Assign:
  case Expr::Declare:
    return Assigning;
  case Expr::Sequence:
  case Expr::Opaque:
    return Loosest;
  default:
    return Primary;
  }
}

static bool isAllowed(const ValueDecl &Member, const FunctionDecl &Function) {
  return Member.getAccess() == AS_public || Member.getAccess() == AS_none ||
         Member.getDeclContext()->Encloses(&Function);
}

std::string CDialect::nameOf(const Expr &Value, bool &Unnameable) const {
  const Variable &Named = *Value.Named;
  if (!Value.Name.empty())
    return Value.Name.str();
  const VarDecl *Declared = Owner.declOf(Named);
  Unnameable |= Named.Unit && !Declared;
  if (!Value.Implicit || !Declared)
    return Named.Name;
  const FunctionDecl &Function = Owner.Function;
  auto Same = Owner.Locals.equal_range(Named.Name);
  Unnameable |= !Declared->isStaticDataMember() &&
                !Owner.AST.getSourceManager().isBeforeInTranslationUnit(
                    Declared->getLocation(), Where.getBegin());
  if (Declared->getParentFunctionOrMethod()) {
    Unnameable |= Same.first == Same.second
                      ? !Declared->getDeclContext()->Encloses(&Function)
                      : std::distance(Same.first, Same.second) != 1 ||
                            Same.first->second != Declared;
    return Named.Name;
  }
  if (Same.first == Same.second && !isa<CXXMethodDecl>(Function) &&
      Function.getDeclContext()->getRedeclContext()->Equals(
          Declared->getDeclContext()->getRedeclContext()))
    return Named.Name;
  Unnameable |= !IsCxx || !isAllowed(*Declared, Function);
  return (IsCxx ? "::" : "") +
         llvm::join(llvm::split(Declared->getQualifiedNameAsString(),
                                "(anonymous namespace)::"),
                    "");
}

/// A public method that returns \p Selected as it is.
static const CXXMethodDecl *getterOf(const FieldDecl &Selected) {
  const auto *Class = dyn_cast<CXXRecordDecl>(Selected.getParent());
  if (!Class || !Selected.getType()->isScalarType())
    return nullptr;
  for (const CXXMethodDecl *Method : Class->methods()) {
    const auto *Body = dyn_cast_or_null<CompoundStmt>(Method->getBody());
    const auto *Return = Body && Body->size() == 1
                             ? dyn_cast<ReturnStmt>(Body->body_front())
                             : nullptr;
    if (!Return || !Return->getRetValue() || !Method->getIdentifier() ||
        Method->getAccess() != AS_public || Method->getNumParams() ||
        Method->isVirtual() || !Method->isConst() ||
        !ASTContext::hasSameUnqualifiedType(
            Method->getReturnType().getNonReferenceType(), Selected.getType()))
      continue;
    const auto *Member =
        dyn_cast<MemberExpr>(Return->getRetValue()->IgnoreParenImpCasts());
    if (Member && Member->getMemberDecl() == &Selected &&
        isa<CXXThisExpr>(Member->getBase()->IgnoreParenImpCasts()))
      return Method;
  }
  return nullptr;
}

/// What goes before the name of a member of \p Given.
std::string CDialect::selectionFrom(const Expr &Given, StringRef Member,
                                    OperandPrinter Operand) const {
  if ((Given.Is == Expr::View && Given.Written.empty()) ||
      (Given.Is == Expr::Member && Given.Selected->Name.empty()))
    return selectionFrom(Given[0], Member, Operand);
  if (Given.Is != Expr::Dereference || Given[0].is(Op::Add) ||
      returnsReference(Given[0]))
    return Operand(Given, Primary) + ".";
  return Given[0].Named && Given[0].Named == Owner.This &&
                 !Owner.Locals.count(Member.str())
             ? ""
             : Operand(Given[0], Primary) + "->";
}

std::string CDialect::memberOf(const Expr &Value, OperandPrinter Operand,
                               bool &Unnameable) const {
  const Field &Selected = *Value.Selected;
  std::string Name = Selected.Name;
  if (Value.Implicit) {
    const auto *Declared =
        Selected.Unit == Owner.Unit
            ? static_cast<const FieldDecl *>(Selected.Origin.get())
            : nullptr;
    const CXXMethodDecl *Getter =
        Declared && !isAllowed(*Declared, Owner.Function) ? getterOf(*Declared)
                                                          : nullptr;
    // A derived class may hide the name, or the base. C has no such thing, but
    // this file may know nothing of the record.
    Unnameable |= Value[0].Is == Expr::View ||
                  (Declared ? !Getter && !isAllowed(*Declared, Owner.Function)
                            : !Owner.All.hasField(Selected));
    if (Getter)
      Name = Getter->getNameAsString() + "()";
  }
  return selectionFrom(Value[0], Selected.Name, Operand) + Name;
}

std::string CDialect::callOf(const Expr &Value, OperandPrinter Operand,
                             bool &Unnameable) const {
  const auto *Function =
      static_cast<const FunctionDecl *>(Value.Called->Origin);
  ArrayRef<ExprPtr> Arguments = Value.Operands;
  std::string Text = Value.Name.empty() ? Value.Called->Name : Value.Name.str();
  OverloadedOperatorKind Operator =
      Function ? Function->getOverloadedOperator() : OO_None;
  if (const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Function);
      Method && Method->isInstance()) {
    const ExprPtr &Self = Arguments.consume_front();
    ExprPtr Object = Self->Is == Expr::Address
                         ? Self->Operands[0]
                         : makeExpr(Expr::Dereference, {}, {Self});
    Text = Operator == OO_Call || Operator == OO_Subscript
               ? Operand(*Object, Primary)
               : selectionFrom(*Object, Text, Operand) + Text;
  }
  // Constants of another type could pick another overload.
  if (Function && llvm::any_of(Arguments, [](auto &Each) {
        return Each->Is == Expr::Literal;
      })) {
    Unnameable |= Function->getPrimaryTemplate() != nullptr;
    for (const NamedDecl *Each :
         Function->getDeclContext()->getRedeclContext()->lookup(
             Function->getDeclName()))
      if (const auto *Other = dyn_cast<FunctionDecl>(Each))
        Unnameable |=
            Other->getNumParams() == Function->getNumParams() &&
            !llvm::equal(Other->parameters(), Function->parameters(),
                         [](const ParmVarDecl *A, const ParmVarDecl *B) {
                           return ASTContext::hasSameType(A->getType(),
                                                          B->getType());
                         });
  }
  Unnameable |= Operator && Operator != OO_Call && Operator != OO_Subscript;
  std::string List =
      llvm::join(llvm::map_range(Arguments,
                                 [&](const ExprPtr &Each) {
                                   return Operand(*Each, Assigning);
                                 }),
                 ", ");
  return Operator == OO_Subscript ? Text + "[" + List + "]"
                                  : Text + "(" + List + ")";
}

std::string CDialect::compose(const Expr &Value, OperandPrinter Operand,
                              bool &Unnameable) const {
  auto List = [&] {
    return llvm::join(llvm::map_range(Value.Operands,
                                      [&](const ExprPtr &Each) {
                                        return Operand(*Each, Assigning);
                                      }),
                      ", ");
  };
  switch (Value.Is) {
  case Expr::Var:
    return nameOf(Value, Unnameable);
  case Expr::Member:
    return memberOf(Value, Operand, Unnameable);
  case Expr::Element:
    return Operand(Value[0], Primary) + "[" + Operand(Value[1], Loosest) + "]";
  case Expr::Dereference:
    if (returnsReference(Value[0]))
      return callOf(Value[0], Operand, Unnameable);
    if (!Value[0].is(Op::Add))
      return "*" + Operand(Value[0], Prefix);
    return Operand(Value[0][0].Is == Expr::Contents ? Value[0][0][0]
                                                    : Value[0][0],
                   Primary) +
           "[" + Operand(Value[0][1], Loosest) + "]";
  case Expr::Temporary:
  case Expr::View:
    return Operand(Value[0], Loosest);
  case Expr::Address:
    if (isDecay(Value))
      return Operand(Value[0][0], Primary) +
             (Value.Name == "data" ? ".data()" : "");
    return Value.Implicit ? Operand(Value[0], Loosest)
                          : "&" + Operand(Value[0], Prefix);
  case Expr::Contents:
    return selectionFrom(Value[0], "", Operand) + Value.Name.str() + "()";
  case Expr::Inquiry: {
    if (Value[0].Has.Is != Type::Array)
      return selectionFrom(Value[0], "", Operand) + "size()";
    std::string Array = Operand(Value[0], Primary);
    return (Value.Has.Unsigned ? "(" : "(" + Wide.Name.str() + ")(") +
           ("sizeof(" + Array + ") / sizeof(" + Array + "[0]))");
  }
  case Expr::Operation: {
    if (Value.is(Op::Min) || Value.is(Op::Max)) {
      if (!Value.Name.empty())
        return Value.Name.str() + "(" + List() + ")";
      std::string First = Operand(Value[0], Additive),
                  Second = Operand(Value[1], Additive);
      return "(" + First + (Value.is(Op::Min) ? " < " : " > ") + Second +
             " ? " + First + " : " + Second + ")";
    }
    auto [Sign, Binds] = spellingOf(Value);
    if (Value.Operands.size() == 1)
      return Sign.str() +
             Operand(Value[0], Value[0].Is == Expr::Convert ? Prefix : Primary);
    bool IsOther = Value.Operator == Op::Other;
    return Operand(Value[0], IsOther ? Prefix : Binds) + " " + Sign.str() +
           " " + Operand(Value[1], IsOther ? Prefix : Binds + 1);
  }
  case Expr::Parentheses:
    return "(" + Operand(Value[0], Loosest) + ")";
  case Expr::Convert:
    return Value.Implicit
               ? Operand(Value[0], Loosest)
               : "(" + Value.Name.str() + ")" + Operand(Value[0], Prefix);
  case Expr::Select:
    return Operand(Value[0], Selecting + 1) + " ? " +
           Operand(Value[1], Selecting + 1) + " : " +
           Operand(Value[2], Selecting + 1);
  case Expr::Assign:
    return Operand(Value[0], Prefix) + " " +
           (Value.Operator == Op::None
                ? ""
                : spellingOf(Value).first.rtrim('=').str()) +
           "= " + Operand(Value[1], Assigning);
  case Expr::Declare: {
    const Variable &Named = *Value[0].Named;
    std::string Text =
        (Value.Name.empty() ? declaredType(Named) + " " : Value.Name.str()) +
        (!Named.OnHeap           ? Named.Name
         : Named.NewRows.empty() ? "*" + Named.Name
                                 : "(*" + Named.Name + ")") +
        Value.Suffix.str();
    if (Named.NewLength)
      Text += "[" + llvm::itostr(Named.NewLength) + "]";
    Text += rowsOf(Named);
    // Until C++20 a constexpr function must initialize what we add to it.
    return Text + (Value.Operands.size() > 1
                       ? " = " + Operand(Value[1], Assigning)
                   : Named.OnHeap ? " = 0"
                   : IsConstexpr  ? " = {}"
                                  : "");
  }
  case Expr::Intrinsic:
    return Value.Name.str() + "(" + List() + ")";
  case Expr::Call:
    return (returnsReference(Value) ? "&" : "") +
           callOf(Value, Operand, Unnameable);
  case Expr::Sequence:
    return List();
  case Expr::Literal:
  case Expr::Constant:
  case Expr::Alias:
    return Value.Name.str();
  default:
    Unnameable = true;
    return Value.Name.str();
  }
}

} // namespace loopsmith::assist
