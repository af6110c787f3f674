#include "analysis/rules/Findings.h"
#include "analysis/experiment/SourceLoops.h"
#include "analysis/experiment/WholeProgram.h"
#include "analysis/rules/Issues.h"

#include <gmock/gmock.h>

using namespace loopsmith;
using namespace loopsmith::rules;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

template <typename T>
static std::vector<std::string> namesOf(const std::vector<T> &Items) {
  std::vector<std::string> Names;
  Names.reserve(Items.size());
  for (const T &Item : Items)
    Names.push_back(Item.Rule);
  return Names;
}

/// A scalar loop, on a line of its own, that vectors would make 4 times as fast.
static MeasuredLoop &addLoop(Experiment &Run, double Coverage) {
  Run.Samples = 10000;
  Run.Command = {"./solver"};
  MeasuredLoop &Loop = Run.Loops.emplace_back();
  Loop.Category = "user";
  Loop.Coverage = Coverage;
  Loop.Samples = Coverage * Run.Samples;
  StaticLoop &Code = Loop.Code;
  Code.Id = Code.Group = Run.Loops.size() - 1;
  Code.Module = "/home/program";
  Code.File = "a.c";
  Code.Line = 10 * Run.Loops.size();
  Code.Kind = "innermost";
  Code.SourceLanguage = "c";
  Code.Paths = 1;
  Code.Traits.emplace();
  Code.Work.VectorizationRatio = 0;
  Code.WhatIfs = {
      {"fully_vectorized", 4}, {"perfect_flow", 1}, {"no_recurrence", 1}};
  return Loop;
}

static const Finding &findingOf(const Experiment &Run, StringRef Rule) {
  static const Finding None;
  auto Found = llvm::find_if(Run.Findings,
                             [&](auto &Each) { return Each.Rule == Rule; });
  EXPECT_NE(Found, Run.Findings.end()) << Rule.str();
  return Found == Run.Findings.end() ? None : *Found;
}

/// Accepts the one solution of this name, and refuses all others.
static void drawAccepting(Experiment &Run, StringRef Solution,
                          bool Rounds = false) {
  drawFindings(
      Run, RuleBase::builtIn(), [&](const Finding &Item, const Remedy &Asked) {
        return Asked.Solution == Solution
                   ? DirectiveTrial{{{Item.Line, Solution.str()}},
                                    Item.Line,
                                    Item.Line,
                                    Rounds}
                   : DirectiveTrial{
                         {}, 0, 0, false, Asked.Solution + " is refused"};
      });
}

TEST(Issues, OfARunNeedEvidence) {
  Experiment Run;
  addLoop(Run, 0.1).Trips = {100, 3, 3, 300};
  addLoop(Run, 0.1).Trips = {100, 3, 300, 5000};
  for (auto [Group, Coverage] : {std::pair(0, 0.3), std::pair(1, 0.101)}) {
    MeasuredLoop &Tail = addLoop(Run, Coverage);
    Tail.Code.Role = "tail";
    Tail.Code.Line = Run.Loops[Group].Code.Line;
  }
  for (MeasuredLoop &Loop : Run.Loops) {
    Loop.Code.Work.VectorizationRatio.reset();
    Loop.Trace.emplace();
  }
  findIssues(Run);
  EXPECT_THAT(namesOf(Run.Loops[0].Code.Issues), ElementsAre("low-trip-count"));
  EXPECT_THAT(namesOf(Run.Loops[1].Code.Issues), ElementsAre());
  EXPECT_THAT(namesOf(Run.Loops[2].Code.Issues),
              ElementsAre("peel-tail-time", "peel-tail"));
  EXPECT_THAT(namesOf(Run.Loops[3].Code.Issues), ElementsAre("peel-tail"));
}

