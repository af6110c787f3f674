#include "assist/c/PragmaMacros.h"

#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace loopsmith::assist {
namespace {

class PragmaMacros final : public PPCallbacks {
public:
  explicit PragmaMacros(Preprocessor &Macros) : Macros(Macros) {}

  void MacroDefined(const Token &, const MacroDirective *Directive) override {
    const MacroInfo &Old = *Directive->getMacroInfo();
    ArrayRef<Token> Words = Old.tokens();
    if (Old.isFunctionLike() || Words.size() < 3 || Words[0].isNot(tok::hash) ||
        Macros.getSpelling(Words[1]) != "pragma")
      return;
    std::string Text;
    for (const Token &Each : Words.drop_front(2))
      Text += (Text.empty() || !Each.hasLeadingSpace() ? "" : " ") +
              Macros.getSpelling(Each);
    // The new tokens must lie in the definition.
    SourceLocation First = Words[0].getLocation();
    MacroInfo &New = *Macros.AllocateMacroInfo(Old.getDefinitionLoc());
    New.setDefinitionEndLoc(Old.getDefinitionEndLoc());
    Token Operator = tokenOf(tok::identifier, "_Pragma", First);
    Operator.setIdentifierInfo(Macros.getIdentifierInfo("_Pragma"));
    New.setTokens({Operator, tokenOf(tok::l_paren, "(", First),
                   tokenOf(tok::string_literal,
                           '"' + Lexer::Stringify(Text) + '"', First),
                   tokenOf(tok::r_paren, ")", Words.back().getLocation())},
                  Macros.getPreprocessorAllocator());
    // Clang's record of expansions knows the definition by its address.
    const_cast<MacroInfo &>(Old) = New;
  }

private:
  Token tokenOf(tok::TokenKind Kind, StringRef Text, SourceLocation Place) {
    Token Made;
    Made.startToken();
    Made.setKind(Kind);
    Macros.CreateString(Text, Made);
    Made.setLocation(Place);
    return Made;
  }

  Preprocessor &Macros;
};

} // namespace

void acceptPragmaMacros(Preprocessor &Macros) {
  Macros.addPPCallbacks(std::make_unique<PragmaMacros>(Macros));
}

} // namespace loopsmith::assist
