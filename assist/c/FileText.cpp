#include "assist/c/FileText.h"

#include "assist/c/Layout.h"

#include "assist/c/Variables.h"
#include "support/Files.h"

#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Lex/PreprocessingRecord.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace loopsmith::assist {

static std::optional<StringRef> afterWords(StringRef Line, StringRef Words) {
  if (!Line.consume_front(Words) ||
      (!Line.empty() && isAsciiIdentifierContinue(Line[0])))
    return std::nullopt;
  return Line.ltrim();
}

std::optional<StringRef> PreprocessorLine::directive() const {
  if (!Active)
    return std::nullopt;
  return afterWords(Words,
                    hasAssistPrefix() ? "pragma MAQAO" : "pragma loopsmith");
}

bool PreprocessorLine::hasAssistPrefix() const {
  return afterWords(Words, "pragma MAQAO").has_value();
}

bool PreprocessorLine::opensSection() const {
  return is("if") || is("ifdef") || is("ifndef") ||
         (closesSection() && !is("endif"));
}

bool PreprocessorLine::closesSection() const {
  return is("elif") || is("elifdef") || is("elifndef") || is("else") ||
         is("endif");
}

StringRef PreprocessorLine::macro() const {
  return (is("define") || is("undef")) && Tokens.size() > 1
             ? StringRef(Tokens[1])
             : "";
}

ArrayRef<std::string> PreprocessorLine::macroParameters() const {
  if (!StringRef(Words).starts_with(("define " + macro() + "(").str()))
    return {};
  ArrayRef<std::string> Rest = ArrayRef(Tokens).drop_front(2);
  return Rest.take_front(llvm::find(Rest, ")") - Rest.begin() + 1);
}

ArrayRef<std::string> PreprocessorLine::macroBody() const {
  return ArrayRef(Tokens).drop_front(2 + macroParameters().size());
}

FileText::FileText(clang::Preprocessor &Preprocessor, FileID File,
                   FileLog Logged)
    : Preprocessor(Preprocessor), File(File), Log(std::move(Logged)) {
  const SourceManager &Sources = Preprocessor.getSourceManager();
  Bytes = Sources.getBufferData(File);
  llvm::SmallString<256> Name(Sources.getFileEntryRefForID(File)->getName());
  Preprocessor.getFileManager().makeAbsolutePath(Name);
  Path = canonicalPath(Name);
  scan(Preprocessor);
  findPragmas();
  findMacroArguments(Preprocessor);
  Code = Bytes;
  for (const PreprocessorLine &Line : Lines)
    if (Line.directive())
      std::fill(&Code[Line.Whole.Begin], &Code[Line.Whole.End], Mask);
  maskConditions();
  for (auto [Index, Each] : llvm::enumerate(Pragmas))
    if (Each.binds() && Code[Each.Offset] != Mask)
      PragmasBySubject.emplace(Each.Subject, Index);
}

/// A condition around pragmas alone goes with those.
void FileText::maskConditions() {
  std::vector<std::vector<const PreprocessorLine *>> Open;
  for (const PreprocessorLine &Line : Lines) {
    if (Line.opensSection() && !Line.closesSection())
      Open.emplace_back();
    if (Open.empty() || (!Line.opensSection() && !Line.closesSection()))
      continue;
    Open.back().push_back(&Line);
    if (Line.opensSection())
      continue;
    std::vector<const PreprocessorLine *> Heads = std::move(Open.back());
    Open.pop_back();
    Span Whole{Heads[0]->Whole.Begin, Line.Whole.End};
    if (tokensIn(Whole).empty() && inactiveTokensIn(Whole).empty() &&
        llvm::any_of(linesIn(Whole), [](auto &Each) { return Each.BindsNext; }))
      continue;
    for (auto [Index, Head] : llvm::enumerate(Heads))
      std::fill(
          &Code[Head->Whole.Begin],
          &Code[Head->SkipsNext && Head != &Line ? Heads[Index + 1]->Whole.Begin
                                                 : Head->Whole.End],
          Mask);
  }
}

