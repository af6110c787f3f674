#include "analysis/LoopStatements.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace loopsmith {

static bool isWordLetter(char Letter) {
  return isAlnum(Letter) || Letter == '_';
}

namespace {

/// Knows of C and C++ only how statements nest.
class CScanner {
public:
  explicit CScanner(StringRef Text) { tokenize(Text); }

  std::vector<LoopStatement> run() {
    std::vector<LoopStatement> Found;
    std::vector<bool> ClosesDo(Tokens.size() + 1);
    for (size_t Index = 0; Index < Tokens.size(); ++Index) {
      if (!is(Index, "for") && !is(Index, "do") &&
          (!is(Index, "while") || ClosesDo[Index]))
        continue;
      if (is(Index, "do"))
        ClosesDo[std::min(skipStatement(Index + 1), Tokens.size())] = true;
      size_t End = std::min(skipStatement(Index), Tokens.size());
      Found.push_back({Tokens[Index].Line, Tokens[End - 1].Line});
    }
    return Found;
  }

private:
  struct Token {
    StringRef Text;
    unsigned Line;
  };

  /// The length of the comment, literal or directive that \p Text starts with.
  static size_t ignoredLength(StringRef Text, bool AfterWord) {
    if (Text.starts_with("/*"))
      return std::min(Text.find("*/", 2), Text.size() - 2) + 2;
    bool IsQuote = Text[0] == '"' || (Text[0] == '\'' && !AfterWord);
    if (!IsQuote && Text[0] != '#' && !Text.starts_with("//"))
      return isSpace(Text[0]);
    size_t Length = 1;
    while (Length < Text.size() && Text[Length] != '\n') {
      if (IsQuote && Text[Length] == Text[0])
        return Length + 1;
      Length += Text[Length] == '\\' ? 2 : 1;
    }
    return std::min(Length, Text.size());
  }

  void tokenize(StringRef Text) {
    unsigned Line = 1;
    for (bool AfterWord = false; !Text.empty();) {
      size_t Length = ignoredLength(Text, AfterWord);
      AfterWord = isDigit(Text[0]);
      if (!Length) {
        Length = std::max<size_t>(Text.take_while(isWordLetter).size(), 1);
        Tokens.push_back({Text.take_front(Length), Line});
      }
      Line += Text.take_front(Length).count('\n');
      Text = Text.drop_front(Length);
    }
  }

  bool is(size_t Index, StringRef Text) const {
    return Index < Tokens.size() && Tokens[Index].Text == Text;
  }

  /// Past one token, or past all that it opens.
  size_t skipGroup(size_t Index) const {
    int Depth = 0;
    do
      Depth +=
          is(Index, "(") + is(Index, "{") - is(Index, ")") - is(Index, "}");
    while (++Index < Tokens.size() && Depth > 0);
    return Index;
  }

  size_t skipStatement(size_t Index, unsigned Depth = 0) const {
    if (Depth > 200 || is(Index, "{"))
      return skipGroup(Index);
    if (is(Index, "for") || is(Index, "while") || is(Index, "switch"))
      return skipStatement(skipGroup(Index + 1), Depth + 1);
    if (is(Index, "do"))
      return skipStatement(skipStatement(Index + 1, Depth + 1), Depth + 1);
    if (is(Index, "if")) {
      Index += is(Index + 1, "constexpr");
      Index = skipStatement(skipGroup(Index + 1), Depth + 1);
      return is(Index, "else") ? skipStatement(Index + 1, Depth + 1) : Index;
    }
    while (Index < Tokens.size() && !is(Index, ";") && !is(Index, "}"))
      Index = skipGroup(Index);
    return Index + is(Index, ";");
  }

  std::vector<Token> Tokens;
};

} // namespace

static std::vector<LoopStatement> scanFortran(StringRef Text, bool IsFixed) {
  std::vector<LoopStatement> Found;
  // Each open loop's index, and the label that closes it, if any.
  SmallVector<std::pair<size_t, StringRef>> Open;
  unsigned Number = 0;
  for (StringRef Line : split(Text, '\n')) {
    ++Number;
    if (IsFixed && Line.find_first_of("cC*") == 0)
      continue;
    for (StringRef Statement : split(Line.split('!').first, ';')) {
      Statement = Statement.trim();
      StringRef Label = Statement.take_while(isDigit);
      Statement = Statement.drop_front(Label.size()).ltrim();
      StringRef AfterName = Statement.drop_while(isWordLetter).ltrim();
      if (!AfterName.starts_with("::") && AfterName.consume_front(":"))
        Statement = AfterName.ltrim();
      auto Consume = [&](StringRef Word) {
        bool Matches = Statement.take_while(isAlpha).equals_insensitive(Word) &&
                       !Statement.drop_front(Word.size()).starts_with("_");
        if (Matches)
          Statement = Statement.drop_front(Word.size()).ltrim();
        return Matches;
      };
      auto Close = [&] { Found[Open.pop_back_val().first].EndLine = Number; };
      if (Consume("do")) {
        StringRef Closer = Statement.take_while(isDigit);
        StringRef Rest = Statement.drop_front(Closer.size()).ltrim();
        if (Rest.starts_with("=") || Rest.starts_with("("))
          continue;
        Open.emplace_back(Found.size(), Closer);
        Found.push_back({Number, Number});
      } else if (!Open.empty() && !Label.empty() &&
                 Open.back().second == Label) {
        while (!Open.empty() && Open.back().second == Label)
          Close();
      } else if (!Open.empty() &&
                 (Consume("enddo") || (Consume("end") && Consume("do")))) {
        Close();
      }
    }
  }
  return Found;
}

std::vector<LoopStatement> findLoopStatements(StringRef Path, StringRef Text) {
  std::string Suffix = sys::path::extension(Path).lower();
  if (StringRef(Suffix).starts_with(".f"))
    return scanFortran(Text,
                       is_contained({".f", ".for", ".f77", ".ftn"}, Suffix));
  if (Suffix == ".s" || Suffix == ".asm")
    return {};
  return CScanner(Text).run();
}

} // namespace loopsmith
