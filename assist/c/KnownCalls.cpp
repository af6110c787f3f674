#include "assist/c/KnownCalls.h"

#include "assist/c/Variables.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringSwitch.h"
#include <set>

using namespace clang;

namespace loopsmith::assist {

static const ClassTemplateSpecializationDecl *standardClassOf(QualType Type) {
  const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
      Type.getNonReferenceType()->getAsCXXRecordDecl());
  return Class && Class->isInStdNamespace() &&
                 Class->getTemplateArgs().size() > 0 &&
                 Class->getTemplateArgs()[0].getKind() == TemplateArgument::Type
             ? Class
             : nullptr;
}

static QualType argumentOf(QualType Type, unsigned Index) {
  return standardClassOf(Type)->getTemplateArgs()[Index].getAsType();
}

Container containerKind(QualType Type) {
  const auto *Class = standardClassOf(Type);
  if (!Class)
    return Container::None;
  // vector<bool> hands out proxies, not references.
  QualType Element = argumentOf(Type, 0);
  if (Class->getName() == "vector" && !Element->isBooleanType())
    return Container::Vector;
  if (Class->getName() == "unique_ptr" && Element->isArrayType())
    return Container::UniquePointer;
  return llvm::StringSwitch<Container>(Class->getName())
      .Case("array", Container::Array)
      .Case("span", Container::Span)
      .Default(Container::None);
}

QualType elementTypeOf(QualType Type) {
  QualType Element = argumentOf(Type, 0);
  Container Kind = containerKind(Type);
  if (Kind == Container::UniquePointer)
    return standardClassOf(Type)
        ->getASTContext()
        .getAsArrayType(Element)
        ->getElementType();
  return Kind != Container::Span && Type.isConstQualified()
             ? Element.withConst()
             : Element;
}

bool ownsElements(QualType Type) {
  Container Kind = containerKind(Type);
  if (Kind != Container::Vector && Kind != Container::UniquePointer)
    return false;
  const auto *Policy = standardClassOf(argumentOf(Type, 1));
  return Policy &&
         llvm::is_contained({"allocator", "default_delete"}, Policy->getName());
}

QualType complexPartOf(QualType Type) {
  const auto *Class = standardClassOf(Type);
  return Class && Class->getName() == "complex" &&
                 argumentOf(Type, 0)->isRealFloatingType()
             ? argumentOf(Type, 0)
             : QualType();
}

/// A number, taken by value or by a reference to const.
static bool isNumber(const ParmVarDecl *Parameter) {
  QualType Type = Parameter->getType(), Value = Type.getNonReferenceType();
  return (Value->isArithmeticType() || !complexPartOf(Value).isNull()) &&
         (!Type->isReferenceType() || Value.isConstQualified());
}

static bool isOnComplex(const CXXMethodDecl &Method) {
  return !complexPartOf(
              Method.getASTContext().getCanonicalTagType(Method.getParent()))
              .isNull() &&
         llvm::all_of(Method.parameters(), isNumber);
}

static bool isInLibrary(const Decl &Declared) {
  return Declared.getASTContext().getSourceManager().isInSystemHeader(
      Declared.getLocation());
}

bool hasOtherSymbol(const NamedDecl &Named) {
  return llvm::any_of(Named.redecls(), [](const Decl *Each) {
    return !isInLibrary(*Each) &&
           (Each->hasAttr<AliasAttr>() || Each->hasAttr<WeakRefAttr>() ||
            Each->hasAttr<AsmLabelAttr>());
  });
}

bool isReplaceable(const FunctionDecl &Function) {
  const FunctionDecl &Last = *Function.getMostRecentDecl();
  // In a shared library, the program's own definition takes its place.
  bool Interposable =
      Function.getASTContext().getLangOpts().SemanticInterposition &&
      Last.isExternallyVisible() && Last.getVisibility() == DefaultVisibility &&
      !Last.isTemplateInstantiation() &&
      llvm::none_of(Last.redecls(),
                    [](auto *Each) { return Each->isInlined(); });
  return Interposable || Last.isWeak() || hasOtherSymbol(Function) ||
         (Last.isMultiVersion() && !Last.isTargetClonesMultiVersion());
}

/// Clang takes a function for the library's by its name and type alone, but a
/// program may have a `y1` or a `sin` of its own.
static bool isLibraryFunction(const FunctionDecl &Callee) {
  const FunctionDecl *Definition = Callee.getDefinition();
  return (!Definition || isInLibrary(*Definition)) && !hasOtherSymbol(Callee) &&
         (Callee.isImplicit() ||
          llvm::any_of(Callee.redecls(), [](const Decl *Each) {
            return !Each->isImplicit() && isInLibrary(*Each);
          }));
}

