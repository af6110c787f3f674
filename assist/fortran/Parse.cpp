#include "assist/fortran/Parse.h"

#include "assist/fortran/ArrayUses.h"
#include "assist/fortran/Inlining.h"
#include "assist/fortran/Interleave.h"
#include "assist/fortran/LooseSums.h"
#include "assist/fortran/MpiUsage.h"
#include "assist/fortran/OuterDirectives.h"
#include "assist/fortran/Separation.h"
#include "assist/fortran/Surroundings.h"

#include "assist/fortran/Inclusions.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

using namespace fortran;

namespace {

class FortranUnit final : public SourceUnit {
public:
  FortranUnit(std::shared_ptr<FileSearch> Files,
              std::unique_ptr<ParsedFile> Read, ProjectIndex *Index)
      : Files(std::move(Files)), File(std::move(Read)), Source(File->Source),
        Index(Index),
        Around{*File, SharedMemory(*File),
               [this](const Callee &Called) { return find(Called); }} {
    addSpellings({1, unsigned(Source.Lines.size())}, Spellings);
    File->Top.walk([&](const Tree &Each) {
      if (Each.is("Name"))
        Spellings.emplace(Each.Text, Each.Text);
      if (const Tree *Function =
              Each.is("Statement") ? Each.part("StmtFunctionStmt") : nullptr;
          Function && Function->Parts[0].Means)
        Around.StatementFunctions[Function->Parts[0].Means] = &Each;
      return true;
    });
    for (const std::string &Macro : File->Builds.macros().names())
      Spellings.emplace(StringRef(Macro).lower(), StringRef(Macro).lower());
    File->Top.walk([&](const Tree &Each) {
      if (Each.part("ExecutionPart"))
        addProcedure(Each);
      return true;
    });
    for (unsigned Number = 1; Number <= Source.Lines.size(); ++Number)
      if (Source.line(Number).Is == SourceLine::Ours)
        addDirective(Number);
  }

  ArrayRef<SourceLoop> loops() const override { return Loops; }
  ArrayRef<SourceFunction> functions() const override { return Functions; }
  ArrayRef<SourceDirective> directives() const override { return Directives; }
  std::vector<Inclusion> inclusions() const override {
    return findInclusions(*File);
  }

  Expected<std::unique_ptr<SourceRegion>>
  regionAt(RegionChoice Part) const override {
    std::vector<const Tree *> Statements, Parents;
    size_t Owner = Part.First;
    if (Part.Is != RegionChoice::Function) {
      Owner = *Loops[Part.First].Owner;
      Parents = Places[Part.First].Parents;
      for (size_t Next = 0; Next < Part.Count; ++Next)
        Statements.push_back(Places[Part.First].Code + Next);
    } else {
      for (const Tree &Each : Procedures[Owner].Body.Parts)
        Statements.push_back(&Each);
      // A last RETURN can serve all versions.
      if (!Statements.empty() && Statements.back()->part("ReturnStmt"))
        Statements.pop_back();
      if (Statements.empty())
        return refuse(Rule::NothingToDo, "the procedure has no statements");
    }
    return readRegion(lowered(Owner), Statements, Parents,
                      /*IsExchange=*/false, Part.Is == RegionChoice::Team);
  }

  std::optional<Definition> define(const Callee &Called) const override {
    auto Found = ByLinkName.find(Called.LinkName);
    if (Found == ByLinkName.end())
      return std::nullopt;
    auto [Entry, IsNew] = Doubts.try_emplace(Found->second);
    if (IsNew)
      Entry->second = doubtAbout(Procedures[Found->second]);
    return Entry->second.empty() ? Definition{&lowered(Found->second)}
                                 : Definition{nullptr, Entry->second};
  }

  std::optional<std::vector<Expected<std::unique_ptr<SourceRegion>>>>
  instancesAt(RegionChoice) const override {
    return std::nullopt;
  }

  Expected<InlineChanges>
  inlineCalls(const SourcePosition &Where,
              ArrayRef<std::string> Callees) const override {
    return markForInlining(Around, Procedures, Where, Callees);
  }

