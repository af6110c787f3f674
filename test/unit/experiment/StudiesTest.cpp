// Statistics, fits, checks and roofs, on made-up runs.

#include "analysis/experiment/Checks.h"
#include "analysis/experiment/Roofline.h"
#include "analysis/studies/Scaling.h"
#include "analysis/studies/Stability.h"
#include "report/OptimizationReport.h"

#include <cmath>
#include <gmock/gmock.h>

using namespace loopsmith;

/// With 1% of noise on each of 31 values.
static Variation classify(const std::function<double(unsigned)> &Value) {
  std::vector<double> Values(31);
  for (auto [Index, Each] : llvm::enumerate(Values))
    Each = Value(Index) * (1 + 0.002 * (Index * 7 % 11));
  return classifyVariation(Values);
}

TEST(Distribution, TellsTheKindsOfVariationApart) {
  EXPECT_EQ(classify([](unsigned) { return 1; }).Kind, "steady");
  EXPECT_EQ(classify([](unsigned Run) { return 1 + 0.01 * Run; }).Kind,
            "drift");
  EXPECT_EQ(classify([](unsigned Run) { return Run % 3 ? 1 : 1.5; }).Kind,
            "two-modes");
  EXPECT_EQ(
      classify([](unsigned Run) { return 1 + 0.01 * (Run * 13 % 31); }).Kind,
      "scatter");
  Variation Outliers =
      classify([](unsigned Run) { return Run % 20 == 4 ? 2 : 1; });
  EXPECT_EQ(Outliers.Kind, "outliers");
  EXPECT_THAT(Outliers.Members, testing::ElementsAre(4, 24));
  EXPECT_EQ(classifyVariation({1, 2, 3}).Kind, "unknown");
}

TEST(Distribution, TakesTheLongestSeries) {
  std::vector<double> Rising(65535), Split(65535);
  for (size_t Run = 0; Run < Rising.size(); ++Run) {
    Rising[Run] = 1 + Run / 65534.0;
    Split[Run] = Run % 3 ? 1 : 1.5;
  }
  Variation Drift = classifyVariation(Rising), Modes = classifyVariation(Split);
  EXPECT_EQ(Drift.Kind, "drift");
  EXPECT_NEAR(Drift.From, 1, 1e-9);
  EXPECT_NEAR(Drift.To, 2, 1e-9);
  EXPECT_EQ(Modes.Kind, "two-modes");
  EXPECT_EQ(Modes.From, 1);
  EXPECT_EQ(Modes.To, 1.5);
  EXPECT_EQ(Modes.Members.size(), 21845U);
}

TEST(Distribution, InterpolatesDeciles) {
  Distribution Spread = describeValues({30, 10, 20});
  EXPECT_THAT(Spread.Deciles,
              testing::Pointwise(testing::DoubleNear(1e-9),
                                 {10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30}));
  EXPECT_DOUBLE_EQ(Spread.Deviation, 10);
}

/// Its functions take so many seconds, summed over \p Threads that share the last.
static Experiment makeRun(ArrayRef<std::pair<const char *, double>> Times,
                          unsigned Threads = 1) {
  Experiment Run;
  Run.Date = "today";
  Run.SampleRate = 1000;
  Run.Parallel.Width = Threads;
  Run.Threads.resize(Threads);
  for (const auto &[Index, Own] : llvm::enumerate(Times)) {
    MeasuredFunction &Function = Run.Functions.emplace_back();
    Function.Name = Own.first;
    Function.Category = "user";
    Function.Samples = std::lround(Own.second * Run.SampleRate);
    Run.Samples += Function.Samples;
    unsigned Sharers = Index + 1 == Times.size() ? Threads : 1;
    for (unsigned Thread = 0; Thread < Sharers; ++Thread)
      Run.Threads[Thread].Functions[Index] = Function.Samples / Sharers;
  }
  return Run;
}

static Sweep scale(const char *Kind) {
  Series Done;
  Done.Kind = Kind;
  Done.Cpus = 8;
  std::vector<Experiment> Runs;
  for (unsigned Threads : {1, 2, 4, 8, 16}) {
    double Work = Done.Kind == "weak" ? 8 * Threads : 8;
    Done.Runs.push_back({{Threads, 0, ""}, 2 + Work / std::min(Threads, 8U)});
    Runs.push_back(makeRun({{"serial", 2}, {"parallel", Work}}, Threads));
  }
  return studyScaling(Done, Runs).Sweeps.at(0);
}

