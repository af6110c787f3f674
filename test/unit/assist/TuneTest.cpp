#include "assist/tune/NestTimes.h"
#include "assist/tune/Reference.h"
#include "assist/tune/Trial.h"

#include <gmock/gmock.h>
#include <random>

using namespace loopsmith;
using namespace loopsmith::assist;

static Reference learn(std::initializer_list<const char *> Runs) {
  Reference Known;
  for (const char *Run : Runs)
    Known.learn({{"stdout", Run}});
  return Known;
}

TEST(Reference, ARateMayGainAGroupOfDigits) {
  Reference Known = learn({"rate: 977,347 sum 5\n", "rate: 981,002 sum 5\n"});
  EXPECT_FALSE(Known.difference({{"stdout", "rate: 1,444,787 sum 5\n"}}));
  EXPECT_TRUE(Known.difference({{"stdout", "rate: 1,444,787 sum 6\n"}}));
  Reference Row = learn({"12,345\n", "12,377\n"});
  EXPECT_TRUE(Row.difference({{"stdout", "13,345\n"}}));
}

TEST(Reference, KeepsTheResultsBesideATiming) {
  Reference Known = learn(
      {"step 1 energy -1.25 time 0.31\n", "step 1 energy -1.25 time 0.28\n"});
  EXPECT_EQ(Known.comparedLines(), 1U);
  EXPECT_THAT(
      Known.varyingLines(),
      testing::ElementsAre("stdout:1: step 1 energy -1.25 time <varies>"));
  EXPECT_FALSE(
      Known.difference({{"stdout", "step 1 energy -1.25 time  10\n"}}));
  EXPECT_TRUE(
      Known.difference({{"stdout", "step 1 energy -1.26 time 0.31\n"}}));
}

TEST(Reference, ALabelledTimingIsNoResult) {
  EXPECT_EQ(learn({"time: 0.31 s\n\n", "time: 0.28 s\n\n"}).comparedLines(),
            0U);
}

TEST(Reference, NoticesMissingAndExtraLines) {
  Reference Known = learn({"1\n2\n", "1\n2\n"});
  EXPECT_EQ(Known.difference({{"stdout", "1\n"}}), "stdout lacks '2'");
  EXPECT_EQ(Known.difference({{"stdout", "1\n2\n3\n"}}),
            "stdout goes on with '3'");
}

TEST(Reference, AllowsProgressLinesToComeAndGo) {
  Reference Known = learn({"start\n10%\nsum 5\n", "start\n12%\n80%\nsum 5\n"});
  EXPECT_FALSE(Known.difference({{"stdout", "start\nsum 5\n"}}));
  EXPECT_EQ(Known.difference({{"stdout", "start\n50%\nsum 6\n"}}),
            "stdout lacks 'sum 5'");
}

TEST(Speedup, HasStudentsInterval) {
  // The logarithms of the ratios are 0 and 2, four times each: the standard
  // error is 0.37796, and t is 2.365 for seven degrees of freedom.
  double E2 = std::exp(2);
  Speedup Gain =
      pairedSpeedup({1, 1, 1, 1, E2, E2, E2, E2}, std::vector<double>(8, 1));
  EXPECT_NEAR(std::log(Gain.Ratio), 1, 1e-9);
  EXPECT_NEAR(std::log(Gain.High), 1 + 2.365 * 0.37796, 2e-3);
}

/// How many of 400 trials win, with 10% of noise and some much slower runs.
static int winsAt(double TrueGain) {
  std::mt19937 Random(testing::UnitTest::GetInstance()->random_seed());
  std::lognormal_distribution<double> Noise(0, 0.1);
  std::bernoulli_distribution Disturbed(0.05);
  auto Run = [&](size_t Who) -> Expected<double> {
    return Noise(Random) * (Disturbed(Random) ? 1.5 : 1) /
           (Who == After ? TrueGain : 1);
  };
  int Wins = 0;
  for (int I = 0; I < 400; ++I)
    Wins += cantFail(runTrial(Run, [] { return true; })).Won;
  return Wins;
}

