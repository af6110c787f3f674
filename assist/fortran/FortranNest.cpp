// The versions become the branches of an IF construct. The original keeps its
// lines as they are, labels and all, unless one of its labels is needed
// outside.

#include "assist/fortran/FortranNest.h"

#include "assist/fortran/ImplicitNames.h"
#include "assist/fortran/MpiCalls.h"
#include "assist/fortran/NestBuilder.h"
#include "assist/fortran/OuterDirectives.h"
#include "assist/fortran/PointerTests.h"
#include "assist/fortran/Shadowing.h"
#include "assist/nest/Aliasing.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

constexpr size_t GuardWidth = 50;

namespace {

class FortranNest final : public SourceNest {
public:
  explicit FortranNest(const ParsedFile &File)
      : Source(File.Source), Defined(File.Builds.macros()) {}

  const Nest &nest() const override { return Model; }

  Expected<std::vector<Edit>> render(const Rewrite &Result) const override {
    Expected<std::vector<Edit>> Edits = write(Result);
    if (!Edits)
      return Edits;
    if (Error Failed =
            checkNewText(Edits->front(), Source, Lines, Defined, Hidden))
      return Failed;
    return Edits;
  }

  Expected<std::vector<Edit>> write(const Rewrite &Result) const {
    if (Error Failed =
            requireNoHazard(Result.General, Model.Root, Hazard::Copying))
      return Failed;
    std::vector<const Version *> Versions = Result.versions();
    bool HasOriginal = !Versions.back()->When.empty();
    bool InSteps = llvm::any_of(
        Versions, [&](const Version *Each) { return mayTrap(Each->When); });
    std::string Types;
    for (const Version *Each : Versions)
      for (const auto &[Type, Names] : declaredIn(Each->Top))
        Types += Type;
    Writer Out = begin();
    if (InSteps || !Types.empty()) {
      if (!AllowsBlocks)
        return refuse(
            "old-standard",
            "its new variables need a BLOCK; build with -std=f2008 or later");
      if (SharesLocals)
        return refuse("static-local",
                      "threads would share its new variables, since the flags "
                      "make local variables static");
      separateFromDirective(Out);
      mentionUndeclared(Types, Out);
    }
    Out.comment(Result.describe(HasOriginal), Indent);
    if (Style.BuiltWith == Compiler::Gfortran &&
        llvm::is_contained(Result.Aims, "less waiting for memory"))
      return refuse("nothing-to-do", "gfortran has no prefetch directive");
    if (Versions.size() == 1 && !HasOriginal) {
      version(*Versions[0], Indent, Out);
      return finish(std::move(Out), SIZE_MAX);
    }
    int At = InSteps ? Indent + Unit : Indent;
    std::vector<std::string> Tests;
    if (InSteps) {
      Out.statement(Style.word("block"), Indent);
      Out.statement(Style.word("logical :: ") + Flag + "(" +
                        llvm::utostr(Versions.size()) + ")",
                    Indent + Unit);
    }
    for (auto [Number, Each] : llvm::enumerate(Versions))
      Tests.push_back(InSteps ? testInSteps(Each->When, Number + 1, Out)
                              : testOf(Each->When));
    for (auto [Number, Each] : llvm::enumerate(Versions)) {
      Out.statement(Each->When.empty()
                        ? Style.word("else")
                        : Style.word(Number ? "else if (" : "if (") +
                              Tests[Number] + Style.word(") then"),
                    At);
      version(*Each, At + Unit, Out);
    }
    size_t OriginalAt = HasOriginal ? Out.Out.size() : SIZE_MAX;
    if (HasOriginal) {
      Out.statement(Style.word("else"), At);
      original(Out, At + Unit - Indent);
    }
    Out.statement(Out.end("if"), At);
    if (InSteps)
      Out.statement(Style.word("end block"), Indent);
    return finish(std::move(Out), OriginalAt);
  }

