// A patch outlives the build that it was proved for. With
//
//   #ifdef COUNT
//   #define NOTE(i) (order += i)
//   #else
//   #define NOTE(i)
//   #endif
//
// a loop that uses NOTE is another loop under -DCOUNT, so its rewrite goes
// under
// `#if !defined(COUNT)`. Each section that could change what the proof relies
// on must stay on or off, as it is now. Its condition is evaluated again at the
// nest, which is right if none of its macros changes in between.

#include "assist/c/Configuration.h"

#include "assist/c/Layout.h"
#include "assist/c/MacroRole.h"

#include "clang/AST/ASTContext.h"
#include "clang/Lex/HeaderSearch.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/Path.h"

using namespace clang;

namespace loopsmith::assist {

static bool isWord(StringRef Token) {
  return isAsciiIdentifierStart(Token[0], true);
}

/// The kind of number that a macro is defined as. Empty if it is none.
static std::string kindOfNumber(const PreprocessorLine &Line) {
  ArrayRef<std::string> Body = Line.macroBody();
  bool IsOperand = Body.size() == 1 || (Body.size() == 2 && Body[0] == "-") ||
                   (Body.size() > 2 && Body[0] == "(" && Body.back() == ")");
  if (!IsOperand || !Line.macroParameters().empty())
    return "";
  std::set<std::string> Kinds;
  for (StringRef Token : Body)
    if (isDigit(Token[0]) || (Token[0] == '.' && Token.size() > 1))
      Kinds.insert(
          (Token.find_first_of(".eE") == StringRef::npos ? "int" : "real") +
          Token.substr(Token.find_last_of(".0123456789") + 1).lower());
    else if (!StringRef("()+-*/<<").contains(Token))
      return "";
  return Kinds.size() == 1 ? *Kinds.begin() : "";
}

namespace {

class ConditionFinder {
public:
  ConditionFinder(const Catalogue &Unit, const NameIndex &Index,
                  const SectionsByFile &Sections, const Reliance &Relied)
      : Unit(Unit), Source(Unit.Source), Index(Index), Sections(Sections),
        Relied(Relied), Macros(Relied.Names),
        NestPlace(Relied.Nest.File->locationOf(Relied.Nest.Text.Begin)),
        Horizon(Relied.Function.File->locationOf(Relied.Function.Text.End)) {
    for (const FilePart &Part : Relied.Declarations)
      if (SourceLocation End = Part.File->locationOf(Part.Text.End);
          isBefore(Horizon, End))
        Horizon = End;
  }

  Expected<Configuration> find() {
    addMacrosAroundNest();
    addHeaderMacros();
    for (const std::string &Name : Macros)
      keepMacro(Name);
    for (const auto &[Id, File] : Unit.Files)
      for (const Section &Each : Sections.at(&File))
        if (isInNest(Each) ||
            (Each.isActive() ? providesCode(Each) : mayAddCode(Each)))
          keep(&Each);
    for (const FilePart &Part : Relied.Declarations)
      keepIncluded(*Part.File);
    // The system's header has both definitions of `assert`.
    if (Macros.count("assert") && definitionAt("NDEBUG", NestPlace))
      Found.Tests.emplace_back("defined(NDEBUG)");
    if (!Untestable) {
      llvm::sort(Found.Tests);
      Found.Tests.erase(llvm::unique(Found.Tests), Found.Tests.end());
      return Found;
    }
    const FileText &File = *Untestable->File;
    return refuse(Rule::OtherConfiguration,
                  "the proof depends on '#" + Untestable->Head->Words + "' (" +
                      llvm::sys::path::filename(File.path()) + ":" +
                      Twine(File.lineAt(Untestable->Head->Hash)) +
                      "), which would mean something else at the loop, so the "
                      "patch cannot test it");
  }

private:
  bool isBefore(SourceLocation A, SourceLocation B) const {
    return Source.getSourceManager().isBeforeInTranslationUnit(A, B);
  }

