// The versions become the branches of an IF construct. The original keeps its
// lines as they are, labels and all, unless one of its labels is needed
// outside.

#include "assist/fortran/FortranRegion.h"

#include "assist/fortran/Outlining.h"

#include "assist/fortran/PointerTests.h"
#include "assist/fortran/Shadowing.h"
#include "assist/fortran/StmtPrinter.h"
#include "assist/legality/Aliasing.h"
#include "assist/legality/Threads.h"

#include "assist/fortran/RepeatedCalls.h"
#include "assist/legality/IndexScans.h"
#include "assist/legality/Shorthands.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

constexpr size_t GuardWidth = 50;

FortranRegion::FortranRegion(const FortranProcedure &Owner,
                             ArrayRef<const Stmt *> Statements, LineRange Lines,
                             Manner Style)
    : Owner(Owner), Source(Owner.File.Source),
      Defined(Owner.File.Builds.macros()), Lines(Lines), Style(Style),
      Language(Owner, Lines, Style), Model(Owner, Language, Statements) {}

Expected<std::vector<Edit>> FortranRegion::render(const Rewrite &Result) const {
  Writer Out = begin();
  Expected<size_t> OriginalAt = write(Result, nullptr, Out);
  if (!OriginalAt)
    return OriginalAt.takeError();
  std::vector<Edit> Edits = finish(std::move(Out), *OriginalAt);
  if (Error Failed = checkNewText(Edits.back(), Source, Lines, Defined, Hidden))
    return Failed;
  Edits.back().StartsThreads = Result.startsThreads();
  return Edits;
}

/// A statement that only a build with OpenMP has.
static void withOpenMp(const std::string &Code, int At, Writer &Out) {
  Out.directive((Out.Source.FixedForm ? "!$    " : "!$ ") + Code, At);
}