  Expected<Interleaving> findArrays(const SourcePosition &Where,
                                    ArrayRef<std::string> Names,
                                    StringRef Joined) const override {
    if (Error Failed = requireNoObstacle(*File))
      return Failed;
    if (Names.size() == 1)
      return findRecords(*File, Where, Names[0]);
    return findInterleaving(*File, Where, Names, Joined);
  }

  Expected<std::vector<Edit>>
  interleave(const Interleaving &Group) const override {
    if (Error Failed = requireNoObstacle(*File))
      return Failed;
    if (Group.Arrays.size() == 1)
      return separateRecords(*File, Group);
    return interleaveArrays(*File, Group);
  }

  Expected<ArrayLayout> layoutOf(const SourcePosition &Where, StringRef Name,
                                 unsigned Padding) const override {
    if (Error Failed = requireNoObstacle(*File))
      return Failed;
    return findArrayUses(*File, Where, Name, Padding);
  }

  Expected<std::unique_ptr<SourceRegion>>
  exchangeAt(const SourcePosition &Where) const override {
    for (auto [Number, Owner] : llvm::enumerate(Procedures))
      if (std::vector<const Tree *> Parents, Statements;
          Where.File == Source.Path &&
          findRest(Owner.Body, Where.Line, Parents, Statements))
        return readRegion(lowered(Number), Statements, Parents,
                          /*IsExchange=*/true);
    return refuse(Rule::BadDirective, "it is not followed by a statement");
  }

  MpiUsage mpiUsage() const override { return findMpiUsage(*File); }

  LooseRounding looseRounding() const override {
    return findLooseRounding(*File);
  }

  std::string comment(StringRef Sentence) const override {
    return "! " + Sentence.str();
  }

private:
  struct Place {
    const Tree *Code;
    std::vector<const Tree *> Parents;
  };

  const FortranProcedure &lowered(size_t Number) const {
    std::unique_ptr<FortranProcedure> &Own = Lowered[Number];
    if (!Own)
      Own = std::make_unique<FortranProcedure>(Around, Procedures[Number],
                                               LocalSpellings[Number]);
    return *Own;
  }

  Definition find(const Callee &Called) const {
    if (!Called.Origin)
      return {};
    auto [Entry, IsNew] = Definitions.try_emplace(Called.LinkName);
    if (!IsNew)
      return Entry->second;
    std::optional<Definition> Found = define(Called);
    // The source of a module may lie beside the file, and in no project.
    for (const CompileCommand &Each : File->Modules)
      if (!Found && StringRef(Called.LinkName).contains("::") &&
          Files->mayName(Each, Called.Name) &&
          llvm::none_of(Files->project(),
                        [&](auto &Own) { return Own.File == Each.File; })) {
        auto [Unit, IsUnread] = Beside.try_emplace(Each.File);
        if (IsUnread)
          Unit->second = llvm::expectedToOptional(
                             parseFortran(Each, Files->project(), {}, Index))
                             .value_or(nullptr);
        Found = Unit->second ? Unit->second->define(Called) : std::nullopt;
      }
    Entry->second = Found   ? *Found
                    : Index ? Index->find(Called, Source.Path)
                            : Definition();
    if (File->Incomplete && !Entry->second.Found &&
        Entry->second.Obstacle.empty())
      Entry->second = {nullptr,
                       "which may come from " + File->Missing +
                           ", whose source was not found,",
                       "name its source, or pass -p BUILD",
                       Rule::MissingModule};
    return Entry->second;
  }

  /// Whether a directive on \p Outer, or on a loop around it, binds the loop
  /// that is \p Depth further in.
  bool collapses(std::optional<size_t> Outer, unsigned Depth) const {
    return Outer &&
           (collapses(Loops[*Outer].Parent, Depth + 1) ||
            llvm::any_of(directivesAbove(*File, Loops[*Outer].Position.Line),
                         [&](auto *Each) {
                           return Each->Loops > Depth ||
                                  !Each->LoopsByName.empty();
                         }));
  }