  /// Null if it is no macro there.
  const MacroInfo *definitionAt(StringRef Name, SourceLocation Place) const {
    return Relied.Nest.File->macroAt(Name, Place);
  }

  bool isFromCommandLine(const MacroInfo *Macro) const {
    return Macro && Source.getSourceManager().isWrittenInCommandLineFile(
                        Macro->getDefinitionLoc());
  }

  /// The innermost one, or null.
  const Section *sectionAt(const FileText &File, size_t Offset) const {
    for (const Section &Each : llvm::reverse(Sections.at(&File)))
      if (Each.Body.contains(Offset))
        return &Each;
    return nullptr;
  }

  NameSet expansionsOf(const FileText &File, ArrayRef<Span> Tokens) const {
    NameSet Words;
    for (Span Token : Tokens)
      Index.addExpansions(File.textOf(Token), Words);
    return Words;
  }

  static bool hasAny(const NameSet &Words, const NameSet &Wanted) {
    return llvm::any_of(Wanted, [&](auto &Name) { return Words.count(Name); });
  }

  /// Whether such code, elsewhere in the function, could matter to the nest.
  bool mayTouchNest(const NameSet &Words) const {
    return hasAny(Words, Relied.Locals) || hasAny(Words, {"_Pragma", "goto"});
  }

  /// A macro elsewhere in the function may come to read the nest's variables,
  /// or to put a pragma on a loop around it.
  void addMacrosAroundNest() {
    const FileText &File = *Relied.Function.File;
    ArrayRef<Span> Tokens = File.tokensIn(Relied.Function.Text);
    for (size_t First = 0; First < Tokens.size(); ++First) {
      StringRef Name = File.textOf(Tokens[First]);
      bool IsAssert = Name == "assert";
      if (!IsAssert && Index.linesOf(Name).empty())
        continue;
      size_t End = First + 1;
      for (int Depth = 0;
           End < Tokens.size() &&
           (Depth || (End == First + 1 && File.textOf(Tokens[End]) == "("));
           ++End)
        Depth += (File.textOf(Tokens[End]) == "(") -
                 (File.textOf(Tokens[End]) == ")");
      NameSet Words = expansionsOf(File, Tokens.slice(First, End - First));
      if (IsAssert ? hasAny(Words, Relied.Assigned) : mayTouchNest(Words))
        Index.addExpansions(Name, Macros);
    }
  }

  /// Those that name a header, as in `#include KERNELS`.
  void addHeaderMacros() {
    for (const auto &[Id, File] : Unit.Files)
      for (const PreprocessorLine &Line : File.preprocessorLines())
        if (Line.Active && includesUserHeader(File, Line) &&
            isWord(Line.Tokens[1]))
          for (const std::string &Token : llvm::drop_begin(Line.Tokens))
            Index.addExpansions(Token, Macros);
  }

  /// The nest's model keeps such a macro as a symbol, whatever its value.
  bool isAlwaysNumber(StringRef Name) const {
    std::set<std::string> Kinds;
    for (const MacroLine &Each : Index.linesOf(Name))
      if (Each.Line->is("define"))
        Kinds.insert(kindOfNumber(*Each.Line));
    return Kinds.size() == 1 && !Kinds.count("") &&
           definitionAt(Name, NestPlace);
  }

