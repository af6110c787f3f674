#include "analysis/model/LoopStatements.h"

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
      SmallVector<StringRef> Words;
      for (const Token &Each : ArrayRef(Tokens).slice(Index, End - Index))
        Words.push_back(Each.Text);
      Found.push_back({Tokens[Index].Line, Tokens[End - 1].Line});
      Found.back().Stride = readSourceStride(Words, /*IsFortran=*/false);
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

static void appendWords(StringRef Statement, std::vector<StringRef> &Words) {
  while (!(Statement = Statement.ltrim(" \t\r&")).empty()) {
    Words.push_back(Statement.take_front(
        std::max<size_t>(Statement.take_while(isWordLetter).size(), 1)));
    Statement = Statement.drop_front(Words.back().size());
  }
}

/// \p Text is in lower case.
static std::vector<LoopStatement> scanFortran(StringRef Text, bool IsFixed) {
  std::vector<LoopStatement> Found;
  struct OpenLoop {
    size_t Index, FirstWord;
    /// The label that closes it, if any.
    StringRef Closer;
  };
  SmallVector<OpenLoop> Open;
  std::vector<StringRef> Words;
  unsigned Number = 0;
  for (StringRef Line : split(Text, '\n')) {
    ++Number;
    if (IsFixed && Line.find_first_of("c*") == 0)
      continue;
    for (StringRef Statement : split(Line.split('!').first, ';')) {
      Statement = Statement.trim();
      size_t FirstWord = Words.size();
      appendWords(Statement, Words);
      if (!Statement.ends_with("&"))
        Words.emplace_back(";");
      StringRef Label = Statement.take_while(isDigit);
      Statement = Statement.drop_front(Label.size()).ltrim();
      StringRef AfterName = Statement.drop_while(isWordLetter).ltrim();
      if (!AfterName.starts_with("::") && AfterName.consume_front(":"))
        Statement = AfterName.ltrim();
      auto Consume = [&](StringRef Word) {
        bool Matches = Statement.take_while(isAlpha) == Word &&
                       !Statement.drop_front(Word.size()).starts_with("_");
        if (Matches)
          Statement = Statement.drop_front(Word.size()).ltrim();
        return Matches;
      };
      auto Close = [&] {
        OpenLoop Own = Open.pop_back_val();
        Found[Own.Index].EndLine = Number;
        Found[Own.Index].Stride = readSourceStride(
            ArrayRef(Words).drop_front(Own.FirstWord), /*IsFortran=*/true);
      };
      if (Consume("do")) {
        StringRef Closer = Statement.take_while(isDigit);
        StringRef Rest = Statement.drop_front(Closer.size()).ltrim();
        if (Rest.starts_with("=") || Rest.starts_with("("))
          continue;
        Open.push_back({Found.size(), FirstWord, Closer});
        Found.push_back({Number, Number});
      } else if (!Open.empty() && !Label.empty() &&
                 Open.back().Closer == Label) {
        while (!Open.empty() && Open.back().Closer == Label)
          Close();
      } else if (!Open.empty() &&
                 (Consume("enddo") || (Consume("end") && Consume("do")))) {
        Close();
      }
    }
  }
  return Found;
}

/// An assignment with a section, with an array intrinsic, or with no subscript.
static bool mayWorkOnArrays(ArrayRef<StringRef> Words) {
  static const StringRef Intrinsics[] = {
      "all",    "any",    "count",   "dot_product", "forall", "matmul",
      "maxval", "minval", "product", "sum",         "where"};
  if (!is_contained(Words, "=") || is_contained(Words, "do"))
    return false;
  for (auto [Word, Next] : zip(Words, Words.drop_front()))
    if (Word == ":" || (Next == "(" && is_contained(Intrinsics, Word)))
      return true;
  return !is_contained(Words, "(") && !is_contained(Words, ",");
}

/// \p Text is in lower case.
static void addArrayStatements(StringRef Text, bool IsFixed,
                               std::vector<LoopStatement> &Found) {
  LoopStatement Current = {0, 0};
  Current.IsImplicit = true;
  std::vector<StringRef> Words;
  auto Finish = [&] {
    if (mayWorkOnArrays(Words))
      Found.push_back(Current);
    Words.clear();
  };
  bool IsOpen = false;
  unsigned Number = 0;
  for (StringRef Line : split(Text, '\n')) {
    ++Number;
    StringRef Code = Line.split('!').first.rtrim();
    if (Code.empty() || (IsFixed && Line.find_first_of("c*") == 0))
      continue;
    if (!(IsFixed ? Code.find_first_not_of(' ') == 5 : IsOpen)) {
      Finish();
      Current.Line = Number;
    }
    Current.EndLine = Number;
    appendWords(Code, Words);
    IsOpen = Code.ends_with("&");
  }
  Finish();
  stable_sort(Found, [](const LoopStatement &A, const LoopStatement &B) {
    return A.Line < B.Line;
  });
}

/// \p Text is in lower case.
static void findDirectives(StringRef Text, std::vector<LoopStatement> &Loops) {
  SmallVector<StringRef, 0> Lines;
  Text.split(Lines, '\n');
  for (LoopStatement &Each : Loops)
    for (unsigned Number = Each.Line; --Number;) {
      StringRef Line = Lines[Number - 1].trim();
      bool IsContinued =
          Number > 1 && Lines[Number - 2].rtrim().ends_with("\\");
      if ((Line.consume_front("#") && Line.ltrim().starts_with("pragma")) ||
          (Line.substr(1).starts_with("$omp") &&
           !Line.substr(5).ltrim().starts_with("end")))
        Each.DirectiveLine = Number;
      else if (!Line.empty() && !IsContinued)
        break;
    }
}

std::vector<LoopStatement> findLoopStatements(StringRef Path, StringRef Text) {
  std::string Suffix = sys::path::extension(Path).lower();
  if (Suffix == ".s" || Suffix == ".asm")
    return {};
  std::string Lower = Text.lower();
  bool IsFortran = StringRef(Suffix).starts_with(".f");
  bool IsFixed = is_contained({".f", ".for", ".f77", ".ftn"}, Suffix);
  std::vector<LoopStatement> Found =
      IsFortran ? scanFortran(Lower, IsFixed) : CScanner(Text).run();
  findDirectives(Lower, Found);
  if (IsFortran)
    addArrayStatements(Lower, IsFixed, Found);
  // We know no types, and an element may then be two numbers.
  if (StringRef(Lower).contains("complex"))
    for (LoopStatement &Each : Found)
      Each.Stride.WalksByElement = false;
  return Found;
}

} // namespace loopsmith
