#include "assist/c/MacroRole.h"

#include "clang/AST/ASTContext.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;

namespace loopsmith::assist {

/// Macros can name each other in a circle.
constexpr unsigned DeepestMacro = 8;

static std::optional<MacroRole> roleOfKeyword(const Token &Word,
                                              const ASTContext &AST) {
  const IdentifierInfo *Name = Word.getIdentifierInfo();
  switch (Name ? Name->getTokenID() : tok::unknown) {
  case tok::kw_float:
  case tok::kw_double:
    return MacroRole::RealType;
  case tok::kw_unsigned:
    return MacroRole::UnsignedType;
  case tok::kw_signed:
  case tok::kw_short:
  case tok::kw_int:
  case tok::kw_long:
    return MacroRole::SignedType;
  case tok::kw_const:
  case tok::kw_extern:
  case tok::kw_inline:
  case tok::kw_restrict:
  case tok::kw_static:
    return MacroRole::Qualifier;
  case tok::identifier:
    break;
  default:
    return std::nullopt;
  }
  for (const NamedDecl *Each : AST.getTranslationUnitDecl()->lookup(Name))
    if (const auto *Alias = dyn_cast<TypedefNameDecl>(Each)) {
      QualType Type = Alias->getUnderlyingType();
      if (Type->isRealFloatingType())
        return MacroRole::RealType;
      if (Type->isBuiltinType() && Type->isIntegerType())
        return Type->isUnsignedIntegerType() ? MacroRole::UnsignedType
                                             : MacroRole::SignedType;
    }
  return std::nullopt;
}

static MacroRole roleOf(const Catalogue &Unit, const MacroInfo &Macro,
                        SourceLocation Place, unsigned Depth) {
  if (Macro.isFunctionLike() || Depth > DeepestMacro)
    return MacroRole::Code;
  std::set<MacroRole> Parts;
  bool Computes = false;
  for (const Token &Each : Macro.tokens()) {
    const IdentifierInfo *Name = Each.getIdentifierInfo();
    if (Each.is(tok::coloncolon) || (Name && Name->getName() == "std"))
      continue;
    if (Each.isOneOf(tok::l_paren, tok::r_paren, tok::plus, tok::minus,
                     tok::star, tok::slash, tok::percent, tok::lessless,
                     tok::greatergreater))
      Computes = true;
    else if (Each.isLiteral() || Each.isOneOf(tok::kw_true, tok::kw_false))
      Parts.insert(MacroRole::Number);
    else if (const MacroInfo *Inner =
                 Name ? Unit.fileOf(Place)->macroAt(Name->getName(), Place)
                      : nullptr)
      Parts.insert(roleOf(Unit, *Inner, Place, Depth + 1));
    else
      Parts.insert(roleOfKeyword(Each, Unit.AST).value_or(MacroRole::Code));
  }
  // As in `unsigned long` and `long double`.
  if (Parts.count(MacroRole::UnsignedType) || Parts.count(MacroRole::RealType))
    Parts.erase(MacroRole::SignedType);
  return Parts.size() != 1 || (Computes && !Parts.count(MacroRole::Number))
             ? MacroRole::Code
             : *Parts.begin();
}

MacroRole roleOf(const Catalogue &Unit, const MacroInfo &Macro,
                 SourceLocation Place) {
  return roleOf(Unit, Macro, Place, 0);
}

std::string testForIntegerType(const Catalogue &Unit, StringRef Name,
                               const MacroInfo &Macro, MacroRole Role) {
  std::string Type;
  for (const Token &Each : Macro.tokens())
    Type += (Each.hasLeadingSpace() && !Type.empty() ? " " : "") +
            Unit.Source.getSpelling(Each);
  return llvm::formatv(
      "sizeof({0}) == sizeof({1}) && ({0})1 / 2 == 0 && ({0})-1 {2}", Name,
      Type, Role == MacroRole::SignedType ? "< 1" : "> 0");
}

} // namespace loopsmith::assist
