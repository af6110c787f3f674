#include "assist/tune/BuiltLoops.h"

#include "analysis/StaticAnalyzer.h"
#include "analysis/rules/Firing.h"
#include "assist/tune/Settings.h"

namespace loopsmith::assist {

/// Those of the functions that are defined in \p Files.
static std::vector<StaticLoop>
innermostLoops(const Build &Version, const std::set<std::string> &Files) {
  std::vector<StaticLoop> Loops;
  for (const std::string &Path : Version.Products) {
    auto Binary = llvm::expectedToOptional(Image::open(Version.Folder + Path));
    if (!Binary)
      continue;
    auto Analyzer =
        llvm::expectedToOptional(StaticAnalyzer::create(**Binary, {}));
    for (const Function &Code : (*Binary)->functions())
      if (auto Chain = (*Binary)->sourceAt(Code.entry());
          Analyzer && !Code.IsFragment && !Chain.empty() &&
          Files.count(canonicalPath(Chain.back().File)))
        llvm::append_range(Loops, (*Analyzer)->analyze(Code));
  }
  llvm::erase_if(Loops, [](auto &Each) { return Each.Kind != "innermost"; });
  return Loops;
}

std::optional<double> modelledPace(const Build &Version,
                                   const std::string &File,
                                   ArrayRef<LineRange> Lines) {
  std::optional<double> Best;
  for (const StaticLoop &Loop : innermostLoops(Version, {File}))
    if (Loop.Time && Loop.Work.Flops > 0 && canonicalPath(Loop.File) == File &&
        llvm::any_of(Lines,
                     [&](auto Own) { return Own.contains(Loop.Line); })) {
      double Pace = Loop.Time->Cycles / Loop.Work.Flops;
      Best = std::min(Pace, Best.value_or(Pace));
    }
  return Best;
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
