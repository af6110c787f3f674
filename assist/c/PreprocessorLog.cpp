#include "assist/c/PreprocessorLog.h"

#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace loopsmith::assist {
namespace {

class Logger final : public PPCallbacks {
public:
  Logger(Preprocessor &Source, PreprocessorLog &Log)
      : Source(Source), Sources(Source.getSourceManager()), Log(Log) {}

  void MacroExpands(const Token &Name, const MacroDefinition &, SourceRange,
                    const MacroArgs *) override {
    if (auto [File, Offset] = find(Name.getLocation()); File)
      File->Macros.emplace_back(Offset, Name.getIdentifierInfo()->getName());
  }

  void PragmaDirective(SourceLocation Place,
                       PragmaIntroducerKind Introducer) override {
    auto [File, Offset] = find(Place);
    if (File)
      readLine(Waiting
                   .emplace_back(WaitingPragma{
                       File, Introducer == PIK_HashPragma, {Offset}})
                   .Found);
  }

  void see(const Token &Next) {
    // With -fopenmp, the parser gets the words of a directive between two
    // marks.
    if (Next.isOneOf(tok::annot_pragma_openmp, tok::annot_pragma_openmp_end))
      InDirective = Next.is(tok::annot_pragma_openmp);
    if (InDirective || Next.isAnnotation())
      return;
    auto [File, Offset] = find(Next.getLocation());
    if (!File)
      return;
    File->Code.push_back(Offset);
    for (WaitingPragma &Each : std::exchange(Waiting, {})) {
      if (Each.File == File && Each.IsLine)
        continue;
      Each.Found.Subject = Offset;
      if (Each.File != File)
        Each.Found.Offset = Offset;
      File->Pragmas.push_back(std::move(Each.Found));
    }
    followAttributes(Next, *File, Offset);
    Previous = Next.getKind();
  }

private:
  struct WaitingPragma {
    FileLog *File;
    bool IsLine;
    FileLog::IndirectPragma Found;
  };

  /// No file for a system header.
  std::pair<FileLog *, size_t> find(SourceLocation Place) {
    if (Place.isInvalid())
      return {};
    auto [Id, Offset] = Sources.getDecomposedExpansionLoc(Place);
    if (isSystem(Sources.getSLocEntry(Id).getFile().getFileCharacteristic()))
      return {};
    return {&Log[Id], Offset};
  }

  /// For a `_Pragma`, the current lexer reads the contents of its string.
  void readLine(FileLog::IndirectPragma &Into) const {
    const auto *Current = static_cast<const Lexer *>(Source.getCurrentLexer());
    if (!Current)
      return;
    StringRef Buffer = Current->getBuffer();
    Lexer Raw(SourceLocation(), Source.getLangOpts(), Buffer.begin(),
              Current->getBufferLocation(), Buffer.end());
    Raw.setParsingPreprocessorDirective(true);
    Token Next;
    for (Raw.LexFromRawLexer(Next); !Next.isOneOf(tok::eod, tok::eof);
         Raw.LexFromRawLexer(Next))
      Into.Words +=
          (Next.hasLeadingSpace() && !Into.Words.empty() ? " " : "") +
          Into.Tokens.emplace_back(Raw.getBufferLocation() - Next.getLength(),
                                   Next.getLength());
  }

  /// Names stand two brackets deep, in `__attribute__((a, b(1)))` as in
  /// `[[a, gnu::b(1)]]`.
  void followAttributes(const Token &Next, FileLog &File, size_t Offset) {
    if (Depth == 0) {
      if (Previous == tok::kw___attribute && Next.is(tok::l_paren))
        Depth = 1;
      if (Previous == tok::l_square && Next.is(tok::l_square))
        Depth = 2;
      return;
    }
    Depth += Next.isOneOf(tok::l_paren, tok::l_square) -
             Next.isOneOf(tok::r_paren, tok::r_square);
    if (Depth > 2 && Next.isLiteral() && !File.Attributes.empty())
      File.Attributes.back().Arguments.push_back(Source.getSpelling(Next));
    if (Depth != 2 || !Next.getIdentifierInfo())
      return;
    StringRef Word = Next.getIdentifierInfo()->getName().trim('_');
    if (Previous != tok::coloncolon || File.Attributes.empty()) {
      File.Attributes.push_back({Offset, Word.str()});
      return;
    }
    std::string &Name = File.Attributes.back().Name;
    Name = (Name == "gnu" || Name == "clang" ? "" : Name + "::") + Word.str();
  }

  Preprocessor &Source;
  const SourceManager &Sources;
  PreprocessorLog &Log;
  std::vector<WaitingPragma> Waiting;
  bool InDirective = false;
  tok::TokenKind Previous = tok::unknown;
  /// Of the brackets in an attribute.
  int Depth = 0;
};

} // namespace

void keepLog(Preprocessor &Source, PreprocessorLog &Into) {
  auto Made = std::make_unique<Logger>(Source, Into);
  Source.setTokenWatcher(
      [Watcher = Made.get()](const Token &Next) { Watcher->see(Next); });
  Source.addPPCallbacks(std::move(Made));
}

} // namespace loopsmith::assist