  /// Logs the first 256 entries, then about half of the next 256, and so on.
  std::vector<Edit> renderValueLog(ArrayRef<SymbolId> Ids, const Guard &When,
                                   StringRef Log) const override {
    if (IsPure || !AllowsBlocks || !Model.Hazards.empty())
      return {};
    std::string Values, Path = llvm::join(llvm::split(Log, '\''), "''");
    for (SymbolId Id : Ids)
      Values += ", " + Model.Symbols[Id].Name;
    Writer Out = begin();
    separateFromDirective(Out);
    auto Add = [&](ArrayRef<std::string> Statements) {
      for (const std::string &Each : Statements)
        Out.statement(Each, Indent);
    };
    Add({"block", "intrinsic mod", "logical :: " + Flag + "(1)",
         "integer(8), save :: loopsmith_calls = 0",
         "integer(8) :: loopsmith_weight", "integer :: loopsmith_log",
         "loopsmith_calls = loopsmith_calls + 1",
         "loopsmith_weight = 1 + loopsmith_calls / 256",
         "if (mod(loopsmith_calls * 40503 / 7, loopsmith_weight) == 0) then"});
    std::string Test = testInSteps(When, 1, Out);
    Add({"if (" + Test + ") then",
         "open(newunit=loopsmith_log, position='append', file='" + Path + "')",
         "write(loopsmith_log, '(999(i0,1x))') loopsmith_weight" + Values,
         "close(loopsmith_log)", "end if", "end if", "end block"});
    original(Out, Unit);
    return finish(std::move(Out), SIZE_MAX);
  }

  std::vector<Edit> renderSkipped() const override {
    Writer Out = begin();
    Out.statement("if (.false.) then", Indent);
    original(Out, Unit);
    Out.statement("end if", Indent);
    return finish(std::move(Out), SIZE_MAX);
  }

  const SourceLines &Source;
  const Macros &Defined;
  Nest Model;
  Dialect Style;
  LineRange Lines;
  int Indent = 0, Unit = 2;
  /// The label that code outside jumps to, and the one that also ends an outer
  /// loop; or 0.
  uint64_t Entry = 0, Terminal = 0;
  bool IsPure = false, AllowsBlocks = true, SharesLocals = false,
       FollowsDirective = false;
  /// A name for the outcomes of tests.
  std::string Flag;
  /// USE statements and declarations for the new code.
  std::vector<std::string> Imports;
  std::vector<ImplicitName> Undeclared;
  /// Intrinsic functions that a few rewrites call, and that the user has
  /// hidden.
  std::set<std::string> Hidden;

private:
  Writer begin() const {
    Writer Out(Source, Style, Unit);
    if (Entry)
      Out.statement(Style.word("continue"), Indent, "", Entry);
    return Out;
  }

  /// A BLOCK at the start of an OpenMP region would be all of that region.
  void separateFromDirective(Writer &Out) const {
    if (FollowsDirective && !Entry)
      Out.statement(Style.word("continue"), Indent);
  }

  /// \p Types is the text of those that the new blocks declare.
  void mentionUndeclared(StringRef Types, Writer &Out) const {
    bool IsFirst = true;
    for (const auto &[Name, IsResult] : Undeclared) {
      if (!IsResult && !Types.contains_insensitive("kind(" + Name + ")"))
        continue;
      if (std::exchange(IsFirst, false))
        Out.comment("Undeclared variables must be named before the block.",
                    Indent);
      Out.statement(
          (Style.word("if (.false.) ") + Twine(Name) + " = " + Name).str(),
          Indent);
    }
  }

  std::vector<Edit> finish(Writer Out, size_t OriginalAt) const {
    if (Terminal)
      Out.statement(Style.word("continue"), Indent, "", Terminal);
    Out.Out.resize(Out.Out.size() - Source.Newline.size());
    return {{Source.line(Lines.First).Whole.Begin,
             Source.line(Lines.Last).Whole.End,
             std::move(Out.Out),
             {},
             OriginalAt}};
  }

  void original(Writer &Out, int Shift) const {
    if (Entry || Terminal)
      return version(Version(Model), Indent + Shift, Out);
    ArrayRef<SourceLine> Own = ArrayRef(Source.Lines)
                                   .take_front(Lines.Last)
                                   .drop_front(Lines.First - 1);
    // It is indented only if that can change no line's meaning.
    bool Moves = llvm::all_of(Own, [&](const SourceLine &Line) {
      StringRef Text = Source.text(Line.Whole);
      return Line.Is != SourceLine::Code ||
             (!Line.Joins && !Text.contains('\t') &&
              int(Text.size()) + Shift + int(Defined.growthOf(Text)) <=
                  Source.Columns);
    });
    for (const SourceLine &Line : Own) {
      std::string Text = Source.text(Line.Whole).str();
      size_t Start =
          (Line.Is == SourceLine::Code ? Line.Content : Line.Remark).Begin;
      if (Moves && (Line.Is == SourceLine::Code ||
                    (!Source.FixedForm && Start > Line.Whole.Begin)))
        Text.insert(
            Line.Continues && !Source.FixedForm ? 0 : Start - Line.Whole.Begin,
            Shift, ' ');
      if (Line.Is != SourceLine::Ours)
        Out.line(Text);
    }
  }

