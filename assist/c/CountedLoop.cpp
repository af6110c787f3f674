#include "assist/c/CountedLoop.h"

#include "assist/c/Variables.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace loopsmith::assist {

bool isLoop(const clang::Stmt &Code) {
  return isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(Code);
}

bool repeats(const clang::Stmt &Code) {
  const auto *Do = dyn_cast<DoStmt>(&Code);
  if (!Do)
    return isLoop(Code);
  const clang::Expr *Test = Do->getCond()->IgnoreParenImpCasts();
  const auto *Number = dyn_cast<IntegerLiteral>(Test);
  const auto *Truth = dyn_cast<CXXBoolLiteralExpr>(Test);
  return !(Number && Number->getValue() == 0) && !(Truth && !Truth->getValue());
}

static void matchStart(const clang::Stmt *Init, CountedLoop &Loop) {
  const auto *Declaration = dyn_cast_or_null<DeclStmt>(Init);
  const auto *Assignment = dyn_cast_or_null<BinaryOperator>(Init);
  if (Declaration && Declaration->isSingleDecl()) {
    Loop.Variable = dyn_cast<VarDecl>(Declaration->getSingleDecl());
    Loop.Start = Loop.Variable && !Loop.Variable->getType()->isReferenceType()
                     ? Loop.Variable->getInit()
                     : nullptr;
  } else if (Assignment && Assignment->getOpcode() == BO_Assign) {
    Loop.Variable = variableOf(Assignment->getLHS());
    Loop.Start = Assignment->getRHS();
  }
}

static void matchStep(const clang::Expr *Increment, const ASTContext &Context,
                      CountedLoop &Loop) {
  Increment = Increment ? Increment->IgnoreParens() : nullptr;
  if (!Increment || variableOf(writtenBy(*Increment)) != Loop.Variable)
    return;
  if (const auto *Unary = dyn_cast<UnaryOperator>(Increment)) {
    Loop.Step = Unary->isIncrementOp() ? 1 : -1;
    return;
  }
  const auto *Change = dyn_cast<BinaryOperator>(Increment);
  if (Change && Change->getOpcode() == BO_Assign)
    Change = dyn_cast<BinaryOperator>(Change->getRHS()->IgnoreParenImpCasts());
  if (!Change || variableOf(Change->getLHS()) != Loop.Variable ||
      Change->getRHS()->isValueDependent())
    return;
  BinaryOperatorKind Operator = Change->getOpcode();
  bool Adds = Operator == BO_Add || Operator == BO_AddAssign;
  std::optional<llvm::APSInt> Size =
      Change->getRHS()->getIntegerConstantExpr(Context);
  if ((Adds || Operator == BO_Sub || Operator == BO_SubAssign) && Size &&
      Size->isRepresentableByInt64() && llvm::isInt<31>(Size->getExtValue())) {
    Loop.Step = Adds ? Size->getExtValue() : -Size->getExtValue();
    Loop.StepSize = Change->getRHS();
  }
}

Expected<CountedLoop> matchCountedLoop(const ForStmt &For,
                                       const ASTContext &Context) {
  CountedLoop Loop;
  matchStart(For.getInit(), Loop);
  const clang::Expr *Increment = For.getInc();
  if (!Loop.Variable || !Loop.Start)
    return failure("does not start by setting one variable");
  std::string Name = "'" + Loop.Variable->getNameAsString() + "'";
  QualType Type = Loop.Variable->getType();
  if (!Type->isIntegerType() || Type->isEnumeralType() ||
      Type.isVolatileQualified() ||
      !llvm::is_contained({32, 64}, Context.getIntWidth(Type)))
    return failure("counts with " + Name + ", which is not an int or a long");
  matchStep(Increment, Context, Loop);
  if (!Loop.Step)
    return failure("does not move " + Name + " by a constant step");
  if (!For.getCond() || For.getConditionVariable())
    return failure("has no plain test of " + Name);
  return Loop;
}

} // namespace loopsmith::assist