void FileText::findPragmas() {
  auto Add = [&](ArrayRef<std::string> Words, size_t Offset) -> PlacedPragma & {
    PlacedPragma &Made = Pragmas.emplace_back();
    static_cast<PragmaMeaning &>(Made) = readPragma(Words);
    Made.Offset = Offset;
    Made.Tokens = Words;
    Made.IsOpenMp = Made.Is == PragmaMeaning::Parallel && Words[0] == "omp";
    Made.Varies = Made.Names.count("metadirective");
    // A macro outside parentheses may be any clause.
    int Depth = 0;
    for (const std::string &Word : Words) {
      Depth += (Word == "(") - (Word == ")");
      if (Made.Is == PragmaMeaning::Parallel && !Depth &&
          macroAt(Word, locationOf(Offset))) {
        Made.Varies = true;
        Made.Loops = PragmaMeaning::AllLoops;
        Made.CanCopy = false;
      }
    }
    // A clause may have its variables from a macro.
    std::vector<std::string> Waiting(Made.Names.begin(), Made.Names.end());
    for (size_t I = 0; I < Waiting.size(); ++I)
      if (const MacroInfo *Macro = macroAt(Waiting[I], locationOf(Offset)))
        for (const Token &Each : Macro->tokens())
          if (const IdentifierInfo *Name = Each.getIdentifierInfo();
              Name && Made.Names.emplace(Name->getName()).second)
            Waiting.emplace_back(Name->getName());
    return Made;
  };
  for (PreprocessorLine &Line : Lines) {
    if (!Line.is("pragma"))
      continue;
    PlacedPragma &Made = Add(ArrayRef(Line.Tokens).drop_front(), Line.Hash);
    auto Next = llvm::lower_bound(Log.Code, Line.Whole.End);
    Made.Subject = Next == Log.Code.end() ? Bytes.size() : *Next;
    Made.Text = "#" + Line.Words;
    Made.Active = Line.Active;
    Line.BindsNext = Made.binds();
  }
  for (const FileLog::IndirectPragma &Each : Log.Pragmas) {
    PlacedPragma &Made = Add(Each.Tokens, Each.Offset);
    Made.Subject = Each.Subject;
    Made.Text = "#pragma " + Each.Words;
    Made.IsLine = false;
  }
}

void FileText::adopt(const OpenMpConstructs &Parsed) {
  std::string Name(
      Preprocessor.getSourceManager().getFileEntryRefForID(File)->getName());
  for (PlacedPragma &Each : Pragmas) {
    auto Found = llvm::make_second_range(
        llvm::make_range(Parsed.equal_range({Name, Each.Offset})));
    if (!Each.IsOpenMp || Each.Varies || !llvm::hasSingleElement(Found) ||
        (!Each.IsLine && llvm::count_if(Log.Pragmas, [&](auto &Other) {
                           return Other.Offset == Each.Offset;
                         }) > 1))
      continue;
    PragmaMeaning Read = *Found.begin();
    Read.Names = std::move(Each.Names);
    static_cast<PragmaMeaning &>(Each) = std::move(Read);
  }
}

ArrayRef<PreprocessorLine> FileText::linesIn(Span Part) const {
  return ArrayRef(Lines)
      .drop_while([&](auto &Line) { return Line.Hash < Part.Begin; })
      .take_while([&](auto &Line) { return Line.Hash < Part.End; });
}

std::vector<const PreprocessorLine *>
FileText::linesBefore(size_t Offset) const {
  auto Found =
      llvm::make_pointer_range(linesIn({previousTokenEnd(Offset), Offset}));
  return {Found.begin(), Found.end()};
}

const MacroInfo *FileText::macroAt(StringRef Name, SourceLocation Place) const {
  const IdentifierTable &Names = Preprocessor.getIdentifierTable();
  auto Id = Names.find(Name);
  if (Id == Names.end())
    return nullptr;
  Place = Preprocessor.getSourceManager().getExpansionLoc(Place);
  return Preprocessor.getMacroDefinitionAtLoc(Id->second, Place).getMacroInfo();
}

bool FileText::isReplaced(const IdentifierInfo &Name,
                          SourceLocation Place) const {
  const MacroInfo *Macro = macroAt(Name.getName(), Place);
  return Macro && Macro->isObjectLike() &&
         !(Macro->getNumTokens() == 1 &&
           Macro->tokens()[0].getIdentifierInfo() == &Name);
}

