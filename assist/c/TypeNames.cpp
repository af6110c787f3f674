// The part of CDialect that spells the type of a new variable. The variable
// may come to stand anywhere in the region, so a name that the user wrote is
// used only if it means the same throughout the function. Clang's own name for
// a type never is: it prints `value_type` for a member of any class.

#include "assist/c/CDialect.h"
#include "assist/c/KnownCalls.h"
#include "assist/c/LowerExpr.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/TypeLoc.h"
#include "clang/Basic/CharInfo.h"

#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace loopsmith::assist {

std::string CDialect::keywordsFor(QualType Any) const {
  QualType Type = Any.getCanonicalType().getUnqualifiedType();
  if (QualType Part = complexPartOf(Type); !Part.isNull())
    return "::std::complex<" + keywordsFor(Part) + ">";
  return isa<BuiltinType, ComplexType>(Type)
             ? Type.getAsString(Owner.AST.getPrintingPolicy())
             : "";
}

/// The same, unless another build may have another type.
std::string CDialect::fixedName(QualType Type) const {
  return Given.Build.TypesMayVary ? "" : keywordsFor(Type);
}

/// Whether the function gives \p Name no meaning that holds in only a part of
/// the region, and no other than \p Meant.
bool CDialect::isVisibleThroughout(StringRef Name, QualType Meant) const {
  for (const auto &[Own, Declared] : Given.OwnNames) {
    if (isa<UsingDirectiveDecl>(Declared) &&
        isInRegion(Declared->getLocation()))
      return false;
    if (Own != Name)
      continue;
    const auto *Alias = dyn_cast<TypedefNameDecl>(Declared);
    if (!Alias || isInRegion(Alias->getLocation()) ||
        !ASTContext::hasSameType(Alias->getUnderlyingType(), Meant))
      return false;
  }
  return true;
}

/// Whether a typedef adds a qualifier or an alignment, which an array of such
/// elements, or a variable that is assigned later, cannot have.
static bool isDecorated(QualType Type) {
  const auto *Alias = Type->getAs<TypedefType>();
  return Type.getCanonicalType().hasQualifiers() ||
         (Alias && (Alias->getDecl()->hasAttr<AlignedAttr>() ||
                    isDecorated(Alias->desugar())));
}

/// \p Written is the type in a declaration, and \p Meant that of the variable.
std::string CDialect::writtenName(TypeLoc Written, QualType Meant) const {
  const FileText &File = *Owner.File;
  QualType Type = Written.getType();
  Meant = Meant.getUnqualifiedType();
  const auto *Tag = dyn_cast<TagType>(Type);
  if (isDecorated(Type) || (Tag && !Tag->getDecl()->getIdentifier()) ||
      !ASTContext::hasSameType(Type, Meant) || Type->getContainedAutoType() ||
      isa<DecltypeType, TypeOfExprType, TypeOfType>(Type))
    return fixedName(Meant);
  SourceRange Range = Written.getSourceRange();
  bool IsMacro = Range.getBegin().isMacroID() || Range.getEnd().isMacroID();
  if (!IsMacro && isa<BuiltinType, ComplexType>(Type))
    return keywordsFor(Meant);
  std::string Text = IsMacro ? macroNameOf(Range, Owner.AST) : "";
  std::vector<StringRef> Words = {Text};
  if (std::optional<Span> Part = File.spanOf(Range); Part && Text.empty()) {
    Text = File.slice(*Part);
    Words.clear();
    for (Span Token : File.tokensIn(*Part))
      Words.push_back(File.textOf(Token));
  }
  const auto *Alias = dyn_cast<TypedefType>(Type);
  // A typedef of C is known by its name in every file.
  if (Text.empty() && Alias && !IsMacro && !Owner.AST.getLangOpts().CPlusPlus)
    Text = Alias->getDecl()->getName();
  if (Alias)
    Words.push_back(Alias->getDecl()->getName());
  bool Holds =
      !Text.empty() && Text.find_first_of("{\n") == std::string::npos &&
      llvm::all_of(Words, [&](StringRef Word) {
        return Word.empty() || (isVisibleThroughout(Word, Meant) &&
                                File.macroAt(Word, Range.getBegin()) ==
                                    File.macroAt(Word, Where.getBegin()));
      });
  return Holds ? Text : fixedName(Meant);
}

bool CDialect::isInRegion(SourceLocation Place) const {
  const SourceManager &Sources = Owner.AST.getSourceManager();
  return Place.isValid() &&
         Sources.isPointWithin(
             Sources.getExpansionLoc(Place),
             Sources.getExpansionLoc(Where.getBegin()),
             Sources.getExpansionRange(Where.getEnd()).getEnd());
}

