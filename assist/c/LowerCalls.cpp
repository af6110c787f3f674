// The part of ExprLowering for calls. Those of the standard library that are
// known become operations; any other is understood by its callee's summary.

#include "assist/c/KnownCalls.h"
#include "assist/c/LowerExpr.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace loopsmith::assist {

ExprPtr ExprLowering::argument(const clang::Expr &Code) {
  return Code.isGLValue() ? addressOf(Code) : lower(Code);
}

/// Whether \p Code does nothing with \p Named but load it.
static bool onlyLoads(const clang::Stmt &Code, const VarDecl &Named) {
  if (const auto *Cast = dyn_cast<ImplicitCastExpr>(&Code);
      Cast && Cast->getCastKind() == CK_LValueToRValue &&
      isa<DeclRefExpr>(Cast->getSubExpr()->IgnoreParens()))
    return true;
  if (const auto *Name = dyn_cast<DeclRefExpr>(&Code))
    return Name->getDecl() != &Named;
  return llvm::all_of(partsOf(Code), [&](const clang::Stmt *Part) {
    return onlyLoads(*Part, Named);
  });
}

/// The lambda must be a variable of the function that makes it, and see that
/// function's variables as they are at the call.
static bool seesCaller(const CXXMethodDecl &Operator, const CallExpr &Call) {
  const CXXRecordDecl &Closure = *Operator.getParent();
  if (Closure.capture_size() == 0)
    return true;
  const VarDecl *Object =
      isa<CXXOperatorCallExpr>(Call) ? variableOf(Call.getArg(0)) : nullptr;
  const auto *Maker = dyn_cast<FunctionDecl>(Closure.getDeclContext());
  if (!Object || !Maker || !Maker->getBody() ||
      Object->getDeclContext() != Maker || !Object->hasLocalStorage() ||
      !Object->getInit() ||
      !isa<LambdaExpr>(Object->getInit()->IgnoreUnlessSpelledInSource()))
    return false;
  return llvm::all_of(Closure.captures(), [&](const LambdaCapture &Each) {
    if (!Each.capturesVariable())
      return Each.getCaptureKind() == LCK_This;
    const auto *Named = dyn_cast<VarDecl>(Each.getCapturedVar());
    return Named && !Named->isInitCapture() &&
           Named->getDeclContext() == Maker &&
           (Each.getCaptureKind() == LCK_ByRef ||
            (Named->getType()->isScalarType() &&
             onlyLoads(*Maker->getBody(), *Named)));
  });
}

static std::shared_ptr<const Callee> calleeOf(const FunctionDecl &Function,
                                              bool IsKnown) {
  return std::make_shared<const Callee>(
      Callee{Function.getNameAsString(), linkNameOf(Function), false, false,
             IsKnown ? &Function : nullptr});
}

static ExprPtr objectOf(ExprPtr Lowered, const clang::Expr &Container,
                        const ASTContext &AST) {
  if (!Container.getType()->isPointerType())
    return Lowered;
  return makeExpr(Expr::Dereference,
                  typeOf(Container.getType()->getPointeeType(), AST),
                  {std::move(Lowered)});
}

ExprPtr ExprLowering::contentsOf(const clang::Expr &Container) {
  QualType Own = Container.getType()->isPointerType()
                     ? Container.getType()->getPointeeType()
                     : Container.getType();
  ExprPtr Object = objectOf(lower(Container), Container, AST);
  Type Pointer{Type::Pointer, 64};
  Pointer.Pointee = std::make_shared<const Type>(
      typeOf(Own->isArrayType() ? AST.getAsArrayType(Own)->getElementType()
                                : elementTypeOf(Own),
             AST));
  if (Object->Has.Is == Type::Array) {
    Expr First =
        *makeExpr(Expr::Element, *Pointer.Pointee, {Object, makeInteger(0)});
    First.Implicit = true;
    return makeExpr(Expr::Address, Pointer, {share(std::move(First))}, "data");
  }
  Expr Made = *makeExpr(
      Expr::Contents, Pointer, {Object},
      containerKind(Own) == Container::UniquePointer ? "get" : "data");
  Made.Owns = ownsElements(Own);
  return share(std::move(Made));
}

ExprPtr ExprLowering::lengthOf(const clang::Expr &Container) {
  Expr Made = *makeExpr(Expr::Inquiry, typeOf(AST.getSizeType(), AST),
                        {objectOf(lower(Container), Container, AST)});
  Made.Operator = Op::Size;
  if (Made[0].Has.Shape && Made[0].Has.Shape->front().Upper)
    Made.Value = *Made[0].Has.Shape->front().Upper + 1;
  return share(std::move(Made));
}