TEST(Issues, ThatCannotBeDecidedStayAsStored) {
  Experiment Run;
  StaticLoop &Code = addLoop(Run, 0.5).Code;
  Code.Traits.reset();
  Code.Issues.push_back(
      {"expensive-fp", {}, 4, "2 divides", "Avoid them.", "", "", {}});
  drawFindings(Run);
  EXPECT_EQ(findingOf(Run, "expensive-fp").Message, "2 divides");
  Code.Traits.emplace();
  drawFindings(Run);
  EXPECT_THAT(namesOf(Code.Issues), ElementsAre("not-vectorized"));
}

TEST(Findings, TheMainCauseOfEachLoopComesFirstByItsTime) {
  Experiment Run;
  addLoop(Run, 0.56).Code.Paths = 2;
  addLoop(Run, 0.01).Code.WhatIfs["fully_vectorized"] = 16;
  addLoop(Run, 0.001);
  drawFindings(Run);
  EXPECT_THAT(namesOf(Run.Findings),
              ElementsAre("try-optimize", "few-paths", "not-vectorized",
                          "not-vectorized"));
  EXPECT_EQ(Run.Findings[2].Loop, 1U);
  EXPECT_TRUE(Run.Findings[3].IsLesser);
}

TEST(Findings, AColumnWalkComesBeforeTheSum) {
  Experiment Run;
  StaticLoop &Code = addLoop(Run, 0.9).Code;
  Code.WhatIfs["no_recurrence"] = 4;
  Code.Traits->IsReduction = true;
  Code.Strides.Constant = 1;
  Code.Streams.push_back({"constant", 8000, "b", 1, 0, {}});
  drawFindings(Run);
  EXPECT_THAT(namesOf(Run.Findings),
              ElementsAre("try-optimize", "non-unit-stride", "reduction-cycle",
                          "not-vectorized"));
}

TEST(Findings, TheSourceOverrulesAStrideThatItDoesNotHave) {
  Experiment Run;
  MeasuredLoop &Loop = addLoop(Run, 0.9);
  Loop.Code.Strides.Unknown = 2;
  Loop.Source.emplace();
  drawFindings(Run);
  EXPECT_THAT(namesOf(Run.Findings),
              ElementsAre("try-optimize", "not-vectorized"));
  // Without the source, an outer loop's machine code is no evidence.
  Loop.Source.reset();
  Loop.Code.Kind = "outermost";
  drawFindings(Run);
  EXPECT_THAT(namesOf(Run.Findings), ElementsAre("try-optimize"));
}

TEST(Findings, AdviseNoFlagAndNoCallThatIsInUse) {
  Experiment Run;
  StaticLoop &Code = addLoop(Run, 0.5).Code;
  Code.Work.VectorizationRatio = 1;
  Code.Traits->VectorBits = 128;
  Code.Traits->CpuVectorBits = 512;
  Code.InstructionSets = {"AVX", "SSE2"};
  WaitState &Wait = Run.Parallel.WaitStates.emplace_back();
  Wait.Rule = "late-sender";
  Wait.Call = "MPI_Waitall";
  Wait.Seconds = Wait.Share = 0.2;
  drawFindings(Run);
  EXPECT_THAT(findingOf(Run, "short-vectors").Advice, Not(HasSubstr("-march")));
  EXPECT_THAT(findingOf(Run, "late-sender").Advice,
              Not(HasSubstr("MPI_Irecv")));
  EXPECT_TRUE(findingOf(Run, "late-sender").Remedies.empty());
  Code.InstructionSets = {"SSE2"};
  Wait.Call = "MPI_Recv";
  drawFindings(Run);
  EXPECT_THAT(findingOf(Run, "short-vectors").Advice,
              HasSubstr("-march=native"));
  EXPECT_THAT(findingOf(Run, "late-sender").Advice, HasSubstr("MPI_Irecv"));
}