  void keepMacro(StringRef Name) {
    bool Selects = Relied.Selectors.count(Name);
    if (!Selects && isAlwaysNumber(Name))
      return;
    const MacroInfo *Macro = definitionAt(Name, NestPlace);
    bool CanBeSet = isFromCommandLine(Macro);
    for (auto [File, Line] : Index.linesOf(Name)) {
      if (isBefore(Horizon, File->locationOf(Line->Hash)))
        continue;
      const Section *Around = sectionAt(*File, Line->Hash);
      if (Around && llvm::is_contained(Around->condition(), Name)) {
        CanBeSet = true;
        if (Macro && Line->Active && Line->is("define") &&
            isBefore(File->locationOf(Line->Hash), NestPlace) &&
            roleOf(Unit, *Macro, NestPlace) == MacroRole::Code)
          requireDefault(Name, *Around);
      }
      keep(Around);
      keepIncluded(*File);
    }
    if (Selects && CanBeSet && Macro && Macro->isObjectLike() &&
        Macro->getNumTokens() == 1 &&
        Macro->tokens()[0].is(tok::numeric_constant))
      Found.Tests.push_back(Name.str() +
                            " == " + Source.getSpelling(Macro->tokens()[0]));
    Found.TypesMayVary |= CanBeSet && Macro && Macro->isObjectLike() &&
                          llvm::any_of(Macro->tokens(), [](const Token &Each) {
                            return Each.getIdentifierInfo() != nullptr;
                          });
    if (!CanBeSet || !Macro)
      return;
    if (MacroRole Role = roleOf(Unit, *Macro, NestPlace);
        Role == MacroRole::SignedType || Role == MacroRole::UnsignedType)
      Found.TypeTests.insert(testForIntegerType(Unit, Name, *Macro, Role));
  }

  /// At the nest, a default looks like a definition from the command line. So
  /// the patch makes a note above \p Default, or above the `#include` of it.
  void requireDefault(StringRef Name, const Section &Default) {
    const Section *First = &Default;
    while (First->Previous)
      First = First->Previous;
    const FileText *File = First->File;
    size_t Offset = First->Head->Hash;
    while (File && File != Relied.Nest.File) {
      SourceLocation Place =
          Source.getSourceManager().getIncludeLoc(File->fileId());
      File = Place.isValid() ? Unit.fileOf(Place) : nullptr;
      Offset = File ? File->offsetOf(Place) : 0;
    }
    if (!File) {
      Untestable = &Default;
      return;
    }
    std::string Marker = Name.str() + "_IS_PREDEFINED";
    Found.Markers.emplace(File->lineStart(Offset), "#ifdef " + Name.str() +
                                                       "\n#define " + Marker +
                                                       "\n#endif\n");
    Found.Tests.push_back("!defined(" + Marker + ")");
  }

  /// A rewrite has only the code of this build.
  bool isInNest(const Section &Part) const {
    return Relied.Nest.contains(*Part.File, Part.Head->Hash) &&
           Part.File->code()[Part.Head->Hash] == Mask;
  }

  bool isInFunction(const Section &Part) const {
    return Relied.Function.contains(*Part.File, Part.Head->Hash);
  }

  static bool hasUsingDirective(const FileText &File, ArrayRef<Span> Tokens) {
    return llvm::any_of(llvm::zip(Tokens, Tokens.drop_front(!Tokens.empty())),
                        [&](auto Pair) {
                          return File.textOf(std::get<0>(Pair)) == "using" &&
                                 File.textOf(std::get<1>(Pair)) == "namespace";
                        });
  }

  /// For a section that is on: whether the proof needs its code.
  bool providesCode(const Section &Part) const {
    const FileText &File = *Part.File;
    for (const FilePart &Each : Relied.Declarations)
      if (Each.File == &File &&
          !File.tokensIn({std::max(Each.Text.Begin, Part.Body.Begin),
                          std::min(Each.Text.End, Part.Body.End)})
               .empty())
        return true;
    ArrayRef<Span> Tokens = File.tokensIn(Part.Body);
    // Without an assignment there, a value from the nest may live longer.
    return hasUsingDirective(File, Tokens) ||
           (isInFunction(Part) &&
            hasAny(expansionsOf(File, Tokens), Relied.Assigned));
  }

  bool includesUserHeader(const FileText &File,
                          const PreprocessorLine &Line) const {
    if (!Line.is("include") || Line.Tokens.size() < 2 ||
        isBefore(Horizon, File.locationOf(Line.Hash)))
      return false;
    if (Line.Tokens[1] != "<")
      return true;
    StringRef Name = StringRef(Line.Words).split('<').second.split('>').first;
    return llvm::any_of(Source.getHeaderSearchInfo().search_dir_range(),
                        [&](const DirectoryLookup &Folder) {
                          return !Folder.isSystemHeaderDirectory() &&
                                 Source.getFileManager().getOptionalFileRef(
                                     (Folder.getName() + "/" + Name).str());
                        });
  }

