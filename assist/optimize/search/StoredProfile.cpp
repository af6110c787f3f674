#include "assist/optimize/search/StoredProfile.h"

#include "analysis/experiment/ExperimentStore.h"
#include "analysis/profile/RunExperiment.h"
#include "analysis/rules/Findings.h"

namespace loopsmith::assist {

/// An experiment has lines only for the samples in machine loops.
static LineProfile linesOf(const Experiment &Run) {
  LineProfile Lines{
      Run.Result, Run.Samples, {}, Run.shareOfSamples(Run.Samples)};
  for (const MeasuredLoop &Loop : Run.Loops)
    for (const AssemblyLine &Each : Loop.Code.Assembly) {
      auto Count = Loop.InstructionSamples.find(Each.Address);
      std::vector<SourceFrame> Chain = Loop.Code.InlineChain;
      if (Count == Loop.InstructionSamples.end() || Chain.empty())
        continue;
      if (Each.Line)
        Chain.insert(Chain.begin(), {Chain[0].Function, Each.File, Each.Line});
      Lines.Places.push_back({std::move(Chain), Count->second});
    }
  return Lines;
}

Expected<Profiles> loadProfile(const Bench &Runner,
                               const std::string &Directory,
                               const std::string &Root) {
  const Workspace &Space = Runner.Space;
  Profiles Made;
  if (Error Failed = Space.outside(
          [&] { return loadExperiment(Directory).moveInto(Made.Run); }))
    return Failed;
  if (!Made.Run.Samples)
    return failure("the experiment in '" + Directory + "' has no samples");
  auto Translate = [&](std::string &Path) {
    if (StringRef Rest = Path; Rest.consume_front(Root + "/"))
      Path = Space.root() + "/" + Rest.str();
  };
  bool HasSource = false;
  for (const auto &[Saved, Excerpt] : Made.Run.Sources) {
    std::string Path = Saved;
    Translate(Path);
    std::optional<std::string> Text = Space.originalText(Path);
    HasSource |= Text.has_value();
    if (Text &&
        (Excerpt.NewerThanBinary ||
         (!Excerpt.Digest.empty() && Excerpt.Digest != digestOf(*Text))))
      return failure("'" + *Space.relative(Path) +
                     "' has changed since the program in '" + Directory +
                     "' was built; profile it again, or leave out --from");
  }
  if (!HasSource && !Runner.Options.From.empty())
    return failure("the experiment in '" + Directory +
                   "' names no source of this project; profile a build with -g "
                   "that was made here, or leave out --from");
  drawFindings(Made.Run, *Runner.Options.Rules);
  Made.Lines = linesOf(Made.Run);
  for (LineProfile::Place &Each : Made.Lines.Places)
    for (SourceFrame &Frame : Each.Chain)
      Translate(Frame.File);
  for (CallNode &Each : Made.Run.CallTree)
    Translate(Each.Place.File);
  for (Finding &Each : Made.Run.Findings)
    Translate(Each.File);
  return Made;
}

} // namespace loopsmith::assist
