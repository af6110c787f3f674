// Writes a harness in Fortran. The runtime's procedures are declared PURE, so
// that a PURE procedure can have one too.

#include "assist/fortran/FortranRegion.h"
#include "assist/fortran/StmtPrinter.h"
#include "assist/legality/Harness.h"
#include "assist/runtime/Frame.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist::fortran {

static std::string slot(race::Slot Which) {
  return "loopsmith_frame(" + llvm::utostr(Which + 1) + ")";
}

static std::string asLong(const Region &Source, const Polynomial &Value) {
  return "0_8 + (" +
         Source.Language.print(*Source.Language.sum(Source, Value, 64)) + ")";
}

static void declareRuntime(Writer &Out) {
  struct Entry {
    const char *Name, *Array, *Numbers;
  };
  Out.statement("interface", 0);
  for (Entry Each : {Entry{"step", "", ""},
                     {"count", "", ""},
                     {"value", "", ", i"},
                     {"branch", "", ", i, j"},
                     {"cover", "", ", i, j"},
                     {"keep_array", ", a", ", i, j"}}) {
    Out.statement(
        llvm::formatv("pure subroutine loopsmith_{0}(f{1}{2}) bind(c)",
                      Each.Name, Each.Array, Each.Numbers)
            .str(),
        0);
    Out.statement("integer(8), intent(inout) :: f(*)", 0);
    if (*Each.Array)
      Out.statement("type(*), intent(inout) :: a(..)", 0);
    if (*Each.Numbers)
      Out.statement("integer(8), value ::" + std::string(Each.Numbers + 1), 0);
    Out.statement("end subroutine", 0);
  }
  Out.statement("end interface", 0);
}

/// The tests under which \p Object has memory, from its variable on.
static void addPresenceTests(const Region &Source, const Expr &Object,
                             std::vector<std::string> &Into) {
  if (Object.Is == Expr::Member || Object.Is == Expr::Element)
    addPresenceTests(Source, Object[0], Into);
  const Declared *Named =
      Object.Is == Expr::Var ? Object.Named.get()
      : Object.Is == Expr::Member
          ? static_cast<const Declared *>(Object.Selected.get())
          : nullptr;
  bool Unnameable = false;
  std::string Text = "(" + Source.Language.spell(Object, Unnameable) + ")";
  if (Object.Is == Expr::Var && Object.Named->Optional)
    Into.push_back("present" + Text);
  if (Named && Named->IsDynamic)
    Into.push_back((Named->IsAlias ? "associated" : "allocated") + Text);
}

static void writePart(const Region &Source, const StatePart &Part,
                      size_t Number, Writer &Out) {
  bool Unnameable = false;
  std::string Name = Source.Language.spell(*Part.Object, Unnameable);
  auto Keep = [&](StringRef Object, unsigned Traits) {
    Out.statement(llvm::formatv("call loopsmith_keep_array(loopsmith_frame, "
                                "{0}, {1}_8, {2}_8)",
                                Object, Number, Traits)
                      .str(),
                  0);
  };
  if (std::string Kind = Part.Traits & race::Copy
                             ? Source.Language.typeOf(*Part.Object->Named)
                             : "";
      !Kind.empty()) {
    Out.statement("block", 0);
    Out.statement(Kind + " :: loopsmith_copy", 0);
    Out.statement("loopsmith_copy = " + Name, 0);
    Keep("loopsmith_copy", Part.Traits);
    Out.statement("if (" + slot(race::ChangedSlot) + " /= 0) " + Name +
                      " = loopsmith_copy",
                  0);
    return Out.statement("end block", 0);
  }
  std::vector<std::string> Tests;
  addPresenceTests(Source, *Part.Object, Tests);
  for (const std::string &Each : Tests)
    Out.statement("if (" + Each + ") then", 0);
  for (const Extent &Range : Part.Elements)
    Out.statement(llvm::formatv("call loopsmith_cover(loopsmith_frame, {0} - "
                                "lbound({2}, {3}), {1} - lbound({2}, {3}))",
                                asLong(Source, Range.Begin),
                                asLong(Source, Range.End), Name,
                                Part.Object->Has.Shape->size())
                      .str(),
                  0);
  Keep(Name, Part.Traits & ~race::Copy);
  for (size_t Open = Tests.size(); Open; --Open)
    Out.statement("end if", 0);
}

