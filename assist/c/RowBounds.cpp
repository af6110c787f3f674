// The part of ValueModel that gives the bounds of the rows of an array.

#include "assist/c/ValueModel.h"
#include "assist/nest/Walks.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace loopsmith::assist {

/// The array or pointer that \p Value is an element of; or null.
static const Expr *outerArrayOf(const Expr &Value) {
  const Expr *Bare = Value.IgnoreParenImpCasts();
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(Bare))
    return Element->getBase()->IgnoreParenImpCasts();
  if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(Bare);
      Call && Call->getOperator() == OO_Subscript)
    return Call->getArg(0)->IgnoreParenImpCasts();
  const auto *Unary = dyn_cast<UnaryOperator>(Bare);
  return Unary && Unary->getOpcode() == UO_Deref
             ? Unary->getSubExpr()->IgnoreParenImpCasts()
             : nullptr;
}

/// `sizeof` follows the macros of any build, and knows a variable length too.
std::optional<SymbolId> ValueModel::lengthOfRow(const Expr &Row) {
  const Expr *Array = &Row;
  std::string Zeros;
  for (; outerArrayOf(*Array); Zeros += "[0]")
    Array = outerArrayOf(*Array);
  const Expr *Object = Array;
  while (const auto *Member = dyn_cast<MemberExpr>(Object))
    Object = Member->getBase()->IgnoreParenImpCasts();
  const VarDecl *Variable = variableOf(Object);
  if (Variable ? Inside.count(Variable) : !isa<CXXThisExpr>(Object))
    return std::nullopt;
  bool Private = false;
  std::string First = spelling(*Array, Private) + Zeros;
  if (Private)
    return std::nullopt;
  SymbolId Id = addSymbol(
      Row, "(long)(sizeof(" + First + ") / sizeof(" + First + "[0]))", {});
  Symbol &Length = Result.Symbols[Id];
  Length.Kind = Symbol::Derived;
  Length.TypeName = "long";
  Length.Bits = 64;
  Origins[Id] = nullptr;
  return Id;
}

Place ValueModel::inRow(Place Element, const Expr &Given) {
  const Expr &Row = *Given.IgnoreParenImpCasts();
  size_t Count = Element.Subscripts.size();
  if (Count < 2 || !Element.Steps || !outerArrayOf(Row) ||
      Row.isInstantiationDependent() || Row.getType()->isPointerType())
    return Element;
  Dimension Made;
  Made.Index = Count - 1;
  Made.Slowest = !Element.Dimensions.empty() &&
                         Element.Dimensions.back().Index == Count - 2
                     ? Element.Dimensions.back().Slowest
                     : Count - 2;
  Made.Lower = {{0}, 0};
  if (Element.RowSize)
    Made.Upper.Known = *Element.RowSize - 1;
  Made.NeedsProof = looksLikeWalk(Result, Element.Subscripts, Made.Index);
  if (Made.NeedsProof) {
    if (std::optional<SymbolId> Length = lengthOfRow(Row))
      Made.Upper.Names = {Polynomial::symbol(*Length) - 1};
    else if (Made.Upper.Known)
      Made.Upper.Names = {*Made.Upper.Known};
  } else if (const auto *Varying =
                 Context.AST.getAsVariableArrayType(Row.getType());
             Varying && Varying->getSizeExpr()) {
    // With the length as it was written, `a[i][j + 1]` is seen to pass it.
    bool IsLocal = true;
    forEachPart(*Varying->getSizeExpr(), [&](const Stmt &Part) {
      if (const VarDecl *Variable = variableOf(dyn_cast<DeclRefExpr>(&Part)))
        IsLocal &= !isExposed(*Variable) &&
                   Variable->getType()->isIntegerType() &&
                   Locals.count(Variable->getNameAsString()) == 1;
    });
    if (auto Length = IsLocal ? integer(*Varying->getSizeExpr()) : std::nullopt)
      Made.Upper.Names = {Length->Value - 1};
  }
  Element.Dimensions.push_back(std::move(Made));
  return Element;
}

} // namespace loopsmith::assist
