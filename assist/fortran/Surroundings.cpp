#include "assist/fortran/Surroundings.h"

#include "assist/fortran/FortranRegion.h"
#include "assist/fortran/LooseSums.h"
#include "assist/fortran/MpiUsage.h"
#include "assist/fortran/OuterDirectives.h"
#include "assist/fortran/Shadowing.h"
#include "assist/fortran/Trivia.h"

#include "assist/legality/Inductions.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

static Manner mannerOf(const SourceLines &Source, const Tree &First,
                       Span Whole) {
  Manner Style;
  StringRef All = Source.Bytes, Text = Source.text(Whole);
  Style.UpperCase =
      First.is("DoConstruct") && First.Parts[0].First.From == Origin::Typed
          ? Text.substr(Text.find_insensitive("do")).starts_with("DO")
          : All.count("END") > All.count("end");
  Style.JoinsEnd = All.contains_insensitive("enddo");
  Style.DottedOperators = Source.FixedForm;
  return Style;
}

/// Whether \p Line has more than a sequence number or a comment after
/// column 72. The user has then most likely left out the flag for longer lines.
static bool losesCode(const SourceLines &Source, const SourceLine &Line) {
  if (!Source.FixedForm || Source.Columns != FlangOptions().Columns ||
      Line.Is != SourceLine::Code || Line.Remark.End)
    return false;
  StringRef Rest = Source.text({Line.Content.End, Line.Whole.End});
  return !llvm::all_of(Rest.split('!').first, [](char C) {
    return llvm::isAlnum(C) || StringRef(" \t&._").contains(C);
  });
}
static Error checkLines(const Subprogram &Owner,
                        ArrayRef<const Tree *> Statements, Span Whole) {
  const SourceLines &Source = Owner.File.Source;
  LineRange Lines{Source.lineAt(Whole.Begin), Source.lineAt(Whole.End - 1)};
  for (unsigned Number = Lines.First; Number <= Lines.Last; ++Number) {
    const SourceLine &Line = Source.line(Number);
    if (Line.Conditional)
      return refuse(Rule::OtherConfiguration,
                    "'" + Source.text(Line.Whole).trim() + "' on line " +
                        Twine(Number) + " is code in some builds only");
    if (losesCode(Source, Line))
      return refuse(Rule::OtherConfiguration,
                    "line " + Twine(Number) +
                        " seems to have code after column 72; give the build's "
                        "-ffixed-line-length, or delete that text");
  }
  bool Shares = Source.line(Lines.First).Content.Begin != Whole.Begin ||
                Source.line(Lines.First).Continues ||
                !Source.text({Whole.End, Source.line(Lines.Last).Content.End})
                     .trim(" ;")
                     .empty();
  // A macro may make several statements.
  if (!Owner.File.Builds.macros().names().empty())
    Owner.Body.walk([&](const Tree &Each) {
      if (std::optional<Span> Own =
              Each.is("Statement") ? Source.spanOf(Each) : std::nullopt;
          Own && !llvm::is_contained(Statements, &Each))
        Shares |= Own->Begin < Whole.End && Whole.Begin < Own->End;
      return !Each.is("Statement") && !llvm::is_contained(Statements, &Each);
    });
  return Shares ? refuse(Rule::Macro, "it shares a line with other statements; "
                                      "give it lines of its own")
                : Error::success();
}

/// The statements of the parse tree that \p Code stands for.
static void addOrigins(const Stmt &Code, std::vector<const Tree *> &Into) {
  if (Code.Origin)
    return Into.push_back(static_cast<const Tree *>(Code.Origin));
  for (const Block &Inner : Code.Blocks)
    for (const Stmt &Each : Inner.Statements)
      addOrigins(Each, Into);
}