/// Those for the values and the state.
void FortranRegion::writeCases(const Harness &Wanted, Writer &Out) const {
  auto AddCase = [&](race::Action Action, const Guard &When,
                     llvm::function_ref<void()> WriteCalls) {
    Stmt Prologue = makeBlock(Model.Prologue);
    Out.statement("case (" + llvm::itostr(Action) + ")", 0);
    Out.statement("block", 0);
    Out.statement("logical :: " + Flag, 0);
    declare(Prologue, 0, Out);
    printStatements(Prologue.body(), 0, Language, Out);
    Out.statement("if (" + testInSteps(When, 1, Out) + ") then", 0);
    WriteCalls();
    Out.statement("end if", 0);
    Out.statement("end block", 0);
  };
  if (!Wanted.Values.empty())
    AddCase(race::ShowValues, *Wanted.Readable, [&] {
      for (SymbolId Id : Wanted.Values)
        Out.statement("call loopsmith_value(loopsmith_frame, 0_8 + " +
                          Model.Symbols[Id].Name + ")",
                      0);
    });
  if (Wanted.State)
    AddCase(race::ShowState, Wanted.State->When, [&] {
      Out.statement(slot(race::CompleteSlot) + " = 1", 0);
      for (auto [Number, Part] : llvm::enumerate(Wanted.State->Parts))
        writePart(Model, Part, Number, Out);
    });
}

Error FortranRegion::writeVersion(const Harness &Wanted, size_t Number,
                                  Writer &Out) const {
  const Stmt &Original =
      Wanted.Sliced ? Wanted.Sliced->Narrowed.code() : Written;
  if (!Wanted.Versions[Number]) {
    version(Original, Indent, Out);
    return Error::success();
  }
  std::string Start = Language.comment(Wanted.startOf(Number)) + "\n",
              End = Language.comment(Harness::End) + "\n";
  size_t Earlier = Out.Procedures.size();
  Out.Out += Start;
  Expected<size_t> OriginalAt = write(*Wanted.Versions[Number], &Original, Out);
  if (!OriginalAt)
    return OriginalAt.takeError();
  Out.Out.insert(std::min(*OriginalAt, Out.Out.size()), End);
  if (Out.Procedures.size() > Earlier)
    Out.Procedures.insert(Earlier, Start) += End;
  return Error::success();
}

Error FortranRegion::writeSwitch(const Harness &Wanted, Writer &Out) const {
  auto Add = [&](const std::string &Code) { Out.statement(Code, 0); };
  const SlicedLoop *Sliced = Wanted.Sliced;
  if (Sliced)
    Add(Sliced->First->NewType + " :: " + Sliced->First->Name + ", " +
        Sliced->Last->Name);
  Add("loopsmith_frame = 0");
  Add(slot(race::RegionSlot) + " = " + llvm::utostr(Wanted.Number));
  if (Sliced) {
    Add(slot(race::FirstSlot) + " = " + asLong(Model, Sliced->Start));
    Add(slot(race::LastSlot) + " = " + asLong(Model, Sliced->End));
  }
  Add("do");
  Add("call loopsmith_step(loopsmith_frame)");
  if (Sliced) {
    Add(Sliced->First->Name + " = " + slot(race::FirstSlot));
    Add(Sliced->Last->Name + " = " + slot(race::LastSlot));
  }
  Add("select case (" + slot(race::ActionSlot) + ")");
  Add("case (" + llvm::itostr(race::Done) + ")");
  Add("exit");
  for (size_t Number = 0; Number < Wanted.Versions.size(); ++Number) {
    Add("case (" + llvm::utostr(Number) + ")");
    if (Error Failed = writeVersion(Wanted, Number, Out))
      return Failed;
  }
  writeCases(Wanted, Out);
  Add("end select");
  Add("end do");
  return Error::success();
}

Expected<std::vector<Edit>> FortranRegion::render(const Harness &Wanted) const {
  if (SharesLocals)
    return failure("the flags make its local variables static");
  bool Switches = Wanted.Is == Harness::Switching;
  Writer Body(Source, Style, Unit);
  Body.statement("block", 0);
  declareRuntime(Body);
  Body.statement("integer(8) :: loopsmith_frame(" +
                     llvm::utostr(Switches ? race::FrameSlots : 1) + ")",
                 0);
  if (Wanted.Is == Harness::Counting)
    Body.statement("call loopsmith_count(loopsmith_frame)", 0);
  auto Tally = [&](size_t Branch) -> std::string {
    return llvm::formatv("call loopsmith_branch(loopsmith_frame, {0}_8, {1}_8)",
                         Wanted.Number, Branch);
  };
  Harness Own = Wanted;
  std::optional<Rewrite> Tallied;
  if (Wanted.Is == Harness::Tallying) {
    Own.Versions = {&Tallied.emplace(Wanted.withTallies(Tally))};
    Body.statement(Tally(0), 0);
  }
  if (Error Failed =
          Switches ? writeSwitch(Wanted, Body) : writeVersion(Own, 0, Body))
    return Failed;
  Body.statement("end block", 0);
  Writer Out = begin();
  separateFromDirective(Out);
  mentionUndeclared(Body.Out, Out);
  Out.Out += Body.Out;
  Out.Procedures = std::move(Body.Procedures);
  return finish(std::move(Out), SIZE_MAX);
}

} // namespace loopsmith::assist::fortran