std::string CDialect::typeOf(const Variable &Named) const {
  const VarDecl *Declared = Owner.declOf(Named);
  if (Named.isNew() || !Declared || !Declared->getTypeSourceInfo())
    return Named.NewType;
  if (Named.Is.Is == Type::Pointer && !Named.IsAlias)
    return (Owner.AST.getLangOpts().CPlusPlus11 ? "decltype(" : "__typeof__(") +
           Named.Name +
           (Declared->getType().isRestrictQualified() ? " + 0)" : ")");
  if (!Named.Is.isNumber() || Named.IsAlias)
    return "";
  return writtenName(
      Declared->getTypeSourceInfo()->getTypeLoc().getUnqualifiedLoc(),
      Declared->getType());
}

std::string CDialect::declaredType(const Variable &Named) const {
  const VarDecl *Declared = Owner.declOf(Named);
  std::string Text =
      Named.Is.Is == Type::Pointer && !Named.isNew() ? "" : typeOf(Named);
  if (!Text.empty() || !Declared)
    return Text;
  return Declared->getType()->getContainedAutoType() ? "auto"
         : Named.Is.isNumber()
             ? keywordsFor(Declared->getType())
             : Declared->getType().getAsString(Owner.AST.getPrintingPolicy());
}

std::string CDialect::typeOfElement(const Expr &Element) const {
  return Owner.AST.getLangOpts().CPlusPlus11 ? "auto"
                                             : declaredElementType(Element);
}

Variable CDialect::rowOf(const Variable &Array) const {
  Variable Made;
  const VarDecl *Declared = Owner.declOf(Array);
  if (!Declared)
    return Made;
  QualType Whole = Declared->getType();
  const ArrayType *Own = Owner.AST.getAsArrayType(Whole);
  QualType Row = Own ? Own->getElementType() : Whole->getPointeeType();
  if (Row.isNull() || !Row.isPODType(Owner.AST))
    return Made;
  Made.Is = assist::typeOf(Row, Owner.AST);
  Made.NewType =
      Made.Is.isNumber()
          ? Row.getUnqualifiedType().getAsString(Owner.AST.getPrintingPolicy())
          : "";
  if (Made.NewType.empty() || Given.Build.TypesMayVary)
    Made.NewType = "__typeof__(" + Array.Name + "[0])";
  return Made;
}

std::string CDialect::typeOfValue(const Expr &Value) const {
  const Type &Has = Value.Has;
  const Expr &Bare = bare(Value);
  if (Has.Is != Type::Real && Has.Is != Type::Integer)
    return "";
  if (std::string Text = Bare.Named       ? typeOf(*Bare.Named)
                         : Bare.isPlace() ? declaredElementType(Bare)
                                          : "";
      !Text.empty())
    return Text;
  if (Given.Build.TypesMayVary)
    return "";
  return Has.Is == Type::Integer ? Has.Name.str()
         : Has.Bits == 64        ? "double"
         : Has.Bits == 32        ? "float"
                                 : "";
}

std::string CDialect::declaredElementType(const Expr &Element) const {
  const LangOptions &Language = Owner.AST.getLangOpts();
  const Expr *Base = &bare(Element);
  while (!Base->Named && !Base->Selected && !Base->Operands.empty() &&
         Base->Is != Expr::Call && Base->Is != Expr::Convert &&
         Base->Is != Expr::Select && Base->Is != Expr::Sequence)
    Base = &(*Base)[Base->is(Op::Add) && (*Base)[1].Has.Is == Type::Pointer];
  if (Base->Named && Base->Named->isNew())
    return Base->Named->NewType;
  const DeclaratorDecl *Declared =
      Base->Selected
          ? static_cast<const FieldDecl *>(Base->Selected->Origin.get())
      : Base->Named
          ? static_cast<const DeclaratorDecl *>(Owner.declOf(*Base->Named))
          : nullptr;
  if (!Declared || !Declared->getTypeSourceInfo())
    return "";
  QualType Meant = Declared->getType().getNonReferenceType();
  while (Meant->isPointerType() || Meant->isArrayType())
    Meant = QualType(Meant->getPointeeOrArrayElementType(), 0);
  // It is an element of a container.
  if (Meant->isRecordType() && Element.Has.isNumber() &&
      complexPartOf(Meant).isNull())
    return "";
  if (Language.CPlusPlus && !Declared->getParentFunctionOrMethod())
    return fixedName(Meant);
  TypeLoc Layer = Declared->getTypeSourceInfo()->getTypeLoc();
  while (Layer.getNextTypeLoc())
    Layer = Layer.getNextTypeLoc();
  return writtenName(Layer, Meant);
}

} // namespace loopsmith::assist
