#include "assist/c/Updates.h"

#include "assist/c/Variables.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace loopsmith::assist {

static Access::Combination combinationOf(BinaryOperatorKind Operator) {
  if (Operator == BO_Add || Operator == BO_Sub)
    return Access::Sum;
  return Operator == BO_Mul ? Access::Product : Access::Plain;
}

static bool isSame(const Expr &A, const Expr &B, const ASTContext &AST) {
  llvm::FoldingSetNodeID First, Second;
  A.IgnoreParens()->Profile(First, AST, /*Canonical=*/true);
  B.IgnoreParens()->Profile(Second, AST, /*Canonical=*/true);
  return First == Second && !A.HasSideEffects(AST, false);
}

/// The load of \p Target as a term or factor of \p Value.
static const Expr *findOperand(const Expr &Given, const Expr &Target,
                               Access::Combination Kind,
                               const ASTContext &AST) {
  const Expr *Value = Given.IgnoreParens();
  if (const auto *Cast = dyn_cast<ImplicitCastExpr>(Value))
    return Cast->getCastKind() == CK_LValueToRValue &&
                   isSame(*Cast->getSubExpr(), Target, AST)
               ? Cast->getSubExpr()
               : nullptr;
  const auto *Binary = dyn_cast<BinaryOperator>(Value);
  if (!Binary || combinationOf(Binary->getOpcode()) != Kind)
    return nullptr;
  const Expr *Found = findOperand(*Binary->getLHS(), Target, Kind, AST);
  return Found || Binary->getOpcode() == BO_Sub
             ? Found
             : findOperand(*Binary->getRHS(), Target, Kind, AST);
}

Update updateOf(const Expr &Assignment, const ASTContext &AST) {
  const Expr &Target = *writtenBy(Assignment);
  QualType Type = Target.getType();
  if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(&Assignment))
    return {
        Call->getOperator() == OO_Equal
            ? Access::Plain
            : combinationOf(BinaryOperator::getOpForCompoundAssignment(
                  BinaryOperator::getOverloadedOpcode(Call->getOperator())))};
  if (!Type->isArithmeticType() || Type->isBooleanType() ||
      Type->isEnumeralType() || Target.refersToBitField())
    return {};
  bool Wraps = Type->isUnsignedIntegerType() &&
               AST.getIntWidth(Type) >= AST.getIntWidth(AST.IntTy);
  if (const auto *Unary = dyn_cast<UnaryOperator>(&Assignment))
    return Unary->isIncrementOp() && !Wraps ? Update{Access::Count, true}
                                            : Update{Access::Sum, Wraps};
  if (const auto *Compound = dyn_cast<CompoundAssignOperator>(&Assignment)) {
    QualType Computed = Compound->getComputationResultType();
    if (Type->isIntegerType() && !Computed->isIntegerType())
      return {};
    return {combinationOf(BinaryOperator::getOpForCompoundAssignment(
                Compound->getOpcode())),
            Wraps && Computed->isUnsignedIntegerType()};
  }
  const Expr &Value = *cast<BinaryOperator>(Assignment).getRHS();
  for (Access::Combination Kind : {Access::Sum, Access::Product})
    if (const Expr *Operand = findOperand(Value, Target, Kind, AST))
      return {Kind, Wraps, Operand};
  return {};
}

} // namespace loopsmith::assist
