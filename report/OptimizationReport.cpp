#include "report/OptimizationReport.h"

#include "report/Format.h"
#include "report/OptimizationWords.h"
#include "report/SettingsFile.h"
#include "support/Process.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <nlohmann/json.hpp>

namespace loopsmith {

using Json = nlohmann::ordered_json;

constexpr size_t MostListedLines = 8;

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
  if (Result.Outcome == "interrupted" || Result.Outcome == "out-of-time")
    Text += "To go on:    repeat the command with a larger --budget and "
            "--resume -o " +
            quoteForShell({Directory.str()}) + "\n";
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

static Json toJson(const std::optional<RoundingOffer> &Offer) {
  if (!Offer)
    return nullptr;
  return {{"speedup", toJson(Offer->Gain)},
          {"deviation", Offer->Deviation},
          {"tolerance", Offer->Tolerance},
          {"absolute_tolerance", Offer->AbsoluteTolerance},
          {"example", Offer->Example}};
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

static Json toJson(const PatchedLoops &Own) {
  Json List = Json::array();
  for (const StaticLoop &Loop : Own.Loops)
    List.push_back(
        {{"file", Loop.File},
         {"line", Loop.Line},
         {"function", Loop.Function},
         {"vectorization_ratio", toJson(Loop.Work.VectorizationRatio)},
         {"flops_per_iteration", Loop.Work.Flops},
         {"cycles_per_iteration",
          Loop.Time ? Json(Loop.Time->Cycles) : Json()}});
  return List;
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
                {"moved_fused_operations", false},
                {"rounding_offer", toJson(Result.Offer)},
                {"compared_files", Result.ComparedFiles},
                {"noisy_values", Result.NoisyValues},
                {"confinement", Result.Confinement},
                {"deviation", Result.Deviation},
                {"nests", Nests},
                {"loops_before", toJson(Result.Before)},
                {"loops_after", toJson(Result.After)},
                {"changes", Changes},
                {"warnings", Result.Warnings},
                {"search_seconds", Result.Seconds}};
  return Whole.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace loopsmith
