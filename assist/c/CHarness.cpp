// Writes a harness in C or C++. No user reads it, so it has no layout.

#include "assist/c/CRegion.h"
#include "assist/c/GuardText.h"
#include "assist/legality/Harness.h"
#include "assist/runtime/Frame.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

/// They come before the file's own feature macros, so they need no header.
static const char *const Declarations = R"(#ifndef LOOPSMITH_HARNESS
#define LOOPSMITH_HARNESS
#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif
void loopsmith_step(long *);
void loopsmith_count(long *) __attribute__((leaf, nothrow));
void loopsmith_branch(long *, long, long);
void loopsmith_value(long *, long);
void loopsmith_cover(long *, long, long);
void loopsmith_keep(long *, void *, long, long, long);
#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
#endif
)";

static std::string slot(race::Slot Which) {
  return "loopsmith_frame[" + llvm::utostr(Which) + "]";
}

static std::string printSum(const Region &Source, const Polynomial &Value) {
  return Source.Language.print(*Source.Language.sum(Source, Value, 64));
}

static std::string printIf(const Region &Source, const Guard &When,
                           const std::string &Body) {
  std::vector<std::string> Tests = printTests(Source, When.tests());
  Tests.emplace_back("1");
  return "if (" + llvm::join(Tests, " && ") + ") {\n" + Body + "}\n";
}

static std::string printPart(const Region &Source, const StatePart &Part,
                             size_t Number) {
  auto Cover = [&](const Extent &Range) {
    return "loopsmith_cover(loopsmith_frame, " + printSum(Source, Range.Begin) +
           ", " + printSum(Source, Range.End) + ");\n";
  };
  std::string Text;
  for (const Extent &Range : Part.Elements)
    Text += Cover(Range);
  if (Part.Elements.empty())
    Text += Cover({0, 1});
  auto Keep = [&](const std::string &Address) {
    return llvm::formatv("{0}loopsmith_keep(loopsmith_frame, (void *)({1}), "
                         "sizeof *({1}), {2}, {3});\n",
                         Text, Address, Number, Part.Traits)
        .str();
  };
  const Storage &Target = Source.Storages[Part.Target];
  bool Unnameable = false;
  if (Part.Traits & race::Copy)
    return llvm::formatv("{{ __typeof__({0}) loopsmith_copy = {0};\n{1}"
                         "if ({2}) {0} = loopsmith_copy; }\n",
                         Source.Language.spell(*Part.Object, Unnameable),
                         Keep("&loopsmith_copy"), slot(race::ChangedSlot));
  if (Part.Rows)
    return llvm::formatv(
        "{{ long loopsmith_row; for (loopsmith_row = {0}; "
        "loopsmith_row < {1}; loopsmith_row++) {{\n{2}} }\n",
        printSum(Source, Part.Rows->Begin), printSum(Source, Part.Rows->End),
        Keep(Target.isRows()
                 ? Target.Address + "[loopsmith_row]"
                 : "(" + Source.Storages[Target.Held->Target].Address +
                       ")[loopsmith_row].data()"));
  return Keep(Target.Address.empty() ? Source.Language.addressOf(*Target.Base)
                                     : Target.Address);
}