/// Whether the macro \p Name at \p Place, or one that it names, has # or ##.
static bool quotes(Preprocessor &Source, const IdentifierInfo *Name,
                   SourceLocation Place,
                   std::set<const IdentifierInfo *> &Seen) {
  if (!Name || Name->getName() == "assert" || !Seen.insert(Name).second)
    return false;
  const MacroInfo *Macro =
      Source.getMacroDefinitionAtLoc(Name, Place).getMacroInfo();
  if (!Macro)
    return false;
  bool AfterComma = false;
  for (const Token &Each : Macro->tokens()) {
    if (Each.is(tok::hash) || (Each.is(tok::hashhash) && !AfterComma) ||
        quotes(Source, Each.getIdentifierInfo(), Place, Seen))
      return true;
    AfterComma = Each.is(tok::comma);
  }
  return false;
}

void FileText::findMacroArguments(clang::Preprocessor &Source) {
  const IdentifierTable &Names = Source.getIdentifierTable();
  for (size_t I = 0; I + 1 < Tokens.size(); ++I) {
    if (Bytes[Tokens[I + 1].Begin] != '(')
      continue;
    auto Name = Names.find(Bytes.slice(Tokens[I].Begin, Tokens[I].End));
    if (Name == Names.end() || !Name->second->hadMacroDefinition())
      continue;
    size_t Last = I + 1;
    for (int Depth = 1; Depth && Last + 1 < Tokens.size();) {
      char First = Bytes[Tokens[++Last].Begin];
      Depth += (First == '(') - (First == ')');
    }
    MacroArguments.push_back({Tokens[I].End, Tokens[Last].End});
    std::set<const IdentifierInfo *> Seen;
    if (quotes(Source, Name->second,
               Source.getSourceManager().getComposedLoc(File, Tokens[I].Begin),
               Seen))
      QuotedArguments.push_back(MacroArguments.back());
  }
}

static bool isInAny(ArrayRef<Span> Parts, size_t Offset) {
  return llvm::any_of(Parts, [&](Span Part) { return Part.contains(Offset); });
}

bool FileText::isInMacroArgument(size_t Offset) const {
  return isInAny(MacroArguments, Offset);
}

bool FileText::isQuoted(size_t Offset) const {
  return isInAny(QuotedArguments, Offset);
}

void FileText::scan(clang::Preprocessor &Source) {
  const SourceManager &Sources = Source.getSourceManager();
  std::vector<Span> Skipped;
  for (SourceRange Range : Source.getPreprocessingRecord()->getSkippedRanges())
    if (Sources.getFileID(Range.getBegin()) == File)
      Skipped.push_back({offsetOf(Range.getBegin()), offsetOf(Range.getEnd())});
  auto IsActive = [&](size_t Offset) { return !isInAny(Skipped, Offset); };

  Lexer Raw(File, Sources.getBufferOrFake(File), Sources, Source.getLangOpts());
  Token Next;
  for (Raw.LexFromRawLexer(Next); Next.isNot(tok::eof);
       Raw.LexFromRawLexer(Next)) {
    size_t Begin = offsetOf(Next.getLocation());
    if (Next.is(tok::hash) && Next.isAtStartOfLine()) {
      PreprocessorLine Line;
      Line.Hash = Begin;
      Line.Active = IsActive(Begin);
      Raw.setParsingPreprocessorDirective(true);
      for (Raw.LexFromRawLexer(Next); !Next.isOneOf(tok::eod, tok::eof);
           Raw.LexFromRawLexer(Next))
        Line.Words +=
            (Next.hasLeadingSpace() && !Line.Words.empty() ? " " : "") +
            Line.Tokens.emplace_back(Source.getSpelling(Next));
      size_t End = Bytes.find('\n', offsetOf(Next.getLocation()));
      Line.Whole = {startsLine(Begin) ? lineStart(Begin) : Begin,
                    std::min(End, Bytes.size() - 1) + 1};
      Line.SkipsNext = llvm::any_of(Skipped, [&](Span Part) {
        return Part.Begin <= Begin && Line.Whole.End < Part.End;
      });
      if (!Line.macro().empty())
        Source.getIdentifierInfo(Line.macro());
      Lines.push_back(std::move(Line));
    } else if (IsActive(Begin)) {
      Tokens.push_back({Begin, Begin + Next.getLength()});
    } else {
      InactiveTokens.push_back({Begin, Begin + Next.getLength()});
      if (Next.is(tok::raw_identifier))
        Source.getIdentifierInfo(Next.getRawIdentifier());
    }
  }
}

