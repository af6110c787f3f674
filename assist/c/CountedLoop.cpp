#include "assist/c/CountedLoop.h"

#include "assist/c/Variables.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace loopsmith::assist {

bool isLoop(const Stmt &Code) {
  return isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(Code);
}

bool repeats(const Stmt &Code) {
  const auto *Do = dyn_cast<DoStmt>(&Code);
  if (!Do)
    return isLoop(Code);
  const Expr *Test = Do->getCond()->IgnoreParenImpCasts();
  const auto *Number = dyn_cast<IntegerLiteral>(Test);
  const auto *Truth = dyn_cast<CXXBoolLiteralExpr>(Test);
  return !(Number && Number->getValue() == 0) && !(Truth && !Truth->getValue());
}

static void matchStart(const Stmt *Init, CountedLoop &Loop) {
  const auto *Declaration = dyn_cast_or_null<DeclStmt>(Init);
  const auto *Assignment = dyn_cast_or_null<BinaryOperator>(Init);
  if (Declaration && Declaration->isSingleDecl()) {
    Loop.Variable = dyn_cast<VarDecl>(Declaration->getSingleDecl());
    Loop.Start = Loop.Variable ? Loop.Variable->getInit() : nullptr;
  } else if (Assignment && Assignment->getOpcode() == BO_Assign) {
    Loop.Variable = variableOf(Assignment->getLHS());
    Loop.Start = Assignment->getRHS();
  }
}

static void matchStep(const Expr *Increment, const ASTContext &Context,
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

/// For `for (int at = first, i = 0; i < n; i++, at++)`. Returns the increment
/// of the variable that is tested.
static const Expr *matchFollowers(const ForStmt &For, CountedLoop &Loop) {
  const auto *Declarations = dyn_cast_or_null<DeclStmt>(For.getInit());
  if (!Declarations || !For.getCond() || !For.getInc())
    return nullptr;
  std::map<const VarDecl *, const Expr *> Increments;
  for (const Expr *Rest = For.getInc(); Rest;) {
    const auto *Comma = dyn_cast<BinaryOperator>(Rest);
    bool HasMore = Comma && Comma->isCommaOp();
    const auto *Last =
        dyn_cast<UnaryOperator>(HasMore ? Comma->getRHS() : Rest);
    if (!Last || !Last->isIncrementOp() ||
        !Increments.emplace(variableOf(Last->getSubExpr()), Last).second)
      return nullptr;
    Rest = HasMore ? Comma->getLHS() : nullptr;
  }
  VariableSet Tested, Changed = assignedIn(*For.getBody());
  Changed.merge(escapingIn(For));
  forEachPart(*For.getCond(), [&](const Stmt &Part) {
    Tested.insert(variableOf(dyn_cast<DeclRefExpr>(&Part)));
  });
  CountedLoop Found;
  for (const Decl *Each : Declarations->decls()) {
    const auto *Variable = dyn_cast<VarDecl>(Each);
    if (!Variable || !Variable->getInit() || !Increments.count(Variable) ||
        Changed.count(Variable) || !Variable->getType()->isSignedIntegerType())
      return nullptr;
    if (!Tested.count(Variable))
      Found.Followers.push_back(Variable);
    else if (std::exchange(Found.Variable, Variable))
      return nullptr;
  }
  const auto *Zero = Found.Variable
                         ? dyn_cast<IntegerLiteral>(
                               Found.Variable->getInit()->IgnoreImpCasts())
                         : nullptr;
  if (!Zero || Zero->getValue() != 0 || Zero->getLocation().isMacroID() ||
      Increments.size() != Found.Followers.size() + 1)
    return nullptr;
  Found.Start = Found.Variable->getInit();
  Loop = Found;
  return Increments[Found.Variable];
}

static Expected<CountedLoop> match(const Stmt &Code,
                                   const ASTContext &Context) {
  const auto *For = dyn_cast<ForStmt>(&Code);
  if (isa<CXXForRangeStmt>(Code))
    return failure(
        "does not run over an array or a vector that stays in place");
  if (!For)
    return failure("is not a 'for' loop with a counter");
  CountedLoop Loop;
  matchStart(For->getInit(), Loop);
  const Expr *Increment =
      Loop.Variable ? For->getInc() : matchFollowers(*For, Loop);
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
  if (!For->getCond() || For->getConditionVariable())
    return failure("has no plain test of " + Name);
  for (const Stmt *Part : {For->getBody(), cast<Stmt>(For->getCond())})
    if (assignedIn(*Part).count(Loop.Variable))
      return failure("changes " + Name + " in its body");
  return Loop;
}

/// Adds the variables that \p Code names outside the counted loops on them.
static void findStrayUses(const Stmt &Code, const NestLoops &Loops,
                          VariableSet &Counting, VariableSet &Stray) {
  if (const auto *Name = dyn_cast<DeclRefExpr>(&Code);
      Name && !Counting.count(variableOf(Name)))
    Stray.insert(variableOf(Name));
  auto Loop = Loops.Counted.find(&Code);
  if (Loop != Loops.Counted.end()) {
    findStrayUses(*Loop->second.Start, Loops, Counting, Stray);
    Counting.insert(Loop->second.Variable);
  }
  for (const Stmt *Part : partsOf(Code))
    findStrayUses(*Part, Loops, Counting, Stray);
  if (Loop != Loops.Counted.end())
    Counting.erase(Loop->second.Variable);
}

NestLoops findCountedLoops(const Stmt &Nest, const ASTContext &Context) {
  NestLoops Loops;
  forEachPart(Nest, [&](const Stmt &Code) {
    if (!isLoop(Code))
      return;
    if (Expected<CountedLoop> Loop = match(Code, Context))
      Loops.Counted.emplace(&Code, *Loop);
    else
      Loops.Uncounted.emplace(&Code, toString(Loop.takeError()));
  });
  VariableSet Counting, Stray;
  findStrayUses(Nest, Loops, Counting, Stray);
  for (auto It = Loops.Counted.begin(); It != Loops.Counted.end();) {
    if (!Stray.count(It->second.Variable)) {
      ++It;
      continue;
    }
    Loops.Uncounted.emplace(
        It->first, "shares '" + It->second.Variable->getNameAsString() +
                       "' with code around it");
    It = Loops.Counted.erase(It);
  }
  return Loops;
}

} // namespace loopsmith::assist
