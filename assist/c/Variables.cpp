#include "assist/c/Variables.h"

#include "assist/c/KnownCalls.h"

#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenMP.h"

using namespace clang;

namespace loopsmith::assist {

std::vector<const clang::Stmt *> partsOf(const clang::Stmt &Code) {
  std::vector<const clang::Stmt *> Parts;
  if (const auto *Directive = dyn_cast<OMPExecutableDirective>(&Code)) {
    for (const OMPClause *Clause : Directive->clauses())
      if (Clause && !Clause->isImplicit() && !isa<OMPPrivateClause>(Clause))
        llvm::append_range(Parts, Clause->children());
    if (!Directive->isStandaloneDirective())
      Parts.push_back(Directive->getRawStmt());
  } else {
    llvm::append_range(Parts, Code.children());
    if (const auto *List = dyn_cast<InitListExpr>(&Code))
      Parts.push_back(List->getArrayFiller());
  }
  llvm::erase(Parts, nullptr);
  return Parts;
}

void forEachPart(const clang::Stmt &Code,
                 llvm::function_ref<void(const clang::Stmt &)> Visit) {
  std::vector<const clang::Stmt *> Waiting = {&Code};
  while (!Waiting.empty()) {
    const clang::Stmt &Next = *Waiting.back();
    Waiting.pop_back();
    Visit(Next);
    std::vector<const clang::Stmt *> Parts = partsOf(Next);
    Waiting.insert(Waiting.end(), Parts.rbegin(), Parts.rend());
  }
}

bool isTooDeep(const clang::Stmt &Code) {
  std::vector<const clang::Stmt *> Level = {&Code};
  for (size_t Depth = 0; Depth < DeepestCode && !Level.empty(); ++Depth)
    for (const clang::Stmt *Each : std::exchange(Level, {}))
      llvm::append_range(Level, partsOf(*Each));
  return !Level.empty();
}

const VarDecl *variableOf(const clang::Expr *Value) {
  const auto *Name =
      Value ? dyn_cast<DeclRefExpr>(Value->IgnoreParenImpCasts()) : nullptr;
  const auto *Variable = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  return Variable ? Variable->getCanonicalDecl() : nullptr;
}

const clang::Expr *writtenBy(const clang::Stmt &Code) {
  if (const auto *Binary = dyn_cast<BinaryOperator>(&Code))
    return Binary->isAssignmentOp() ? Binary->getLHS() : nullptr;
  if (const auto *Unary = dyn_cast<UnaryOperator>(&Code))
    return Unary->isIncrementDecrementOp() ? Unary->getSubExpr() : nullptr;
  const auto *Call = dyn_cast<CXXOperatorCallExpr>(&Code);
  return Call && Call->isAssignmentOp() &&
                 llvm::is_contained({CallKind::Assignment, CallKind::Update},
                                    classifyCall(*Call))
             ? Call->getArg(0)
             : nullptr;
}

DeclSet assignedIn(const clang::Stmt &Code) {
  DeclSet Found;
  forEachPart(Code, [&](const clang::Stmt &Part) {
    if (const VarDecl *Variable = variableOf(writtenBy(Part)))
      Found.insert(Variable);
  });
  return Found;
}

DeclSet declaredIn(const clang::Stmt &Code) {
  DeclSet Found;
  forEachPart(Code, [&](const clang::Stmt &Part) {
    if (const auto *Declarations = dyn_cast<DeclStmt>(&Part))
      for (const Decl *Each : Declarations->decls())
        if (const auto *Variable = dyn_cast<VarDecl>(Each))
          Found.insert(Variable->getCanonicalDecl());
  });
  return Found;
}

namespace {

/// A variable escapes wherever it is named and not plainly read or written.
struct EscapeFinder {
  DeclSet Found;

  /// \p Used says that the object that \p Code names is only read, written or
  /// dropped.
  void visit(const clang::Stmt &Code, bool Used) {
    const auto *Value = dyn_cast<clang::Expr>(&Code);
    if (isa<DeclRefExpr>(Code)) {
      if (!Used && variableOf(Value))
        Found.insert(variableOf(Value));
      return;
    }
    if (isa<UnaryExprOrTypeTraitExpr>(Code))
      return;
    for (const clang::Stmt *Part : partsOf(Code))
      visit(*Part, Value ? onlyUses(*Value, *Part, Used)
                         : !isa<DeclStmt, ReturnStmt, AsmStmt>(Code));
  }

  static bool onlyUses(const clang::Expr &Value, const clang::Stmt &Part,
                       bool Used) {
    if (const auto *Cast = dyn_cast<CastExpr>(&Value)) {
      CastKind Kind = Cast->getCastKind();
      return Kind == CK_LValueToRValue || Kind == CK_ToVoid ||
             (Used && (Kind == CK_NoOp || Kind == CK_ArrayToPointerDecay) &&
              !isa<ExplicitCastExpr>(Cast));
    }
    // A decayed array that is not subscripted at once is an address.
    const auto *Operand = dyn_cast<ImplicitCastExpr>(&Part);
    if (Operand && Operand->getCastKind() == CK_ArrayToPointerDecay)
      return isa<ArraySubscriptExpr>(Value) && Used;
    // Which variable such a target is, no one can tell.
    if (writtenBy(Value) == &Part &&
        isa<ConditionalOperator, BinaryOperator>(
            cast<clang::Expr>(Part).IgnoreParens()))
      return false;
    const auto *Binary = dyn_cast<BinaryOperator>(&Value);
    CallKind Call = classifyCall(Value);
    if (Call == CallKind::Iterator && isa<CXXOperatorCallExpr>(Value))
      return true;
    if (Call == CallKind::Pure || Call == CallKind::Assignment ||
        Call == CallKind::Update || writtenBy(Value) == &Part)
      return Used || !Value.isGLValue();
    return Used && (Call == CallKind::ArrayElement ||
                    isa<ParenExpr, MemberExpr, FullExpr>(Value) ||
                    (isa<ConditionalOperator>(Value) &&
                     (Value.getType()->isScalarType() ||
                      Value.getType()->isVoidType())) ||
                    (Binary && Binary->isCommaOp()));
  }
};

} // namespace

DeclSet escapingIn(const clang::Stmt &Code) {
  EscapeFinder Finder;
  Finder.visit(Code, true);
  return Finder.Found;
}

bool isAutomaticIn(const VarDecl &Variable, const FunctionDecl &Function) {
  const DeclContext *Owner = Variable.getDeclContext();
  while (isa<CapturedDecl>(Owner))
    Owner = Owner->getParent();
  return Variable.hasLocalStorage() && Owner == &Function;
}

} // namespace loopsmith::assist
