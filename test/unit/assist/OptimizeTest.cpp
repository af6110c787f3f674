#include "assist/optimize/evaluate/Trial.h"
#include "assist/optimize/search/NestTimes.h"

#include <gmock/gmock.h>
#include <random>

using namespace loopsmith;
using namespace loopsmith::assist;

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
