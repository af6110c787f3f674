#include "assist/c/Accessors.h"

#include "assist/c/KnownCalls.h"
#include "assist/c/Variables.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/Support/SaveAndRestore.h"

#include <map>

using namespace clang;

namespace loopsmith::assist {

constexpr unsigned DeepestAccessor = 5, MostExpandedNodes = 4000;

/// Of the outermost call that is being looked at. A local counts at each use,
/// since the expansion has its value there.
static thread_local unsigned ExpandedNodes = 0;

static bool isLoadOf(const Stmt &Code, const VarDecl *&Variable) {
  const auto *Cast = dyn_cast<ImplicitCastExpr>(&Code);
  const auto *Name =
      Cast && Cast->getCastKind() == CK_LValueToRValue
          ? dyn_cast<DeclRefExpr>(Cast->getSubExpr()->IgnoreParens())
          : nullptr;
  Variable = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  return Variable;
}

/// Whether \p Code does nothing with \p Variable but load it.
static bool onlyLoads(const Stmt &Code, const VarDecl &Variable) {
  if (const VarDecl *Loaded = nullptr; isLoadOf(Code, Loaded))
    return true;
  if (const auto *Name = dyn_cast<DeclRefExpr>(&Code))
    return Name->getDecl() != &Variable;
  return llvm::all_of(partsOf(Code), [&](const Stmt *Part) {
    return onlyLoads(*Part, Variable);
  });
}

static bool canSubstitute(const Stmt &Code, const FunctionDecl &Callee) {
  if (++ExpandedNodes > MostExpandedNodes)
    return false;
  const VarDecl *Loaded = nullptr;
  if (isLoadOf(Code, Loaded) && Loaded->getDeclContext() == &Callee)
    return !Loaded->getType().getNonReferenceType().isVolatileQualified() &&
           (isa<ParmVarDecl>(Loaded) || !Loaded->getInit() ||
            canSubstitute(*Loaded->getInit(), Callee));
  if (const auto *Name = dyn_cast<DeclRefExpr>(&Code)) {
    const auto *Variable = dyn_cast<VarDecl>(Name->getDecl());
    return Variable ? Variable->getDeclContext() != &Callee ||
                          Variable->getType()->isReferenceType()
                    : !isa<BindingDecl>(Name->getDecl());
  }
  if (const auto *Call = dyn_cast<CallExpr>(&Code)) {
    CallKind Kind = classifyCall(*Call);
    if (Kind == CallKind::Unknown || Kind == CallKind::Assignment ||
        Kind == CallKind::Update)
      return false;
  } else if (!isa<ParenExpr, ImplicitCastExpr, CStyleCastExpr,
                  CXXStaticCastExpr, CXXFunctionalCastExpr, BinaryOperator,
                  UnaryOperator, ArraySubscriptExpr, MemberExpr, CXXThisExpr,
                  IntegerLiteral, FloatingLiteral, ConditionalOperator,
                  SubstNonTypeTemplateParmExpr>(Code) ||
             writtenBy(Code)) {
    return false;
  }
  return llvm::all_of(partsOf(Code), [&](const Stmt *Part) {
    return canSubstitute(*Part, Callee);
  });
}

/// A definition of a plain local, or what a disabled `assert` leaves.
static bool isPreamble(const Stmt &Code, const FunctionDecl &Callee) {
  if (const auto *Value = dyn_cast<Expr>(&Code))
    return isa<IntegerLiteral>(Value->IgnoreParenCasts());
  const auto *Declarations = dyn_cast<DeclStmt>(&Code);
  return isa<NullStmt>(Code) ||
         (Declarations &&
          llvm::all_of(Declarations->decls(), [&](const Decl *Each) {
            const auto *Local = dyn_cast<VarDecl>(Each);
            return Local && Local->hasLocalStorage() && Local->getInit() &&
                   Local->getType()->isScalarType() &&
                   !Local->hasAttr<CleanupAttr>() &&
                   canSubstitute(*Local->getInit(), Callee) &&
                   onlyLoads(*Local->getInit(), *Local);
          }));
}

/// The lambda must be a variable of the function that makes it, and see that
/// function's variables as they are at the call.
static bool seesCaller(const CXXMethodDecl &Operator, const CallExpr &Call) {
  const CXXRecordDecl &Closure = *Operator.getParent();
  if (Closure.capture_size() == 0)
    return true;
  const VarDecl *Object = variableOf(Call.getArg(0));
  const auto *Maker = dyn_cast<FunctionDecl>(Closure.getDeclContext());
  if (!isa<CXXOperatorCallExpr>(Call) || !Object || !Maker ||
      !Maker->getBody() || Object->getDeclContext() != Maker ||
      !Object->hasLocalStorage() || !Object->getInit() ||
      !isa<LambdaExpr>(Object->getInit()->IgnoreUnlessSpelledInSource()))
    return false;
  return llvm::all_of(Closure.captures(), [&](const LambdaCapture &Each) {
    if (!Each.capturesVariable())
      return Each.getCaptureKind() == LCK_This;
    const auto *Variable = dyn_cast<VarDecl>(Each.getCapturedVar());
    return Variable && !Variable->isInitCapture() &&
           Variable->getDeclContext() == Maker &&
           (Each.getCaptureKind() == LCK_ByRef ||
            (Variable->getType()->isScalarType() &&
             onlyLoads(*Maker->getBody(), *Variable)));
  });
}

bool isAccessorCall(const Expr &Value) {
  static thread_local unsigned Depth = 0;
  if (Depth == 0)
    ExpandedNodes = 0;
  llvm::SaveAndRestore Deeper(Depth, Depth + 1);
  const auto *Call = dyn_cast<CallExpr>(&Value);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (Depth > DeepestAccessor || !Callee || !Callee->hasBody(Callee) ||
      isReplaceable(*Callee) || Callee->isVariadic() || Callee->isTemplated() ||
      Value.isInstantiationDependent())
    return false;
  const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
  bool HasObject = Method && !Method->isStatic();
  if (Method &&
      (Method->isVirtual() || Method->isExplicitObjectMemberFunction() ||
       (HasObject && isLambdaCallOperator(Method) &&
        !seesCaller(*Method, *Call))))
    return false;
  if (Call->getNumArgs() != Callee->getNumParams() +
                                (HasObject && isa<CXXOperatorCallExpr>(Call)) ||
      !(HasObject
            ? isa<CXXMemberCallExpr, CXXOperatorCallExpr>(Call)
            : isa<DeclRefExpr>(Call->getCallee()->IgnoreParenImpCasts())) ||
      (!Callee->hasPrototype() && Callee->getNumParams()))
    return false;
  const auto *Body = dyn_cast_or_null<CompoundStmt>(Callee->getBody());
  const auto *Return =
      Body ? dyn_cast_or_null<ReturnStmt>(Body->body_back()) : nullptr;
  return Return && Return->getRetValue() && !Value.getType()->isVoidType() &&
         llvm::all_of(Callee->parameters(),
                      [](const ParmVarDecl *Each) {
                        QualType Type = Each->getType();
                        return Type->isReferenceType() ||
                               (Type->isScalarType() &&
                                !Type->isVariablyModifiedType());
                      }) &&
         llvm::all_of(llvm::drop_end(Body->body()),
                      [&](const Stmt *S) { return isPreamble(*S, *Callee); }) &&
         canSubstitute(*Return->getRetValue(), *Callee);
}

namespace {

class Expander {
public:
  explicit Expander(const CallExpr &Call)
      : Call(Call), Callee(*Call.getDirectCallee()->getDefinition()),
        AST(Callee.getASTContext()) {
    size_t Skipped = Call.getNumArgs() - Callee.getNumParams();
    if (const auto *Member = dyn_cast<CXXMemberCallExpr>(&Call))
      Object = Member->getImplicitObjectArgument();
    else if (Skipped && !isLambdaCallOperator(&Callee))
      Object = shared(Call.getArg(0));
    for (auto [Index, Parameter] : llvm::enumerate(Callee.parameters()))
      Values[Parameter] = explicitly(shared(Call.getArg(Index + Skipped)));
  }