static void addHazards(const FortranProcedure &Owner,
                       ArrayRef<const Tree *> Statements,
                       ArrayRef<const Tree *> Parents, FortranRegion &Made) {
  const ParsedFile &File = Owner.File;
  Region &Model = Made.Model;
  // The label of the first statement stays outside.
  unsigned Start =
      File.Source.lineAt(Statements[0]->find("Statement")->First.Offset);
  for (const Hazard &Each : Owner.LineHazards)
    if (Made.Lines.contains(Each.Line) &&
        !(Each.Broken == Rule::Label && Each.Line == Start && Made.Entry))
      Model.Hazards.push_back(Each);
  for (const auto &[Line, Jump] : Owner.NamedJumps)
    if (Made.Lines.contains(Line))
      Model.Hazards.push_back(Jump);
  for (const Tree *Each : Statements) {
    if (auto Doubt = File.Builds.findDoubt(File.Source, *Each))
      Model.Hazards.push_back(*Doubt);
    Each->walk([&](const Tree &Inner) {
      if (Inner.is("DoConstruct") && hasLooseSum(File, Inner))
        Model.ReassociationLine = linesOf(File.Source, Inner).First;
      return !Inner.is("Statement");
    });
  }
  for (const Tree *Outer : Parents)
    if (Outer->is("DoConstruct") && hasLooseSum(File, *Outer))
      Model.ReassociationLine = linesOf(File.Source, *Outer).First;
  for (const ParallelDirective &Each : File.Directives) {
    Model.HasHeap &= !Each.Offloads;
    if (!Each.IsUnderstood && Each.Lines.First >= Owner.Syntax.Lines.First &&
        Each.Lines.First <= Start && Each.RegionEnd >= Start)
      Model.Hazards.push_back({Hazard::Copying,
                               "the loop of an OpenMP or OpenACC directive",
                               Start, Rule::FixedLoop});
  }
  for (const Stmt *Outer : Model.Parents)
    for (const Pragma &Mark : Outer->Pragmas)
      if (Mark.Is == Pragma::Workshare &&
          (Mark.Understood || llvm::any_of(Statements, [](const Tree *Each) {
             return !Each->is("DoConstruct");
           })))
        Model.Hazards.push_back(
            {Hazard::Copying,
             Mark.Understood ? "the statement in a WORKSHARE"
                             : "the statement, which may be in a WORKSHARE,",
             Start, Rule::FixedLoop,
             Mark.Understood ? "give it a WORKSHARE of its own" : ""});
  addShadowingHazards(Owner.Syntax, Statements, Model);
}

static void readLabels(const Subprogram &Owner,
                       ArrayRef<const Tree *> Statements,
                       ArrayRef<const Tree *> Parents, FortranRegion &Made) {
  const Tree &First = *Statements.front()->find("Statement");
  if (Owner.references(First.Label))
    Made.Entry = First.Label;
  const Tree *Outer = Parents.empty() ? nullptr : Parents.back();
  if (Outer && Outer->is("DoConstruct") &&
      Outer->Parts.back().First.From == Origin::Elsewhere &&
      &Outer->part("Block")->Parts.back() == Statements.back())
    Made.Terminal = Made.Source.line(Made.Lines.Last).Label;
}

