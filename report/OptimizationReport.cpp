#include "report/OptimizationReport.h"

#include "report/ChangeWords.h"
#include "report/Format.h"
#include "report/OptimizationWords.h"
#include "report/SettingsFile.h"
#include "report/ThreadWords.h"
#include "support/Process.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith {

constexpr size_t MostListedLines = 4;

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
                 "  " + describeFate(Verdict) + ": ",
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
                            : describeFate(Own.Verdict);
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
      Text += wrapText("  not checked by itself: ", Nest.WhyUnchecked);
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
  if (std::string Threads = threadsOf(Result); !Threads.empty())
    Text += wrapText("", Threads);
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

/// The gain, and what it rests on.
static std::string headOf(const Optimization &Result) {
  std::string Text = wrapText("", verdictOf(Result));
  for (const Share &Each : Result.Shares)
    if (hasSettings(Result))
      Text += llvm::formatv("  {0,-24} {1}{2}\n", Each.Name,
                            formatInterval(Each.Gain),
                            Each.IsProjected ? ", projected" : "");
  if (Result.BudgetNeeded)
    Text += wrapText("", budgetOf(Result));
  if (Result.Total)
    Text += wrapText("", resultsOf(Result));
  Text += wrapText("", checkOf(Result));
  for (const std::string &Line : leftOutOf(Result, MostListedLines))
    Text += "  " + Line + "\n";
  if (std::string Threads = threadsOf(Result); !Threads.empty())
    Text += wrapText("", Threads);
  return Text;
}

static std::string filesOf(const Optimization &Result, StringRef Directory) {
  auto PathOf = [&](StringRef Name) {
    return quoteForShell({(Directory + "/" + Name).str()});
  };
  std::string Text;
  if (const PatchSeries &Own = Result.Fastest; !Own.Patch.empty()) {
    Text += llvm::formatv("The patch has {0}, and adds or removes {1}.\n",
                          formatCount(Own.Changes.size(), "change"),
                          formatCount(Own.Lines, "line"));
    Text += "Apply it:    patch -p1 < " + PathOf("optimize.patch") + "\n";
    Text += std::string("As commits:  git am ") +
            (StringRef(Own.Patch).contains('\r') ? "--keep-cr " : "") +
            PathOf("changes") + "/*.patch\n";
  }
  if (!Result.Smallest.Patch.empty())
    Text += "Shorter:     " + PathOf("smallest.patch") + "\n";
  if (Result.Offer)
    Text += "Not kept:    " + PathOf("rounding.patch") + "\n";
  if (hasSettings(Result) || Result.Threads.AreUsed)
    Text += "Settings:    " + PathOf(SettingsFileName) + "\n";
  if (Result.Outcome == Optimization::Interrupted || Result.BudgetNeeded)
    Text += "To go on:    repeat the command with a larger --budget and "
            "--resume -o " +
            quoteForShell({Directory.str()}) + "\n";
  if (!Result.UnconfirmedPatch.empty())
    Text += "Unconfirmed: " + PathOf("unconfirmed.patch") + "\n";
  return Text + "Report:      " + PathOf("report/optimize.html") + "\n";
}

/// The patched ones come first.
static std::string nestsOf(const Optimization &Result) {
  std::string Patched, Others;
  for (const TriedNest &Nest : Result.Nests) {
    auto Own =
        llvm::find_if(Result.Fastest.Changes, [&](const PatchChange &Each) {
          return Each.File == Nest.File && Each.Line == Nest.Line;
        });
    if (Own == Result.Fastest.Changes.end()) {
      Others += summarize(Nest);
      continue;
    }
    Patched +=
        summarize(Nest) + wrapText("  ", Own->Summary + " " + fastPathOf(*Own));
    for (const std::string &Each : Own->Premises)
      Patched += wrapText("  ", Each);
  }
  for (const PatchChange &Each : Result.Fastest.Changes)
    if (Each.File.empty())
      Patched += Each.Name + "\n" + wrapText("  kept: ", Each.Transformations) +
                 wrapText("  ", Each.Summary);
  return Patched + Others;
}

std::string renderOptimizationSummary(const Optimization &Result,
                                      StringRef Directory) {
  std::string Text = "\n" + headOf(Result) + "\n" + filesOf(Result, Directory) +
                     "\n" + nestsOf(Result) + summarize(Result.Changes);
  for (const std::string &Warning : Result.Warnings)
    Text += wrapText("Note: ", asSentence(Warning));
  for (const std::string &Each : {inPlaceCheckOf(Result), differencesOf(Result),
                                  smallestOf(Result), offerOf(Result)})
    if (!Each.empty())
      Text += "\n" + wrapText("", Each);
  return Text;
}

} // namespace loopsmith
