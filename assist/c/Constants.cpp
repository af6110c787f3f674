#include "assist/c/Constants.h"

#include "assist/c/KnownCalls.h"
#include "assist/c/Variables.h"

#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace loopsmith::assist {

static const VarDecl *arrayOf(const clang::Expr *Value) {
  const auto *Element =
      dyn_cast<ArraySubscriptExpr>(Value->IgnoreParenImpCasts());
  if (!Element)
    return nullptr;
  const VarDecl *Array = variableOf(Element->getBase());
  return Array ? Array : arrayOf(Element->getBase());
}

static bool isNarrow(const clang::Expr &Value) {
  QualType Type = Value.getType();
  return Type->isAnyCharacterType() ||
         Type->isSpecificBuiltinType(BuiltinType::Short) ||
         Type->isSpecificBuiltinType(BuiltinType::UShort);
}

static bool mayBeTautology(const BinaryOperator &Comparison) {
  const clang::Expr *Left = Comparison.getLHS(), *Right = Comparison.getRHS();
  auto HasFewValues = [](const clang::Expr *Side) {
    const clang::Expr *Bare = Side->IgnoreParenImpCasts();
    const auto *Binary = dyn_cast<BinaryOperator>(Bare);
    return Bare->isKnownToHaveBooleanValue() || isNarrow(*Bare) ||
           (Binary && Binary->isBitwiseOp());
  };
  return HasFewValues(Left) || HasFewValues(Right) ||
         (arrayOf(Left) && arrayOf(Left) == arrayOf(Right) &&
          Left->getType()->isIntegerType());
}

static bool isTestedBy(const clang::Stmt &User, const clang::Stmt &Part) {
  const auto *Unary = dyn_cast<UnaryOperator>(&User);
  const auto *Binary = dyn_cast<BinaryOperator>(&User);
  const auto *Choice = dyn_cast<ConditionalOperator>(&User);
  const auto *If = dyn_cast<IfStmt>(&User);
  return (Unary && Unary->getOpcode() == UO_LNot) ||
         (Binary && Binary->isLogicalOp()) ||
         (Choice && Choice->getCond() == &Part) ||
         (If && If->getCond() == &Part);
}

bool warnsOfConstants(const clang::Stmt *User, const clang::Stmt &Part) {
  const auto *Value = dyn_cast<clang::Expr>(&Part);
  if (!Value)
    return false;
  const clang::Expr *Bare = Value->IgnoreParenImpCasts();
  if (const auto *Cast = dyn_cast<ImplicitCastExpr>(Value);
      Cast && Cast->getCastKind() == CK_IntegralCast && isNarrow(*Cast))
    return true;
  const auto *Own = dyn_cast<BinaryOperator>(Bare);
  if (Own && Own->isComparisonOp())
    return mayBeTautology(*Own);
  if (!Bare->getType()->isIntegerType() ||
      !isa<BinaryOperator, ConditionalOperator>(Bare))
    return false;
  if (!User || isTestedBy(*User, Part))
    return Own ? Own->getOpcode() == BO_Mul || Own->getOpcode() == BO_Shl ||
                     Own->getOpcode() == BO_Or
               : true;
  const auto *Binary = dyn_cast<BinaryOperator>(User);
  return Binary && Binary->getRHS() == &Part &&
         llvm::is_contained({BO_Div, BO_Rem, BO_DivAssign, BO_RemAssign, BO_Shl,
                             BO_Shr, BO_ShlAssign, BO_ShrAssign},
                            Binary->getOpcode());
}

OverloadRisks overloadRisksOf(const clang::Stmt *User) {
  const FunctionDecl *Callee = nullptr;
  if (const auto *Call = dyn_cast_or_null<CallExpr>(User))
    Callee = Call->getDirectCallee();
  if (const auto *Made = dyn_cast_or_null<CXXConstructExpr>(User))
    Callee = Made->getConstructor();
  OverloadRisks Risks;
  if (!Callee)
    return Risks;
  for (const NamedDecl *Each :
       Callee->getDeclContext()->getRedeclContext()->lookup(
           Callee->getDeclName())) {
    const FunctionDecl *Other = Each->getUnderlyingDecl()->getAsFunction();
    if (!Other || declaresSameEntity(Other, Callee))
      continue;
    for (const ParmVarDecl *Parameter : Other->parameters()) {
      QualType Type = Parameter->getType();
      Risks.Zero |= Type->isPointerType() || Type->isNullPtrType();
      // The standard library's own overloads agree on what an integer means.
      Risks.Temporary |= Type->isRValueReferenceType() &&
                         Type.getNonReferenceType()->isIntegerType() &&
                         !Callee->getDeclContext()
                              ->getEnclosingNamespaceContext()
                              ->isStdNamespace();
    }
  }
  return Risks;
}

bool takesAnyIndex(const clang::Stmt *User) {
  const auto *Call = dyn_cast_or_null<CXXOperatorCallExpr>(User);
  return !Call || classifyCall(*Call) == CallKind::ArrayElement ||
         classifyCall(*Call) == CallKind::VectorElement;
}

} // namespace loopsmith::assist
