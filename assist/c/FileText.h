// A C or C++ file as written: its bytes, tokens and preprocessor lines.

#ifndef LOOPSMITH_ASSIST_C_FILETEXT_H
#define LOOPSMITH_ASSIST_C_FILETEXT_H

#include "assist/c/OpenMp.h"
#include "assist/c/PreprocessorLog.h"
#include "assist/program/SourceUnit.h"

#include "clang/Basic/SourceLocation.h"

namespace clang {
class IdentifierInfo;
class MacroInfo;
class Preprocessor;
class Stmt;
} // namespace clang

namespace loopsmith::assist {

struct Span {
  size_t Begin = 0, End = 0;

  bool contains(size_t Offset) const { return Begin <= Offset && Offset < End; }
};

struct PreprocessorLine {
  /// With its line ending, and its indentation if nothing else is before it.
  Span Whole;
  /// Where its `#` is.
  size_t Hash = 0;
  /// After the `#`, without comments or continuations: "pragma omp for".
  std::string Words;
  std::vector<std::string> Tokens;
  bool Active = true;
  /// The preprocessor skips the lines that follow it.
  bool SkipsNext = false;
  /// It is a pragma that the compiler ties to the next statement.
  bool BindsNext = false;

  bool is(StringRef Keyword) const {
    return !Tokens.empty() && Tokens[0] == Keyword;
  }
  /// An `#elif` or `#else` does both.
  bool opensSection() const;
  bool closesSection() const;
  /// The macro that it defines or undefines, or else nothing.
  StringRef macro() const;
  /// With their parentheses.
  ArrayRef<std::string> macroParameters() const;
  ArrayRef<std::string> macroBody() const;

  /// What follows `pragma loopsmith` or `pragma MAQAO`.
  std::optional<StringRef> directive() const;
  bool hasAssistPrefix() const;
};

struct PlacedPragma : PragmaMeaning {
  /// For messages, as in "#pragma omp for".
  std::string Text;
  /// Where it stands, and where the code after it starts.
  size_t Offset = 0, Subject = 0;
  /// If not, it comes from a `_Pragma` or from another file.
  bool IsLine = true;
  bool Active = true;
  bool IsOpenMp = false;
  /// A macro, or the build's target, may make it another directive.
  bool Varies = false;
  /// Those after `pragma`.
  std::vector<std::string> Tokens;
};

class FileText {
public:
  FileText(clang::Preprocessor &Preprocessor, clang::FileID File,
           FileLog Logged);

  clang::FileID fileId() const { return File; }
  const FileLog &log() const { return Log; }
  const std::string &path() const { return Path; }
  StringRef bytes() const { return Bytes; }
  /// The same, with a Mask for each byte of our directives, of conditions, and
  /// of the code that those skip.
  StringRef code() const { return Code; }
  ArrayRef<PreprocessorLine> preprocessorLines() const { return Lines; }
  ArrayRef<PreprocessorLine> linesIn(Span Part) const;
  /// The preprocessor lines between the last token before \p Offset and it.
  std::vector<const PreprocessorLine *> linesBefore(size_t Offset) const;
  /// Also those in sections that the preprocessor skips.
  ArrayRef<PlacedPragma> pragmas() const { return Pragmas; }
  /// Those that the compiler ties to the token at \p Offset, in order.
  std::vector<const PlacedPragma *> pragmasOn(size_t Offset) const;
  /// Gives each pragma that is among \p Parsed the parser's reading.
  void adopt(const OpenMpConstructs &Parsed);
  /// Null if \p Name is no macro at \p Place, which may be in any file.
  const clang::MacroInfo *macroAt(StringRef Name,
                                  clang::SourceLocation Place) const;
  /// Whether the preprocessor would put something else for \p Name there.
  bool isReplaced(const clang::IdentifierInfo &Name,
                  clang::SourceLocation Place) const;
  /// Names in skipped code count too.
  bool isNameTaken(StringRef Name) const;
  /// \p Name, lengthened until the compilation has nothing by it.
  std::string freshName(std::string Name) const;

  unsigned lineAt(size_t Offset) const;
  unsigned columnAt(size_t Offset) const;
  size_t lineStart(size_t Offset) const;
  /// The white space that begins the line that holds \p Offset.
  StringRef indentAt(size_t Offset) const;
  bool startsLine(size_t Offset) const;
  /// The comment or space from \p Offset to the end of its line; empty if there
  /// is more on the line.
  StringRef trailingComment(size_t Offset) const;
  /// The end of the last token of code before \p Offset, and the start of the
  /// first at or after it.
  size_t previousTokenEnd(size_t Offset) const;
  size_t nextTokenBegin(size_t Offset) const;
  ArrayRef<Span> tokensIn(Span Part) const;
  ArrayRef<Span> inactiveTokensIn(Span Part) const;
  StringRef textOf(Span Part) const {
    return Bytes.slice(Part.Begin, Part.End);
  }
  std::vector<Span> commentsIn(Span Part) const;
  bool isInMacroArgument(size_t Offset) const;
  /// Whether a macro may make a string of the token at \p Offset, or paste it.
  /// The message of an `assert` is no result.
  bool isQuoted(size_t Offset) const;
  /// Where the `[` stands that the `]` at \p Offset closes.
  std::optional<size_t> openingBracket(size_t Offset) const;
  /// Where the sections that the preprocessor skips have the word \p Name.
  std::vector<size_t> inactiveUsesOf(StringRef Name) const;
  /// Where the comment lines directly above the line of \p Offset start.
  size_t startOfCommentsAbove(size_t Offset) const;

  /// Where a token stands, or the macro use that it comes from.
  size_t offsetOf(clang::SourceLocation Token) const;
  clang::SourceLocation locationOf(size_t Offset) const;
  /// The text that is these tokens and no others, macro uses included.
  std::optional<Span> spanOf(clang::SourceRange Tokens) const;
  /// Where one token was typed: in plain text or in a macro's argument, if
  /// that can be changed.
  std::optional<Span> typedAt(clang::SourceLocation Token) const;
  /// The same as spanOf() for a statement, with its semicolon.
  std::optional<Span> spanOf(const clang::Stmt &Statement) const;

  /// The text without our directives.
  std::string slice(Span Part) const;

private:
  void scan(clang::Preprocessor &Preprocessor);
  void findPragmas();
  void maskConditions();
  void findMacroArguments(clang::Preprocessor &Source);

  clang::Preprocessor &Preprocessor;
  clang::FileID File;
  FileLog Log;
  std::string Path;
  StringRef Bytes;
  std::string Code;
  std::multimap<size_t, size_t> PragmasBySubject;
  std::vector<Span> Tokens, InactiveTokens;
  std::vector<Span> MacroArguments, QuotedArguments;
  std::vector<PreprocessorLine> Lines;
  std::vector<PlacedPragma> Pragmas;
};

} // namespace loopsmith::assist

#endif