bool FileText::isNameTaken(StringRef Name) const {
  const IdentifierTable &Names = Preprocessor.getIdentifierTable();
  return Names.find(Name) != Names.end();
}

std::string FileText::freshName(std::string Name) const {
  while (isNameTaken(Name))
    Name += '_';
  return Name;
}

unsigned FileText::lineAt(size_t Offset) const {
  return Preprocessor.getSourceManager().getLineNumber(File, Offset);
}

unsigned FileText::columnAt(size_t Offset) const {
  return Offset - lineStart(Offset) + 1;
}

size_t FileText::lineStart(size_t Offset) const {
  size_t Break = Bytes.rfind('\n', Offset);
  if (Break != StringRef::npos)
    return Break + 1;
  return Bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0;
}

StringRef FileText::indentAt(size_t Offset) const {
  return Bytes.substr(lineStart(Offset)).take_while([](char C) {
    return C == ' ' || C == '\t';
  });
}

bool FileText::startsLine(size_t Offset) const {
  return lineStart(Offset) + indentAt(Offset).size() == Offset;
}

StringRef FileText::trailingComment(size_t Offset) const {
  StringRef Line = Bytes.substr(Offset).split('\n').first.rtrim('\r');
  StringRef Rest = Line.trim();
  bool IsComment =
      (Rest.starts_with("//") && !Rest.ends_with("\\")) ||
      (Rest.starts_with("/*") && Rest.find("*/", 2) == Rest.size() - 2);
  return IsComment || Rest.empty() ? Line : "";
}

size_t FileText::previousTokenEnd(size_t Offset) const {
  auto After = llvm::partition_point(
      Tokens, [&](Span Token) { return Token.End <= Offset; });
  return After == Tokens.begin() ? 0 : After[-1].End;
}

size_t FileText::nextTokenBegin(size_t Offset) const {
  auto Found = llvm::partition_point(
      Tokens, [&](Span Token) { return Token.Begin < Offset; });
  return Found == Tokens.end() ? Bytes.size() : Found->Begin;
}

static ArrayRef<Span> startingIn(ArrayRef<Span> Tokens, Span Part) {
  auto From = [&](size_t Offset) {
    return llvm::partition_point(
        Tokens, [&](Span Token) { return Token.Begin < Offset; });
  };
  return {From(Part.Begin), From(std::max(Part.Begin, Part.End))};
}

ArrayRef<Span> FileText::tokensIn(Span Part) const {
  return startingIn(Tokens, Part);
}

ArrayRef<Span> FileText::inactiveTokensIn(Span Part) const {
  return startingIn(InactiveTokens, Part);
}

std::vector<Span> FileText::commentsIn(Span Part) const {
  std::vector<Span> Comments;
  ArrayRef<Span> Code = tokensIn(Part);
  for (size_t At = Part.Begin; At < Part.End;) {
    StringRef Rest = Bytes.substr(At);
    if (!Code.empty() && Code[0].Begin <= At) {
      At = Code.consume_front().End;
    } else if (Rest.starts_with("/*") || Rest.starts_with("//")) {
      size_t Length = Rest[1] == '*' ? Rest.find("*/", 2) + 2
                                     : Rest.split('\n').first.rtrim().size();
      Comments.push_back({At, At + Length});
      At += Length;
    } else {
      ++At;
    }
  }
  return Comments;
}

std::optional<size_t> FileText::openingBracket(size_t Offset) const {
  auto Token = llvm::partition_point(
      Tokens, [&](Span Each) { return Each.Begin < Offset; });
  for (int Depth = 1; Token-- != Tokens.begin();) {
    Depth += (Bytes[Token->Begin] == ']') - (Bytes[Token->Begin] == '[');
    if (Depth == 0)
      return Token->Begin;
  }
  return std::nullopt;
}

std::vector<size_t> FileText::inactiveUsesOf(StringRef Name) const {
  std::vector<size_t> Offsets;
  for (Span Token : InactiveTokens)
    if (Bytes.slice(Token.Begin, Token.End) == Name)
      Offsets.push_back(Token.Begin);
  return Offsets;
}