Expected<size_t> FortranRegion::write(const Rewrite &Result,
                                      const Stmt *Original, Writer &Out) const {
  if (Error Failed =
          requireNoHazard(Proof(Model), Model.original().Top, Hazard::Copying))
    return Failed;
  std::vector<const Version *> Versions = Result.versions();
  bool HasOriginal = !Versions.back()->When.empty();
  bool Agrees = llvm::any_of(
      Versions, [](const Version *Each) { return needsAgreement(*Each); });
  if (Error Failed = Agrees ? requireAgreement(Model) : Error::success())
    return Failed;
  if (Agrees && Language.BuiltWith == Compiler::Flang)
    return refuse(Rule::ParallelLoop,
                  "its threads must agree on the guard, for which flang takes "
                  "no variable of a BLOCK; make it a PARALLEL DO");
  bool IsPlain = Versions.size() == 1 && !HasOriginal;
  Stmt Prologue = makeBlock(Model.Prologue);
  llvm::append_range(Prologue.body(), declareScanResults(Result));
  bool AsksCompiler = llvm::any_of(
      Versions, [](const Version *Each) { return Each->IsForThisCompiler; });
  bool InSteps = Agrees || AsksCompiler || Result.countsThreads() ||
                 !Prologue.body().empty() ||
                 llvm::any_of(Versions, [&](const Version *Each) {
                   return mayTrap(Each->When);
                 });
  std::string Types;
  for (const auto &[Kind, Names] : declaredIn(Prologue))
    Types += Kind;
  for (const Version *Each : Versions)
    for (const auto &[Kind, Names] : declaredIn(Each->code()))
      Types += Kind;
  if (!Original && (InSteps || !Types.empty())) {
    if (!AllowsBlocks)
      return refuse(
          Rule::OldStandard,
          "its new variables need a BLOCK; build with -std=f2008 or later");
    if (SharesLocals)
      return refuse(Rule::StaticLocal,
                    "threads would share its new variables, since the flags "
                    "make local variables static");
    separateFromDirective(Out);
    mentionUndeclared(Types, Out);
  }
  std::vector<Stmt> Codes;
  // For each version, what its only call needs besides the guard. May be empty.
  std::vector<std::string> Layouts;
  for (const Version *Each : Versions) {
    if (Error Failed = codeOf(*Each, Out).moveInto(Codes.emplace_back()))
      return Failed;
    Layouts.push_back(HasOriginal && !Model.HasThreads && AllowsBlocks &&
                              !SharesLocals && Undeclared.empty() &&
                              Each->Restrict
                          ? takeLayoutTest(Codes.back())
                          : "");
    if (!Layouts.back().empty() && !std::exchange(InSteps, true) && !Original &&
        Types.empty())
      separateFromDirective(Out);
  }
  Out.comment(Result.describe(), Indent);
  if (IsPlain) {
    llvm::append_range(Prologue.body(), Codes[0].body());
    version(Prologue, Indent, Out);
    return SIZE_MAX;
  }

  int At = InSteps ? Indent + Unit : Indent;
  std::vector<std::string> Tests;
  if (InSteps) {
    Out.statement(Style.word("block"), Indent);
    if (AsksCompiler)
      Out.statement(
          Style.word(
              "use, intrinsic :: iso_fortran_env, only: compiler_version"),
          At);
    std::string Threads = Language.threadCount()->Name.str();
    if (Result.countsThreads()) {
      withOpenMp(Style.word("use omp_lib, only: omp_get_max_threads"), At, Out);
      Out.statement(Style.word("integer :: ") + Threads, At);
    }
    std::vector<std::string> Flags;
    for (size_t Number = 1; Number <= Versions.size(); ++Number)
      Flags.push_back(flagOf(Number));
    Out.statement(Style.word("logical :: ") + llvm::join(Flags, ", "), At);
    declare(Prologue, At, Out);
    printStatements(Prologue.body(), At, Language, Out);
    if (Result.countsThreads()) {
      Out.statement(Threads + " = 1", At);
      withOpenMp(Threads + Style.word(" = omp_get_max_threads()"), At, Out);
    }
  }
  for (auto [Number, Each] : llvm::enumerate(Versions)) {
    // The other threads may still be writing the index array.
    if (needsAgreement(*Each) && !Each->When.scans().empty())
      Out.directive(Language.openMp("barrier"), At);
    Tests.push_back(InSteps ? testInSteps(Each->When, Number + 1, Out)
                            : testOf(Each->When.tests()));
    if (!Layouts[Number].empty())
      Out.statement(Style.word("if (") + Tests.back() + ") " + Tests.back() +
                        " = " + Layouts[Number],
                    At);
    if (needsAgreement(*Each))
      agreeOn(Tests.back(), At, Out);
  }
  for (auto [Number, Each] : llvm::enumerate(Versions)) {
    Out.statement(Each->When.empty()
                      ? Style.word("else")
                      : Style.word(Number ? "else if (" : "if (") +
                            Tests[Number] + Style.word(") then"),
                  At);
    version(Codes[Number], At + Unit, Out);
  }
  size_t OriginalAt = HasOriginal ? Out.Out.size() : SIZE_MAX;
  if (HasOriginal) {
    Out.statement(Style.word("else"), At);
    Out.comment(Rewrite::OfOriginal, At + Unit);
    if (Original)
      version(*Original, At + Unit, Out);
    else
      original(Out, At + Unit - Indent);
  }
  Out.statement(Out.end("if"), At);
  if (InSteps)
    Out.statement(Style.word("end block"), Indent);
  return OriginalAt;
}

Expected<Stmt> FortranRegion::codeOf(const Version &In, Writer &Out) const {
  return In.Restrict ? outlineLoops(*this, In, Out) : In.codeWithValues();
}