  void moveToOrigin(int Raised) {
    int Index = Call.getNumArgs() - Callee.getNumParams();
    for (const ParmVarDecl *Parameter : Callee.parameters()) {
      QualType Type = Parameter->getType().getUnqualifiedType();
      bool IsRaised = Index++ == Raised;
      if (Type->isIntegerType())
        Values[Parameter] = IntegerLiteral::Create(
            AST, llvm::APInt(AST.getIntWidth(Type), IsRaised), Type, {});
    }
  }

  Expr *run() {
    const auto &Body = cast<CompoundStmt>(*Callee.getBody());
    for (const Stmt *Each : Body.body())
      if (const auto *Declarations = dyn_cast<DeclStmt>(Each))
        for (const Decl *Local : Declarations->decls())
          Values[Local] = explicitly(copy(cast<VarDecl>(Local)->getInit()));
    return copy(cast<ReturnStmt>(Body.body_back())->getRetValue());
  }

private:
  static Expr *shared(const Expr *Node) { return const_cast<Expr *>(Node); }

  Expr *enclosed(Expr *Inner) const {
    return new (AST) ParenExpr({}, {}, Inner);
  }

  Expr *written(const CastExpr &Like, Expr *Operand) const {
    return CStyleCastExpr::Create(
        AST, Like.getType(), Like.getValueKind(), Like.getCastKind(),
        enclosed(Operand), nullptr, {},
        AST.getTrivialTypeSourceInfo(Like.getType().getCanonicalType()), {},
        {});
  }

