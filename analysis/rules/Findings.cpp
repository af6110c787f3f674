// Findings come in the order in which to act: what spoils the measurement, the
// build's flags, long waits, what the optimizer can try unaided, and then the
// rest by the time at stake.

#include "analysis/rules/Findings.h"

#include "analysis/experiment/BuildOptions.h"
#include "analysis/experiment/SampledModule.h"
#include "analysis/experiment/WholeProgram.h"
#include "analysis/parallel/ParallelFindings.h"
#include "analysis/rules/Firing.h"
#include "analysis/rules/Remedies.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <set>

namespace loopsmith {

/// The shares of the time that make a loop, and a kind of work, worth a word.
constexpr double NotableLoop = 0.01, NotableShare = 0.15;
/// The share of a loop's time that one penalty point is guessed to stand for.
constexpr double SharePerPoint = 0.04;

static Finding general(const char *Rule, std::string Message,
                       std::string Advice,
                       std::optional<double> Coverage = {}) {
  Finding New;
  New.Rule = Rule;
  New.Message = std::move(Message);
  New.Advice = std::move(Advice);
  New.Coverage = Coverage;
  return New;
}

static void checkLength(const Experiment &Run, std::vector<Finding> &Findings) {
  if (StringRef(sampleQuality(Run.Samples)) != "good" && !Run.isPartial())
    Findings.push_back(general(
        "short-run",
        llvm::formatv("the run gave {0} sample{1}, too few to rank loops by",
                      Run.Samples, Run.Samples == 1 ? "" : "s"),
        "use an input that computes for a second or more"));
}

/// With the best remedy of each loop.
static std::optional<double> findBestCase(const Experiment &Run) {
  double Saved = 0;
  for (const MeasuredLoop &Loop : Run.Loops)
    if (Loop.isUserCode())
      Saved += timeSaved(1, Loop.Gain.value_or(1));
  return Saved > 0 ? std::optional(speedupFromSaving(Saved)) : std::nullopt;
}

static void offerOptimizer(const Experiment &Run,
                           std::vector<Finding> &Findings) {
  double Coverage = 0;
  for (const MeasuredLoop &Loop : Run.Loops)
    if (Loop.isUserCode() && !isSystemFile(Loop.Code.Module) &&
        !Loop.Code.SourceLanguage.empty())
      Coverage = std::min(Coverage + Loop.Coverage, 1.0);
  if (Coverage < NotableShare)
    return;
  Findings.push_back(general(
      "try-optimize",
      llvm::formatv("{0:p0} of the time is in the program's own loops",
                    Coverage),
      "from the project's root, let Loopsmith search for a faster, checked "
      "patch",
      Coverage));
  Findings.back().Speedup = findBestCase(Run);
}

namespace {

struct RankedFinding {
  Finding Item;
  /// The share of the time that acting might save. Where no model says, it is
  /// a guess that serves only to order the findings.
  double Stake;
};

} // namespace

static std::optional<double> savingOf(const MeasuredLoop &Loop,
                                      const std::string &WhatIf) {
  auto Found = Loop.Code.WhatIfs.find(WhatIf);
  if (Found == Loop.Code.WhatIfs.end())
    return std::nullopt;
  return timeSaved(Loop.Coverage, Found->second);
}

static bool isRoadblock(const LoopIssue &Issue) {
  return llvm::is_contained(Issue.Categories, "vectorization-roadblock");
}

/// The models have all data in L1, so they miss what such a stride costs.
static bool skipsCacheLines(const StaticLoop &Loop) {
  constexpr uint64_t FarBytes = 256;
  return llvm::any_of(Loop.Streams, [&](const StreamSummary &Stream) {
    unsigned Copies = Loop.SourceIterations.value_or(
        std::max({Stream.Loads, Stream.Stores, 1U}));
    return Stream.Stride == "constant" &&
           llvm::AbsoluteValue(Stream.StepBytes.value_or(0)) >=
               FarBytes * Copies;
  });
}

static RankedFinding rankIssue(const MeasuredLoop &Loop,
                               const LoopIssue &Issue) {
  constexpr double LargestShare = 0.4;
  std::optional<double> Saved = savingOf(Loop, Issue.WhatIf);
  RankedFinding Ranked = {
      {Issue.Rule, Loop.Code.File, Loop.Code.Line, Loop.Code.Id, Issue.Message,
       Issue.Advice, "", Loop.Coverage, std::nullopt, std::nullopt},
      Saved.value_or(Loop.Coverage *
                     std::min(SharePerPoint * Issue.Penalty, LargestShare))};
  if (Saved) {
    Ranked.Item.Evidence["what_if." + Issue.WhatIf] =
        Loop.Code.WhatIfs.at(Issue.WhatIf);
    Ranked.Item.Speedup = speedupFromSaving(*Saved);
  }
  // What keeps a loop from being vectorized comes before the fact that it is
  // not, and has that gain.
  if (double Unlocked = savingOf(Loop, "fully_vectorized").value_or(0);
      isRoadblock(Issue) && Loop.Code.Work.VectorizationRatio < 0.5 &&
      Unlocked > Saved.value_or(0)) {
    Ranked.Stake = std::max(Ranked.Stake, Unlocked);
    Ranked.Item.Speedup = speedupFromSaving(Unlocked);
    Ranked.Item.Evidence["what_if.fully_vectorized"] =
        Loop.Code.WhatIfs.at("fully_vectorized");
  }
  if (Issue.Rule == "non-unit-stride" && Loop.isInnermost() &&
      skipsCacheLines(Loop.Code))
    Ranked.Stake = Loop.Coverage;
  // While a loop waits for its data, the models' gains are out of reach.
  if (const auto &Result = Loop.Variants.Result;
      Result && Result->Bound == "data" && Saved) {
    Ranked.Item.Speedup.reset();
    Ranked.Stake = std::min(Ranked.Stake, Loop.Coverage * SharePerPoint);
  }
  return Ranked;
}

/// One finding for each rule and source loop, from its hottest machine loop.
static void checkLoops(const Experiment &Run,
                       std::vector<RankedFinding> &Findings) {
  std::set<std::pair<unsigned, std::string>> Seen;
  for (const MeasuredLoop &Loop : Run.Loops) {
    if (!Loop.isUserCode() || Loop.Coverage < NotableLoop)
      continue;
    std::vector<LoopIssue> Issues = Loop.Code.Issues;
    llvm::stable_sort(Issues, [](const LoopIssue &A, const LoopIssue &B) {
      return std::pair(isRoadblock(A), A.Penalty) >
             std::pair(isRoadblock(B), B.Penalty);
    });
    // A remainder loop is scalar on purpose.
    for (const LoopIssue &Issue : Issues)
      if ((!Loop.isRemainder() ||
           StringRef(Issue.Rule).starts_with("peel-tail")) &&
          Seen.emplace(Loop.Code.Group, Issue.Rule).second)
        Findings.push_back(rankIssue(Loop, Issue));
  }
}

static double stakeOf(const Finding &Item) {
  if (!Item.Loop && !Item.Line)
    return *Item.Coverage / 2;
  return Item.Speedup ? timeSaved(1, *Item.Speedup)
                      : *Item.Coverage * SharePerPoint;
}

void drawFindings(Experiment &Run, const rules::RuleBase &Rules) {
  Run.Findings.clear();
  Run.OptionsScore = scoreBuildOptions(Run);
  checkLength(Run, Run.Findings);
  // Calls are timed by the clock, so what they show needs no samples.
  bool HasSamples = StringRef(sampleQuality(Run.Samples)) != "unreliable";
  if (HasSamples)
    llvm::append_range(Run.Findings, checkBuildOptions(Run));
  std::vector<RankedFinding> Rest;
  for (Finding &Item : checkParallelism(Run.Parallel)) {
    if (!Item.Speedup)
      Item.Speedup = speedupFromSaving(std::min(*Item.Coverage, 0.99));
    if (*Item.Coverage >= NotableShare)
      Run.Findings.push_back(Item);
    else
      Rest.push_back({Item, *Item.Coverage});
  }
  if (HasSamples) {
    offerOptimizer(Run, Run.Findings);
    checkLoops(Run, Rest);
  }
  llvm::erase_if(Run.Findings,
                 [&](auto &Each) { return Rules.findBottleneck(Each.Rule); });
  llvm::erase_if(
      Rest, [&](auto &Each) { return Rules.findBottleneck(Each.Item.Rule); });
  for (const Finding &Item : rules::fireBottlenecks(Run, Rules))
    if (HasSamples || !Rules.findBottleneck(Item.Rule)->IsBuiltIn)
      Rest.push_back({Item, stakeOf(Item)});
  llvm::stable_sort(Rest, [](const RankedFinding &A, const RankedFinding &B) {
    return A.Stake > B.Stake;
  });
  for (RankedFinding &Ranked : Rest)
    Run.Findings.push_back(std::move(Ranked.Item));
  rules::addRemedies(Run, Rules);
}

} // namespace loopsmith
