#include "assist/c/Variables.h"

#include "assist/c/KnownCalls.h"

#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenMP.h"

using namespace clang;

namespace loopsmith::assist {

std::vector<const Stmt *> partsOf(const Stmt &Code) {
  std::vector<const Stmt *> Parts;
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

void forEachPart(const Stmt &Code,
                 llvm::function_ref<void(const Stmt &)> Visit) {
  std::vector<const Stmt *> Waiting = {&Code};
  while (!Waiting.empty()) {
    const Stmt &Next = *Waiting.back();
    Waiting.pop_back();
    Visit(Next);
    std::vector<const Stmt *> Parts = partsOf(Next);
    Waiting.insert(Waiting.end(), Parts.rbegin(), Parts.rend());
  }
}

bool isTooDeep(const Stmt &Code) {
  std::vector<const Stmt *> Level = {&Code};
  for (size_t Depth = 0; Depth < DeepestCode && !Level.empty(); ++Depth)
    for (const Stmt *Each : std::exchange(Level, {}))
      llvm::append_range(Level, partsOf(*Each));
  return !Level.empty();
}

const VarDecl *variableOf(const Expr *Value) {
  const auto *Name =
      Value ? dyn_cast<DeclRefExpr>(Value->IgnoreParenImpCasts()) : nullptr;
  const auto *Variable = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  return Variable ? Variable->getCanonicalDecl() : nullptr;
}

const Expr *writtenBy(const Stmt &Code) {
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

VariableSet assignedIn(const Stmt &Code) {
  VariableSet Found;
  forEachPart(Code, [&](const Stmt &Part) {
    if (const VarDecl *Variable = variableOf(writtenBy(Part)))
      Found.insert(Variable);
  });
  return Found;
}

VariableSet declaredIn(const Stmt &Code) {
  VariableSet Found;
  forEachPart(Code, [&](const Stmt &Part) {
    if (const auto *Declarations = dyn_cast<DeclStmt>(&Part))
      for (const Decl *Each : Declarations->decls())
        if (const auto *Variable = dyn_cast<VarDecl>(Each))
          Found.insert(Variable->getCanonicalDecl());
  });
  return Found;
}

namespace {

bool declaresVariableSize(const Stmt &Code) {
  const auto *Declarations = dyn_cast<DeclStmt>(&Code);
  return Declarations &&
         llvm::any_of(Declarations->decls(), [](const Decl *Each) {
           const auto *Value = dyn_cast<ValueDecl>(Each);
           return Value && Value->getType()->isVariablyModifiedType();
         });
}

/// A variable escapes wherever it is named and not plainly read or written.
struct EscapeFinder {
  VariableSet Found;

  /// \p Used says that the object that \p Code names is only read, written or
  /// dropped.
  void visit(const Stmt &Code, bool Used) {
    const auto *Value = dyn_cast<Expr>(&Code);
    if (isa<DeclRefExpr>(Code)) {
      if (!Used && variableOf(Value))
        Found.insert(variableOf(Value));
      return;
    }
    if (isa<UnaryExprOrTypeTraitExpr>(Code))
      return;
    for (const Stmt *Part : partsOf(Code))
      visit(*Part, Value ? onlyUses(*Value, *Part, Used)
                         : !isa<DeclStmt, ReturnStmt, AsmStmt>(Code));
  }

  static bool onlyUses(const Expr &Value, const Stmt &Part, bool Used) {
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
    if (writtenBy(Value) == &Part && isa<ConditionalOperator, BinaryOperator>(
                                         cast<Expr>(Part).IgnoreParens()))
      return false;
    const auto *Binary = dyn_cast<BinaryOperator>(&Value);
    CallKind Call = classifyCall(Value);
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

/// Follows the function in order. `Fresh` says that on every path here the
/// variable does not hold a value from the nest.
struct ReadFinder {
  const VarDecl *Variable;
  llvm::ArrayRef<const Stmt *> Nest;
  std::set<const Stmt *> AroundNest;

  bool findNest(const Stmt &Code) {
    bool Holds = &Code == Nest.front() ||
                 llvm::any_of(partsOf(Code), [&](const Stmt *Part) {
                   return findNest(*Part);
                 });
    if (Holds)
      AroundNest.insert(&Code);
    return Holds;
  }

  bool reads(const Stmt &Code, bool &Fresh) const {
    if (llvm::is_contained(Nest, &Code))
      return Fresh = false;
    if (isa<DeclRefExpr>(Code))
      return !Fresh && variableOf(cast<Expr>(&Code)) == Variable;
    const auto *Binary = dyn_cast<BinaryOperator>(&Code);
    if (Binary && Binary->getOpcode() == BO_Assign &&
        variableOf(Binary->getLHS()) == Variable) {
      bool Found = reads(*Binary->getRHS(), Fresh);
      Fresh = true;
      return Found;
    }
    // The sizes in such a type are not among a statement's parts.
    const auto *Cast = dyn_cast<ExplicitCastExpr>(&Code);
    if (!Fresh && ((Cast && Cast->getType()->isVariablyModifiedType()) ||
                   declaresVariableSize(Code)))
      return true;
    // A jump can bring a stale value here.
    if (isa<LabelStmt, SwitchCase, CXXCatchStmt>(Code))
      Fresh = false;
    bool InOrder = isa<CompoundStmt, DeclStmt, ParenExpr, FullExpr>(Code) ||
                   (Binary && Binary->isCommaOp());
    bool Found = InOrder ? llvm::any_of(partsOf(Code),
                                        [&](const Stmt *Part) {
                                          return reads(*Part, Fresh);
                                        })
                         : readsInAnyOrder(Code, Fresh);
    if (isa<DeclStmt>(Code) && declaredIn(Code).count(Variable))
      Fresh = true;
    return Found;
  }

  bool readsInAnyOrder(const Stmt &Code, bool &Fresh) const {
    const auto *Loop = dyn_cast<ForStmt>(&Code);
    const Stmt *Init = Loop ? Loop->getInit() : nullptr;
    if (Init && reads(*Init, Fresh))
      return true;
    if (AroundNest.count(&Code))
      Fresh = false;
    bool Before = Fresh;
    for (const Stmt *Part : partsOf(Code)) {
      bool Inside = Before;
      if (Part != Init && reads(*Part, Inside))
        return true;
      Fresh &= Inside;
    }
    return false;
  }
};

} // namespace

VariableSet escapingIn(const Stmt &Code) {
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

bool isReadAfter(const VarDecl &Variable, llvm::ArrayRef<const Stmt *> Nest,
                 const FunctionDecl &Function) {
  ReadFinder Finder{Variable.getCanonicalDecl(), Nest, {}};
  Finder.findNest(*Function.getBody());
  bool Fresh = true;
  return Finder.reads(*Function.getBody(), Fresh);
}

} // namespace loopsmith::assist
