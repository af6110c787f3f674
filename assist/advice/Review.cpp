#include "assist/advice/Review.h"

#include "analysis/experiment/SampledModule.h"
#include "analysis/experiment/WholeProgram.h"
#include "analysis/rules/Findings.h"
#include "assist/advice/LoopFacts.h"
#include "assist/advice/OpenMpFacts.h"
#include "assist/advice/Trials.h"
#include "assist/fortran/Sources.h"
#include "assist/rewrite/Languages.h"
#include "support/Files.h"
#include "support/Interrupt.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace loopsmith::assist {

/// A source loop may need several machine loops to reach the 1% of a finding.
constexpr double LeastShare = 0.003;

static bool isWorthReading(const MeasuredLoop &Loop) {
  return Loop.isUserCode() && Loop.Code.Line && !isSystemFile(Loop.Code.File) &&
         Loop.bodyCoverage() >= LeastShare;
}

/// Without the plugin, a loop's line is inferred from the text, and may be that
/// of a loop around it. Its instructions tell which is meant.
static void correctLine(const SourceUnit &Unit, StaticLoop &Code) {
  std::set<unsigned> Lines;
  for (const AssemblyLine &Each : Code.Assembly)
    if (Each.Line && Each.File == Code.File)
      Lines.insert(Each.Line);
  if (Code.Kind != "innermost" || Lines.empty() || *Lines.begin() <= Code.Line)
    return;
  ArrayRef<SourceLoop> Loops = Unit.loops();
  std::optional<size_t> Own = loopAt(Unit, Code.File, *Lines.rbegin());
  while (Own && Loops[*Own].Position.Line > *Lines.begin())
    Own = Loops[*Own].Parent;
  if (!Own || Loops[*Own].Position.Line < Code.Line)
    return;
  if (Loops[*Own].Position.Line > Code.Line) {
    Code.Line = Loops[*Own].Position.Line;
    Code.EndLine = Loops[*Own].LastLine;
  } else if (holdsLoops(Unit, *Own) && *Lines.rbegin() < Loops[*Own].LastLine) {
    // It was made of a statement, such as one with SUM.
    Code.Line = *Lines.begin();
    Code.EndLine = *Lines.rbegin();
  }
  if (!Code.InlineChain.empty())
    Code.InlineChain[0].Line = Code.Line;
}

void describeLoops(const SourceUnit &Unit, Experiment &Run) {
  std::map<std::pair<size_t, unsigned>, std::optional<SourceFacts>> Known;
  for (MeasuredLoop &Each : Run.Loops) {
    if (!isWorthReading(Each) || Each.Source)
      continue;
    correctLine(Unit, Each.Code);
    std::optional<size_t> Loop = loopAt(Unit, Each.Code.File, Each.Code.Line);
    if (!Loop)
      continue;
    auto [Entry, IsNew] = Known.try_emplace({*Loop, Each.Code.Line});
    if (IsNew)
      Entry->second = readLoopFacts(Unit, *Loop, Each.Code.Line);
    Each.Source = Entry->second;
  }
}

void describeRegions(SourceReader &Sources, Experiment &Run) {
  // Reading a source takes about as long as compiling it.
  constexpr size_t MostFiles = 6;
  std::set<std::string> Files;
  Run.Races.clear();
  Run.TeamDirectives.clear();
  for (const OpenMpConstruct &Each : Run.Parallel.OpenMp)
    if (Each.Threads > 1 && Files.size() < MostFiles &&
        Files.insert(Each.Place.File).second)
      if (const SourceUnit *Unit = Sources.read(Each.Place.File).Unit.get())
        readOpenMpFacts(*Unit, Run);
}

void boundByMemory(Experiment &Run) {
  bool Sweeps = llvm::any_of(Run.Loops, [](const MeasuredLoop &Each) {
    return Each.Samples && Each.Source && Each.Source->SweptBytes;
  });
  bool RanHere = llvm::any_of(Run.Parallel.Nodes, [](const NodeTime &Each) {
    return Each.Host == hostName();
  });
  if (Sweeps && RanHere && !Run.Memory)
    Run.Memory = measureMemoryCeiling(Run.Result.PeakMemoryBytes);
  estimateWholeProgram(Run);
}