/// The threads of a team must all meet the same copy of a construct. So each
/// that fails the guard tells the others, through a variable of one of them.
void FortranRegion::agreeOn(const std::string &Outcome, int At,
                            Writer &Out) const {
  std::string Own = Language.freshName(Flag + "_here"),
              Common = Language.freshName(Flag + "_for_all");
  auto Add = [&](const std::string &Code, int Depth = 1) {
    Out.statement(Code, At + Depth * Unit);
  };
  auto Direct = [&](StringRef Words, const std::string &Rest = "") {
    Out.directive(Language.openMp(Words) + Rest, At + Unit);
  };
  Add(Style.word("block"), 0);
  Add(Style.word("logical, target :: ") + Own);
  Add(Style.word("logical, pointer :: ") + Common);
  Add(Own + Style.word(" = .true."));
  Add(Common + " => " + Own);
  Direct("single");
  Add(Common + " => " + Own);
  Direct("end single copyprivate", "(" + Common + ")");
  Add(Style.word("if (.not. ") + Outcome + Style.word(") then"));
  Direct("atomic write");
  Add(Common + Style.word(" = .false."), 2);
  Add(Out.end("if"));
  Direct("barrier");
  Add(Outcome + " = " + Common);
  Direct("barrier");
  Add(Style.word("end block"), 0);
}

Writer FortranRegion::begin() const {
  Writer Out(Source, Style, Unit);
  for (const Pragma &Mark : Written.body().front().Pragmas)
    if (Mark.StartsEarlier)
      Out.keptLines("\n" + Mark.EndLines, 0);
  if (Entry)
    Out.statement(Style.word("continue"), Indent, "", Entry);
  return Out;
}

/// A BLOCK at the start of an OpenMP region would be all of that region.
void FortranRegion::separateFromDirective(Writer &Out) const {
  if (FollowsDirective && !Entry)
    Out.statement(Style.word("continue"), Indent);
}

