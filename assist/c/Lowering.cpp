#include "assist/c/Lowering.h"

#include "assist/c/KnownCalls.h"
#include "assist/c/LowerStmt.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace loopsmith::assist {

static Type arrayOf(std::optional<int64_t> Length) {
  Type Made{Type::Array};
  Made.Shape = std::make_shared<const std::vector<ArrayBounds>>(
      1, ArrayBounds{0, Length ? std::optional(*Length - 1) : std::nullopt});
  return Made;
}

static Type plainTypeOf(QualType Given, const ASTContext &AST,
                        bool WithPointee) {
  if (Given->isDependentType())
    return {};
  QualType Iterated = iteratedTypeOf(Given);
  if (Given->isPointerType() || !Iterated.isNull()) {
    Type Made{Type::Pointer, 64};
    Made.IsIterator = !Iterated.isNull();
    QualType Target = Iterated.isNull() ? Given->getPointeeType() : Iterated;
    if (WithPointee && Target->isObjectType() && !Target->isIncompleteType())
      Made.Pointee =
          std::make_shared<const Type>(plainTypeOf(Target, AST, false));
    return Made;
  }
  if (const ConstantArrayType *Sized = AST.getAsConstantArrayType(Given))
    return arrayOf(Sized->getZExtSize());
  if (Given->isArrayType())
    return arrayOf(std::nullopt);
  if (containerKind(Given) == Container::Array && !Given->isIncompleteType())
    return arrayOf(
        AST.getTypeSize(Given) /
        std::max<uint64_t>(AST.getTypeSize(elementTypeOf(Given)), 1));
  if (Given->isIntegralOrUnscopedEnumerationType() &&
      !Given->isIncompleteType()) {
    Type Made{Type::Integer, AST.getIntWidth(Given),
              Given->isUnsignedIntegerOrEnumerationType()};
    Made.Wraps = Made.Unsigned || AST.getLangOpts().isSignedOverflowDefined();
    Made.Name =
        intern(Given.getCanonicalType().getUnqualifiedType().getAsString(
            AST.getPrintingPolicy()));
    return Made;
  }
  if (Given->isAnyComplexType() || !complexPartOf(Given).isNull() ||
      Given->isRealFloatingType())
    return {Given->isRealFloatingType() ? Type::Real : Type::Complex,
            Given->isIncompleteType() ? 0 : unsigned(AST.getTypeSize(Given))};
  return {Given->isRecordType() ? Type::Record : Type::Other};
}

Type typeOf(QualType Given, const ASTContext &AST) {
  if (Given.isNull())
    return {};
  Given = Given.getNonReferenceType();
  Type Made = plainTypeOf(Given, AST, true);
  Made.Const = Given.isConstQualified();
  Made.Volatile = Given.isVolatileQualified() || Given->isAtomicType();
  return Made;
}

std::string linkNameOf(const FunctionDecl &Function) {
  if (!Function.isExternallyVisible() || Function.isTemplateInstantiation() ||
      Function.getPrimaryTemplate())
    return Function.getNameAsString() + "@" +
           llvm::utohexstr(
               reinterpret_cast<uintptr_t>(Function.getCanonicalDecl()));
  if (Function.isExternC())
    return Function.getNameAsString();
  return Function.getQualifiedNameAsString() + " " +
         Function.getType().getCanonicalType().getAsString();
}

CProcedures::CProcedures(const Catalogue &Unit, ProjectIndex *Index,
                         std::string File, Doubter Doubt)
    : Unit(Unit), Index(Index), File(std::move(File)), Doubt(std::move(Doubt)) {
}

CProcedures::~CProcedures() = default;

const CProcedure &CProcedures::of(const FunctionDecl &Function) {
  std::unique_ptr<CProcedure> &Own = Lowered[&Function];
  if (!Own)
    Own = std::make_unique<CProcedure>(*this, Function);
  return *Own;
}

