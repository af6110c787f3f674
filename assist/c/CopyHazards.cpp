#include "assist/c/CopyHazards.h"

#include "assist/c/KnownCalls.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"

using namespace clang;

namespace loopsmith::assist {

/// Whether a macro's own text names a variable in the size of an array.
static bool hasHiddenSize(QualType Type, const CopyContext &At) {
  bool Found = false;
  for (const clang::Expr *Size : sizesOf(Type, At.Owner.AST))
    forEachPart(*Size, [&](const clang::Stmt &Part) {
      Found |= isa<DeclRefExpr>(Part) &&
               At.Owner.AST.getSourceManager().isBeforeInTranslationUnit(
                   At.Outermost->getBeginLoc(), Part.getBeginLoc()) &&
               !At.Owner.File->typedAt(Part.getBeginLoc());
    });

  return Found;
}

/// The types that \p Code itself writes out.
static std::vector<QualType> typesIn(const clang::Stmt &Code) {
  if (isa<ExplicitCastExpr, CompoundLiteralExpr>(Code))
    return {cast<clang::Expr>(Code).getType()};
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
static bool definesClass(const clang::Stmt &Code) {
  const auto *Declarations = dyn_cast<DeclStmt>(&Code);
  return Declarations &&
         llvm::any_of(Declarations->decls(), llvm::IsaPred<CXXRecordDecl>);
}

static bool hasLoopJump(const clang::Stmt &Code) {
  return isa<BreakStmt, ContinueStmt>(Code) ||
         llvm::any_of(partsOf(Code), [](const clang::Stmt *Part) {
           return hasLoopJump(*Part);
         });
}

void addCopyHazards(const CopyContext &At, const clang::Stmt &Own, Stmt &Into) {
  const ASTContext &AST = At.Owner.AST;
  const FileText *File = At.Owner.File;
  const ExprLowering &Values = At.Values;
  forEachPart(Own, [&](const clang::Stmt &Code) {
    auto Add = [&](const Twine &What, Rule Broken) {
      Into.Hazards.push_back(
          {Hazard::Copying, What.str(), Values.lineOf(Code), Broken});
    };
    if (isa<IntegerLiteral>(Code) && Code.getBeginLoc().isMacroID() &&
        Lexer::getImmediateMacroName(Code.getBeginLoc(), AST.getSourceManager(),
                                     AST.getLangOpts()) == "__COUNTER__")
      Add("the use of __COUNTER__", Rule::Macro);
    if (isa<DeclStmt>(Code))
      for (const Decl *Each : llvm::cast<DeclStmt>(Code).decls())
        if (const auto *Named = dyn_cast<VarDecl>(Each);
            Named && Named->isStaticLocal())
          Add("the static variable '" + Named->getName() + "'",
              Rule::StaticLocal);
    if (definesClass(Code))
      Add("the definition of a class", Rule::StaticLocal);
    if (isa<StmtExpr>(Code) && hasLoopJump(Code))
      Add("the jump out of an expression", Rule::EarlyExit);
    if (File && At.Outermost && llvm::any_of(typesIn(Code), [&](QualType Each) {
          return hasHiddenSize(Each, At);
        }))
      Add("the variable-length array in a macro", Rule::Macro);
    if (isa<LabelStmt>(Code) && &Code != &Own)
      Add("the label", Rule::Label);
    // Each copy of a lambda has another type, and so calls another instance
    // of a template, with static variables of its own.
    if (const auto *Call = dyn_cast<CallExpr>(&Code);
        Call && Call->getDirectCallee() &&
        !Call->getDirectCallee()->isInStdNamespace())
      for (const clang::Expr *Each : Call->arguments())
        if (const CXXRecordDecl *Class = Each->getType()->getAsCXXRecordDecl();
            Class && Class->isLambda() &&
            Call->getDirectCallee()->getDeclContext() != Class &&
            At.Outermost &&
            AST.getSourceManager().isBeforeInTranslationUnit(
                At.Outermost->getBeginLoc(), Class->getLocation()))
          Add("the lambda that is passed on", Rule::StaticLocal);
    if (const auto *Text = dyn_cast<StringLiteral>(&Code);
        Text && File &&
        Values.textOf(File->spanOf(Text->getSourceRange())).contains("R\"") &&
        Into.Written.contains('\n'))
      Add("the raw string", Rule::Preprocessor);
    const NamedDecl *Named = nullptr;
    if (const auto *Name = dyn_cast<DeclRefExpr>(&Code))
      Named = Name->getDecl();
    if (const auto *Member = dyn_cast<MemberExpr>(&Code))
      Named = Member->getMemberDecl();
    if (!isa_and_nonnull<VarDecl, FieldDecl>(Named) || !Named->getIdentifier())
      return;
    // Compilers take its address to differ from all others, so no test helps.
    if (hasOtherSymbol(*Named))
      Add("the alias '" + Named->getName() + "'", Rule::MayAlias);
    // After `#define n (n - 1)`, new code cannot name the variable.
    else if (File &&
             File->isReplaced(*Named->getIdentifier(), Code.getBeginLoc()))
      Add("the name '" + Named->getName() + "', which is also a macro,",
          Rule::Macro);
  });
}

} // namespace loopsmith::assist
