#include "report/experiment/ExperimentWords.h"

#include "report/Format.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <set>

namespace loopsmith {

std::string describeCommand(const Experiment &Run) {
  std::vector<std::string> Words = Run.Launcher;
  llvm::append_range(Words, Run.Command);
  return quoteForShell(Words);
}

std::vector<std::string> listWarnings(const Experiment &Run) {
  std::vector<std::string> Sentences;
  if (Run.isPartial())
    Sentences.push_back("Partial results: " + Run.describeFailure() + ".");
  for (const std::string &Warning : Run.Warnings)
    Sentences.push_back(asSentence(Warning));
  return Sentences;
}

std::string placeOf(const StaticLoop &Loop) {
  if (Loop.Line)
    return formatPosition(Loop.File, Loop.Line);
  return llvm::formatv("{0}+{1:x}", llvm::sys::path::filename(Loop.Module),
                       Loop.Header);
}

std::string loopPageId(size_t Id) { return "loop-" + std::to_string(Id); }

std::string functionPageId(size_t Number) {
  return "function-" + std::to_string(Number);
}

std::string describeRole(const StaticLoop &Loop) {
  return Loop.Kind != "innermost" ? " (outer)"
         : Loop.Role != "main"    ? " (" + Loop.Role + ")"
                                  : "";
}

Cell loopCell(const StaticLoop &Loop) {
  return Cell(placeOf(Loop) + describeRole(Loop)).linked(loopPageId(Loop.Id));
}

Cell nameCell(StringRef Module, const std::string &Function) {
  if (Function != "[unknown]")
    return Cell::function(Function);
  return "[" + llvm::sys::path::filename(Module).trim("[]").str() + "]";
}

std::vector<const Finding *> chooseActions(const Experiment &Run,
                                           size_t Count) {
  std::vector<const Finding *> Chosen;
  std::set<unsigned> Loops;
  for (const Finding &Item : Run.Findings) {
    // The first release marked no finding as a lesser one.
    if (Item.IsLesser ||
        (Item.Loop && !Loops.insert(Run.Loops[*Item.Loop].Code.Group).second))
      continue;
    Chosen.push_back(&Item);
    // Advice on the run and the build does not crowd out that on the loops.
    if (Chosen.size() >= Count + Loops.empty())
      break;
  }
  return Chosen;
}

std::string placeOf(const Experiment &Run, const Finding &Item) {
  return Item.Loop   ? placeOf(Run.Loops[*Item.Loop].Code)
         : Item.Line ? formatPosition(Item.File, Item.Line)
                     : "";
}

std::string describeFinding(const Finding &Item) {
  return Item.Loop || Item.Line ? StringRef(Item.Message).rtrim('.').str() + "."
                                : asSentence(Item.Message);
}

std::string describeMeanTrips(const MeasuredLoop &Loop) {
  const std::optional<TripCounts> &Trips =
      Loop.SourceTrips ? Loop.SourceTrips : Loop.Trips;
  if (!Trips || !Trips->Instances)
    return UnknownFigure;
  return (Loop.SourceTrips ? "" : ">=") + formatNumber(Trips->mean());
}

std::string describeWhatIf(StringRef Key) {
  return llvm::StringSwitch<StringRef>(Key)
      .Case("no_scalar_integer", "no scalar integer work")
      .Case("fp_vectorized", "its arithmetic vectorized")
      .Case("fully_vectorized", "everything vectorized")
      .Case("fp_only", "nothing but its arithmetic")
      .Case("no_divide", "no divisions or roots")
      .Case("perfect_flow", "no branches")
      .Case("no_recurrence", "independent iterations")
      .Default(Key)
      .str();
}

std::vector<std::pair<std::string, double>>
rankCategories(const std::map<std::string, double> &Times) {
  std::vector<std::pair<std::string, double>> Ranked(Times.begin(),
                                                     Times.end());
  llvm::erase_if(Ranked, [](const auto &Entry) { return Entry.second == 0; });
  llvm::stable_sort(Ranked,
                    [](auto &A, auto &B) { return A.second > B.second; });
  return Ranked;
}

std::string describeCategories(const std::map<std::string, double> &Times) {
  constexpr double ShownShare = 0.005;
  double Total = 0;
  for (const auto &[Name, Time] : Times)
    Total += Time;
  std::vector<std::string> Parts;
  for (const auto &[Name, Time] : rankCategories(Times))
    if (Time >= ShownShare * Total)
      Parts.push_back(Name + " " + formatPercent(Time / Total, 0));
  return llvm::join(Parts, ", ");
}

std::vector<std::pair<std::string, double>>
listParallelWhatIfs(const Experiment &Run) {
  std::vector<std::pair<std::string, double>> Listed;
  for (auto [Key, Words] :
       {std::pair("perfect_runtime", "with free MPI, OpenMP and pthreads"),
        std::pair("perfect_balance", "with perfect balance too")})
    if (auto Found = Run.Potentials.find(Key); Found != Run.Potentials.end())
      Listed.emplace_back(Words, Found->second.Speedup);
  return Listed;
}

} // namespace loopsmith
