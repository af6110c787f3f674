#include "report/ChangeWords.h"

#include "report/Format.h"
#include "report/OptimizationWords.h"
#include "report/ThreadWords.h"
#include "support/Process.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith {

std::string placeOf(const PatchChange &Own) {
  return Own.File.empty()
             ? Own.Name
             : llvm::formatv("{0}:{1} in {2}", Own.File, Own.Line, Own.Function)
                   .str();
}

std::string fastPathOf(const PatchChange &Own) {
  std::vector<std::string> Sentences;
  Sentences.reserve(Own.Branches.size() + 1);
  for (const PatchBranch &Each : Own.Branches)
    Sentences.push_back((Own.Branches.size() == 1 ? "The new code"
                         : Each.IsGeneral         ? "Otherwise the general form"
                         : Sentences.empty()      ? "The specialized copy"
                                                  : "Another copy") +
                        (!Each.RunsWhen.empty() ? " runs when " + Each.RunsWhen
                         : Sentences.empty()    ? " runs for all sizes"
                                                : " runs") +
                        ".");
  if (!Own.Branches.empty() && !Own.Branches.back().RunsWhen.empty())
    Sentences.emplace_back("In all other cases the original runs.");
  return llvm::join(Sentences, " ");
}

static std::string gainOf(const Optimization &Result, const PatchChange &Own) {
  std::string Text;
  if (Own.Gain && Own.IsGainOfNest)
    Text =
        llvm::formatv("Speedup of this nest, which took {0} of the run: {1}. ",
                      formatPercent(Own.Coverage, 0), formatInterval(Own.Gain));
  else if (Own.Gain)
    Text = "Speedup of the whole run from this change: " +
           formatInterval(Own.Gain) + ". ";
  if (Own.GeneralGain)
    Text += "The copy for all other values gave " +
            formatInterval(Own.GeneralGain) + ". ";
  const Share &Patch = Result.Shares[0];
  return Text +
         llvm::formatv("{1} of the whole run with {0}: {2}. The ranges are 95% "
                       "intervals.",
                       Result.Fastest.Changes.size() > 1 ? "all of the series"
                                                         : "it",
                       Patch.IsProjected ? "Projected speedup" : "Speedup",
                       formatInterval(Patch.Gain))
             .str();
}

static std::vector<std::string> comparisonOf(const Optimization &Result,
                                             const PatchChange &Own) {
  std::string Text = resultsOf(Result) + " ";
  if (Own.Checks)
    Text += llvm::formatv(
        "The original nest and the new one ran {0} from the same state, and "
        "all that they wrote was compared (up to {1}). ",
        formatCount(Own.Checks, "time"), formatBytes(Own.ComparedBytes));
  else if (!Own.WhyUnchecked.empty())
    Text +=
        "The nest was not compared by itself, since " + Own.WhyUnchecked + ". ";
  std::string Output = checkOf(Result);
  if (!leftOutOf(Result, 1).empty())
    Output += " " + formatCount(Result.LeftOut.size(), "line") +
              ", the last of which is '" + Result.LeftOut.back() + "'.";
  std::vector<std::string> All = {StringRef(Text).rtrim().str(), Output};
  if (Result.Threads.AreUsed || !Result.Threads.RaceCheck.empty())
    All.push_back(threadsOf(Result));
  return All;
}

std::vector<Section> explain(const Optimization &Result,
                             const PatchChange &Own) {
  Section Done{"What was done", Own.Does}, Safe{"Why it is safe", Own.WhySafe};
  if (!Own.File.empty())
    Done.Paragraphs.insert(
        Done.Paragraphs.begin(),
        llvm::formatv("The loop at {0}:{1} is rewritten. In short: {2}{3}",
                      Own.File, Own.Line,
                      StringRef(Own.Summary).take_front().lower(),
                      StringRef(Own.Summary).substr(1)));
  Done.Paragraphs.push_back(
      "As Loopsmith directives, each with its line after the @: " +
      Own.Transformations +
      (Own.GeneralForm.empty() ? ""
                               : "; for other values: " + Own.GeneralForm));
  llvm::append_range(Safe.Paragraphs, Own.Premises);
  std::vector<Section> All = {Done, Safe};
  if (!Own.File.empty())
    All.push_back({"When it runs", {fastPathOf(Own)}});
  if (!Own.BuildCondition.empty())
    All.back().Paragraphs.emplace_back("The proof is for the macros of this "
                                       "build. Builds that fail the new #if "
                                       "compile only the original.");
  All.push_back({"What was compared", comparisonOf(Result, Own)});
  All.push_back({"Gain",
                 {gainOf(Result, Own),
                  "Measured on '" + quoteForShell(Result.Command) +
                      "', built with '" + Result.BuildCommand + "'."}});
  return All;
}

} // namespace loopsmith
