#include "assist/optimize/evaluate/BuiltLoops.h"

#include "analysis/rules/Firing.h"
#include "analysis/rules/Issues.h"
#include "assist/optimize/evaluate/Settings.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

std::vector<StaticLoop> innermostLoops(const Build &Version,
                                       const std::set<std::string> &Files,
                                       const StaticOptions &Options) {
  std::vector<StaticLoop> Loops;
  for (const std::string &Path : Version.Products) {
    auto Binary = llvm::expectedToOptional(Image::open(Version.Folder + Path));
    if (!Binary)
      continue;
    auto Analyzer =
        llvm::expectedToOptional(StaticAnalyzer::create(**Binary, Options));
    for (const Function &Code : (*Binary)->functions())
      if (auto Chain = (*Binary)->sourceAt(Code.entry());
          Analyzer && !Code.IsFragment && !Chain.empty() &&
          Files.count(canonicalPath(Chain.back().File)))
        llvm::append_range(Loops,
                           rules::withIssues((*Analyzer)->analyze(Code)));
  }
  llvm::erase_if(Loops, [](auto &Each) { return Each.Kind != "innermost"; });
  for (StaticLoop &Loop : Loops)
    for (SourceFrame &Frame : Loop.InlineChain)
      Frame.File = canonicalPath(Frame.File);
  return Loops;
}

LinesByFile editedLines(const Workspace &Space, const EditsByFile &Edits,
                        bool Patched) {
  LinesByFile Lines;
  for (const auto &[Path, Own] : Edits) {
    std::string Text = Space.originalText(Path).value_or("");
    auto LineAt = [&](size_t Offset) -> unsigned {
      return 1 + StringRef(Text).take_front(Offset).count('\n');
    };
    if (Patched)
      Lines[Path] = applyEdits(Text, Own).Written;
    for (const Edit &Each : Own)
      if (!Patched && Each.End > Each.Begin)
        Lines[Path].push_back({LineAt(Each.Begin), LineAt(Each.End - 1)});
  }
  return Lines;
}

bool holdsAny(const LinesByFile &Lines, ArrayRef<SourceFrame> Chain) {
  return llvm::any_of(Chain, [&](const SourceFrame &Frame) {
    auto Own = Lines.find(Frame.File);
    return Own != Lines.end() &&
           llvm::any_of(Own->second, [&](LineRange Range) {
             return Range.contains(Frame.Line);
           });
  });
}

std::vector<std::string> roadblocksOf(ArrayRef<StaticLoop> Loops,
                                      const LinesByFile &Lines) {
  constexpr double MostlyPacked = 0.5;
  // A compiler makes several loops of one, and only one need be in vectors.
  std::map<unsigned, std::vector<const StaticLoop *>> ByLine;
  for (const StaticLoop &Each : Loops)
    if (Each.Work.Flops > 0 && holdsAny(Lines, Each.InlineChain))
      ByLine[Each.Line].push_back(&Each);
  std::set<std::string> Found;
  for (const auto &[Line, Copies] : ByLine) {
    if (llvm::any_of(Copies, [&](const StaticLoop *Each) {
          return Each->Work.VectorizationRatio >= MostlyPacked;
        }))
      continue;
    std::set<std::string> Own;
    for (const StaticLoop *Each : Copies)
      for (const LoopIssue &Issue : Each->Issues)
        if (llvm::is_contained(Issue.Categories, "vectorization-roadblock"))
          Own.insert(Issue.Rule);
    Found.merge(Own.empty() ? std::set<std::string>{"overlap"} : Own);
  }
  return {Found.begin(), Found.end()};
}

