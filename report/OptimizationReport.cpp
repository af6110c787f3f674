#include "report/OptimizationReport.h"

#include "report/Format.h"
#include "report/OptimizationWords.h"
#include "report/SettingsFile.h"
#include "support/Process.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith {

constexpr size_t MostListedLines = 8;

static std::string summarize(const TriedNest &Nest) {
  std::string Text = placeOf(Nest) + "\n";
  for (auto Verdict : {TriedCandidate::Kept, TriedCandidate::Unconfirmed,
                       TriedCandidate::Inconclusive}) {
    const TriedCandidate *Best = nullptr;
    for (const TriedCandidate &Each : Nest.Candidates)
      if (Each.Verdict == Verdict &&
          (!Best || Each.FirstRatio > Best->FirstRatio))
        Best = &Each;
    if (Best)
      return Text +
             wrapText(
                 "  " + nameOf(Verdict) + ": ",
                 Best->Transformations +
                     (Best->Detail.empty() ? "" : " (" + Best->Detail + ")")) +
             (Best->NestGain
                  ? "  the nest alone: " + formatInterval(Best->NestGain) +
                        (Verdict == TriedCandidate::Kept ? "\n"
                                                         : ", not confirmed\n")
                  : "");
  }
  if (!Nest.Candidates.empty())
    Text += "  " + formatCount(Nest.Candidates.size(), "candidate") +
            " tried, none kept\n";
  for (const TriedCandidate &Each : Nest.Candidates)
    if (Each.isRejected() && Each.Verdict != TriedCandidate::Pruned)
      return Text + wrapText("  dropped: ", Each.Detail);
  if (!Nest.Notes.empty())
    Text += wrapText("  not tried: ", Nest.Notes.back());
  else if (Nest.Candidates.empty())
    Text += "  no transformation applies\n";
  return Text;
}

static std::string fateOf(const TriedChange &Own) {
  switch (Own.Verdict) {
  case TriedCandidate::NoGain:
  case TriedCandidate::Pruned:
    return "no gain";
  case TriedCandidate::NotTried:
    return "not tried (" + Own.Detail + ")";
  case TriedCandidate::Inconclusive:
    return "inconclusive, at " + formatInterval(Own.Gain);
  default:
    return Own.isRejected() ? "dropped (" + Own.Detail + ")"
                            : nameOf(Own.Verdict);
  }
}

static std::string summarize(ArrayRef<TriedChange> Changes) {
  std::map<std::string, llvm::SetVector<StringRef>> ByFate;
  for (const TriedChange &Each : Changes)
    ByFate[fateOf(Each)].insert(Each.Solution);
  std::string Text = Changes.empty() ? "" : "Other remedies\n";
  for (const auto &[Fate, Names] : ByFate)
    Text += wrapText("  ", llvm::join(Names, ", ") + ": " + Fate);
  return Text;
}

std::string renderOptimizationPlan(const Optimization &Result) {
  std::string Text = "\n";
  for (const TriedNest &Nest : Result.Nests) {
    Text += placeOf(Nest) + "\n";
    for (const TriedCandidate &Each : Nest.Candidates)
      Text += wrapText("  candidate: ", Each.Transformations);
    for (const std::string &Each : Nest.Notes)
      Text += wrapText("  refused: ", Each);
    if (!Nest.WhyUnchecked.empty())
      Text += wrapText("  not checked in place: ", Nest.WhyUnchecked);
  }
  Text += Result.Changes.empty() ? "" : "Other remedies\n";
  for (const TriedChange &Each : Result.Changes)
    Text += Each.Detail.empty()
                ? wrapText("  candidate: ",
                           Each.Solution + ", whose trial takes about " +
                               formatSeconds(Each.SecondsNeeded))
                : wrapText("  refused: ", Each.Solution + ": " + Each.Detail);
  for (const std::string &Warning : Result.Warnings)
    Text += wrapText("Note: ", asSentence(Warning));
  return Text + "\n" +
         wrapText(
             "",
             llvm::formatv("Nothing was tried. A search needs about --budget "
                           "{0:f0}, and builds on the candidates that win.",
                           Result.BudgetNeeded.value_or(0))
                     .str() +
                 (Result.RanWhole ? ""
                                  : " A whole run takes over " +
                                        formatSeconds(Result.SecondsBefore) +
                                        ", and is compared only if it takes "
                                        "under a fifth of the budget."));
}

std::string renderOptimizationSummary(const Optimization &Result,
                                      StringRef Directory) {
  std::string Text = "\n";
  for (const TriedNest &Nest : Result.Nests)
    Text += summarize(Nest);
  Text += summarize(Result.Changes);
  for (const std::string &Warning : Result.Warnings)
    Text += wrapText("Note: ", asSentence(Warning));
  Text += "\n";
  if (!inPlaceCheckOf(Result).empty())
    Text += wrapText("", inPlaceCheckOf(Result));
  Text += wrapText("", checkOf(Result));
  ArrayRef<std::string> Varying = Result.VaryingLines;
  if (!Result.WhyNoOutput.empty())
    Varying = {};
  for (const std::string &Line : Varying.take_front(MostListedLines))
    Text += "  " + Line + "\n";
  if (Varying.size() > MostListedLines)
    Text += llvm::formatv("  and {0} more, listed in the report\n",
                          Varying.size() - MostListedLines);
  if (!roundingOf(Result).empty())
    Text += wrapText("", roundingOf(Result));
  Text += "\n" + wrapText("", verdictOf(Result));
  for (const Share &Each : Result.Shares)
    if (hasSettings(Result))
      Text += llvm::formatv("  {0,-24} {1}{2}\n", Each.Name,
                            formatInterval(Each.Gain),
                            Each.IsProjected ? ", projected" : "");
  if (Result.InNests)
    Text += "The rewritten loops alone: " + formatInterval(Result.InNests) +
            ", by their samples.\n";
  if (Result.BudgetNeeded)
    Text += wrapText("", budgetOf(Result));
  if (Result.Offer)
    Text += "\n" + wrapText("", offerOf(Result));
  auto PathOf = [&](StringRef Name) {
    return quoteForShell({(Directory + "/" + Name).str()});
  };
  Text += "\n";
  if (!Result.Patch.empty())
    Text += "Apply it:    patch -p1 < " + PathOf("optimize.patch") + "\n";
  if (Result.Offer)
    Text += "Not kept:    " + PathOf("rounding.patch") + "\n";
  if (hasSettings(Result))
    Text += "Settings:    " + PathOf(SettingsFileName) + "\n";
  if (Result.Outcome == Optimization::Interrupted || Result.BudgetNeeded)
    Text += "To go on:    repeat the command with a larger --budget and "
            "--resume -o " +
            quoteForShell({Directory.str()}) + "\n";
  if (!Result.UnconfirmedPatch.empty())
    Text += "Unconfirmed: " + PathOf("unconfirmed.patch") + "\n";
  return Text + "Report:      " + PathOf("report/optimize.html") + "\n";
}

} // namespace loopsmith
