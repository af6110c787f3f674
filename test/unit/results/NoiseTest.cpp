// Results, and orders of lines, that vary between runs of the original.

#include "Runs.h"

#include "llvm/Support/FormatVariadic.h"

#include <random>

using namespace loopsmith;
using namespace loopsmith::results;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Noise, IsHeldToItsSpreadPlusTheTolerance) {
  Reference Known =
      learnedText({"energy 1.000000000010\n", "energy 1.000000000014\n"},
                  "energy 1.000000000012\n");
  EXPECT_TRUE(Known.varies());
  EXPECT_EQ(Known.comparedLines(), 1U);
  EXPECT_THAT(Known.noisyValues(), ElementsAre(HasSubstr("varies by 4.0e-12")));
  EXPECT_EQ(verdict(Known, "energy 1.000000000021\n"), "same");
  EXPECT_NE(verdict(Known, "energy 1.000000004000\n", {1e-12}), "same");
  EXPECT_EQ(verdict(Known, "energy 1.000000004000\n", {1e-8}), "same");
  EXPECT_NE(verdict(Known, "energy nan\n", {1}), "same");
}

TEST(Noise, CoversWholeNumbersAndWordsOnlyIfTheyVary) {
  Reference Known =
      learnedText({"sweeps 500 of 900 early\n", "sweeps 501 of 900 late\n"});
  EXPECT_EQ(verdict(Known, "sweeps 503 of 900 late\n"), "same");
  EXPECT_NE(verdict(Known, "sweeps 700 of 900 late\n", {0.9}), "same");
  EXPECT_NE(verdict(Known, "sweeps 500 of 901 late\n"), "same");
  EXPECT_NE(verdict(Known, "sweeps 500 of 900 never\n"), "same");
}

TEST(Noise, DoesNotSpreadToExactValues) {
  Reference Known = learnedText(
      {"3.14\n0.61\nx 0.5\nx 0.123456\n", "3.14\n7.35\nx 0.5\nx 0.123457\n"});
  EXPECT_NE(verdict(Known, "3.15\n0.61\nx 0.5\nx 0.123456\n"), "same");
  EXPECT_NE(verdict(Known, "3.14\n0.61\nx 0.6\nx 0.123456\n"), "same");
  EXPECT_EQ(verdict(Known, "3.14\n0.61\nx 0.500001\nx 0.123456\n"), "same");
}

/// The noise grows from the last bit to the fifth digit, as in a chaotic system.
static std::string series(std::mt19937 &Random, const char *Format,
                          int Wrong = -1) {
  constexpr int Steps = 400;
  std::normal_distribution<double> Normal;
  std::string Text;
  for (int I = 0; I < Steps; ++I) {
    double Noise = 2e-16 * std::pow(10.0, 11.0 * I / Steps);
    double Value =
        (2 + std::sin(I)) * (1 + Noise * (I == Wrong ? 1000 : Normal(Random)));
    Text += llvm::formatv(Format, I, Value);
  }
  return Text;
}

TEST(Noise, OfManyValuesIsNotMistakenForAChange) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the test must repeat.
  std::mt19937 Random(1);
  for (const char *Format : {"{0} {1:e16}\n", "step {0} e {1:f9}\n"}) {
    Reference Known = learned({});
    for (int Run = 0; Run < 8; ++Run)
      Known.learn(printed(series(Random, Format)), /*SlowClock=*/Run == 2);
    EXPECT_THAT(Known.varyingLines(), testing::IsEmpty());
    for (int Run = 0; Run < 10; ++Run)
      EXPECT_EQ(verdict(Known, series(Random, Format)), "same");
    for (int Wrong : {200, 300, 399})
      EXPECT_NE(verdict(Known, series(Random, Format, Wrong)), "same");
  }
}

