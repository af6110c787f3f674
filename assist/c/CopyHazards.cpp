#include "assist/c/CopyHazards.h"

#include "assist/c/KnownCalls.h"
#include "assist/c/MathErrors.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Lex/Lexer.h"

using namespace clang;

namespace loopsmith::assist {

static bool isCounterMacro(const Stmt &Code, const ASTContext &AST) {
  return isa<IntegerLiteral>(Code) && Code.getBeginLoc().isMacroID() &&
         Lexer::getImmediateMacroName(Code.getBeginLoc(),
                                      AST.getSourceManager(),
                                      AST.getLangOpts()) == "__COUNTER__";
}

/// Each copy of a lambda has another type, and so calls another instance of a
/// template, with static variables of its own.
static bool passesLambda(const CallExpr &Call, const ValueModel &Model) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  return Callee && !Callee->isInStdNamespace() &&
         llvm::any_of(Call.arguments(), [&](const Expr *Each) {
           const CXXRecordDecl *Class = Each->getType()->getAsCXXRecordDecl();
           return Class && Class->isLambda() &&
                  Callee->getDeclContext() != Class &&
                  Model.isInNest(Class->getLocation());
         });
}

/// Whether a macro's own text names a variable in the size of an array.
static bool hasHiddenSize(QualType Type, const EffectState &State) {
  bool Found = false;
  while (!Type.isNull() && Type->isVariablyModifiedType()) {
    const ArrayType *Array = State.Context.AST.getAsArrayType(Type);
    const auto *Sized = dyn_cast_or_null<VariableArrayType>(Array);
    if (Sized && Sized->getSizeExpr())
      forEachPart(*Sized->getSizeExpr(), [&](const Stmt &Part) {
        Found |= isa<DeclRefExpr>(Part) &&
                 State.Model.isInNest(Part.getBeginLoc()) &&
                 !State.Context.File.typedAt(Part.getBeginLoc());
      });
    Type = Array ? Array->getElementType() : Type->getPointeeType();
  }
  return Found;
}

/// The types that \p Code itself writes out.
static std::vector<QualType> typesIn(const Stmt &Code) {
  if (isa<ExplicitCastExpr, CompoundLiteralExpr>(Code))
    return {cast<Expr>(Code).getType()};
  if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(&Code))
    return {Size->getTypeOfArgument()};
  std::vector<QualType> Types;
  if (const auto *Declarations = dyn_cast<DeclStmt>(&Code))
    for (const Decl *Each : Declarations->decls()) {
      if (const auto *Variable = dyn_cast<VarDecl>(Each))
        Types.push_back(Variable->getType());
      if (const auto *Alias = dyn_cast<TypedefNameDecl>(Each))
        Types.push_back(Alias->getUnderlyingType());
    }
  return Types;
}

/// Each copy of a class has methods with static variables of their own.
static bool definesClass(const Stmt &Code) {
  const auto *Declarations = dyn_cast<DeclStmt>(&Code);
  return Declarations &&
         llvm::any_of(Declarations->decls(), llvm::IsaPred<CXXRecordDecl>);
}

std::optional<Hazard> copyHazardOf(const EffectState &State, const Stmt &Code) {
  const NestContext &Context = State.Context;
  auto Found = [&](const Twine &What, const char *Rule) {
    return Hazard{Hazard::Copying, What.str(), State.Model.lineOf(Code), Rule};
  };
  if (isCounterMacro(Code, Context.AST))
    return Found("the use of __COUNTER__", "macro");
  if (llvm::any_of(typesIn(Code),
                   [&](QualType Each) { return hasHiddenSize(Each, State); }))
    return Found("the variable-length array in a macro", "macro");
  if (definesClass(Code))
    return Found("the definition of a class", "static-local");
  if (const auto *Call = dyn_cast<CallExpr>(&Code);
      Call && passesLambda(*Call, State.Model))
    return Found("the lambda that is passed on", "static-local");
  if (const auto *Call = dyn_cast<CallExpr>(&Code);
      Call && !Context.Given.ErrnoUser.empty() && Call->getDirectCallee() &&
      mathErrorsIn(*Call))
    return Hazard{Hazard::Reordering,
                  "the call to '" + Call->getDirectCallee()->getNameAsString() +
                      "', which may set the 'errno' that " +
                      Context.Given.ErrnoUser + " uses,",
                  State.Model.lineOf(Code), "side-effect"};
  const NamedDecl *Named = nullptr;
  if (const auto *Name = dyn_cast<DeclRefExpr>(&Code))
    Named = Name->getDecl();
  if (const auto *Member = dyn_cast<MemberExpr>(&Code))
    Named = Member->getMemberDecl();
  if (!isa_and_nonnull<VarDecl, FieldDecl>(Named) || !Named->getIdentifier())
    return std::nullopt;
  // Compilers take its address to differ from all others, so no test helps.
  if (hasOtherSymbol(*Named))
    return Found("the alias '" + Named->getName() + "'", "may-alias");
  // After `#define n (n - 1)`, new code cannot name the variable.
  if (Context.File.isReplaced(*Named->getIdentifier(),
                              Context.Root.getBeginLoc()))
    return Found("the name '" + Named->getName() + "', which is also a macro,",
                 "macro");
  return std::nullopt;
}

} // namespace loopsmith::assist
