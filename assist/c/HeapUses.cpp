// Recognizes the statements that get and return memory for numbers.

#include "assist/c/CDialect.h"

#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"

namespace loopsmith::assist {

using clang::BinaryOperator, clang::CallExpr,
    clang::ClassTemplateSpecializationDecl, clang::CXXConstructExpr,
    clang::CXXDefaultArgExpr, clang::CXXDeleteExpr, clang::CXXNewExpr,
    clang::CXXRecordDecl, clang::DeclRefExpr, clang::DeclStmt,
    clang::FunctionDecl, clang::QualType, clang::VarDecl;
using llvm::dyn_cast, llvm::isa;

static bool isNumber(QualType Has) {
  return Has->isArithmeticType() && !Has->isBooleanType() &&
         !Has.isVolatileQualified();
}

static bool isLibraryCall(const clang::Expr &Code, StringRef Name) {
  const auto *Call = dyn_cast<CallExpr>(&Code);
  const FunctionDecl *Called = Call ? Call->getDirectCallee() : nullptr;
  return Called && Called->isExternC() && !Called->hasBody() &&
         Call->getNumArgs() == 1 && Called->getIdentifier() &&
         Called->getName() == Name;
}

static bool isAllocation(const clang::Expr &Value) {
  const auto *New = dyn_cast<CXXNewExpr>(Value.IgnoreParenCasts());
  return New ? New->isArray() && !New->hasInitializer() &&
                   !New->getNumPlacementArgs() &&
                   isNumber(New->getAllocatedType())
             : isLibraryCall(*Value.IgnoreParenCasts(), "malloc");
}

static const VarDecl *pointerIn(const clang::Expr &Value) {
  const auto *Name = dyn_cast<DeclRefExpr>(Value.IgnoreParenCasts());
  const auto *Named = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  return Named && Named->getType()->isPointerType() ? Named : nullptr;
}

static bool isVectorOfNumbers(QualType Has) {
  const auto *Class = llvm::dyn_cast_or_null<ClassTemplateSpecializationDecl>(
      Has->getAsCXXRecordDecl());
  if (!Class || Has.hasQualifiers() || !Class->isInStdNamespace() ||
      Class->getName() != "vector" || Class->getTemplateArgs().size() != 2)
    return false;
  const CXXRecordDecl *Allocator =
      Class->getTemplateArgs()[1].getAsType()->getAsCXXRecordDecl();
  return isNumber(Class->getTemplateArgs()[0].getAsType()) && Allocator &&
         Allocator->isInStdNamespace() && Allocator->getName() == "allocator";
}

/// For a vector that starts empty, or with a length and perhaps a value.
static std::optional<HeapUse> vectorUse(const CProcedure &Owner,
                                        const VarDecl &Named) {
  const auto *Made =
      dyn_cast<CXXConstructExpr>(Named.getInit()->IgnoreImplicit());
  std::optional<Span> Type =
      Owner.File->spanOf({Named.getBeginLoc(), Named.getTypeSpecEndLoc()});
  if (!Made || !Type || Named.getInitStyle() != VarDecl::CallInit ||
      Named.hasAttrs() || Named.getType()->getContainedDeducedType())
    return std::nullopt;
  std::vector<std::string> Given;
  for (const clang::Expr *Each : Made->arguments()) {
    if (isa<CXXDefaultArgExpr>(Each))
      break;
    std::optional<Span> Text = Owner.File->spanOf(Each->getSourceRange());
    if (!Text || !Each->getType()->isArithmeticType())
      return std::nullopt;
    Given.push_back(Owner.File->textOf(*Text).str());
  }
  return HeapUse{HeapUse::Constructs,
                 {Owner.variableOf(Named)},
                 Owner.File->textOf(*Type).str(),
                 Given.empty() ? "clear()"
                               : "assign(" + Given[0] + ", " +
                                     (Given.size() > 1 ? Given[1] : "0") + ")"};
}

std::optional<HeapUse> CDialect::heapUseOf(const Stmt &Code) const {
  const auto *Parsed = static_cast<const clang::Stmt *>(Code.Origin);
  if (!Parsed || Code.Is != Stmt::Simple || Code.Written.empty() || !Owner.File)
    return std::nullopt;
  const VarDecl *Allocated = nullptr, *Freed = nullptr;
  if (const auto *All = dyn_cast<DeclStmt>(Parsed)) {
    const auto *Named =
        All->isSingleDecl() ? dyn_cast<VarDecl>(All->getSingleDecl()) : nullptr;
    if (!Named || !Named->hasLocalStorage() || !Named->getInit())
      return std::nullopt;
    if (isVectorOfNumbers(Named->getType()))
      return vectorUse(Owner, *Named);
    if (Named->getType()->isPointerType() && !Named->hasAttrs() &&
        isAllocation(*Named->getInit()))
      Allocated = Named;
  } else if (const auto *Assignment = dyn_cast<BinaryOperator>(Parsed)) {
    if (Assignment->getOpcode() == clang::BO_Assign &&
        isAllocation(*Assignment->getRHS()))
      Allocated = pointerIn(*Assignment->getLHS());
  } else if (const auto *Delete = dyn_cast<CXXDeleteExpr>(Parsed)) {
    if (Delete->isArrayForm() && !Delete->getDestroyedType().isNull() &&
        isNumber(Delete->getDestroyedType()))
      Freed = pointerIn(*Delete->getArgument());
  } else if (const auto *Call = dyn_cast<CallExpr>(Parsed)) {
    if (isLibraryCall(*Call, "free"))
      Freed = pointerIn(*Call->getArg(0));
  }
  if (!Allocated && !Freed)
    return std::nullopt;
  return HeapUse{Allocated ? HeapUse::Allocates : HeapUse::Frees,
                 {Owner.variableOf(Allocated ? *Allocated : *Freed)}};
}

} // namespace loopsmith::assist