  std::string spell(const Guard::Test &Test) const {
    return Style.comparison(Model, Test.Value, Test.Is == Guard::Test::Zero)
        .Characters;
  }

  /// Fortran may evaluate both sides of `.and.`.
  bool mayTrap(const Guard &When) const {
    return !When.disjointRanges().empty() ||
           llvm::any_of(When.tests(), [&](const Guard::Test &Test) {
             return llvm::any_of(Test.Value.symbols(), [&](SymbolId Id) {
               return !Model.Symbols[Id].SafeIf->empty();
             });
           });
  }

  std::string testOf(const Guard &When) const {
    std::string Text;
    for (const Guard::Test &Test : When.tests()) {
      bool IsFull =
          StringRef(Text).rsplit('\n').second.size() > GuardWidth ||
          (!StringRef(Text).contains('\n') && Text.size() > GuardWidth);
      if (!Text.empty())
        Text += Style.word(" .and.") + (IsFull ? "\n    " : " ");
      Text += spell(Test);
    }
    return Text;
  }

  std::string testInSteps(const Guard &When, size_t Number, Writer &Out) const {
    std::string Outcome = Flag + "(" + llvm::utostr(Number) + ")";
    Out.statement(Outcome + " = " + Style.word(".true."), Indent + Unit);
    for (const Guard::Test &Test : When.tests())
      Out.statement(Style.word("if (") + Outcome + ") " + Outcome + " = " +
                        spell(Test),
                    Indent + Unit);
    if (!When.disjointRanges().empty())
      writeOverlapTests(Model, When, Outcome, Style, Indent + Unit, Unit, Out);
    return Outcome;
  }

  /// By type.
  std::map<std::string, std::set<std::string>>
  declaredIn(const Node &Top) const {
    std::map<std::string, std::set<std::string>> Names;
    forEachNode(Top, [&](const Node &Each) {
      for (const Symbol &Counter : Model.Symbols)
        if (!Counter.DeclaredAs.empty() &&
            ((Each.Kind == Node::Loop &&
              &Counter == &Model.Symbols[Each.Control.Counter]) ||
             llvm::any_of(Each.Accesses, [&](const Access &What) {
               return What.Target == Counter.Memory[0].Target;
             })))
          Names[Counter.DeclaredAs].insert(Counter.Name);
      StringRef Code = Each.Code.Characters;
      for (const Access &What : Each.Accesses)
        if (const Storage &Variable = Model.Storages[What.Target];
            What.Does == Access::Declare && Variable.DeclaredInside &&
            !Variable.TypeName.empty())
          Names[Variable.TypeName].insert(
              Variable.Name +
              (Code.starts_with(BoundsMark) ? Code.drop_front().str() : ""));
    });
    return Names;
  }

  void version(Version In, int At, Writer &Out) const {
    In.substituteValues();
    auto Declared = declaredIn(In.Top);
    if (Declared.empty())
      return Out.nodes(In.Top.body(), At);
    // Those of a BLOCK are private to each thread, whatever region this is in.
    Out.statement(Style.word("block"), At);
    for (const std::string &Each : Imports)
      Out.statement(Each, At + Unit);
    for (const auto &[Type, Names] : Declared)
      Out.statement(Style.word(Type) + " :: " + llvm::join(Names, ", "),
                    At + Unit);
    Out.nodes(In.Top.body(), At + Unit);
    Out.statement(Style.word("end block"), At);
  }
};

} // namespace

static void findLabels(const NestContext &Context, FortranNest &Made) {
  const Tree &First = *Context.Statements.front()->find("Statement");
  if (Context.Owner.references(First.Label))
    Made.Entry = First.Label;
  const Tree *Outer =
      Context.Parents.empty() ? nullptr : Context.Parents.back();
  if (Outer && Outer->is("DoConstruct") &&
      Outer->Parts.back().First.From == Origin::Elsewhere &&
      &Outer->part("Block")->Parts.back() == Context.Statements.back())
    Made.Terminal = Made.Source.line(Made.Lines.Last).Label;
}