  /// Whether skipped code may declare a name that the proof relies on, as with
  /// a further overload. Bodies, parameters and sizes are passed over.
  bool mayDeclare(const FileText &File, ArrayRef<Span> Tokens) const {
    int Depth = 0;
    StringRef Previous;
    for (auto [At, Token] : llvm::enumerate(Tokens)) {
      StringRef Word = File.textOf(Token);
      StringRef Before = std::exchange(Previous, Word);
      if (Word == "(" || Word == "[" ||
          (Word == "{" && (Depth || Before == ")")))
        ++Depth;
      else if (Depth && (Word == ")" || Word == "]" || Word == "}"))
        --Depth;
      if (Depth || !Relied.Names.count(Word))
        continue;
      StringRef Next =
          At + 1 < Tokens.size() ? File.textOf(Tokens[At + 1]) : ";";
      bool IsUsed =
          (isWord(Next) && !Next.starts_with("__") && Next != "asm") ||
          llvm::is_contained({"*", "&", "::", ">", ".", "->"}, Next) ||
          llvm::is_contained({".", "->", "="}, Before) ||
          Source.getIdentifierInfo(Word)->isKeyword(Source.getLangOpts());
      if (!IsUsed || Word == "operator")
        return true;
    }
    return false;
  }

  bool isInOtherFunction(const Section &Part) const {
    return !isInFunction(Part) && Unit.isInBody(*Part.File, Part.Head->Hash);
  }

  /// For a section that is off: whether its code could matter.
  bool mayAddCode(const Section &Part) const {
    const FileText &File = *Part.File;
    if (Part.Parent && !Part.Parent->isActive())
      return false;
    ArrayRef<Span> Tokens = File.inactiveTokensIn(Part.Body);
    bool HasPragma = false;
    for (const PlacedPragma &Each : File.pragmas())
      HasPragma |= Part.Body.contains(Each.Offset) &&
                   (Each.Is == PragmaMeaning::Unknown ||
                    (Each.binds() && !Tokens.empty() && isInFunction(Part)));
    // A qualifier or an attribute can stand apart from its declaration.
    bool Dangles = !Tokens.empty() &&
                   !StringRef(";{}").contains(File.textOf(Tokens.back()));
    for (const FilePart &Each : Relied.Declarations)
      if (Each.contains(File, Part.Head->Hash)
              ? HasPragma || !Tokens.empty()
              : Dangles &&
                    Each.contains(File, File.nextTokenBegin(Part.Body.End)))
        return true;
    if (isInOtherFunction(Part))
      return false;
    return HasPragma || hasUsingDirective(File, Tokens) ||
           llvm::any_of(File.linesIn(Part.Body),
                        [&](const PreprocessorLine &Line) {
                          return includesUserHeader(File, Line);
                        }) ||
           (isInFunction(Part) &&
            (Dangles || mayTouchNest(expansionsOf(File, Tokens)))) ||
           mayDeclare(File, Tokens);
  }

  bool enclosesNest(const Section &Part) const {
    return !isBefore(NestPlace, Part.File->locationOf(Part.Body.Begin)) &&
           isBefore(NestPlace, Part.File->locationOf(Part.Body.End));
  }

  void keepIncluded(const FileText &File) {
    SourceLocation Place =
        Source.getSourceManager().getIncludeLoc(File.fileId());
    if (const FileText *Outer = Unit.fileOf(Place)) {
      keep(sectionAt(*Outer, Outer->offsetOf(Place)));
      keepIncluded(*Outer);
    }
  }