  /// The statements of a block from \p Line on, until one that no message can
  /// overlap.
  bool findRest(const Tree &Code, unsigned Line,
                std::vector<const Tree *> &Parents,
                std::vector<const Tree *> &Into) const {
    for (const Tree &Part : Code.Parts) {
      const Tree *Head = Part.find("Statement");
      bool Stops = Head && Head->Label;
      Part.walk([&](const Tree &Each) {
        Stops |=
            Each.isOneOf({"CallStmt", "WriteStmt", "PrintStmt", "ReadStmt"}) &&
            !isMessage(Each);
        return true;
      });
      if (!Into.empty() && Stops)
        break;
      if (!Into.empty() ||
          (Code.is("Block") && Head->First.From != Origin::Elsewhere &&
           Source.lineAt(Head->First.Offset) == Line)) {
        Into.push_back(&Part);
        continue;
      }
      if (!Part.is("Block"))
        Parents.push_back(&Part);
      if (!Part.is("Statement") && findRest(Part, Line, Parents, Into))
        return true;
      if (!Part.is("Block"))
        Parents.pop_back();
    }
    return !Into.empty();
  }

  void addSpellings(LineRange Part, SpellingMap &Into) const {
    for (unsigned Number = Part.First; Number <= Part.Last; ++Number)
      if (const SourceLine &Line = Source.line(Number);
          Line.Is == SourceLine::Code || Line.Is == SourceLine::Preprocessor)
        forEachWord(Source.text(Line.Is == SourceLine::Code ? Line.Content
                                                            : Line.Whole),
                    [&](StringRef Word) { Into.emplace(Word.lower(), Word); });
  }

  /// As the innermost procedure around the line has it.
  std::string spelling(const std::string &Name, unsigned Line) const {
    const SpellingMap *Known = &Spellings;
    for (auto [Function, Own] : llvm::zip(Functions, LocalSpellings))
      if (Function.Position.Line <= Line && Line <= Function.LastLine)
        Known = &Own;
    auto Found = Known->find(Name);
    return Found == Known->end() ? Name : Found->second;
  }

  void addProcedure(const Tree &Code) {
    const Tree &Head = *Code.find("Statement");
    if (Head.First.From == Origin::Elsewhere)
      return;
    if (const Entity *Named = procedureOf(Code))
      ByLinkName[Named->LinkName] = Procedures.size();
    const Subprogram &Made = Procedures.emplace_back(*File, Code);
    SourcePosition Start = Source.positionOf(Head.First.Offset);
    unsigned Last = Source.lineAt(Code.Parts.back().Last.Offset);
    SpellingMap &Own = LocalSpellings.emplace_back();
    addSpellings({Start.Line, Last}, Own);
    Own.insert(Spellings.begin(), Spellings.end());
    Functions.push_back(
        {Start, Last, Made.Name.empty() ? "MAIN" : Own[Made.Name]});
    std::vector<const Tree *> Parents;
    addLoops(Made.Body, Parents, std::nullopt);
  }

  void addLoops(const Tree &Code, std::vector<const Tree *> &Parents,
                std::optional<size_t> Outer) {
    std::optional<size_t> Previous;
    for (const Tree &Part : Code.Parts) {
      std::optional<size_t> Own;
      std::optional<Span> Whole;
      if (Code.is("Block") && standsForLoop(Part)) {
        Whole = extentOf(Source, Part);
        if (!Whole)
          Whole = Source.spanOf(Part.Parts[0]);
      }
      if (Whole) {
        const Tree *Bounds = boundsOf(Part);
        Own = Loops.size();
        Loops.push_back(
            {Source.positionOf(Whole->Begin), Source.lineAt(Whole->End - 1),
             Functions.back().Name, Outer, std::nullopt, Functions.size() - 1,
             Bounds ? LocalSpellings.back()[Bounds->Parts[0].Text] : "",
             collapses(Outer, 1) ||
                 (Outer &&
                  Loops[*Outer].Position.Line == Source.lineAt(Whole->Begin) &&
                  Part.find("Statement")->First.From == Origin::Macro)});
        Places.push_back({&Part, Parents});
      }
      if (Previous)
        Loops[*Previous].Next = Own;
      Previous = Own;
      if (Part.is("Statement"))
        continue;
      if (!Part.is("Block"))
        Parents.push_back(&Part);
      addLoops(Part, Parents, Own ? Own : Outer);
      if (!Part.is("Block"))
        Parents.pop_back();
    }
  }