Definition CProcedures::define(const FunctionDecl &Declared,
                               bool ForOtherFile) {
  auto [Entry, IsNew] =
      Definitions.try_emplace({Declared.getCanonicalDecl(), ForOtherFile});
  Definition &Found = Entry->second;
  if (!IsNew)
    return Found;
  const FunctionDecl *Function = nullptr;
  if (isReplaceable(Declared))
    return Found = {nullptr, "which the program may replace,"};
  if (!Declared.hasBody(Function) || !Function->getBody()) {
    bool IsOwn = llvm::none_of(Declared.redecls(), [&](const Decl *Each) {
      return !Each->isImplicit() && !Unit.fileOf(Each->getLocation());
    });
    if (Index && IsOwn && Declared.getIdentifier() &&
        !Declared.getBuiltinID() && !Declared.getName().starts_with("MPI_"))
      Found =
          Index->find({Declared.getNameAsString(), linkNameOf(Declared)}, File);
    return Found;
  }
  if (Function->isVariadic() || Function->isTemplated() ||
      isTooDeep(*Function->getBody()))
    return Found;
  if (std::string Why = Doubt(*Function, ForOtherFile); !Why.empty())
    return Found = {nullptr, Why};
  return Found = {&of(*Function)};
}

std::shared_ptr<const Field> CProcedures::fieldOf(const FieldDecl &Declared) {
  std::shared_ptr<const Field> &Own = Fields[&Declared];
  if (Own)
    return Own;
  const RecordDecl &Parent = *Declared.getParent();
  const NamedDecl *Owner = Parent.getTypedefNameForAnonDecl();
  Field Made;
  Made.Name = Declared.getNameAsString();
  Made.LinkName =
      (Owner ? Owner->getNameAsString() : Parent.getNameAsString()) + "." +
      Made.Name + "#" + llvm::utostr(Declared.getFieldIndex());
  Made.Is = typeOf(Declared.getType(), Unit.AST);
  Made.IsAlias = Declared.getType()->isReferenceType();
  Made.Overlaid = Parent.isUnion();
  Made.Flexible = Declared.getType()->isArrayType() && Made.Is.Shape &&
                  Made.Is.Shape->front().Upper.value_or(0) <= 0;
  Made.Origin = std::shared_ptr<const void>(std::shared_ptr<void>(), &Declared);
  Made.Unit = this;
  return Own = std::make_shared<const Field>(std::move(Made));
}

bool CProcedures::hasField(const Field &Foreign) {
  for (const Decl *Each : Unit.AST.getTranslationUnitDecl()->decls())
    if (const auto *Record = dyn_cast<RecordDecl>(Each);
        Record && !Unit.AST.getLangOpts().CPlusPlus)
      for (const FieldDecl *Own : Record->fields())
        if (Own->getName() == Foreign.Name &&
            fieldOf(*Own)->LinkName == Foreign.LinkName)
          return true;
  return false;
}

CProcedure::CProcedure(CProcedures &All, const FunctionDecl &Function)
    : All(All), Function(Function), AST(All.Unit.AST),
      File(All.Unit.fileOf(Function.getBody()->getBeginLoc())),
      Escaping(escapingIn(*Function.getBody())),
      Assigned(assignedIn(*Function.getBody())) {
  Name = Function.getNameAsString();
  Unit = &All;
  DeclSet Declared = declaredIn(*Function.getBody());
  Declared.insert(Function.param_begin(), Function.param_end());
  for (const VarDecl *Each : Declared)
    Locals.emplace(Each->getNameAsString(), Each);
  // A constructor's initializers can keep the address of a parameter.
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&Function))
    for (const CXXCtorInitializer *Each : Constructor->inits()) {
      if (Each->getInit()->isGLValue())
        forEachPart(*Each->getInit(), [&](const clang::Stmt &Code) {
          Escaping.insert(assist::variableOf(dyn_cast<clang::Expr>(&Code)));
        });
      else
        Escaping.merge(escapingIn(*Each->getInit()));
    }
  if (const auto *Method = dyn_cast<CXXMethodDecl>(&Function);
      Method && Method->isImplicitObjectMemberFunction()) {
    Variable Self;
    Self.Name = "this";
    Self.Is = {Type::Pointer, 64};
    Self.ReadOnly = true;
    // In a lambda, it is that of the method around it.
    Self.Local = !isLambdaCallOperator(Method);
    Self.LinkName = Self.Local ? "" : "this";
    This = std::make_shared<const Variable>(std::move(Self));
    Parameters.push_back(This->Local ? This : nullptr);
  }
  for (const ParmVarDecl *Each : Function.parameters())
    Parameters.push_back(variableOf(*Each));
  // Another build may ask, also through a macro.
  StringRef Asks = "omp_get_thread_num";
  KnowsThread = File && File->textOf({File->offsetOf(Function.getBeginLoc()),
                                      File->offsetOf(Function.getEndLoc())})
                            .contains(Asks);
  for (const auto &[Id, Each] : All.Unit.Files)
    for (const PreprocessorLine &Line : Each.preprocessorLines())
      KnowsThread |= Line.is("define") && llvm::is_contained(Line.Tokens, Asks);
  Body = lowerBody(*this);
}

