#include "assist/c/KnownCalls.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/Builtins.h"

using namespace clang;

namespace loopsmith::assist {

constexpr unsigned DeepestPureCall = 6;

static bool isPure(const FunctionDecl &Callee, unsigned Depth);

/// Whether \p Code only computes on its function's own variables.
static bool isSelfContained(const Stmt *Code, unsigned Depth) {
  if (!Code)
    return true;
  if (const auto *Call = dyn_cast<CallExpr>(Code))
    return Call->getDirectCallee() &&
           isPure(*Call->getDirectCallee(), Depth + 1) &&
           llvm::all_of(Call->arguments(), [&](const Expr *Argument) {
             return isSelfContained(Argument, Depth);
           });
  if (const auto *Name = dyn_cast<DeclRefExpr>(Code)) {
    const auto *Variable = dyn_cast<VarDecl>(Name->getDecl());
    QualType Type = Name->getDecl()->getType();
    return Type->isArithmeticType() && !Type.isVolatileQualified() &&
           (!Variable || Variable->hasLocalStorage() ||
            Type.isConstQualified());
  }
  if (const auto *Value = dyn_cast<Expr>(Code);
      Value && !Value->getType()->isArithmeticType())
    return false;
  return isa<CompoundStmt, ReturnStmt, IfStmt, DeclStmt, ForStmt, NullStmt,
             IntegerLiteral, FloatingLiteral, ParenExpr, CastExpr,
             UnaryOperator, BinaryOperator, ConditionalOperator,
             ExprWithCleanups, MaterializeTemporaryExpr>(Code) &&
         llvm::all_of(Code->children(), [&](const Stmt *Part) {
           return isSelfContained(Part, Depth);
         });
}

static bool isPure(const FunctionDecl &Callee, unsigned Depth) {
  bool TakesNumbers = llvm::all_of(Callee.parameters(), [](auto *Parameter) {
    QualType Type = Parameter->getType();
    return Type.getNonReferenceType()->isArithmeticType() &&
           (!Type->isReferenceType() ||
            Type.getNonReferenceType().isConstQualified());
  });
  const auto *Method = dyn_cast<CXXMethodDecl>(&Callee);
  if (!TakesNumbers || Callee.isVariadic() || (Method && !Method->isStatic()))
    return false;
  // The order in which math functions set errno is no result.
  const Builtin::Context &Builtins = Callee.getASTContext().BuiltinInfo;
  if (unsigned Id = Callee.getBuiltinID())
    return Builtins.isConst(Id) ||
           Builtins.isConstWithoutErrnoAndExceptions(Id) ||
           Builtins.isConstWithoutExceptions(Id);
  if (Callee.isInStdNamespace() && Callee.getIdentifier() &&
      llvm::is_contained({"min", "max", "clamp"}, Callee.getName()))
    return true;
  if (!Callee.getReturnType()->isArithmeticType())
    return false;
  return Callee.hasAttr<ConstAttr>() ||
         (Depth < DeepestPureCall && Callee.getBody() && !Callee.isWeak() &&
          isSelfContained(Callee.getBody(), Depth));
}

static CallKind classifyMethod(const CXXMethodDecl &Method, const Expr &Call) {
  bool IsOperator = isa<CXXOperatorCallExpr>(Call);
  if (IsOperator && Method.isTrivial() &&
      (Method.isCopyAssignmentOperator() || Method.isMoveAssignmentOperator()))
    return CallKind::Assignment;
  const CXXRecordDecl &Class = *Method.getParent();
  if (!Class.isInStdNamespace() || !Class.getIdentifier())
    return CallKind::Unknown;
  // vector<bool> hands out proxies, not references.
  bool IsElement = IsOperator && Call.isLValue() &&
                   Method.getOverloadedOperator() == OO_Subscript;
  if (Class.getName() == "array" && IsElement)
    return CallKind::ArrayElement;
  if (Class.getName() != "vector")
    return CallKind::Unknown;
  if (IsElement)
    return CallKind::VectorElement;
  std::string Name = Method.getNameAsString();
  return Name == "size"   ? CallKind::VectorSize
         : Name == "data" ? CallKind::VectorData
                          : CallKind::Unknown;
}

CallKind classifyCall(const Expr &Value) {
  if (const auto *Construct = dyn_cast<CXXConstructExpr>(&Value))
    return Construct->getConstructor()->isTrivial() ? CallKind::Pure
                                                    : CallKind::Unknown;
  const auto *Call = dyn_cast<CallExpr>(&Value);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (!Callee)
    return CallKind::Unknown;
  if (const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
      Method && !Method->isStatic())
    return classifyMethod(*Method, Value);
  return isa<DeclRefExpr>(Call->getCallee()->IgnoreParenImpCasts()) &&
                 isPure(*Callee, 0)
             ? CallKind::Pure
             : CallKind::Unknown;
}

const Expr &containerOf(const Expr &Call) {
  if (const auto *Member = dyn_cast<CXXMemberCallExpr>(&Call))
    return *Member->getImplicitObjectArgument();
  return *cast<CallExpr>(Call).getArg(0);
}

} // namespace loopsmith::assist
