#include "report/experiment/FindingReports.h"

#include "report/Format.h"

#include "llvm/Support/FormatVariadic.h"

namespace loopsmith {

const char *basisOf(const Experiment &Run, const Finding &Item) {
  // Any other gain is from a user's rule, or from a run that read no source.
  bool IsVetted =
      Item.Line ? !Item.Directives.empty() : Run.ExpectedSpeedup.has_value();
  return Item.IsMeasured ? "measured" : IsVetted ? "expected" : "modelled";
}

std::string describeGain(const Experiment &Run, const Finding &Item) {
  // Less rounds to 1.00x.
  constexpr double Visible = 1.005;
  if (Item.Speedup >= Visible)
    return asSentence(basisOf(Run, Item) + std::string(" gain: ") +
                      formatSpeedup(Item.Speedup) + " overall");
  if (Item.Ceiling >= Visible && !Item.Speedup)
    return "No gain is promised; the ceiling is " +
           formatSpeedup(Item.Ceiling) + " overall.";
  return "";
}

static std::string describeDirective(const Finding &Item,
                                     const PlacedDirective &Own) {
  return "'" + Own.Text + "'" +
         (Item.NeedsReassociate
              ? ", which changes the rounding and needs --reassociate"
              : "");
}

std::vector<std::string> describeDirectives(const Finding &Item) {
  std::vector<std::string> Lines;
  Lines.reserve(Item.Directives.size());
  for (const PlacedDirective &Each : Item.Directives)
    Lines.push_back(
        llvm::formatv("For 'loopsmith rewrite', before line {0}: {1}",
                      Each.Line, describeDirective(Item, Each)));
  if (!Item.Obstacle.empty())
    Lines.push_back("No directive: " + Item.Obstacle);
  return Lines;
}

std::vector<const Finding *> mainFindings(const Experiment &Run) {
  std::vector<const Finding *> Main;
  for (const Finding &Each : Run.Findings)
    if (!Each.IsLesser)
      Main.push_back(&Each);
  return Main;
}

std::string describeWarning(const Experiment &Run, const Finding &Item) {
  std::string Text = StringRef(Item.Message).rtrim('.').str();
  if (Item.Loop && Item.Coverage > 0)
    Text += " (" + formatPercent(Item.Coverage, 0) + " of the time)";
  Text += ".";
  for (const std::string &Sentence :
       {asSentence(Item.Advice), describeGain(Run, Item)})
    Text += Sentence.empty() ? "" : " " + Sentence;
  return Text;
}

unsigned columnOf(const Experiment &Run, const Finding &Item) {
  if (Item.Loop)
    for (const SourceFrame &Frame : Run.Loops[*Item.Loop].Code.InlineChain)
      if (Run.Loops[*Item.Loop].IsSourceOnly && Frame.Column)
        return Frame.Column;
  auto File = Run.Sources.find(Item.File);
  if (File == Run.Sources.end() || !File->second.Lines.count(Item.Line))
    return 1;
  StringRef Line = File->second.Lines.at(Item.Line);
  return 1 + Line.size() - Line.ltrim().size();
}

std::string renderWarnings(const Experiment &Run,
                           ArrayRef<const Finding *> Items) {
  std::string Text;
  auto Add = [&](const std::string &Place, const char *Kind,
                 std::string Words) {
    llvm::replace(Words, '\n', ' ');
    Text += Place + ": " + Kind + ": " + Words + "\n";
  };
  for (const Finding *Item : Items) {
    auto PlaceOf = [&](unsigned Line, unsigned Column) {
      return Line ? llvm::formatv("{0}:{1}:{2}", displayPath(Item->File), Line,
                                  Column)
                        .str()
                  : "loopsmith";
    };
    std::string Place = PlaceOf(Item->Line, columnOf(Run, *Item));
    Add(Place, "warning",
        describeWarning(Run, *Item) + " [" + Item->Rule + "]");
    for (const PlacedDirective &Each : Item->Directives)
      Add(PlaceOf(Each.Line, 1), "note",
          "for 'loopsmith rewrite', insert " + describeDirective(*Item, Each));
    if (!Item->Obstacle.empty())
      Add(Place, "note", "no directive: " + Item->Obstacle);
  }
  return withoutControls(Text);
}

} // namespace loopsmith