  /// Adds the tests under which \p Part stays on, or off.
  void keep(const Section *Part) {
    while (Part && Part->Parent && !Part->Parent->isActive())
      Part = Part->Parent;
    if (!Part || !Kept.insert(Part).second)
      return;
    if (!Part->isActive())
      return keepOff(*Part);
    if (enclosesNest(*Part))
      return;
    if (!Part->givesDefaults())
      require(*Part, true);
    for (const Section *Each = Part->Previous; Each; Each = Each->Previous)
      keep(Each);
    keep(Part->Parent);
    keepIncluded(*Part->File);
  }

  void keepOff(const Section &Part) {
    for (const Section *Each = Part.Previous; Each; Each = Each->Previous)
      if (Each->isActive())
        return enclosesNest(*Each) ? void() : require(*Each, true);
    for (const Section &Later : Sections.at(Part.File))
      if (Later.Previous == &Part && Later.isActive() && enclosesNest(Later))
        return;
    if (!Part.givesDefaults())
      return require(Part, false);
    // No test can tell a default from the value that the command line gives in
    // its place. Only a plain name or number is taken for an equal one.
    for (const PreprocessorLine &Line : Part.File->linesIn(Part.Body))
      if (Line.is("define") && Macros.count(Line.macro()) &&
          !Line.macroParameters().empty() &&
          isFromCommandLine(definitionAt(Line.macro(), NestPlace)))
        Untestable = &Part;
  }

  /// Whether \p Name means the same at the nest as in the head of \p Part.
  bool isSteady(StringRef Name, const Section &Part) {
    SourceLocation First = Part.File->locationOf(Part.Head->Hash + 1);
    SourceLocation Last = NestPlace;
    const MacroInfo *Macro = definitionAt(Name, First);
    if (Macro != definitionAt(Name, Last) ||
        (Macro && Macro->isBuiltinMacro() && !Name.starts_with("__has_")))
      return false;
    if (isBefore(Last, First))
      std::swap(First, Last);
    for (auto [File, Line] : Index.linesOf(Name)) {
      SourceLocation Place = File->locationOf(Line->Hash);
      if (!isBefore(First, Place) || !isBefore(Place, Last))
        continue;
      if (Line->Active || (File == Part.File && Part.Body.contains(Line->Hash)))
        return false;
      keep(sectionAt(*File, Line->Hash));
    }
    return true;
  }

  void require(const Section &Part, bool Holds) {
    ArrayRef<std::string> Tokens = Part.condition();
    NameSet Words;
    bool Calls = false;
    for (auto [At, Token] : llvm::enumerate(Tokens)) {
      Index.addExpansions(Token, Words);
      Calls |= At && Token == "(" && isWord(Tokens[At - 1]) &&
               Tokens[At - 1] != "defined";
    }
    Words.erase("defined");
    // No flag turns C into C++, or `#if 0` on.
    if (Words.empty() || (Words == NameSet{"__cplusplus"} &&
                          llvm::none_of(Tokens, [](StringRef Token) {
                            return isDigit(Token[0]);
                          })))
      return;
    // The conditions before it may be what makes such a call valid.
    bool IsGuarded =
        Part.Previous || (Part.Parent && !Part.Parent->givesDefaults());
    if ((Calls && IsGuarded) || !llvm::all_of(Words, [&](StringRef Name) {
          return isSteady(Name, Part);
        }))
      Untestable = &Part;
    Found.Tests.push_back(Part.test(Holds));
  }

  const Catalogue &Unit;
  Preprocessor &Source;
  const NameIndex &Index;
  const SectionsByFile &Sections;
  const Reliance &Relied;
  /// The names whose definitions as macros matter.
  NameSet Macros;
  /// No code after Horizon matters.
  SourceLocation NestPlace, Horizon;
  std::set<const Section *> Kept;
  const Section *Untestable = nullptr;
  Configuration Found;
};

} // namespace

Expected<Configuration> findConfiguration(const Catalogue &Unit,
                                          const NameIndex &Index,
                                          const SectionsByFile &Sections,
                                          const Reliance &Relied) {
  return ConditionFinder(Unit, Index, Sections, Relied).find();
}

} // namespace loopsmith::assist