size_t FileText::startOfCommentsAbove(size_t Offset) const {
  size_t Free = previousTokenEnd(Offset);
  for (const PreprocessorLine &Line : Lines)
    if (Line.Whole.End <= Offset)
      Free = std::max(Free, Line.Whole.End - 1);
  // Only comments and space lie from there on. A comment is taken along unless
  // a blank line parts it from what follows.
  size_t Start = StringRef::npos;
  for (size_t At = Free; At < Offset;) {
    size_t Next = std::min(Bytes.find_first_not_of(" \t\r\n\f", At), Offset);
    if (Bytes.slice(At, Next).count('\n') > 1)
      Start = StringRef::npos;
    if (Start == StringRef::npos && startsLine(Next))
      Start = lineStart(Next);
    At = Bytes.substr(Next).starts_with("/*") ? Bytes.find("*/", Next + 2) + 2
                                              : Bytes.find('\n', Next);
  }
  return std::min(Start, Offset);
}

size_t FileText::offsetOf(SourceLocation Token) const {
  return Preprocessor.getSourceManager()
      .getDecomposedExpansionLoc(Token)
      .second;
}

SourceLocation FileText::locationOf(size_t Offset) const {
  return Preprocessor.getSourceManager().getComposedLoc(File, Offset);
}

std::optional<Span> FileText::spanOf(SourceRange Range) const {
  const SourceManager &Sources = Preprocessor.getSourceManager();
  const LangOptions &Language = Preprocessor.getLangOpts();
  SourceLocation Begin = Range.getBegin(), End = Range.getEnd();
  if (Range.isInvalid() ||
      (Begin.isMacroID() &&
       !Lexer::isAtStartOfMacroExpansion(Begin, Sources, Language, &Begin)) ||
      (End.isMacroID() &&
       !Lexer::isAtEndOfMacroExpansion(End, Sources, Language, &End)) ||
      Sources.getFileID(Begin) != File || Sources.getFileID(End) != File)
    return std::nullopt;
  return Span{offsetOf(Begin), offsetOf(End) + Lexer::MeasureTokenLength(
                                                   End, Sources, Language)};
}

std::optional<Span> FileText::typedAt(SourceLocation Token) const {
  const SourceManager &Sources = Preprocessor.getSourceManager();
  while (Sources.isMacroArgExpansion(Token))
    Token = Sources.getImmediateSpellingLoc(Token);
  return Token.isMacroID() || isQuoted(offsetOf(Token))
             ? std::nullopt
             : spanOf(SourceRange(Token));
}

static const clang::Stmt *lastStatementIn(const clang::Stmt *Outer) {
  if (!isa<IfStmt, ForStmt, WhileStmt, CXXForRangeStmt, SwitchStmt, SwitchCase,
           LabelStmt, AttributedStmt, OMPExecutableDirective>(Outer))
    return Outer;
  std::vector<const clang::Stmt *> Parts = partsOf(*Outer);
  return Parts.empty() ? Outer : lastStatementIn(Parts.back());
}

std::optional<Span> FileText::spanOf(const clang::Stmt &Statement) const {
  const clang::Stmt &Last = *lastStatementIn(&Statement);
  std::optional<Span> Found =
      spanOf({Statement.getBeginLoc(), Last.getEndLoc()});
  if (!Found ||
      isa<CompoundStmt, DeclStmt, NullStmt, CXXTryStmt, OMPExecutableDirective>(
          Last))
    return Found;
  size_t Semicolon = nextTokenBegin(Found->End);
  if (!Bytes.substr(Semicolon).starts_with(";"))
    return std::nullopt;
  return Span{Found->Begin, Semicolon + 1};
}

std::string FileText::slice(Span Part) const {
  std::string Text;
  for (const PreprocessorLine &Line : linesIn(Part))
    if (Line.directive())
      Text += Bytes.slice(std::exchange(Part.Begin, Line.Whole.End),
                          Line.Whole.Begin);
  return Text + textOf(Part).str();
}

std::vector<const PlacedPragma *> FileText::pragmasOn(size_t Offset) const {
  std::vector<const PlacedPragma *> Found;
  for (auto [Subject, Index] :
       llvm::make_range(PragmasBySubject.equal_range(Offset)))
    Found.push_back(&Pragmas[Index]);
  llvm::stable_sort(Found,
                    [](auto *A, auto *B) { return A->Offset < B->Offset; });
  return Found;
}

} // namespace loopsmith::assist