Expected<std::unique_ptr<SourceRegion>>
readRegion(const FortranProcedure &Owner, ArrayRef<const Tree *> Asked,
           ArrayRef<const Tree *> Parents, bool IsExchange, bool WithTeam) {
  const ParsedFile &File = Owner.File;
  const SourceLines &Source = File.Source;
  if (Error Failed = requireNoObstacle(File))
    return Failed;
  if (!Owner.statementOf(Asked.front()) || !Owner.statementOf(Asked.back()))
    return refuse(Rule::UnknownConstruct,
                  "it is inside a construct that is not understood");
  std::vector<const Stmt *> Lowered = Owner.statementsBetween(
      *Owner.statementOf(Asked.front()), *Owner.statementOf(Asked.back()));
  if (const Stmt *Team = WithTeam ? Owner.teamAround(*Lowered[0]) : nullptr)
    Lowered = {Team};
  std::vector<const Tree *> Statements;
  for (const Stmt *Each : Lowered)
    addOrigins(*Each, Statements);
  Parents = Parents.take_until(
      [&](const Tree *Each) { return llvm::is_contained(Statements, Each); });
  std::optional<Span> Whole;
  for (const Tree *Each : Statements) {
    std::optional<Span> Own = extentOf(Source, *Each);
    if (!Own)
      return refuse(Rule::Preprocessor,
                    "some of its statements come from an included file");
    Whole = {Whole.value_or(*Own).Begin, Own->End};
  }
  if (Error Failed = checkLines(Owner.Syntax, Statements, *Whole))
    return Failed;
  LineRange Lines{Source.lineAt(Whole->Begin), Source.lineAt(Whole->End - 1)};
  for (const Stmt *Each : {Lowered.front(), Lowered.back()})
    for (const Pragma &Mark : Each->Pragmas)
      if (auto Found = Owner.PragmaLines.find(Mark.Line);
          Found != Owner.PragmaLines.end())
        Lines = {Mark.StartsEarlier
                     ? Lines.First
                     : std::min(Lines.First, Found->second.First),
                 Mark.EndsLater ? Lines.Last
                                : std::max(Lines.Last, Found->second.Last)};

  auto Made = std::make_unique<FortranRegion>(
      Owner, Lowered, Lines, mannerOf(Source, *Statements[0], *Whole));
  Region &Model = Made->Model;
  Made->Written = Model.written();
  Stmt &First = Made->Written.body()[0];
  if (First.Is != Stmt::Construct)
    First.Around.Before = commentsIn(
        Source,
        {Lines.First,
         Source.lineAt(Source.spanOf(*Statements[0]->find("Statement"))->End -
                       1)},
        First.Line);
  for (unsigned Above = Lines.First - 1;
       Above > 0 && !(Source.line(Above).Is == SourceLine::Code &&
                      Source.line(Above).IsRead);
       --Above)
    if (Source.line(Above).Is == SourceLine::Ours)
      Made->Removals.insert(Made->Removals.begin(),
                            {Source.line(Above).Whole.Begin,
                             Source.line(Above + 1).Whole.Begin, ""});
  Made->Indent = First.Around.Indent;
  forEachStmt(std::as_const(Made->Written), [&](const Stmt &Each) {
    if (!Each.Blocks.empty() && Each.Blocks[0].Offset.value_or(0) > 0)
      Made->Unit = std::min(*Each.Blocks[0].Offset, 4);
  });
  Made->AllowsBlocks = File.AllowsBlocks;
  Made->IsPure =
      Owner.Syntax.IsPure || llvm::any_of(Parents, [](const Tree *Outer) {
        return Outer->Parts[0].find("LoopControl::Concurrent");
      });
  if (Made->IsPure)
    Model.WhyNoThreads =
        "a PURE procedure or a DO CONCURRENT cannot start threads";
  Made->SharesLocals =
      File.StaticLocals && (File.OpenMp || !File.Directives.empty());
  Made->FollowsDirective = !directivesAbove(File, Lines.First).empty();
  Made->Flag = Made->Language.freshName("fits");
  Made->Undeclared = findImplicitNames(
      Owner, Parents.empty() ? Owner.Syntax.Body : *Parents.back(), Statements,
      *Lowered.back(), IsExchange);
  Made->Hidden = findHiddenIntrinsics(Owner.Syntax);
  if (IsExchange)
    Made->Imports = bindMpi(File, Made->Style, Model.Mpi);
  readLabels(Owner.Syntax, Statements, Parents, *Made);
  addHazards(Owner, Statements, Parents, *Made);
  Model.HasRestrict = false;
  Model.VectorBits = File.VectorBits;
  Stmt Tree = Made->Written;
  if (!IsExchange)
    countLoops(Model, Tree);
  Model.start(std::move(Tree));
  return Made;
}

} // namespace loopsmith::assist::fortran