ExprPtr ExprLowering::elementOf(const clang::Expr &Container, ExprPtr Index,
                                QualType Element) {
  Expr Data = *contentsOf(Container);
  if (Data.Is == Expr::Address)
    return makeExpr(Expr::Element, typeOf(Element, AST),
                    {Data[0].Operands[0], std::move(Index)});
  // A pointer can take the container's place.
  Data.Written = Data.Use.Slot = Data[0].Use.Slot;
  return makeExpr(
      Expr::Dereference, typeOf(Element, AST),
      {makeOperation(Op::Add, {share(std::move(Data)), std::move(Index)})});
}

ExprPtr ExprLowering::iteratorCall(const CallExpr &Call) {
  const auto *Operator = dyn_cast<CXXOperatorCallExpr>(&Call);
  if (!Operator) {
    ExprPtr First = contentsOf(containerOf(Call));
    return Call.getDirectCallee()->getName().ends_with("begin")
               ? First
               : makeOperation(Op::Add, {First, lengthOf(containerOf(Call))});
  }
  std::vector<ExprPtr> Operands;
  for (const clang::Expr *Each : Call.arguments())
    Operands.push_back(lower(*Each));
  OverloadedOperatorKind Kind = Operator->getOperator();
  if (Kind == OO_Arrow)
    return makeExpr(Expr::Parentheses, Operands[0]->Has, Operands);
  if (Kind == OO_Star || Kind == OO_Subscript)
    return dereference(
        Kind == OO_Star ? Operands[0] : makeOperation(Op::Add, Operands), Call);
  bool Steps = Kind == OO_PlusPlus || Kind == OO_MinusMinus;
  Expr Made = start(Steps || Operator->isAssignmentOp() ? Expr::Assign
                                                        : Expr::Operation,
                    Call);
  Made.Operator = !Steps                ? operatorOf(Kind)
                  : Kind == OO_PlusPlus ? Op::Add
                                        : Op::Subtract;
  Made.Postfix = Steps && Operands.size() == 2;
  Made.Operands = Steps ? std::vector{Operands[0], makeInteger(1)} : Operands;
  return share(std::move(Made));
}

ExprPtr ExprLowering::libraryCall(const CallExpr &Call) {
  const FunctionDecl &Function = *Call.getDirectCallee();
  Expr Made = start(Expr::Intrinsic, Call);
  Made.Name = intern(Function.getQualifiedNameAsString());
  Made.Elemental = true;
  Made.Unnameable = !Function.getIdentifier() || isa<CXXMethodDecl>(Function);
  if (const auto *Method = dyn_cast<CXXMemberCallExpr>(&Call))
    Made.Operands.push_back(
        objectOf(lower(*Method->getImplicitObjectArgument()),
                 *Method->getImplicitObjectArgument(), AST));
  // The casts stand for the arguments of the template.
  const auto *Written =
      dyn_cast<DeclRefExpr>(Call.getCallee()->IgnoreParenImpCasts());
  for (const clang::Expr *Each : Call.arguments())
    Made.Operands.push_back(Written && Written->hasExplicitTemplateArgs()
                                ? withCast(lower(*Each))
                                : lower(*Each));
  StringRef Name = Function.getIdentifier() ? Function.getName() : "";
  if (Made.Operands.size() == 2 &&
      llvm::is_contained({"min", "max", "fmin", "fmax", "fminf", "fmaxf"},
                         Name) &&
      (Function.isInStdNamespace() || Function.getBuiltinID())) {
    Made.Is = Expr::Operation;
    Made.Operator = Name.contains("min") ? Op::Min : Op::Max;
  }
  if (Name == "__builtin_expect") {
    Made.Is = Expr::Parentheses;
    Made.Operands.resize(1);
  }
  return share(std::move(Made));
}