  /// Passing, storing or returning a number converts it. Where the expansion is
  /// printed, only a cast does.
  Expr *explicitly(Expr *Value) const {
    if (auto *Temporary = dyn_cast<MaterializeTemporaryExpr>(Value)) {
      Expr *Inner = explicitly(Temporary->getSubExpr());
      return Inner == Temporary->getSubExpr()
                 ? Value
                 : new (AST) MaterializeTemporaryExpr(Value->getType(), Inner,
                                                      Value->isLValue());
    }
    auto *Cast = dyn_cast<ImplicitCastExpr>(Value);
    return Cast && Cast->getType()->isArithmeticType() &&
                   !AST.hasSameUnqualifiedType(
                       Cast->getType(), Cast->IgnoreImpCasts()->getType())
               ? written(*Cast, Cast->getSubExpr())
               : Value;
  }

  Expr *asOperand(Expr *Inner) const {
    return isa<DeclRefExpr, MemberExpr, CXXThisExpr, CallExpr, ParenExpr,
               ArraySubscriptExpr>(Inner->IgnoreImpCasts())
               ? Inner
               : enclosed(Inner);
  }

  Expr *unary(Expr *Operand, UnaryOperatorKind Kind, const Expr &Like) const {
    return UnaryOperator::Create(AST, Operand, Kind, Like.getType(),
                                 Like.getValueKind(), OK_Ordinary, {}, false,
                                 {});
  }

  bool isThis(const Expr *Value) const {
    return Object && isa<CXXThisExpr>(Value->IgnoreParenImpCasts());
  }