static void readManner(const NestContext &Context, Span Whole,
                       FortranNest &Made) {
  StringRef All = Made.Source.Bytes, Text = Made.Source.text(Whole);
  if (Context.Statements[0]->is("Statement"))
    Made.Style.UpperCase = All.count("END") > All.count("end");
  else
    Made.Style.UpperCase =
        Text.substr(Text.find_insensitive("do")).starts_with("DO");
  Made.Style.JoinsEnd = All.contains_insensitive("enddo");
  Made.Style.DottedOperators = Made.Source.FixedForm;
  Made.Style.BuiltWith = Context.File.BuiltWith;
  Made.Style.IntegerBits = 8 * Context.File.IntegerKind;
  Made.AllowsBlocks = Context.File.AllowsBlocks;
  Made.IsPure = Context.Owner.IsPure ||
                llvm::any_of(Context.Parents, [](const Tree *Outer) {
                  return Outer->Parts[0].find("LoopControl::Concurrent");
                });
  Made.SharesLocals = Context.File.StaticLocals &&
                      (Context.File.OpenMp || !Context.File.Directives.empty());
  Made.FollowsDirective =
      !directivesAbove(Context.File, Made.Lines.First).empty();
  Made.Flag = Context.freshName("fits");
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

Expected<std::unique_ptr<SourceNest>> readNest(const NestContext &Context,
                                               Exchange *Calls) {
  const SourceLines &Source = Context.File.Source;
  if (Error Failed = requireNoObstacle(Context.File))
    return Failed;
  std::optional<Span> Whole;
  for (const Tree *Each : Context.Statements) {
    std::optional<Span> Own = extentOf(Source, *Each);
    if (!Own)
      return refuse("preprocessor",
                    "some of its statements come from an included file");
    Whole = {Whole.value_or(*Own).Begin, Own->End};
  }
  auto Made = std::make_unique<FortranNest>(Context.File);
  LineRange &Lines = Made->Lines = {Source.lineAt(Whole->Begin),
                                    Source.lineAt(Whole->End - 1)};
  for (unsigned Number = Lines.First; Number <= Lines.Last; ++Number) {
    const SourceLine &Line = Source.line(Number);
    if (Line.Conditional)
      return refuse("other-configuration",
                    "'" + Source.text(Line.Whole).trim() + "' on line " +
                        Twine(Number) + " is code in some builds only");
    if (losesCode(Source, Line))
      return refuse("other-configuration",
                    "line " + Twine(Number) +
                        " seems to have code after column 72; give the build's "
                        "-ffixed-line-length, or delete that text");
  }
  if (Source.line(Lines.First).Content.Begin != Whole->Begin ||
      Source.line(Lines.First).Continues ||
      !Source.text({Whole->End, Source.line(Lines.Last).Content.End})
           .trim(" ;")
           .empty())
    return refuse("macro", "it shares a line with other statements; give it "
                           "lines of its own");
  for (unsigned Above = Lines.First; --Above > 0;) {
    auto Is = Source.line(Above).Is;
    if (Source.line(Above).Declares)
      break;
    if (Is == SourceLine::Ours || Is == SourceLine::Hint)
      Lines.First = Above;
    else if (Is != SourceLine::Blank && Is != SourceLine::Comment)
      break;
  }
  readManner(Context, *Whole, *Made);
  // What is invariant depends on whether there are calls, which the first
  // reading finds out.
  for (bool HasSideEffects : {false, true}) {
    Nest &Model = Made->Model = {};
    Model.Language = &Made->Style;
    Model.HasRestrict = false;
    Model.VectorBits = Context.File.VectorBits;
    Model.IsNameTaken = [&Names = Context.Spellings](StringRef Name) {
      return Names.count(Name.lower()) != 0;
    };
    Values Known(Context, Model, HasSideEffects);
    EffectState State{Context, Model, Known};
    Model.Root = buildNodes(State, Made->Style, Lines);
    if (State.HasSideEffects && !HasSideEffects)
      continue;
    if (Calls) {
      Made->Imports = readMessages(State, Made->Style, *Calls);
      Calls->LastLine = Lines.Last;
    }
    break;
  }
  Made->Indent = Made->Model.Root.Indent;
  forEachNode(Made->Model.Root, [&](const Node &Each) {
    if (!Each.Blocks.empty() && Each.Blocks[0].NodeOffset.value_or(0) > 0)
      Made->Unit = std::min(*Each.Blocks[0].NodeOffset, 4);
  });
  Made->Undeclared = findImplicitNames(Context, Calls != nullptr);
  findLabels(Context, *Made);
  readOuterDirectives(Context, Lines.First, Made->Model);
  for (const Tree *Each : Context.Statements)
    if (auto Doubt = Context.File.Builds.findDoubt(Source, *Each))
      Made->Model.Hazards.push_back(*Doubt);
  Made->Hidden = findHiddenIntrinsics(Context.Owner);
  addShadowingHazards(Context, Made->Model);
  return Made;
}

} // namespace loopsmith::assist::fortran