ExprPtr ExprLowering::call(const CallExpr &Call) {
  switch (classifyCall(Call)) {
  case CallKind::Pure:
    return libraryCall(Call);
  case CallKind::Iterator:
    return iteratorCall(Call);
  case CallKind::Assignment:
  case CallKind::Update: {
    Expr Made = start(Expr::Assign, Call);
    Made.Operator =
        operatorOf(llvm::cast<CXXOperatorCallExpr>(Call).getOperator());
    Made.Operands = {lower(*Call.getArg(0)), lower(*Call.getArg(1))};
    return share(std::move(Made));
  }
  case CallKind::ArrayElement:
  case CallKind::VectorElement:
    return elementOf(containerOf(Call), lower(*Call.getArg(1)), Call.getType());
  case CallKind::VectorSize:
    return lengthOf(containerOf(Call));
  case CallKind::VectorData:
    return contentsOf(containerOf(Call));
  case CallKind::Unknown:
    break;
  }
  const FunctionDecl *Function = Call.getDirectCallee();
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Function);
  const auto *Member = dyn_cast<CXXMemberCallExpr>(&Call);
  if (!Function ||
      (!Member && !isa<DeclRefExpr>(Call.getCallee()->IgnoreParenImpCasts())) ||
      (Member && !isa<MemberExpr>(Call.getCallee()->IgnoreParens())))
    return opaque(Call,
                  Function ? "the call to '" + Function->getNameAsString() + "'"
                           : "the indirect call");
  Expr Made = start(Expr::Call, Call);
  bool IsKnown = Function->hasPrototype() || Call.getNumArgs() == 0;
  if (Method)
    IsKnown = (!Method->isVirtual() || Method->hasAttr<FinalAttr>() ||
               Method->getParent()->isEffectivelyFinal()) &&
              !Method->isExplicitObjectMemberFunction() &&
              !(Method->isStatic() && isa<CXXOperatorCallExpr>(Call)) &&
              (!isLambdaCallOperator(Method) || seesCaller(*Method, Call));
  Made.Called = calleeOf(*Function, IsKnown);
  if (const auto *Name =
          dyn_cast<DeclRefExpr>(Call.getCallee()->IgnoreParenImpCasts());
      Name && !isa<CXXOperatorCallExpr>(Call)) {
    std::string Spelled;
    llvm::raw_string_ostream Stream(Spelled);
    Name->printPretty(Stream, nullptr, AST.getPrintingPolicy());
    Made.Name = intern(Spelled);
  }
  if (Member) {
    const auto &Selection =
        *llvm::cast<MemberExpr>(Call.getCallee()->IgnoreParens());
    Made.Unnameable =
        Selection.hasQualifier() || Selection.hasExplicitTemplateArgs();
    Made.Operands.push_back(argument(*Member->getImplicitObjectArgument()));
  }
  for (const clang::Expr *Each : Call.arguments())
    Made.Operands.push_back(argument(*Each));
  if (!Call.isGLValue())
    return share(std::move(Made));
  Made.Has = {Type::Pointer, 64};
  Expr Result = *dereference(share(std::move(Made)), Call, /*Implicit=*/true);
  Result.Written = Result.Use.Slot =
      File ? textOf(File->spanOf(Call.getSourceRange())) : "";
  return share(std::move(Result));
}

ExprPtr ExprLowering::construct(const CXXConstructExpr &Call,
                                const ExprPtr &Place) {
  const CXXConstructorDecl &Constructor = *Call.getConstructor();
  Expr Made = start(Expr::Intrinsic, Call);
  bool IsCopy =
      (Constructor.isTrivial() || !iteratedTypeOf(Call.getType()).isNull()) &&
      Call.getNumArgs() == 1;
  if (IsCopy || classifyCall(Call) == CallKind::Pure) {
    for (const clang::Expr *Each : Call.arguments())
      if (!isa<CXXDefaultArgExpr>(Each))
        Made.Operands.push_back(lower(*Each));
    Made.Unnameable = true;
    ExprPtr Value = IsCopy && Call.getParenOrBraceRange().isInvalid()
                        ? Made.Operands[0]
                        : share(std::move(Made));
    return Place ? makeAssignment(Place, Value) : Value;
  }
  Made.Is = Expr::Call;
  Made.Unnameable = true;
  Made.Called = calleeOf(Constructor, true);
  Made.Operands = {makeExpr(Expr::Address, {Type::Pointer, 64},
                            {Place ? Place
                                   : makeExpr(Expr::Temporary, Made.Has,
                                              {makeExpr(Expr::Absent, {})})})};
  for (const clang::Expr *Each : Call.arguments())
    Made.Operands.push_back(argument(*Each));
  return share(std::move(Made));
}

ExprPtr ExprLowering::initialize(ExprPtr Place, const clang::Expr &Value) {
  if (const auto *Call = dyn_cast<CXXConstructExpr>(Value.IgnoreImplicit());
      Call && !Value.getType()->isArrayType())
    return construct(*Call, Place);
  return Value.isGLValue() ? opaque(Value, "the reference member")
                           : makeAssignment(std::move(Place), lower(Value));
}

} // namespace loopsmith::assist