/// \p Types is the text of those that the new blocks declare.
void FortranRegion::mentionUndeclared(StringRef Types, Writer &Out) const {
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

std::vector<Edit> FortranRegion::finish(Writer Out, size_t OriginalAt) const {
  if (Terminal)
    Out.statement(Style.word("continue"), Indent, "", Terminal);
  for (const Pragma &Mark : Written.body().back().Pragmas)
    if (Mark.EndsLater)
      Out.keptLines("\n" + Mark.Lines, 0);
  Out.Out.resize(Out.Out.size() - Source.Newline.size());
  std::vector<Edit> Edits = Removals;
  if (!Out.Procedures.empty())
    llvm::append_range(Edits, addInternalProcedures(Owner.Syntax, Style,
                                                    std::move(Out.Procedures)));
  Edits.push_back({Source.line(Lines.First).Whole.Begin,
                   Source.line(Lines.Last).Whole.End,
                   std::move(Out.Out),
                   {},
                   OriginalAt});
  return Edits;
}

void FortranRegion::original(Writer &Out, int Shift) const {
  auto IsPartOfWorkshare = [](const Stmt &Each) {
    return llvm::any_of(Each.Pragmas, [](const Pragma &Mark) {
      return Mark.StartsEarlier || Mark.EndsLater;
    });
  };
  if (Entry || Terminal || llvm::any_of(Written.body(), IsPartOfWorkshare))
    return version(Written, Indent + Shift, Out);
  ArrayRef<SourceLine> Own =
      ArrayRef(Source.Lines).take_front(Lines.Last).drop_front(Lines.First - 1);
  // It is indented only if that can change no line's meaning.
  bool Moves = llvm::all_of(Own, [&](const SourceLine &Line) {
    StringRef Text = Source.text(Line.Whole);
    return (Line.Is != SourceLine::Code && Line.Is != SourceLine::Parallel) ||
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

std::string FortranRegion::spell(const Guard::Test &Test) const {
  return Language.print(
      *Language.comparison(Model, Test.Value, Test.Is == Guard::Test::Zero));
}

/// Fortran may evaluate both sides of `.and.`.
bool FortranRegion::mayTrap(const Guard::Test &Test) const {
  return llvm::any_of(Test.Value.symbols(), [&](SymbolId Id) {
    return !Model.Symbols[Id].SafeIf->empty();
  });
}

bool FortranRegion::mayTrap(const Guard &When) const {
  return !When.disjointRanges().empty() ||
         llvm::any_of(When.tests(),
                      [&](const Guard::Test &Test) { return mayTrap(Test); });
}

std::string FortranRegion::testOf(ArrayRef<Guard::Test> Tests) const {
  std::string Text;
  for (const Guard::Test &Test : Tests) {
    bool IsFull = StringRef(Text).rsplit('\n').second.size() > GuardWidth ||
                  (!StringRef(Text).contains('\n') && Text.size() > GuardWidth);
    if (!Text.empty())
      Text += Style.word(" .and.") + (IsFull ? "\n    " : " ");
    Text += spell(Test);
  }
  return Text;
}

/// With the flags in an array, gfortran may take the new code for cold and not
/// vectorize it.
std::string FortranRegion::flagOf(size_t Number) const {
  return Number == 1 ? Flag : Language.freshName(Flag + llvm::utostr(Number));
}

std::string FortranRegion::testInSteps(const Guard &When, size_t Number,
                                       Writer &Out) const {
  std::string Outcome = flagOf(Number);
  // The first tests share a statement, as far as each is safe by itself.
  ArrayRef<Guard::Test> Safe =
      When.tests()
          .take_front(When.scans().empty() ? SIZE_MAX : When.scans()[0].After)
          .take_until([&](const Guard::Test &Each) { return mayTrap(Each); });
  Out.statement(Outcome + " = " +
                    (Safe.empty() ? Style.word(".true.") : testOf(Safe)),
                Indent + Unit);
  for (size_t Passed = Safe.size(); Passed <= When.tests().size(); ++Passed) {
    for (const Guard::ScanStep &Step : When.scans())
      if (Step.After == Passed) {
        Out.statement(Style.word("if (") + Outcome + Style.word(") then"),
                      Indent + Unit);
        version(makeBlock(statementsOf(Model, *Step.Scan)), Indent + 2 * Unit,
                Out);
        Out.statement(Out.end("if"), Indent + Unit);
      }
    if (Passed < When.tests().size())
      Out.statement(Style.word("if (") + Outcome + ") " + Outcome + " = " +
                        spell(When.tests()[Passed]),
                    Indent + Unit);
  }
  if (!When.disjointRanges().empty())
    writeOverlapTests(Model, When, Outcome, Style, Indent + Unit, Unit, Out);
  return Outcome;
}
std::map<std::string, std::set<std::string>>
FortranRegion::declaredIn(const Stmt &Top) const {
  std::map<std::string, std::set<std::string>> Names;
  forEachStmt(Top, [&](const Stmt &Each) {
    // The user's own statements declare their variables.
    if (!Each.Written.empty() || (Each.Is == Stmt::Loop && !Each.Head.Counter))
      return;
    for (const Variable *Named : declaredBy(Each)) {
      std::string Kind = Named->isNew() ? Named->NewType
                                        : Language.newCounter(0, Named).NewType;
      Names[Kind + (Named->OnHeap ? ", allocatable" : "")].insert(
          Named->Name + FortranDialect::shapeOf(*Named));
    }
  });
  return Names;
}

void FortranRegion::declare(const Stmt &Code, int At, Writer &Out) const {
  for (const auto &[Kind, Names] : declaredIn(Code))
    Out.statement(Style.word(Kind) + " :: " + llvm::join(Names, ", "), At);
}

void FortranRegion::version(Stmt Code, int At, Writer &Out) const {
  restoreShorthands(Code);
  nameRepeatedCalls(Code, Language, Style);
  if (declaredIn(Code).empty())
    return printStatements(Code.body(), At, Language, Out);
  // Those of a BLOCK are private to each thread, whatever region this is in.
  Out.statement(Style.word("block"), At);
  for (const std::string &Each : Imports)
    Out.statement(Each, At + Unit);
  declare(Code, At + Unit, Out);
  printStatements(Code.body(), At + Unit, Language, Out);
  Out.statement(Style.word("end block"), At);
}

} // namespace loopsmith::assist::fortran