TEST(Trial, NoiseAloneRarelyWins) { EXPECT_LT(winsAt(1), 20); }

TEST(Trial, ARealGainWins) { EXPECT_GT(winsAt(1.3), 360); }

TEST(Trial, AGainMustExceedTheControlsBias) {
  auto Run = [](size_t Who) -> Expected<double> {
    return Who == Before ? 1.2 : Who == After ? 1.1 : 1;
  };
  EXPECT_FALSE(cantFail(runTrial(Run, [] { return true; })).Won);
}

static Reference referenceOf(const std::string &Text) {
  Reference Known;
  Known.learn({{"stdout", Text}});
  return Known;
}

TEST(Tolerance, LetsOnlyFractionsMove) {
  Reference Known = referenceOf("step 100 e=[1.000000D+02]; rest -1e-20\n");
  double Deviation = 0;
  auto Passes = [&](const std::string &Text, Tolerance Allowed) {
    return !Known.difference({{"stdout", Text + "\n"}}, Allowed, &Deviation);
  };
  EXPECT_FALSE(Passes("step 100 e=[1.000001D+02]; rest -1e-20", {}));
  EXPECT_FALSE(Passes("step 100 e=[1.000001D+02]; rest -1e-20", {1e-7}));
  EXPECT_TRUE(Passes("step 100 e=[1.000001D+02]; rest -1e-20", {1e-5}));
  EXPECT_NEAR(Deviation, 1e-6, 1e-9);
  EXPECT_FALSE(Passes("step 101 e=[1.000000D+02]; rest -1e-20", {0.5}));
  EXPECT_FALSE(Passes("step 100 e=[nan]; rest -1e-20", {0.5, 1e9}));
  EXPECT_FALSE(Passes("step 100 e=[1.000000D+02]; rest 3e-20", {1e-5}));
  EXPECT_TRUE(Passes("step 100 e=[1.000000D+02]; rest 3e-20", {0, 1e-15}));
}

TEST(Reference, CountsTheDigitsToJudgeBy) {
  EXPECT_EQ(referenceOf("n 1000000 e 0.00123 1.5e-100\n").mostDigits(), 3U);
  EXPECT_EQ(referenceOf("e 0x1.8p+1\n").mostDigits(), 17U);
  EXPECT_FALSE(referenceOf("e 1.5 sum 9f3a7c0155aa21fe\n").mostDigits());
  EXPECT_FALSE(referenceOf("count 12\n").mostDigits());
}

TEST(NestTimes, UnchangedCodeShowsHowFastTheMachineWas) {
  std::vector<Edit> Some;
  NestEdits FirstOnly = {&Some, nullptr};
  NestTimes Before{{400, 300}, 300, 0, 1};
  EXPECT_DOUBLE_EQ(Before.ratio({{400, 600}, 600, 0, 2}, FirstOnly, 0), 2);
  // The loop has only become a call of the library.
  EXPECT_NEAR(Before.ratio({{0, 300}, 300, 400, 1}, FirstOnly, 0), 1, 0.01);
  // Its callee is no longer inlined, and the run is slower.
  NestTimes Inlined{{700, 0}, 300, 0, 1};
  EXPECT_NEAR(Inlined.ratio({{20, 0}, 1280, 0, 1.3}, FirstOnly, 0), 0.7, 0.01);
  // Its code has only been given other lines.
  NestTimes Small{{50, 0}, 950, 0, 1};
  EXPECT_DOUBLE_EQ(Small.ratio({{0, 0}, 1000, 0, 1}, FirstOnly, 0), 1);
}

TEST(Trial, ASmallGainIsConfirmedAtLength) {
  EXPECT_EQ(roundsToConfirm({3, 2.5, 3.5, 4}), 8U);
  EXPECT_GT(roundsToConfirm({1.14, 1.11, 1.16, 4}), 20U);
}
