#include "assist/optimize/evaluate/Trial.h"
#include "assist/optimize/inplace/Standings.h"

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

static TriedCandidate trialOf(TimeRun Run, unsigned Most = UsualRounds) {
  Rounds Times(BeforeAgain + 1);
  TriedCandidate Log;
  cantFail(runTrial(Times, Run, [&] { return Times.count() < Most; }, Log));
  return Log;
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
    Wins += trialOf(Run).Verdict == TriedCandidate::Kept;
  return Wins;
}

TEST(Trial, NoiseAloneRarelyWins) { EXPECT_LT(winsAt(1), 20); }

TEST(Trial, ARealGainWins) { EXPECT_GT(winsAt(1.3), 360); }

TEST(Trial, AGainMustExceedTheControlsBias) {
  auto Run = [](size_t Who) -> Expected<double> {
    return Who == Before ? 1.2 : Who == After ? 1.1 : 1;
  };
  EXPECT_NE(trialOf(Run).Verdict, TriedCandidate::Kept);
}

TEST(Trial, AWideIntervalIsInconclusive) {
  unsigned Count = 0;
  TriedCandidate Log = trialOf(
      [&](size_t Who) -> Expected<double> {
        return Who != After ? 1 : ++Count % 2 ? 4 : 0.5;
      },
      FewestRounds);
  EXPECT_EQ(Log.Verdict, TriedCandidate::Inconclusive);
  EXPECT_GT(Log.SecondsNeeded, 3 * FewestRounds);
}

TEST(Standings, RoundsOfUnequalWorkCountByTheirTime) {
  Standings Table;
  for (int Round = 0; Round < 8; ++Round) {
    Table.add(0, Round, 0, 0, Round % 2 ? 99 : 1);
    Table.add(0, Round, 0, 1, Round % 2 ? 48 : 2);
  }
  EXPECT_DOUBLE_EQ(Table.gain(1).value_or(Speedup()).Ratio, 2);
}

TEST(Standings, RanksAddUpToOneRound) {
  Standings Table;
  for (unsigned Rank : {0, 1}) {
    Table.add(0, 1, Rank, 0, 3);
    Table.add(0, 1, Rank, 1, Rank ? 1 : 3);
  }
  EXPECT_EQ(Table.rounds(1), 1U);
  EXPECT_DOUBLE_EQ(Table.gain(1).value_or(Speedup()).Ratio, 1.5);
}

TEST(Standings, OnlyCloseRivalsGoOn) {
  Standings Table;
  for (int Round = 0; Round < 4; ++Round)
    for (auto [Version, Seconds] : llvm::enumerate(
             std::array{4.0, 9.0, 1.0 + Round % 2, 2.0 - Round % 2}))
      Table.add(0, Round, 0, Version, Seconds);
  EXPECT_EQ(Table.undecided(0b1110), 0b1100U);
}

TEST(Trial, ASmallGainIsConfirmedAtLength) {
  EXPECT_EQ(roundsToConfirm({3, 2.5, 3.5, 4}), 8U);
  EXPECT_GT(roundsToConfirm({1.14, 1.11, 1.16, 4}), 20U);
}
