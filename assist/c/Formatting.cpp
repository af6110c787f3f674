#include "assist/c/Formatting.h"

#include "assist/edit/Diff.h"

#include "clang/AST/ASTContext.h"
#include "clang/Format/Format.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace loopsmith::assist {

using clang::format::FormatStyle;
using clang::tooling::Range;
using clang::tooling::Replacement;

static std::optional<FormatStyle> projectStyleOf(const FileText &File) {
  std::optional<FormatStyle> Style = llvm::expectedToOptional(
      clang::format::getStyle("file", File.path(), "none", "", nullptr,
                              /*AllowUnknownOptions=*/true,
                              [](const llvm::SMDiagnostic &, void *) {}));
  if (!Style || Style->DisableFormat)
    return std::nullopt;
  // These add, drop or move tokens.
  Style->InsertBraces = Style->RemoveBracesLLVM = Style->RemoveSemicolon =
      Style->BreakStringLiterals = false;
  Style->RemoveParentheses = FormatStyle::RPS_Leave;
  Style->IntegerLiteralSeparator = {};
  Style->QualifierAlignment = FormatStyle::QAS_Leave;
  return Style;
}

static void replace(Edit &In, size_t Offset, size_t Length, StringRef Text) {
  In.Text.replace(Offset, Length, Text);
  if (In.OriginalAt != SIZE_MAX && Offset + Length <= In.OriginalAt)
    In.OriginalAt += Text.size() - Length;
}

static void formatAs(const FormatStyle &Style, const FileText &File,
                     std::vector<Edit> &Edits) {
  EditedText New = applyEdits(File.bytes(), Edits);
  StringRef Whole = New.Text;
  std::vector<StringRef> Lines = splitLines(Whole);
  for (auto [Old, Own] : commonLines(splitLines(File.bytes()), Lines))
    Lines[Own] = {};
  std::vector<Range> Ranges;
  for (StringRef Line : Lines)
    if (!Line.trim().empty())
      Ranges.emplace_back(Line.data() - Whole.data(), Line.rtrim().size());
  std::vector<Span> Places;
  for (auto [Each, Offset] : llvm::zip(Edits, New.Offsets))
    Places.push_back(Offset ? Span{*Offset, *Offset + Each.Text.size()}
                            : Span());
  clang::tooling::Replacements Found =
      clang::format::reformat(Style, Whole, Ranges, File.path());
  for (const Replacement &Each : llvm::reverse(Found)) {
    StringRef Old = Whole.substr(Each.getOffset(), Each.getLength()),
              Text = Each.getReplacementText();
    while (!Old.empty() && Text.consume_front(Old.take_front()))
      Old = Old.drop_front();
    size_t Begin = Old.data() - Whole.data();
    for (auto [Own, Place] : llvm::zip(Edits, Places))
      if (Place.contains(Begin) && Begin + Old.size() <= Place.End)
        replace(Own, Begin - Place.Begin, Old.size(), Text);
  }
}

static int indentOf(StringRef Line) {
  return Layout::widthOf(
      Line.take_while([](char C) { return C == ' ' || C == '\t'; }));
}

namespace {

/// For a file that has no .clang-format.
class Imitator {
public:
  Imitator(const FileText &File, const Layout &Style) : Style(Style) {
    for (StringRef Line : splitLines(File.bytes()))
      Known.insert(Line.trim());
    ArrayRef<Span> Tokens = File.tokensIn({0, File.bytes().size()});
    for (auto [Before, Brace] : llvm::zip(Tokens, Tokens.drop_front())) {
      if (File.textOf(Brace) != "{" ||
          !llvm::is_contained({")", "else"}, File.textOf(Before)))
        continue;
      int Indent = Layout::widthOf(File.indentAt(Brace.Begin));
      bool StandsAlone = File.startsLine(Brace.Begin) &&
                         Indent <= Layout::widthOf(File.indentAt(Before.Begin));
      Votes[Indent > 0] += StandsAlone ? 1 : -1;
    }
  }

  void format(Edit &Own) const {
    std::string Text = Own.Text;
    std::vector<StringRef> Lines = splitLines(Text);

    // The indentation of the braces that close the blocks around a line.
    std::vector<int> Closers;
    for (size_t Index = Lines.size(); Index-- > 0;) {
      StringRef Line = Lines[Index].rtrim(),
                Code = Line.split("/*").first.rtrim();
      int Indent = indentOf(Line), OfBrace = Indent;
      if (Code.ends_with("{") && !Closers.empty()) {
        OfBrace = Closers.back();
        Closers.pop_back();
      }
      if (Code.ltrim().starts_with("}"))
        Closers.push_back(Indent);
      size_t Offset = Line.data() - Text.data();
      if (Known.contains(Line.ltrim()) && Code.ltrim() != "} else {")
        continue;
      if (Code.ltrim().starts_with("#") ||
          Line.find_first_of("\"'\\") != StringRef::npos ||
          Line.contains("//") ||
          (Index && Lines[Index - 1].rtrim().ends_with("\\")) ||
          (Own.OriginalAt != SIZE_MAX && Offset > Own.OriginalAt) ||
          isInComment(Text, Offset))
        continue;
      replace(Own, Offset, Line.size(), layOut(Line, Code, Indent, OfBrace));
    }
  }

private:
  static bool isInComment(StringRef Text, size_t Offset) {
    size_t Start = Text.take_front(Offset).rfind("/*");
    return Start != StringRef::npos && Text.find("*/", Start) >= Offset;
  }