bool CProcedure::isExposed(const VarDecl &Given) const {
  // A constructor or a cleanup function is given the object's address.
  QualType Own = Given.getType();
  const CXXRecordDecl *Class =
      Own->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  return (Class && Class->hasDefinition() && !Class->isTrivial() &&
          complexPartOf(Own).isNull() && iteratedTypeOf(Own).isNull()) ||
         Own->isReferenceType() || Given.hasAttr<CleanupAttr>() ||
         !isAutomaticIn(Given, Function) || Escaping.count(&Given);
}

VariablePtr CProcedure::variableOf(const VarDecl &Any) const {
  const VarDecl &Given = *Any.getCanonicalDecl();
  VariablePtr &Own = Variables[&Given];
  if (Own)
    return Own;
  QualType Declared = Given.getMostRecentDecl()->getType();
  Variable Made;
  Made.Name = Given.getNameAsString();
  Made.LinkName =
      Given.isExternallyVisible() && Given.isFileVarDecl() &&
              !isa<VarTemplateSpecializationDecl>(Given) &&
              !Given.isStaticDataMember()
          ? "::" + Given.getQualifiedNameAsString()
      : Given.isLocalExternDecl()
          ? "::" + Made.Name
          : Made.Name + "@" +
                llvm::utohexstr(reinterpret_cast<uintptr_t>(&Given));
  Made.Is = typeOf(Declared, AST);
  Made.IsAlias = Declared->isReferenceType();
  Made.Local = isAutomaticIn(Given, Function);
  Made.Static = Given.hasGlobalStorage();
  Made.Exposed = isExposed(Given);
  Made.ByReference = Made.IsAlias && Made.Local && isa<ParmVarDecl>(Given);
  Made.ReadOnly = Declared.isConstQualified() && Declared->isScalarType();
  Made.Restrict = isa<ParmVarDecl>(Given) && Declared.isRestrictQualified();
  Made.ThreadLocal = Given.getTLSKind() ||
                     (Made.Static && All.Unit.ThreadPrivate.count(Made.Name));
  Made.Origin = std::shared_ptr<const void>(std::shared_ptr<void>(), &Given);
  Made.Unit = Unit;
  return Own = std::make_shared<const Variable>(std::move(Made));
}

const VarDecl *CProcedure::declOf(const Variable &Named) const {
  return Named.Unit == Unit ? static_cast<const VarDecl *>(Named.Origin.get())
                            : nullptr;
}

VariablePtr CProcedure::find(const Variable &Foreign) const {
  if (Foreign.LinkName == "this")
    return This;
  if (const VarDecl *Own = declOf(Foreign))
    return variableOf(*Own);
  for (const NamedDecl *Each :
       AST.getTranslationUnitDecl()->lookup(&AST.Idents.get(Foreign.Name)))
    if (const auto *Global = dyn_cast<VarDecl>(Each);
        Global && variableOf(*Global)->LinkName == Foreign.LinkName)
      return variableOf(*Global);
  return nullptr;
}

Definition CProcedure::definitionOf(const Callee &Called) const {
  if (!Called.Origin)
    return {};
  // An expression of a callee in another file may call a function of that file.
  const auto &Declared = *static_cast<const FunctionDecl *>(Called.Origin);
  return &Declared.getASTContext() == &AST ? All.define(Declared, false)
                                           : Definition();
}

} // namespace loopsmith::assist