TEST(Noise, ReachesAResidualThatDidNotVaryYet) {
  auto Residuals = [](double Others, double Own) {
    std::string Text;
    for (int I = 0; I < 12; ++I)
      Text += llvm::formatv("{0} {1:e9}\n", I,
                            1e-10 / (I + 1) + (I == 5 ? Own : Others));
    return Text;
  };
  Reference Known = learnedText({Residuals(0, 0), Residuals(2e-16, 0)});
  EXPECT_EQ(verdict(Known, Residuals(0, 4e-16)), "same");
  EXPECT_NE(verdict(Known, Residuals(0, 2e-13)), "same");
}

TEST(Noise, InAChecksumCannotBeCompared) {
  Reference Known = learnedText({"checksum 9f3a7c01\n", "checksum 0b44e1d2\n"});
  EXPECT_THAT(toString(Known.checkComparable()),
              HasSubstr("the checksum in stdout:1"));
}

TEST(Order, OfLinesMayVaryIfItDoesInTheOriginal) {
  auto Text = [](const std::vector<int> &Ranks, double Time, int Wrong = -1) {
    std::string Lines = "start\n";
    for (int Rank : Ranks)
      Lines +=
          llvm::formatv("rank {0} sum {1:f2} took {2:f4} s\n", Rank,
                        Rank == Wrong ? 1.5 : 1.5 * Rank, Time += Time / 50);
    return Lines + "row 1.5\nrow 2.5\n";
  };
  Reference Known =
      learnedText({Text({0, 1, 2, 3}, 1), Text({1, 0, 2, 3}, 1.1)},
                  Text({0, 1, 2, 3}, 0.06));
  EXPECT_EQ(verdict(Known, Text({3, 2, 0, 1}, 0.4)), "same");
  EXPECT_NE(verdict(Known, Text({3, 2, 0, 1}, 0.4, 0)), "same");
  EXPECT_NE(verdict(Known, Text({3, 2, 1, 1}, 0.4)), "same");
  EXPECT_NE(verdict(Known, Text({3, 2, 1}, 0.4)), "same");
  std::string Swapped = Text({0, 1, 2, 3}, 1);
  Swapped.replace(Swapped.find("row"), std::string::npos, "row 2.5\nrow 1.5\n");
  EXPECT_NE(verdict(Known, Swapped), "same");
}

TEST(Order, MayVaryBetweenLinesOfDifferentShapes) {
  Reference Known =
      learnedText({"left 1\nright 2\nend\n", "right 2\nleft 1\nend\n"});
  EXPECT_EQ(verdict(Known, "right 2\nleft 1\nend\n"), "same");
  EXPECT_NE(verdict(Known, "right 1\nleft 2\nend\n"), "same");
  EXPECT_EQ(Known.comparedLines(), 3U);
}

TEST(Order, ProgressLinesMayComeAndGo) {
  Reference Known =
      learnedText({"start\n10%\nsum 5\n", "start\n12%\n80%\nsum 5\n"});
  EXPECT_EQ(verdict(Known, "start\nsum 5\n"), "same");
  EXPECT_EQ(verdict(Known, "start\n50%\nsum 6\n"),
            "stdout has 'sum 6' on line 3 instead of 'sum 5'");
  EXPECT_NE(verdict(Known, "start\ndiverged\nsum 5\n"), "same");
}

TEST(Order, ASolverMayTakeAnotherIteration) {
  Reference Known =
      learnedText({"it 1 r 0.50001\nit 2 r 0.01001\ndone\n",
                   "it 1 r 0.50002\nit 2 r 0.01002\nit 3 r 0.00001\ndone\n"});
  EXPECT_EQ(
      verdict(Known, "it 1 r 0.50003\nit 2 r 0.01001\nit 3 r 0.00002\ndone\n"),
      "same");
  EXPECT_NE(verdict(Known, "it 1 r 0.60000\nit 2 r 0.01001\ndone\n"), "same");
  EXPECT_NE(verdict(Known, "done\n"), "same");
}

TEST(Reference, ACopyLearnsByItself) {
  Reference Known = learnedText({"e 1.50\n"}), Copy = Known;
  Copy.learn(printed("e 1.51\n"));
  EXPECT_EQ(verdict(Copy, "e 1.51\n"), "same");
  EXPECT_NE(verdict(Known, "e 1.51\n"), "same");
}