  /// \p Code is \p Line without its comment.
  std::string layOut(StringRef Line, StringRef Code, int Indent,
                     int OfBrace) const {
    StringRef Comment = Line.drop_front(Code.size()), Rest = Code.ltrim();
    if (Rest.empty())
      return Line.str();
    std::string Before = Code.drop_back(Rest.size()).str(), After;
    if (Votes[OfBrace > 0] > 0) {
      if (Rest.starts_with("} else") && Rest.consume_front("} "))
        Before += "}" + Style.lineAt(Indent);
      if ((Rest.ends_with(") {") || Rest.ends_with("else {")) &&
          Rest.consume_back(" {"))
        After = Style.lineAt(OfBrace) + "{";
    }
    return Before + wrap(Rest, Indent) + Comment.str() + After;
  }

  std::string wrap(StringRef Code, int Indent) const {
    constexpr int LeastRoom = 60, Hanging = 4;
    int Room = std::max(Style.Width - Indent, LeastRoom);
    if (int(Code.size()) <= Room || Code.starts_with("}"))
      return Code.str();
    // clang-format cannot tell the declarations of a lone line from products.
    if (auto [Target, Value] = Code.split("= ");
        Code.ends_with(";") && !Code.starts_with("for") &&
        !Code.starts_with("if") && int(Target.size()) < Room &&
        int(Value.size()) + Hanging <= Room && !Value.empty() &&
        Target.count('(') == Target.count(')') &&
        Target.count('[') == Target.count(']'))
      return Target.str() + "=" + Style.lineAt(Indent + Hanging) + Value.str();
    FormatStyle Narrow = clang::format::getLLVMStyle();
    Narrow.ColumnLimit = Room;
    Narrow.Standard = FormatStyle::LS_Auto;
    // The last line of a head closes what the first has opened.
    size_t Opened = std::max<int>(Code.count(')') - Code.count('('), 0);
    std::string Text = std::string(Opened, '(') + Code.str();
    // Only the breaks are taken, since it may take a product for a pointer.
    clang::tooling::Replacements Found =
        clang::format::reformat(Narrow, Text, Range(0, Text.size()));
    for (const Replacement &Each : llvm::reverse(Found))
      if (Each.getReplacementText().contains('\n') && Each.getOffset() > Opened)
        Text.replace(Each.getOffset(), Each.getLength(),
                     Each.getReplacementText());
    Text.erase(0, Opened);
    std::string Result;
    for (StringRef Line : llvm::split(Text, '\n'))
      Result +=
          (Result.empty() ? ""
                          : Style.lineAt(Indent + indentOf(Line) - Opened)) +
          Line.trim().str();
    return Result;
  }

  const Layout &Style;
  /// The file's lines, without the space around them.
  llvm::StringSet<> Known;
  /// For and against a line of its own for the brace of a function, and of a
  /// statement.
  std::array<int, 2> Votes = {};
};

} // namespace

static std::vector<std::string> tokensOf(const std::string &Text,
                                         const clang::LangOptions &Language) {
  clang::Lexer Raw({}, Language, Text.data(), Text.data(),
                   Text.data() + Text.size());
  std::vector<std::string> All;
  for (clang::Token Next;
       Raw.LexFromRawLexer(Next), Next.isNot(clang::tok::eof);)
    All.emplace_back(Raw.getBufferLocation() - Next.getLength(),
                     Next.getLength());
  return All;
}

void formatEdits(const CRegion &Placed, std::vector<Edit> &Edits) {
  const FileText &File = *Placed.Language.Owner.File;
  // The space in what a macro makes a string of is a part of the result.
  if (llvm::any_of(File.tokensIn({Placed.Begin, Placed.End}), [&](Span Token) {
        return File.isQuoted(Token.Begin) || File.textOf(Token).contains('\n');
      }))
    return;
  for (Edit &Each : Edits)
    Each.Unformatted = Each.Text;
  std::vector<Edit> Plain = Edits;
  if (std::optional<FormatStyle> Style = projectStyleOf(File)) {
    formatAs(*Style, File, Edits);
  } else {
    Imitator Own(File, Placed.Style);
    for (Edit &Each : Edits)
      Own.format(Each);
  }
  // The checks compile the text as it was, so the tokens must be the same.
  const clang::LangOptions &Language = Placed.Language.Owner.AST.getLangOpts();
  for (auto [Each, Old] : llvm::zip(Edits, Plain))
    if (Each.Text != Old.Text &&
        tokensOf(Each.Text, Language) != tokensOf(Old.Text, Language))
      Each = Old;
}

} // namespace loopsmith::assist
