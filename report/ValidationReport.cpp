// The summary of `optimize --validate`.

#include "report/ChangeWords.h"
#include "report/Format.h"
#include "report/OptimizationReport.h"
#include "report/OptimizationWords.h"

#include "llvm/Support/FormatVariadic.h"

namespace loopsmith {

static std::string countsOf(const ValidatedChange &Own) {
  if (!Own.Instances)
    return "";
  if (!*Own.Instances)
    return "  it did not run\n";
  std::string Text;
  for (auto [Branch, Count] : llvm::zip(Own.Stored.Branches, Own.Taken))
    Text += wrapText(
        "  ",
        llvm::formatv("{0} {1} of {2} ({3}){4}",
                      Branch.RunsWhen.empty() ? "the new code ran"
                                              : "the guard passed",
                      formatNumber(Count), formatCount(*Own.Instances, "time"),
                      formatPercent(double(Count) / *Own.Instances, 0),
                      Branch.RunsWhen.empty() ? "" : ": " + Branch.RunsWhen)
            .str());
  return Text;
}

static std::string summarize(const ValidatedChange &Own) {
  std::string Text = placeOf(Own.Stored) + "\n" + countsOf(Own);
  if (Own.NestGain)
    Text += "  the nest alone: " + formatInterval(Own.NestGain) +
            (Own.Stored.IsGainOfNest && Own.Stored.Gain
                 ? "; in the search, " + formatSpeedup(Own.Stored.Gain->Ratio)
                 : "") +
            "\n";
  if (Own.Checks)
    Text += "  all that it writes was compared " +
            formatCount(Own.Checks, "time") + "\n";
  else if (Own.Instances != 0)
    Text += wrapText("  not compared by itself: ", Own.WhyUnchecked);
  return Text;
}

std::string renderValidationSummary(const Validation &Result) {
  constexpr size_t MostLines = 4;
  const Optimization &Runs = Result.Runs;
  std::string Text = Result.Failures.empty()
                         ? "\n" + wrapText("Valid. ", resultsOf(Runs))
                         : "\nNot valid:\n";
  for (const std::string &Each : Result.Failures)
    Text += wrapText("  - ", Each);
  if (!Runs.SecondsBefore)
    return Text;
  Text +=
      wrapText("", Runs.Total ? verdictOf(Runs) : "No speedup was measured.");
  Text += wrapText("", checkOf(Runs));
  for (const std::string &Line : leftOutOf(Runs, MostLines))
    Text += "  " + Line + "\n";
  if (Result.WasApplied)
    Text += wrapText("", "The project has changes of " + Result.PatchName +
                             " applied. They were taken out of a private copy "
                             "to get the original.");
  Text += Result.Changes.empty() ? "" : "\n";
  for (const ValidatedChange &Each : Result.Changes)
    Text += summarize(Each);
  if (!Result.CountedAll)
    Text += "The counts are from the start of the run.\n";
  for (const std::string &Warning : Runs.Warnings)
    Text += wrapText("Note: ", asSentence(Warning));
  return Text;
}

} // namespace loopsmith