static void describeHotLoops(SourceReader &Sources, Experiment &Run) {
  constexpr double OfAFinding = 0.01;
  std::set<const SourceUnit *> Read;
  for (const rules::Subject &Of : rules::subjectsOf(Run, rules::Scope::Loop)) {
    const MeasuredLoop &Each = Run.Loops[Of.Index];
    if (!isWorthReading(Each) || interruptSignal() ||
        Of.sumOverCopies(&MeasuredLoop::bodyCoverage) < OfAFinding)
      continue;
    auto Includers = llvm::map_to_vector(
        Each.Code.InlineChain,
        [](const SourceFrame &Frame) { return Frame.File; });
    if (const SourceUnit *Unit =
            Sources.read(Each.Code.File, Includers).Unit.get();
        Unit && Read.insert(Unit).second)
      describeLoops(*Unit, Run);
  }
}

static void drawWithTrials(Experiment &Run, const rules::RuleBase &Rules,
                           SourceReader &Sources, bool Compiles) {
  boundByMemory(Run);
  Trials Rewriter(Sources);
  do
    drawFindings(Run, Rules, [&](const Finding &Item, const Remedy &Asked) {
      return Rewriter.tryRemedy(Item, Asked);
    });
  while (Compiles && !Rewriter.confirm(Run.Findings));
}

void reviewRun(Experiment &Run, const rules::RuleBase &Rules,
               std::vector<CompileCommand> Build,
               const ProgressHook &Progress) {
  if (Progress && llvm::any_of(Run.Loops, isWorthReading))
    Progress("reading the hot sources, and trying directives on them");
  ContentCache Cache;
  SharedReadings Shared(Cache);
  SourceReader Sources(Run, std::move(Build));
  describeHotLoops(Sources, Run);
  describeRegions(Sources, Run);
  drawWithTrials(Run, Rules, Sources, /*Compiles=*/true);
}

/// Only innermost loops have findings.
static void addSourceLoops(const SourceUnit &Unit, Experiment &Run) {
  ArrayRef<SourceLoop> Loops = Unit.loops();
  std::set<std::pair<std::string, unsigned>> Known;
  for (const MeasuredLoop &Each : Run.Loops)
    if (Each.isInnermost() && (Each.IsSourceOnly || isWorthReading(Each)))
      Known.emplace(canonicalPath(Each.Code.File), Each.Code.Line);
  // The compiler may have made one innermost loop of a whole nest.
  auto IsKnown = [&](size_t Index) {
    for (std::optional<size_t> Each = Index; Each; Each = Loops[*Each].Parent)
      if (Known.count({Loops[*Each].Position.File, Loops[*Each].Position.Line}))
        return true;
    return false;
  };
  for (auto [Index, Loop] : llvm::enumerate(Loops)) {
    if (holdsLoops(Unit, Index) || IsKnown(Index))
      continue;
    MeasuredLoop New;
    New.Source = readLoopFacts(Unit, Index, Loop.Position.Line);
    New.IsSourceOnly = true;
    New.Category = "user";
    StaticLoop &Code = New.Code;
    Code.Id = Code.Group = Run.Loops.size();
    Code.Kind = "innermost";
    Code.Function = Loop.Function;
    Code.File = Loop.Position.File;
    Code.Line = Loop.Position.Line;
    Code.InlineChain = {
        {Loop.Function, Code.File, Code.Line, Loop.Position.Column}};
    Code.SourceLanguage = isFortranSource(Code.File) ? "fortran" : "c";
    for (auto Outer = Loop.Parent; Outer; Outer = Loops[*Outer].Parent)
      ++Code.Depth;
    if (New.Source)
      Run.Loops.push_back(std::move(New));
  }
}

std::vector<std::string> reviewSources(Experiment &Run,
                                       const rules::RuleBase &Rules,
                                       ArrayRef<CompileCommand> Checked,
                                       std::vector<CompileCommand> Build,
                                       bool Compiles) {
  ContentCache Cache;
  SharedReadings Shared(Cache);
  SourceReader Sources(Run, std::move(Build));
  std::vector<std::string> Problems;
  for (const CompileCommand &Each : Checked) {
    if (interruptSignal())
      return Problems;
    const ParsedSource &Own = Sources.read(Each);
    if (!Own.Unit) {
      Problems.push_back("'" + Each.File + "' cannot be read: " + Own.Problem);
      continue;
    }
    describeLoops(*Own.Unit, Run);
    addSourceLoops(*Own.Unit, Run);
    readOpenMpFacts(*Own.Unit, Run);
  }
  drawWithTrials(Run, Rules, Sources, Compiles);
  return Problems;
}

} // namespace loopsmith::assist