  /// Names are spelled as the nest spells them, and all else in lower case.
  std::string normalized(StringRef Written, unsigned Line) const {
    std::string Text = Written.lower();
    forEachWord(StringRef(Text).split('(').second, [&](StringRef Word) {
      std::string Usual = spelling(Word.str(), Line);
      llvm::copy(Usual, Text.begin() + (Word.data() - Text.data()));
    });
    return Text;
  }

  /// A macro can make a comment of a line.
  bool isStatement(unsigned Number) const {
    const SourceLine &Line = Source.line(Number);
    return Line.Is == SourceLine::Code &&
           (Line.IsRead || !File->Builds.keep({Number, Number}));
  }

  void addDirective(unsigned Number) {
    const SourceLine &Line = Source.line(Number);
    unsigned Next = Number;
    while (Next < Source.Lines.size() && !isStatement(Next))
      ++Next;
    const SourceLine &Subject = Source.line(Next);
    // The preprocessor has left it out.
    if (Subject.Is == SourceLine::Code && !Subject.IsRead)
      return;
    SourceDirective &Made = Directives.emplace_back();
    Made.Position = Source.positionOf(Line.Remark.Begin);
    Made.Text = normalized(Source.text(Line.Content), Next);
    Made.AssistSpelling = Line.AssistSpelling;
    Made.Subject =
        Source.positionOf(std::max(Subject.Content.Begin, Subject.Whole.Begin));
    Made.Removal = {Line.Whole.Begin,
                    Number < Source.Lines.size()
                        ? Source.line(Number + 1).Whole.Begin
                        : Source.Bytes.size(),
                    ""};
    for (auto [At, Loop] : llvm::enumerate(Loops))
      if (!Made.Loop && Loop.Position.Line == Next &&
          Loop.Position.Column == Made.Subject.Column)
        Made.Loop = At;
    // Among the declarations, it is for the procedure. Before the first
    // statement, only `inline` can mean something else.
    bool TakesStatement = StringRef(Made.Text).ltrim().starts_with("inline");
    for (auto [At, Each] : llvm::enumerate(Procedures))
      if (const Tree *First = Each.Body.find("Statement");
          !Made.Loop && First && Functions[At].Position.Line <= Next &&
          Next + TakesStatement <= Source.lineAt(First->First.Offset))
        Made.Function = At;
  }

  std::shared_ptr<FileSearch> Files;
  std::unique_ptr<ParsedFile> File;
  const SourceLines &Source;
  ProjectIndex *Index;
  mutable FileContext Around;
  /// By the numbers of the procedures.
  mutable std::map<size_t, std::unique_ptr<FortranProcedure>> Lowered;
  mutable std::map<size_t, std::string> Doubts;
  /// By link names.
  std::map<std::string, size_t> ByLinkName;
  mutable std::map<std::string, Definition> Definitions;
  mutable std::map<std::string, std::unique_ptr<SourceUnit>> Beside;
  /// Of the file, and of each procedure.
  SpellingMap Spellings;
  std::deque<SpellingMap> LocalSpellings;
  std::deque<Subprogram> Procedures;
  std::vector<SourceFunction> Functions;
  std::vector<SourceLoop> Loops;
  std::vector<Place> Places;
  std::vector<SourceDirective> Directives;
};

} // namespace

Expected<std::unique_ptr<SourceUnit>>
parseFortran(const CompileCommand &Command, ArrayRef<CompileCommand> Project,
             const Overlay &Changed, ProjectIndex *Index) {
  std::shared_ptr<FileSearch> Files = FileSearch::of(Project, Changed);
  auto File = readFortran(Command, *Files);
  if (!File)
    return File.takeError();
  return std::make_unique<FortranUnit>(std::move(Files), std::move(*File),
                                       Index);
}

} // namespace loopsmith::assist
