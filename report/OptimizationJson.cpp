// optimize.json, which docs/optimize.md describes.

#include "report/OptimizationReport.h"
#include "report/OptimizationWords.h"

#include "support/JsonFields.h"

namespace loopsmith {

using Json = nlohmann::ordered_json;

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

static Json toJson(const ThreadOutcome &Own) {
  return {{"count", Own.Count},
          {"used", Own.AreUsed},
          {"needs_flag", Own.NeedFlag},
          {"stack_kilobytes",
           Own.StackKilobytes ? Json(*Own.StackKilobytes) : Json()},
          {"speedup_on_one_thread", toJson(Own.OnOneThread)},
          {"speedup_from_threads", toJson(Own.FromThreads)},
          {"projected", Own.AreProjected},
          {"compared_on", Own.ComparedOn},
          {"race_check", Own.RaceCheck},
          {"possible", Own.Possible}};
}

static Json toJson(const TriedCandidate &Each) {
  return {{"transformations", Each.Transformations},
          {"verdict", nameOf(Each.Verdict)},
          {"detail", Each.Detail},
          {"first_ratio", toJson(Each.FirstRatio)},
          {"nest_speedup", toJson(Each.NestGain)},
          {"speedup", toJson(Each.Gain)},
          {"control", toJson(Each.Control)},
          {"scalar_because", Each.Roadblocks},
          {"checks", Each.Checks},
          {"compared_bytes", Each.ComparedBytes},
          {"seconds_needed", toJson(Each.SecondsNeeded)}};
}

static Json toJson(const PatchedLoops &Own) {
  Json List = Json::array();
  for (const StaticLoop &Loop : Own.Loops)
    List.push_back(
        {{"file", Loop.File},
         {"line", Loop.Line},
         {"function", Loop.Function},
         {"fallback", Own.Fallbacks.count(&Loop - Own.Loops.data()) > 0},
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
                      {"projected", Each.IsProjected},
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
                     {"elapsed_share", toJson(Nest.ElapsedShare)},
                     {"unchecked_because", Nest.WhyUnchecked},
                     {"notes", Nest.Notes},
                     {"candidates", Candidates}});
  }
  Json Smallest;
  if (!Result.Smallest.Patch.empty()) {
    Smallest = JsonWriter::write(Result.Smallest);
    Smallest["share_of_speed"] = Result.SpeedOfSmallest;
  }
  bool HasPatch = !Result.Shares.empty() && Result.Shares[0].Name == "patch";
  Json Whole = {{"format_version", 1},
                {"outcome", Optimization::OutcomeNames[Result.Outcome]},
                {"budget_needed", toJson(Result.BudgetNeeded)},
                {"build", Result.BuildCommand},
                {"command", Result.Command},
                {"options", JsonWriter::write(Result.Settings)},
                {"patch", JsonWriter::write(Result.Fastest)},
                {"smallest_patch", Smallest},
                {"speedup", HasPatch ? toJson(Result.Shares[0].Gain)
                                     : toJson(Result.Overall)},
                {"projected", Result.IsProjected},
                {"projected_speedup", toJson(Result.Projected)},
                {"whole_run_speedup", toJson(Result.Overall)},
                {"ran_whole", Result.RanWhole},
                {"seen_seconds", Result.SeenSeconds},
                {"saw_end", Result.SawEnd},
                {"nest_speedup", toJson(Result.InNests)},
                {"seconds_before", toJson(Result.SecondsBefore)},
                {"seconds_after", toJson(Result.SecondsAfter)},
                {"compared_lines", Result.ComparedLines},
                {"varying_lines", Result.VaryingLines},
                {"total_speedup", toJson(Result.Total)},
                {"seconds_with_settings", toJson(Result.SecondsWithSettings)},
                {"shares", Shares},
                {"threads", toJson(Result.Threads)},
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

std::string renderValidationJson(const Validation &Result) {
  Json Changes = Json::array();
  for (const ValidatedChange &Each : Result.Changes)
    Changes.push_back(
        {{"name", Each.Stored.Name},
         {"file", Each.Stored.File},
         {"line", Each.Stored.Line},
         {"nest_speedup", toJson(Each.NestGain)},
         {"checks", Each.Checks},
         {"unchecked_because", Each.WhyUnchecked},
         {"instances", Each.Instances ? Json(*Each.Instances) : Json()},
         {"taken", Each.Taken}});
  return toJsonText({{"format_version", 1},
                     {"valid", Result.Failures.empty()},
                     {"failures", Result.Failures},
                     {"patch", Result.PatchName},
                     {"applied", Result.WasApplied},
                     {"command", Result.Runs.Command},
                     {"speedup", toJson(Result.Runs.Total)},
                     {"projected", Result.Runs.IsProjected},
                     {"deviation", Result.Runs.Deviation},
                     {"changes", Changes}},
                    2);
}

} // namespace loopsmith