PatchedLoops findPatchedLoops(const Workspace &Space, const Build &Version,
                              const EditsByFile &Edits, bool Patched) {
  LinesByFile Lines = editedLines(Space, Edits, Patched);
  auto Relative = [&](const std::string &Path) {
    return Space.relative(canonicalPath(Path)).value_or(Path);
  };
  PatchedLoops Found;
  std::set<std::string> Files;
  LinesByFile Fallbacks;
  for (const auto &[Path, Own] : Edits) {
    Files.insert(Path);
    for (auto [Each, Written] :
         llvm::zip(Own, Patched ? Lines[Path] : std::vector<LineRange>()))
      if (Each.OriginalAt != SIZE_MAX)
        Fallbacks[*Space.relative(Path)].push_back(
            {Written.First + 1 +
                 unsigned(StringRef(Each.Text)
                              .take_front(Each.OriginalAt)
                              .count('\n')),
             Written.Last});
    std::string Text = Space.originalText(Path).value_or("");
    if (Patched)
      Text = applyEdits(Text, Own).Text;
    std::map<unsigned, std::string> &Kept = Found.Sources[Relative(Path)].Lines;
    for (StringRef Line : llvm::split(Text, '\n'))
      Kept.emplace(Kept.size() + 1, Line.rtrim('\r'));
  }
  StaticOptions Options;
  Options.Assembly = true;
  for (StaticLoop &Loop : innermostLoops(Version, Files, Options)) {
    if (Loop.Role == "peel" || Loop.Role == "tail" ||
        !holdsAny(Lines, Loop.InlineChain))
      continue;
    Loop.File = Relative(Loop.File);
    for (AssemblyLine &Line : Loop.Assembly)
      Line.File = Line.Line ? Relative(Line.File) : "";
    Found.Loops.push_back(std::move(Loop));
  }
  llvm::stable_sort(Found.Loops, [](auto &A, auto &B) {
    return std::tie(A.File, A.Line) < std::tie(B.File, B.Line);
  });
  for (auto [Index, Loop] : llvm::enumerate(Found.Loops)) {
    std::vector<SourceFrame> Chain = Loop.InlineChain;
    for (SourceFrame &Frame : Chain)
      Frame.File = Relative(Frame.File);
    if (holdsAny(Fallbacks, Chain))
      Found.Fallbacks.insert(Index);
  }
  return Found;
}

Error askOtherCompiler(Bench &Runner, Experiment &Run) {
  // This build, and the next, compile every source.
  constexpr double MostOfBudget = 0.04;
  std::set<unsigned> Asked = rules::loopsFor(rules::findNeeds(
      Run, *Runner.Options.Rules, rules::Source::OtherCompiler));
  if (Asked.empty() ||
      2 * Runner.Builds.fullSeconds() > MostOfBudget * Runner.secondsLeft())
    return Error::success();
  Remedy Other;
  Other.Compiler = usesLlvm(Runner.Builds.commands()) ? "gnu" : "llvm";
  auto With =
      llvm::expectedToOptional(settingsFor(Other, Runner.Builds.commands()));
  if (!With)
    return Error::success();
  Runner.Options.Progress(
      "seeing what another compiler makes of the hot loops");
  auto Built =
      llvm::expectedToOptional(Runner.Builds.build({}, *With, /*Quiet=*/true));
  if (!Built)
    return Runner.checkStop();
  std::set<std::string> Files;
  for (unsigned Id : Asked)
    for (const SourceFrame &Frame : Run.Loops[Id].Code.InlineChain)
      Files.insert(canonicalPath(Frame.File));
  for (const StaticLoop &Theirs : innermostLoops(*Built, Files))
    for (unsigned Id : Asked)
      if (MeasuredLoop &Mine = Run.Loops[Id];
          Mine.Code.Line == Theirs.Line &&
          canonicalPath(Mine.Code.File) == canonicalPath(Theirs.File))
        Mine.OtherVectorizationRatio = std::max(Mine.OtherVectorizationRatio,
                                                Theirs.Work.VectorizationRatio);
  Runner.Builds.discard(*Built);
  return Error::success();
}

} // namespace loopsmith::assist
