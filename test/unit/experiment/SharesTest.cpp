#include "analysis/experiment/Shares.h"
#include "analysis/experiment/Checks.h"
#include "analysis/experiment/ExperimentJson.h"
#include "analysis/experiment/WholeProgram.h"
#include "report/experiment/ExperimentReport.h"
#include "report/experiment/RunTables.h"
#include "support/Json.h"

#include <gmock/gmock.h>

using namespace loopsmith;
using testing::ContainsRegex;
using testing::ElementsAre;

/// One function, with innermost loops of so many samples, at 1,000 a second.
static Experiment makeRun(uint64_t Samples, ArrayRef<uint64_t> InLoops) {
  Experiment Run;
  Run.Command = {"solver"};
  Run.Depth = "sample";
  Run.SampleRate = 1000;
  Run.Result.WallSeconds = 2;
  MeasuredFunction &Main = Run.Functions.emplace_back();
  Main.Category = "user";
  Main.Samples = Run.Samples = Samples;
  for (uint64_t Count : InLoops) {
    MeasuredLoop &Loop = Run.Loops.emplace_back();
    Loop.Code.Id = Loop.Code.Group = Run.Loops.size() - 1;
    Loop.Code.File = "a.c";
    Loop.Code.Line = 10 + Loop.Code.Id;
    Loop.Code.Kind = "innermost";
    Loop.Code.Role = "main";
    Loop.Category = "user";
    Loop.Samples = Loop.InclusiveSamples = Count;
  }
  assignShares(Run);
  return Run;
}

TEST(Shares, AreOfTheWholeRun) {
  Experiment Run = makeRun(1000, {800});
  Run.Unsampled = {/*Kernel=*/0.6, /*Asleep=*/0.3, /*Idle=*/0.1};
  assignShares(Run);
  EXPECT_DOUBLE_EQ(Run.Loops[0].Coverage, 0.4);
  EXPECT_DOUBLE_EQ(Run.Functions[0].Coverage, 0.5);
  EXPECT_EQ(describeTimeSplit(Run), "40% in loops, 10% in other code, 30% in "
                                    "the kernel, 15% asleep, 5% idle");
  Run.Loops[0].Code.WhatIfs["no_divide"] = 2;
  estimateWholeProgram(Run);
  EXPECT_DOUBLE_EQ(Run.Potentials["no_divide"].Speedup, 1.25);
}

TEST(Shares, OfAnOldExperimentAreMovedToTheWhole) {
  Experiment Old = makeRun(1000, {800});
  ThreadTime &Thread = Old.Threads.emplace_back();
  Thread.KernelSeconds = 1;
  Thread.Categories = {{"user", 1}, {"system", 1}};
  Old.Loops[0].CoverageWithCallees = 0.9;
  Old.Potentials["no_divide"].Speedup = 5;
  Finding &Item = Old.Findings.emplace_back();
  Item.Message = "80% of the time is in the program's own loops";
  Item.Coverage = 0.8;
  Item.Speedup = 5;
  auto Document = parseJson(encodeExperiment(Old));
  Document.erase("unsampled_seconds");
  Experiment Run = llvm::cantFail(decodeExperiment(Document.dump()));
  // Saving it again must not move them twice.
  Run = llvm::cantFail(decodeExperiment(encodeExperiment(Run)));
  EXPECT_DOUBLE_EQ(Run.Unsampled.Kernel, 1);
  EXPECT_DOUBLE_EQ(Run.Loops[0].Coverage, 0.4);
  EXPECT_DOUBLE_EQ(Run.Loops[0].totalCoverage(), 0.45);
  EXPECT_DOUBLE_EQ(Run.Potentials["no_divide"].Speedup, 1 / 0.6);
  EXPECT_DOUBLE_EQ(*Run.Findings[0].Speedup, 1 / 0.6);
  EXPECT_EQ(Run.Findings[0].Message,
            "40% of the time is in the program's own loops");
}

TEST(Shares, RankALoopWithItsCalleesButNotTheTimeStepLoop) {
  Experiment Run = makeRun(1000, {400, 90, 10, 20});
  MeasuredLoop &CallsPow = Run.Loops[1], &TimeSteps = Run.Loops[3];
  CallsPow.CoverageWithCallees = 0.56;
  TimeSteps.CoverageWithCallees = 1;
  CallsPow.BodyCoverage = 0.56;
  TimeSteps.BodyCoverage = 0.03;
  EXPECT_THAT(rankByTime(Run), ElementsAre(1, 0, 2));
  EXPECT_EQ(describeTimeSplit(Run),
            "52% in loops, 47% in functions that they call, 1% in other code");
  EXPECT_THAT(renderSummary(Run, "run"),
              ContainsRegex("56.0% +9.0% +a.c:11.*40.0% +40.0% +a.c:10"));
}

TEST(Checks, DoubtARunWhoseSharesAreAllMarked) {
  auto StateOfLength = [](const Experiment &Run) {
    return checkRun(Run)[1].State;
  };
  EXPECT_EQ(StateOfLength(makeRun(500, {400, 50})), "good");
  Experiment Spread = makeRun(500, {70, 60, 60, 50});
  EXPECT_EQ(StateOfLength(Spread), "warn");
  Spread.Functions[0].Samples = 70;
  EXPECT_EQ(StateOfLength(Spread), "bad");
}
