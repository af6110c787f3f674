#include "report/OptimizationReport.h"

#include "report/Format.h"
#include "report/Html.h"
#include "report/SettingsFile.h"
#include "support/Process.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <nlohmann/json.hpp>

namespace loopsmith {

using Json = nlohmann::ordered_json;

constexpr size_t MostListedLines = 8;

static std::string verdictOf(const Optimization &Result) {
  if (Result.Total)
    return llvm::formatv(
        "Speedup: {0}, from {1} to {2}. Measured on the whole run, with the "
        "95% interval of {3} fresh pairs.",
        formatInterval(Result.Total), formatSeconds(Result.SecondsBefore),
        formatSeconds(Result.SecondsWithSettings), Result.Total->Pairs);
  std::string Cause = "No change was measurably faster";
  if (Result.Overall)
    Cause = "The gain did not hold in fresh runs, at " +
            formatInterval(Result.Overall);
  else if (Result.Outcome == "out-of-time")
    Cause = "The budget ran out before a gain was confirmed";
  else if (Result.Outcome != "no-gain")
    Cause = "The search did not finish";
  return Cause + ", so the patch is empty.";
}

/// What the user must know of the results. Empty if they are the very same.
static std::string roundingOf(const Optimization &Result) {
  if (!Result.MovedLine.empty())
    return "The patch changes printed digits, because the compiler fuses other "
           "multiplications and additions: " +
           Result.MovedLine +
           ". With -ffp-contract=off on both "
           "sides, the outputs are identical. To rule this out, give "
           "--tolerance 0.";
  if (Result.Deviation > 0)
    return llvm::formatv("Results moved within the tolerance, by a share of up "
                         "to {0:e1}.",
                         Result.Deviation);
  return "";
}

static bool hasSettings(const Optimization &Result) {
  return !Result.Shares.empty() && Result.Shares.back().Name != "patch";
}

static std::string checkOf(const Optimization &Result) {
  std::string Text = "Compared with the original's output: " +
                     formatCount(Result.ComparedLines, "line") + ".";
  if (!Result.VaryingLines.empty())
    Text += " Left out, because they differ between runs of the original:";
  return Text;
}

static std::string placeOf(const TriedNest &Nest) {
  return llvm::formatv("{0}:{1} in {2}, {3} of the time", Nest.File, Nest.Line,
                       Nest.Function, formatPercent(Nest.Coverage, 0));
}

static std::string summarize(const TriedNest &Nest) {
  std::string Text = placeOf(Nest) + "\n";
  for (const TriedCandidate &Each : Nest.Candidates)
    if (Each.Verdict == "kept" || Each.Verdict == "unconfirmed")
      return Text + wrapText("  " + Each.Verdict + ": ", Each.Transformations);
  if (!Nest.Candidates.empty())
    Text += "  " + formatCount(Nest.Candidates.size(), "candidate") +
            " tried, none kept\n";
  for (const TriedCandidate &Each : Nest.Candidates)
    if (!Each.Detail.empty() && Each.Verdict != "pruned")
      return Text + wrapText("  dropped: ", Each.Detail);
  if (!Nest.Notes.empty())
    Text += wrapText("  not tried: ", Nest.Notes.back());
  else if (Nest.Candidates.empty())
    Text += "  no transformation applies\n";
  return Text;
}

static std::string summarize(ArrayRef<TriedChange> Changes) {
  std::map<std::string, llvm::SetVector<StringRef>> ByFate;
  for (const TriedChange &Each : Changes)
    ByFate[Each.Verdict == "kept" || Each.Verdict == "unconfirmed"
               ? Each.Verdict
           : Each.Detail.empty() || Each.Verdict == "pruned" ? "no gain"
           : Each.Verdict == "not-tried" ? "not tried (" + Each.Detail + ")"
                                         : "dropped (" + Each.Detail + ")"]
        .insert(Each.Solution);
  std::string Text = Changes.empty() ? "" : "Other remedies\n";
  for (const auto &[Fate, Names] : ByFate)
    Text += wrapText("  ", llvm::join(Names, ", ") + ": " + Fate);
  return Text;
}

std::string renderOptimizationSummary(const Optimization &Result,
                                      StringRef Directory) {
  std::string Text = "\n";
  for (const TriedNest &Nest : Result.Nests)
    Text += summarize(Nest);
  Text += summarize(Result.Changes);
  for (const std::string &Warning : Result.Warnings)
    Text += wrapText("Note: ", asSentence(Warning));
  Text += "\n" + wrapText("", checkOf(Result));
  ArrayRef<std::string> Varying = Result.VaryingLines;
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
      Text += llvm::formatv("  {0,-24} {1}\n", Each.Name,
                            formatInterval(Each.Gain));
  if (Result.InNests)
    Text += "The rewritten loops alone: " + formatInterval(Result.InNests) +
            ", by their samples.\n";
  auto PathOf = [&](StringRef Name) {
    return quoteForShell({(Directory + "/" + Name).str()});
  };
  Text += "\n";
  if (!Result.Patch.empty())
    Text += "Apply it:    patch -p1 < " + PathOf("optimize.patch") + "\n";
  if (hasSettings(Result))
    Text += "Settings:    " + PathOf(SettingsFileName) + "\n";
  if (Result.Outcome == "interrupted" || Result.Outcome == "out-of-time")
    Text += "To go on:    add --resume -o " + quoteForShell({Directory.str()}) +
            "\n";
  if (!Result.UnconfirmedPatch.empty())
    Text += "Unconfirmed: " + PathOf("unconfirmed.patch") + "\n";
  return Text + "Report:      " + PathOf("report/optimize.html") + "\n";
}

static Json toJson(const std::optional<double> &Value) {
  return Value ? Json(*Value) : Json();
}

static Json toJson(const std::optional<Speedup> &Gain) {
  if (!Gain)
    return nullptr;
  return {{"ratio", Gain->Ratio},
          {"low", Gain->Low},
          {"high", Gain->High},
          {"pairs", Gain->Pairs}};
}

static Json toJson(const TriedCandidate &Each) {
  return {{"transformations", Each.Transformations},
          {"verdict", Each.Verdict},
          {"detail", Each.Detail},
          {"first_ratio", toJson(Each.FirstRatio)},
          {"nest_speedup", toJson(Each.NestGain)},
          {"speedup", toJson(Each.Gain)},
          {"control", toJson(Each.Control)}};
}

std::string renderOptimizationJson(const Optimization &Result) {
  Json Nests = Json::array(), Changes = Json::array(), Shares = Json::array();
  for (const TriedChange &Each : Result.Changes) {
    Changes.push_back({{"solution", Each.Solution},
                       {"edits_source", Each.EditsSource},
                       {"impact", Each.Impact},
                       {"expected", toJson(Each.Expected)}});
    Changes.back().update(toJson(Each));
  }
  for (const Share &Each : Result.Shares)
    Shares.push_back({{"name", Each.Name},
                      {"speedup", toJson(Each.Gain)},
                      {"c_flags", Each.CFlags},
                      {"fortran_flags", Each.FortranFlags},
                      {"link_flags", Each.LinkFlags},
                      {"environment", Each.Environment},
                      {"steps", Each.Steps}});
  for (const TriedNest &Nest : Result.Nests) {
    Json Candidates = Json::array();
    for (const TriedCandidate &Each : Nest.Candidates)
      Candidates.push_back(toJson(Each));
    Nests.push_back({{"file", Nest.File},
                     {"line", Nest.Line},
                     {"function", Nest.Function},
                     {"coverage", Nest.Coverage},
                     {"notes", Nest.Notes},
                     {"candidates", Candidates}});
  }
  Json Whole = {{"format_version", 1},
                {"outcome", Result.Outcome},
                {"build", Result.BuildCommand},
                {"command", Result.Command},
                {"speedup", toJson(Result.Overall)},
                {"nest_speedup", toJson(Result.InNests)},
                {"seconds_before", toJson(Result.SecondsBefore)},
                {"seconds_after", toJson(Result.SecondsAfter)},
                {"compared_lines", Result.ComparedLines},
                {"varying_lines", Result.VaryingLines},
                {"total_speedup", toJson(Result.Total)},
                {"seconds_with_settings", toJson(Result.SecondsWithSettings)},
                {"shares", Shares},
                {"moved_fused_operations", !Result.MovedLine.empty()},
                {"deviation", Result.Deviation},
                {"nests", Nests},
                {"changes", Changes},
                {"warnings", Result.Warnings},
                {"search_seconds", Result.Seconds}};
  return Whole.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

static Json viewRow(const TriedCandidate &Each) {
  return {{"transformations", Each.Transformations},
          {"verdict", Each.Verdict},
          {"tone", Each.Verdict == "kept" ? "good"
                   : Each.Detail.empty() || Each.Verdict == "pruned" ||
                           Each.Verdict == "not-tried"
                       ? "muted"
                       : "bad"},
          {"detail", Each.Detail},
          {"first", formatSpeedup(Each.FirstRatio)},
          {"race", formatInterval(Each.NestGain)},
          {"gain", formatInterval(Each.Gain)},
          {"control", formatInterval(Each.Control)}};
}

std::string renderOptimizationHtml(const Optimization &Result) {
  Json Nests = Json::array(), Patch = Json::array(), Changes = Json::array(),
       Shares = Json::array();
  for (const TriedChange &Each : Result.Changes) {
    Changes.push_back(viewRow(Each));
    Changes.back().update({{"solution", Each.Solution},
                           {"impact", Each.Impact},
                           {"expected", formatSpeedup(Each.Expected)}});
  }
  for (const Share &Each : Result.Shares)
    Shares.push_back(
        {{"name", Each.Name}, {"gain", formatInterval(Each.Gain)}});
  for (const TriedNest &Nest : Result.Nests) {
    Json Rows = Json::array();
    for (const TriedCandidate &Each : Nest.Candidates)
      Rows.push_back(viewRow(Each));
    Nests.push_back({{"place", placeOf(Nest)},
                     {"notes", Nest.Notes},
                     {"tried", !Rows.empty()},
                     {"rows", Rows}});
  }
  for (StringRef Line : llvm::split(StringRef(Result.Patch).rtrim(), '\n'))
    Patch.push_back({{"text", Line.rtrim('\r').str()},
                     {"tone", Line.starts_with("+")   ? "added"
                              : Line.starts_with("-") ? "removed"
                                                      : "context"}});
  return renderPage(
      "Loopsmith: optimize", "optimize.html",
      {{"build", Result.BuildCommand},
       {"command", quoteForShell(Result.Command)},
       {"verdict", verdictOf(Result)},
       {"in_nests", Result.InNests ? formatInterval(Result.InNests) : ""},
       {"profiled", Result.SecondsBefore.has_value()},
       {"warnings", Result.Warnings},
       {"has_patch", !Result.Patch.empty()},
       {"patch", Patch},
       {"nests", Nests},
       {"shares", Shares},
       {"settings", renderSettingsFile(Result)},
       {"rounding", roundingOf(Result)},
       {"has_changes", !Changes.empty()},
       {"changes", Changes},
       {"check", checkOf(Result)},
       {"varying", Result.VaryingLines}});
}

} // namespace loopsmith