static bool isPure(const FunctionDecl &Callee) {
  bool TakesNumbers = llvm::all_of(Callee.parameters(), isNumber);
  const auto *Method = dyn_cast<CXXMethodDecl>(&Callee);
  if (!TakesNumbers || Callee.isVariadic() || (Method && !Method->isStatic()))
    return false;
  // Where a file reads errno, these keep their order.
  const Builtin::Context &Builtins = Callee.getASTContext().BuiltinInfo;
  if (unsigned Id = Callee.getBuiltinID(); Id && isLibraryFunction(Callee))
    return Builtins.isConst(Id) ||
           Builtins.isConstWithoutErrnoAndExceptions(Id) ||
           Builtins.isConstWithoutExceptions(Id);
  if (Callee.isInStdNamespace() && Callee.getIdentifier() &&
      llvm::is_contained({"min", "max", "clamp"}, Callee.getName()))
    return true;
  if (Callee.isInStdNamespace() &&
      (!complexPartOf(Callee.getReturnType()).isNull() ||
       llvm::any_of(Callee.parameters(), [](const ParmVarDecl *Each) {
         return !complexPartOf(Each->getType()).isNull();
       })))
    return !Callee.getReturnType()->isReferenceType();
  if (!Callee.getReturnType()->isArithmeticType())
    return false;
  const auto *Promise = Callee.getAttr<ConstAttr>();
  return Promise && !Promise->isImplicit();
}

QualType iteratedTypeOf(QualType Type) {
  const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
      Type.getNonReferenceType()->getAsCXXRecordDecl());
  if (!Class || !isInLibrary(*Class->getSpecializedTemplate()) ||
      !llvm::is_contained({"__normal_iterator", "__wrap_iter"},
                          Class->getName()))
    return {};
  return Class->getTemplateArgs()[0].getAsType()->getPointeeType();
}

static bool isOnIterator(const CallExpr &Call) {
  const auto *Operator = dyn_cast<CXXOperatorCallExpr>(&Call);
  return Operator && isInLibrary(*Call.getDirectCallee()) &&
         !iteratedTypeOf(Call.getArg(0)->getType()).isNull() &&
         Operator->getOperator() != OO_Spaceship &&
         Operator->getOperator() != OO_Comma;
}

static CallKind classifyMethod(const CXXMethodDecl &Method,
                               const clang::Expr &Call) {
  bool IsOperator = isa<CXXOperatorCallExpr>(Call);
  if (IsOperator && Method.isTrivial() &&
      (Method.isCopyAssignmentOperator() || Method.isMoveAssignmentOperator()))
    return CallKind::Assignment;
  if (isOnComplex(Method))
    return Method.isConst() ? CallKind::Pure
           : IsOperator     ? CallKind::Update
                            : CallKind::Unknown;
  Container Kind = containerKind(
      Method.getASTContext().getCanonicalTagType(Method.getParent()));
  if (Kind == Container::None)
    return CallKind::Unknown;
  if (IsOperator && Method.getOverloadedOperator() == OO_Subscript)
    return Kind == Container::Array ? CallKind::ArrayElement
                                    : CallKind::VectorElement;
  if (Method.getIdentifier() &&
      llvm::is_contained({"begin", "end", "cbegin", "cend"}, Method.getName()))
    return CallKind::Iterator;
  return llvm::StringSwitch<CallKind>(Method.getNameAsString())
      .Case("size", CallKind::VectorSize)
      .Cases({"data", "get"}, CallKind::VectorData)
      .Default(CallKind::Unknown);
}

CallKind classifyCall(const clang::Expr &Value) {
  if (const auto *Construct = dyn_cast<CXXConstructExpr>(&Value))
    return Construct->getConstructor()->isTrivial() ||
                   !iteratedTypeOf(Construct->getType()).isNull() ||
                   isOnComplex(*Construct->getConstructor())
               ? CallKind::Pure
               : CallKind::Unknown;
  const auto *Call = dyn_cast<CallExpr>(&Value);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (!Callee)
    return CallKind::Unknown;
  if (isOnIterator(*Call))
    return CallKind::Iterator;
  if (const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
      Method && !Method->isStatic())
    return classifyMethod(*Method, Value);
  return isa<DeclRefExpr>(Call->getCallee()->IgnoreParenImpCasts()) &&
                 isPure(*Callee)
             ? CallKind::Pure
             : CallKind::Unknown;
}

const clang::Expr &containerOf(const clang::Expr &Call) {
  if (const auto *Member = dyn_cast<CXXMemberCallExpr>(&Call))
    return *Member->getImplicitObjectArgument();
  return *cast<CallExpr>(Call).getArg(0);
}

} // namespace loopsmith::assist