TEST(Scaling, FitsAmdahlsLawWithoutTheCrowdedRuns) {
  Sweep Own = scale("strong");
  EXPECT_NEAR(*Own.SerialFraction, 0.2, 1e-9);
  EXPECT_NEAR(*Own.Limit, 5, 1e-9);
  EXPECT_DOUBLE_EQ(Own.Points[2].Gain.Ratio, 2.5);
  EXPECT_DOUBLE_EQ(*Own.Points[2].Efficiency, 0.625);
  EXPECT_DOUBLE_EQ(*Own.Points[2].Gap, 1.6);
  EXPECT_TRUE(Own.Points[4].IsCrowded);
  EXPECT_EQ(Own.Functions[0].Function, "serial");
  EXPECT_DOUBLE_EQ(Own.Functions[0].LostSeconds, 1.75);
  EXPECT_TRUE(Own.Functions[0].StopsScaling);
  EXPECT_FALSE(Own.Functions[1].StopsScaling);
}

TEST(Scaling, AConstantTimeIsPerfectWeakScaling) {
  Sweep Own = scale("weak");
  EXPECT_DOUBLE_EQ(Own.Points[3].Gain.Ratio, 8);
  EXPECT_DOUBLE_EQ(*Own.Points[3].Efficiency, 1);
  EXPECT_FALSE(Own.Limit);
}

static StabilityStudy repeat(double OfLarge, double OfSmall) {
  Series Done;
  std::vector<Experiment> Runs;
  for (unsigned Run = 0; Run < 10; ++Run) {
    double Large = 2 * (Run % 2 ? OfLarge : 1), Small = Run % 2 ? OfSmall : 1;
    Done.Runs.push_back({{}, Large + Small});
    Runs.push_back(makeRun({{"large", Large}, {"small", Small}}));
  }
  return studyStability(Done, Runs);
}

TEST(Stability, BlamesAFunctionOrElseTheMachine) {
  StabilityStudy One = repeat(1, 1.5), All = repeat(1.3, 1.3);
  EXPECT_EQ(One.Causes, 1U);
  EXPECT_EQ(One.Functions[0].Function, "small");
  EXPECT_NEAR(One.Functions[0].VarianceShare, 1, 1e-9);
  EXPECT_EQ(All.Causes, 0U);
  EXPECT_TRUE(All.VariesInStep);
  EXPECT_EQ(repeat(1, 1).Causes, 0U);
}

TEST(Speedup, WelchsIntervalMatchesTheTables) {
  double Step = std::exp(0.1);
  Speedup Gain = unpairedSpeedup({2 / Step, 2, 2 * Step}, {1 / Step, 1, Step});
  EXPECT_NEAR(Gain.Ratio, 2, 1e-9);
  EXPECT_NEAR(std::log(Gain.High / 2), 2.776445 * 0.1 * std::sqrt(2.0 / 3),
              1e-6);
}

TEST(Matching, NamesAreTheSameUnderAnyCompiler) {
  EXPECT_EQ(portableName("double ns::sum<float>(int) const"), "ns::sum");
  EXPECT_EQ(portableName("solve(Grid&) [OpenMP]"), "solve");
}

static MeasuredLoop &addLoop(Experiment &Run, unsigned Line, uint64_t Samples) {
  MeasuredLoop &Loop = Run.Loops.emplace_back();
  Loop.Category = "user";
  Loop.Samples = Samples;
  Loop.Code.Id = Loop.Code.Group = Run.Loops.size() - 1;
  Loop.Code.Function = "outer";
  Loop.Code.File = "/home/a.c";
  Loop.Code.Line = Line;
  return Loop;
}

TEST(Matching, ALoopTakesTheTimeOfItsSlowestThread) {
  Experiment Run = makeRun({{"outer", 1}}, 4);
  addLoop(Run, 7, 600);
  addLoop(Run, 7, 200);
  Run.Threads[0].Loops = {{0, 400}};
  Run.Threads[3].Loops = {{0, 200}, {1, 200}};
  LoopInRun Own = matchLoops(&Run).at(0).in(0);
  EXPECT_DOUBLE_EQ(Own.Seconds, 0.8);
  EXPECT_DOUBLE_EQ(Own.SlowestSeconds, 0.4);
}

TEST(Matching, FollowsThousandsOfLoopsThatMoved) {
  Experiment Old = makeRun({}), New = Old;
  for (unsigned Index = 0; Index < 3000; ++Index) {
    addLoop(Old, 10 + 5 * Index, 0);
    addLoop(New, 12 + 5 * Index, 0);
  }
  // With one more, their order alone pairs none.
  addLoop(New, 1, 0);
  size_t Paired = 0;
  for (const MatchedLoop &Row : matchLoops({&Old, &New}))
    Paired += Row.isInAll() && Row.in(0).Parts == Row.in(1).Parts;
  EXPECT_EQ(Paired, 3000U);
}

