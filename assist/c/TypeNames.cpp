// The part of ValueModel that spells the type of a new variable. The variable
// may come to stand anywhere in the nest, so a name that the user wrote is used
// only if it means the same throughout the function. Clang's own name for a
// type never is: it prints `value_type` for a member of any class.

#include "assist/c/KnownCalls.h"
#include "assist/c/ValueModel.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/TypeLoc.h"
#include "clang/Basic/CharInfo.h"

using namespace clang;

namespace loopsmith::assist {

std::string ValueModel::keywordsFor(QualType Given) const {
  QualType Type = Given.getCanonicalType().getUnqualifiedType();
  if (QualType Part = complexPartOf(Type); !Part.isNull())
    return "::std::complex<" + keywordsFor(Part) + ">";
  return isa<BuiltinType, ComplexType>(Type)
             ? Type.getAsString(Context.AST.getPrintingPolicy())
             : "";
}

/// The same, unless another build may have another type.
std::string ValueModel::fixedName(QualType Type) const {
  return Context.Given.Build.TypesMayVary ? "" : keywordsFor(Type);
}

/// Whether the function gives \p Name no meaning that holds in only a part of
/// the nest, and no other than \p Meant.
bool ValueModel::isVisibleThroughout(StringRef Name, QualType Meant) const {
  for (const auto &[Own, Declared] : Context.Given.OwnNames) {
    if (isa<UsingDirectiveDecl>(Declared) && isInNest(Declared->getLocation()))
      return false;
    if (Own != Name)
      continue;
    const auto *Alias = dyn_cast<TypedefNameDecl>(Declared);
    if (!Alias || isInNest(Alias->getLocation()) ||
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
std::string ValueModel::writtenName(TypeLoc Written, QualType Meant) const {
  const FileText &File = Context.File;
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
  std::string Text = IsMacro ? macroNameOf(Range) : "";
  std::vector<StringRef> Words = {Text};
  if (std::optional<Span> Part = File.spanOf(Range); Part && Text.empty()) {
    Text = File.slice(*Part).Characters;
    Words.clear();
    for (Span Token : File.tokensIn(*Part))
      Words.push_back(File.textOf(Token));
  }
  const auto *Alias = dyn_cast<TypedefType>(Type);
  // A typedef of C is known by its name in every file.
  if (Text.empty() && Alias && !IsMacro && !Context.AST.getLangOpts().CPlusPlus)
    Text = Alias->getDecl()->getName();
  if (Alias)
    Words.push_back(Alias->getDecl()->getName());
  bool Holds = !Text.empty() &&
               Text.find_first_of("{\n") == std::string::npos &&
               llvm::all_of(Words, [&](StringRef Word) {
                 return Word.empty() ||
                        (isVisibleThroughout(Word, Meant) &&
                         File.macroAt(Word, Range.getBegin()) ==
                             File.macroAt(Word, Context.Root.getBeginLoc()));
               });
  return Holds ? Text : fixedName(Meant);
}

std::string ValueModel::typeSpelling(const VarDecl &Variable) const {
  return writtenName(
      Variable.getTypeSourceInfo()->getTypeLoc().getUnqualifiedLoc(),
      Variable.getType());
}

std::string ValueModel::typeSpelling(const Expr &Element) const {
  const LangOptions &Language = Context.AST.getLangOpts();
  if (Language.CPlusPlus11)
    return "auto";
  const Expr *Base = Element.IgnoreParenImpCasts();
  while (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(Base))
    Base = Subscript->getBase()->IgnoreParenImpCasts();
  const auto *Member = dyn_cast<MemberExpr>(Base);
  const DeclaratorDecl *Declared =
      Member ? dyn_cast<FieldDecl>(Member->getMemberDecl())
             : cast_or_null<DeclaratorDecl>(variableOf(Base));
  if (!Declared || !Declared->getTypeSourceInfo())
    return "";
  if (Language.CPlusPlus && !Declared->getParentFunctionOrMethod())
    return fixedName(Element.getType());
  TypeLoc Layer = Declared->getTypeSourceInfo()->getTypeLoc();
  while (Layer.getNextTypeLoc())
    Layer = Layer.getNextTypeLoc();
  return writtenName(Layer, Element.getType());
}

} // namespace loopsmith::assist
