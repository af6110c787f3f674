#include "assist/c/Instances.h"

#include "assist/program/SourceUnit.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/QualTypeNames.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace loopsmith::assist {

/// Innermost first.
static std::vector<const TemplateParameterList *>
parametersOf(const FunctionDecl &Pattern) {
  std::vector<const TemplateParameterList *> Lists;
  for (const DeclContext *Scope = &Pattern; Scope;
       Scope = Scope->getLexicalParent()) {
    if (const auto *Own = cast<Decl>(Scope)->getDescribedTemplateParams())
      Lists.push_back(Own);
    // A member that is defined outside its class names the parameters anew.
    if (const auto *Function = dyn_cast<FunctionDecl>(Scope))
      for (unsigned I = Function->getNumTemplateParameterLists(); I-- > 0;)
        if (Function->getTemplateParameterList(I)->size())
          Lists.push_back(Function->getTemplateParameterList(I));
  }
  return Lists;
}

static std::vector<const TemplateArgumentList *>
argumentsOf(const FunctionDecl &Instance) {
  std::vector<const TemplateArgumentList *> Lists;
  for (const DeclContext *Scope = &Instance; Scope;
       Scope = Scope->getLexicalParent()) {
    const auto *Function = dyn_cast<FunctionDecl>(Scope);
    if (Function && Function->getTemplateSpecializationArgs())
      Lists.push_back(Function->getTemplateSpecializationArgs());
    if (Function && isa<CXXMethodDecl>(Function))
      Scope = Function->getDeclContext();
    if (const auto *Class = dyn_cast<ClassTemplateSpecializationDecl>(Scope);
        Class && !Class->isExplicitSpecialization())
      Lists.push_back(&Class->getTemplateInstantiationArgs());
  }
  return Lists;
}

static bool isDeclaredBefore(QualType Type, SourceLocation Use,
                             const ASTContext &AST) {
  while (!Type->getPointeeType().isNull())
    Type = Type->getPointeeType();
  const TagDecl *Tag = Type->getBaseElementTypeUnsafe()->getAsTagDecl();
  if (!Tag)
    return true;
  const Decl *First = Tag->getFirstDecl();
  if (const auto *Class = dyn_cast<ClassTemplateSpecializationDecl>(Tag)) {
    First = Class->getSpecializedTemplate()->getCanonicalDecl();
    for (const TemplateArgument &Each : Class->getTemplateArgs().asArray())
      if (Each.getKind() == TemplateArgument::Type &&
          !isDeclaredBefore(Each.getAsType(), Use, AST))
        return false;
  }
  return AST.getSourceManager().isBeforeInTranslationUnit(First->getLocation(),
                                                          Use);
}

/// Empty if the type has no name that holds everywhere.
static std::string nameOf(QualType Type, const ASTContext &AST,
                          SourceLocation Use) {
  PrintingPolicy Policy = AST.getPrintingPolicy();
  Policy.SuppressUnwrittenScope = true;
  std::string Name = TypeName::getFullyQualifiedName(Type, AST, Policy, true);
  const TagDecl *Tag = Type.getNonReferenceType()->getAsTagDecl();
  bool IsHidden = Tag && (Tag->getParentFunctionOrMethod() ||
                          Tag->getAccess() == AS_private ||
                          Tag->getAccess() == AS_protected);
  return IsHidden || StringRef(Name).contains('(') ||
                 !isDeclaredBefore(Type, Use, AST)
             ? ""
             : Name;
}

Expected<std::string> testForInstance(const FunctionDecl &Pattern,
                                      const FunctionDecl &Instance) {
  auto Parameters = parametersOf(Pattern);
  auto Arguments = argumentsOf(Instance);
  auto Untestable = [](const Twine &What) {
    return refuse(Rule::Template, "it is proved only for the instances in this "
                                  "build, and the patch cannot test for " +
                                      What);
  };
  if (Parameters.size() != Arguments.size())
    return Untestable("them");
  std::vector<std::string> Tests;
  for (auto [Names, Values] : llvm::zip(Parameters, Arguments))
    for (auto [Parameter, Value] : llvm::zip(*Names, Values->asArray())) {
      std::string Name = Parameter->getNameAsString();
      if (Name.empty() && !Parameter->isImplicit())
        continue;
      std::string Type;
      if (Value.getKind() == TemplateArgument::Type && !Parameter->isImplicit())
        Type = nameOf(Value.getAsType(), Pattern.getASTContext(),
                      Pattern.getBody()->getBeginLoc());
      if (!Type.empty())
        Tests.push_back("__is_same(" + Name + ", " + Type + ")");
      else if (Value.getKind() == TemplateArgument::Integral &&
               !Value.getIntegralType()->isEnumeralType())
        Tests.push_back(Name + " == " + toString(Value.getAsIntegral(), 10));
      else
        return Untestable("the argument for '" + Name + "'");
    }
  return Tests.empty() ? "true" : llvm::join(Tests, " && ");
}

} // namespace loopsmith::assist