TEST(Promises, NeedAnAcceptedDirectiveThatKeepsTheResults) {
  Experiment Run;
  addLoop(Run, 0.5).Code.Paths = 2;
  drawAccepting(Run, "if-convert");
  double Gain = 1 / (0.5 + 0.5 / 2.5);
  EXPECT_DOUBLE_EQ(findingOf(Run, "few-paths").Speedup.value_or(0), Gain);
  EXPECT_DOUBLE_EQ(findingOf(Run, "try-optimize").Speedup.value_or(0), Gain);

  drawAccepting(Run, "if-convert", /*Rounds=*/true);
  EXPECT_TRUE(findingOf(Run, "few-paths").NeedsReassociate);
  EXPECT_EQ(Run.ExpectedSpeedup, 1);

  drawAccepting(Run, "none");
  const Finding &Refused = findingOf(Run, "few-paths");
  EXPECT_EQ(Refused.Obstacle, "if-convert is refused");
  EXPECT_FALSE(Refused.Speedup);
  EXPECT_DOUBLE_EQ(Refused.Ceiling.value_or(0), 1 / (0.5 + 0.5 / 4));
  EXPECT_EQ(Run.ExpectedSpeedup, 1);
}

TEST(Promises, StopWhereTheMemoryDoes) {
  Experiment Run;
  MeasuredLoop &Loop = addLoop(Run, 0.5);
  Loop.Code.Paths = 2;
  Loop.Code.Time.emplace().Cycles = 4;
  Loop.Source.emplace().Lines["tests"] = {11};
  Loop.Source->SweptBytes = 80;
  // The transfers take 8 cycles, and so leave 12 / 8 to gain.
  Run.Memory = {1 << 30, 1e10, 1e9};
  drawAccepting(Run, "if-convert");
  double Most = 1 / (0.5 + 0.5 / 1.5);
  EXPECT_DOUBLE_EQ(Run.ExpectedSpeedup.value_or(0), Most);
  EXPECT_DOUBLE_EQ(findingOf(Run, "not-vectorized").Ceiling.value_or(0), Most);
  estimateWholeProgram(Run);
  EXPECT_DOUBLE_EQ(Loop.Gain.value_or(0), Most);
}

TEST(Promises, OfOneNestCountOnce) {
  Experiment Run;
  addLoop(Run, 0.4).Code.Paths = 2;
  addLoop(Run, 0.2).Code.Paths = 2;
  drawFindings(Run, RuleBase::builtIn(), [](const Finding &, const Remedy &) {
    return DirectiveTrial{{{5, "nest"}}, 5, 25};
  });
  EXPECT_DOUBLE_EQ(Run.ExpectedSpeedup.value_or(0), 1 / (0.4 + 0.6 / 2.5));
  EXPECT_EQ(llvm::count_if(Run.Findings,
                           [](auto &Each) { return !Each.Directives.empty(); }),
            1);
}

static void addCopy(Experiment &Run, const char *Role, unsigned Step,
                    TripCounts Trips) {
  MeasuredLoop &Loop = addLoop(Run, 0.1);
  Loop.Code.Group = 0;
  Loop.Code.Role = Role;
  Loop.Code.SourceIterations = Step;
  Loop.Trips = Loop.SourceTrips = Trips;
}

TEST(SourceTrips, AVersionRunsInPlaceOfTheMainLoopAndATailAfterIt) {
  Experiment Versions, Tail, StandIn;
  addCopy(Versions, "main", 8, {87, 48, 48, 87UL * 48});
  addCopy(Versions, "version", 1, {13, 48, 48, 13UL * 48});
  EXPECT_EQ(findSourceTrips(Versions, {0, 1}).Mean, 48);
  addCopy(Tail, "main", 32, {10, 32, 32, 320});
  addCopy(Tail, "tail", 8, {10, 16, 16, 160});
  EXPECT_EQ(findSourceTrips(Tail, {0, 1}).Mean, 48);
  addCopy(StandIn, "main", 8, {87, 48, 48, 87UL * 48});
  addCopy(StandIn, "tail", 1, {13, 48, 48, 13UL * 48});
  EXPECT_FALSE(findSourceTrips(StandIn, {0, 1}).Mean);
}