Expected<std::vector<Edit>> CRegion::render(const Harness &Wanted) const {
  if (Language.IsConstexpr)
    return failure("its function is constexpr");
  std::vector<Edit> Edits = {{FileStart, FileStart, Declarations, 0}};
  const SlicedLoop *Sliced = Wanted.Sliced;
  const Stmt &Original = Sliced ? Sliced->Narrowed.code() : Written;
  auto Tally = [&](size_t Branch) -> std::string {
    return llvm::formatv("loopsmith_branch(0, {0}, {1});", Wanted.Number,
                         Branch);
  };
  std::vector<const Rewrite *> Given = Wanted.Versions;
  std::optional<Rewrite> Tallied;
  if (Wanted.Is == Harness::Tallying)
    Given = {&Tallied.emplace(Wanted.withTallies(Tally))};
  // The types of its own macros need no header either.
  auto Finish = [&](std::string Text) {
    replaceWith({std::move(Text)}, Conditions, Edits);
    for (Edit &Each : Edits)
      if (Each.SharedIn)
        Each.Text =
            llvm::join(llvm::split(Each.Text, "(size_t)"), "(__SIZE_TYPE__)");
    return Edits;
  };
  std::vector<std::string> Versions;
  for (auto [Number, Each] : llvm::enumerate(Given)) {
    size_t Earlier = Edits.size();
    Expected<Printed> Code =
        Each
            ? printVersions(*Each, Original, "_v" + llvm::utostr(Number), Edits)
            : Printed{print(Original, Indent)};
    if (!Code)
      return Code.takeError();
    auto Mark = [&, Number = Number](std::string &Text, size_t End) {
      Text.insert(std::min(End, Text.size()),
                  "\n" + Language.comment(Harness::End) + "\n");
      Text.insert(0, "\n" + Language.comment(Wanted.startOf(Number)) + "\n");
    };
    for (Edit &Function : llvm::drop_begin(Edits, Earlier))
      if (!Function.SharedIn)
        Mark(Function.Text, SIZE_MAX);
    Mark(Code->Lines,
         Code->Fallback.empty() ? SIZE_MAX : Code->Lines.rfind(Code->Fallback));
    Versions.push_back(Code->Lines);
  }
  if (Wanted.Is != Harness::Switching) {
    std::string Start = Wanted.Is == Harness::Counting ? "loopsmith_count(0);"
                        : Tallied                      ? Tally(0)
                                                       : "";
    return Finish("{\n" + Start + "\n{\n" + Versions[0] + "\n}\n}");
  }
  std::string Text = llvm::formatv("{{\nlong loopsmith_frame[{0}] = {{{1}};\n",
                                   int(race::FrameSlots), Wanted.Number);
  if (Sliced)
    Text += slot(race::FirstSlot) + " = " + printSum(Model, Sliced->Start) +
            ";\n" + slot(race::LastSlot) + " = " +
            printSum(Model, Sliced->End) + ";\n";
  Text += llvm::formatv("while (loopsmith_step(loopsmith_frame), {0} != {1}) "
                        "{{\n",
                        slot(race::ActionSlot), int(race::Done));
  if (Sliced) {
    // A version may have moved into a function of its own.
    Edits.push_back({FileStart, FileStart,
                     "static long " + Sliced->First->Name + ", " +
                         Sliced->Last->Name + ";\n",
                     0});
    Text += Sliced->First->Name + " = " + slot(race::FirstSlot) + ";\n" +
            Sliced->Last->Name + " = " + slot(race::LastSlot) + ";\n";
  }
  Text += "switch (" + slot(race::ActionSlot) + ") {\n";
  auto AddCase = [&](long Action, const std::string &Code) {
    Text += "case " + llvm::itostr(Action) + ": {\n" + Code + "\n} break;\n";
  };
  for (auto [Number, Code] : llvm::enumerate(Versions))
    AddCase(Number, Code);
  std::string Prologue = print(makeBlock(Model.Prologue), 0) + "\n", Calls;
  for (SymbolId Id : Wanted.Values)
    Calls += "loopsmith_value(loopsmith_frame, (long)" +
             Model.Symbols[Id].Name + ");\n";
  if (!Calls.empty())
    AddCase(race::ShowValues,
            Prologue + printIf(Model, *Wanted.Readable, Calls));
  if (Wanted.State) {
    Calls = slot(race::CompleteSlot) + " = 1;\n";
    for (auto [Number, Part] : llvm::enumerate(Wanted.State->Parts))
      Calls += printPart(Model, Part, Number);
    AddCase(race::ShowState,
            Prologue + printIf(Model, Wanted.State->When, Calls));
  }
  return Finish(Text + "}\n}\n}");
}

} // namespace loopsmith::assist