/// By its loop, `inner` has 600 samples of `outer`; by the call tree, 500. A
/// library is hotter, and another module of the user's is colder.
static Experiment makeBuild(const char *Library, const char *Hot,
                            const char *Cold) {
  Experiment Run = makeRun({{"exp", 2}, {"outer", 1}, {"helper", 0.1}});
  Run.Modules = {
      {"/lib/libm.so.6", Library}, {"/home/hot", Hot}, {"/home/cold", Cold}};
  for (auto [Function, Module] : llvm::zip(Run.Functions, Run.Modules))
    Function.Module = Module.Path;
  Run.Functions[0].Category = "math";
  addLoop(Run, 7, 600).Code.InlineChain = {{"inner", "/home/a.c", 7, 0},
                                           {"outer", "/home/a.c", 20, 0}};
  Run.CallTree = {
      {std::nullopt, {"outer", "/home/hot", "", 0}, false, 500, 1000},
      {0, {"inner", "/home/hot", "", 0}, true, 500, 500}};
  return Run;
}

TEST(Matching, RunsAreOfOneBuildIfTheirHottestUserModuleIs) {
  auto InnerSamples = [](const Experiment &Other) -> uint64_t {
    Experiment First = makeBuild("1", "2", "3");
    for (const MatchedFunction &Row : matchFunctions({&First, &Other}))
      if (Row.Function == "inner")
        return Row.in(0).Samples;
    return 0;
  };
  EXPECT_EQ(InnerSamples(makeBuild("1", "2", "3")), 600U);
  EXPECT_EQ(InnerSamples(makeBuild("new", "2", "newer")), 600U);
  EXPECT_EQ(InnerSamples(makeBuild("1", "new", "3")), 500U);
}

TEST(Roofline, TheRoofIsTheLowestCeilingAbove) {
  auto Place = [](double Flops, double Bytes, uint64_t Trips,
                  const char *Bound = "data") {
    Experiment Run = makeRun({});
    Run.Machine = {"host",
                   "",
                   "",
                   1,
                   {{{10, 10}, "double", 1}, {{40, 40}, "double", 4}},
                   {{{100, 100}, "L1", "load"}, {{10, 10}, "memory", "load"}}};
    MeasuredLoop &Loop = Run.Loops.emplace_back();
    Loop.Category = "user";
    Loop.Code.Kind = "innermost";
    Loop.Code.Work.Flops = Flops;
    Loop.Code.Work.FlopLanes = 1;
    Loop.Code.Work.BytesLoaded = Bytes;
    Loop.Coverage = 1;
    Loop.Samples = 1000;
    Loop.Trips.emplace().Total = Trips;
    Loop.Variants.Result.emplace().Bound = Bound;
    RooflinePoint Point = placeOnRoofline(Run).at(0);
    return std::tuple(Point.Roof, Point.RoofFlops, Point.TopFlops);
  };
  EXPECT_THAT(Place(1, 16, 2), testing::FieldsAre("L1", 6.25, 6.25));
  EXPECT_THAT(Place(1, 4, 2), testing::FieldsAre("memory", 2.5, 25));
  EXPECT_THAT(Place(1, 4, 2, "computation"),
              testing::FieldsAre("compute", 10, 25));
  EXPECT_THAT(Place(4, 1, 2), testing::FieldsAre("compute", 10, 40));
}

TEST(Checks, KnowBlasByItsLevel) {
  Experiment Run = makeRun({{"daxpy_", 1}, {"dgemm_", 1}});
  Run.Functions[0].Coverage = 0.6;
  Run.Functions[1].Coverage = 0.05;
  std::map<std::string, std::string> States;
  for (const Check &Each : checkStrategy(Run))
    States[Each.Name] = Each.State;
  EXPECT_EQ(States["loops"], "warn");
  EXPECT_EQ(States["BLAS 1 and 2"], "warn");
  EXPECT_EQ(States["BLAS 3 and LAPACK"], "good");
}

TEST(OptimizationPage, HasThePatchAndItsLoops) {
  Optimization Result;
  Result.Fastest.Patch = Result.Fastest.Changes.emplace_back().Patch =
      "-old\n+new\n";
  Result.Shares.push_back({"patch", {}});
  StaticLoop &Loop = Result.After.Loops.emplace_back();
  Loop.File = "a.c";
  Loop.Line = 7;
  Loop.Kind = "innermost";
  EXPECT_THAT(renderOptimizationHtml(Result),
              testing::AllOf(
                  testing::HasSubstr(R"({"text":"+new","tone":"good"})"),
                  testing::HasSubstr(R"({"text":"a.c:7","link":"loop-0"})")));
}