  Expr *copy(const Expr *Old) {
    if (const VarDecl *Loaded = nullptr;
        isLoadOf(*Old, Loaded) && Values.count(Loaded)) {
      Expr *Value = Values[Loaded];
      if (auto *Temporary = dyn_cast<MaterializeTemporaryExpr>(Value))
        Value = Temporary->getSubExpr();
      if (Value->isPRValue())
        return asOperand(Value);
    }
    if (const auto *Name = dyn_cast<DeclRefExpr>(Old);
        Name && Values.count(Name->getDecl()))
      return asOperand(Values[Name->getDecl()]);
    bool IsPointer = Object && Object->getType()->isPointerType();
    if (isa<CXXThisExpr>(Old) && Object)
      return IsPointer ? asOperand(Object)
                       : enclosed(unary(asOperand(Object), UO_AddrOf, *Old));
    if (const auto *Unary = dyn_cast<UnaryOperator>(Old);
        Unary && Unary->getOpcode() == UO_Deref &&
        isThis(Unary->getSubExpr()) && !IsPointer)
      return asOperand(Object);
    if (const auto *Member = dyn_cast<MemberExpr>(Old)) {
      bool OnThis = isThis(Member->getBase());
      return MemberExpr::CreateImplicit(
          AST, OnThis ? asOperand(Object) : copy(Member->getBase()),
          OnThis ? IsPointer : Member->isArrow(), Member->getMemberDecl(),
          Old->getType(), Old->getValueKind(), Old->getObjectKind());
    }
    std::vector<Expr *> Parts;
    bool Changed = false;
    for (const Stmt *Part : Old->children())
      Changed |= Parts.emplace_back(copy(cast<Expr>(Part))) != Part;
    Expr *New = Changed ? rebuild(*Old, Parts) : shared(Old);
    return classifyCall(*New) == CallKind::Accessor
               ? enclosed(explicitly(Expander(cast<CallExpr>(*New)).run()))
               : New;
  }

  Expr *rebuild(const Expr &Old, ArrayRef<Expr *> Parts) const {
    QualType Type = Old.getType();
    ExprValueKind Kind = Old.getValueKind();
    if (const auto *Cast = dyn_cast<CastExpr>(&Old)) {
      if (isa<ImplicitCastExpr>(Cast))
        return ImplicitCastExpr::Create(AST, Type, Cast->getCastKind(),
                                        Parts[0], nullptr, Kind, {});
      return written(*Cast, Parts[0]);
    }
    if (const auto *Binary = dyn_cast<BinaryOperator>(&Old))
      return BinaryOperator::Create(AST, Parts[0], Parts[1],
                                    Binary->getOpcode(), Type, Kind,
                                    OK_Ordinary, {}, {});
    if (const auto *Unary = dyn_cast<UnaryOperator>(&Old))
      return unary(Parts[0], Unary->getOpcode(), Old);
    if (isa<ArraySubscriptExpr>(Old))
      return new (AST)
          ArraySubscriptExpr(Parts[0], Parts[1], Type, Kind, OK_Ordinary, {});
    if (isa<ConditionalOperator>(Old))
      return new (AST) ConditionalOperator(Parts[0], {}, Parts[1], {}, Parts[2],
                                           Type, Kind, OK_Ordinary);
    if (const auto *Operator = dyn_cast<CXXOperatorCallExpr>(&Old))
      return CXXOperatorCallExpr::Create(AST, Operator->getOperator(), Parts[0],
                                         Parts.drop_front(), Type, Kind, {},
                                         {});
    if (isa<CXXMemberCallExpr>(Old))
      return CXXMemberCallExpr::Create(AST, Parts[0], Parts.drop_front(), Type,
                                       Kind, {}, {});
    if (isa<CallExpr>(Old))
      return CallExpr::Create(AST, Parts[0], Parts.drop_front(), Type, Kind, {},
                              {});
    return enclosed(Parts[0]);
  }

  const CallExpr &Call;
  const FunctionDecl &Callee;
  ASTContext &AST;
  Expr *Object = nullptr;
  std::map<const Decl *, Expr *> Values;
};

} // namespace

const Expr *expansionOf(const Expr &Call) {
  CallKind Kind = classifyCall(Call);
  if (Kind != CallKind::Accessor &&
      (Kind != CallKind::Pure || !isAccessorCall(Call)))
    return nullptr;
  return Expander(cast<CallExpr>(Call)).run();
}

const Expr *expansionAtOrigin(const Expr &Call, int Raised) {
  Expander Moved(cast<CallExpr>(Call));
  Moved.moveToOrigin(Raised);
  return Moved.run();
}

} // namespace loopsmith::assist
