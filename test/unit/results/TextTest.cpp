// Text that is the same in all runs of the original.

#include "Runs.h"

using namespace loopsmith;
using namespace loopsmith::results;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

static Reference steady(const std::string &Text) {
  return learnedText({Text, Text}, Text);
}

static bool passes(const std::string &Original, const std::string &Candidate,
                   Tolerance Allowed) {
  return !steady(Original).difference(printed(Candidate), Allowed);
}

TEST(Text, NoticesMissingExtraAndChangedLines) {
  Reference Known = steady("a 1\nb 2\n");
  EXPECT_EQ(verdict(Known, "a 1\nb 2\n"), "same");
  EXPECT_EQ(verdict(Known, "a 1\n"), "stdout lacks 'b 2'");
  EXPECT_EQ(verdict(Known, ""), "stdout lacks 'a 1'");
  EXPECT_EQ(verdict(Known, "a 1\nb 2\nc\n"), "stdout goes on with 'c'");
  EXPECT_EQ(verdict(Known, "a 1\nc\nb 2\n"),
            "stdout has the extra line 2, 'c'");
  EXPECT_EQ(verdict(Known, "a 1\nc 2\n"),
            "stdout has 'c 2' on line 2 instead of 'b 2'");
  EXPECT_EQ(verdict(Known, "b 2\na 1\n"),
            "stdout has 'b 2' on line 1, before 'a 1' instead of after it");
  EXPECT_FALSE(passes("1.5\n2.5\n", "2.5\n1.5\n", {1e-3}));
}

TEST(Text, IsExactWithoutTolerance) {
  EXPECT_FALSE(passes("0.0\n", "-0.0\n", {}));
  EXPECT_FALSE(passes("nan\n", "-nan\n", {}));
  EXPECT_FALSE(passes("1.0\n", "1.00\n", {}));
  EXPECT_FALSE(
      passes("1.00000000000000000001\n", "1.00000000000000000002\n", {}));
  EXPECT_FALSE(passes("a 1\n", "a 1", {}));
  EXPECT_FALSE(passes("a 1\n", "a 1\r\n", {}));
  EXPECT_EQ(verdict(steady("a 1\n"), "a  1\n"),
            "stdout has 'a  1' on line 1 instead of 'a 1'");
  EXPECT_THAT(verdict(steady("a 1\n"), "a 1 \n"), HasSubstr("white space"));
}

TEST(Tolerance, LetsOnlyFractionsMove) {
  std::string Text = "step 100 e=[1.000000D+02]; rest -1e-20\n";
  std::string Moved = "step 100 e=[1.000001D+02]; rest -1e-20\n";
  EXPECT_FALSE(passes(Text, Moved, {1e-7}));
  double Deviation = 0;
  EXPECT_FALSE(steady(Text).difference(printed(Moved), {1e-5}, &Deviation));
  EXPECT_NEAR(Deviation, 1e-6, 1e-9);
  EXPECT_FALSE(passes("step 100\n", "step 101\n", {0.5, 10}));
  EXPECT_FALSE(passes("-1e-20\n", "3e-20\n", {1e-5}));
  EXPECT_TRUE(passes("-1e-20\n", "3e-20\n", {0, 1e-15}));
  EXPECT_TRUE(passes("x 1\n", "x 0.9999999\n", {1e-6}));
  EXPECT_FALSE(passes("dose 1.5 ms\n", "dose 1.5 s\n", {0.5}));
  EXPECT_FALSE(passes("12e34567\n", "12e34568\n", {0.99}));
}

TEST(Tolerance, NeverCoversValuesThatAreNotFinite) {
  for (const char *Other : {"nan", "-inf", "Infinity", "******", "1e999"}) {
    EXPECT_FALSE(passes("e 1.5\n", "e "s + Other + "\n", {10, HUGE_VAL}));
    EXPECT_FALSE(passes("e "s + Other + "\n", "e 1.5\n", {10, HUGE_VAL}));
  }
  EXPECT_FALSE(passes("inf\n", "-inf\n", {10}));
  EXPECT_FALSE(passes("1.7e308\n", "-1.7e308\n", {0.5}));
  EXPECT_TRUE(passes("nan 0.0\n", "-nan -0.0\n", {1e-16}));
}

TEST(Tolerance, ReadsEverySpellingOfANumber) {
  for (const auto &[Original, Near] :
       std::vector<std::pair<std::string, std::string>>{
           {"0.1234567-100", "0.1234568-100"},
           {"0.9999999-100", "0.1000000E-99"},
           {"-1.000000E+00-2.000000E+00", "-1.000001E+00-1.999999E+00"},
           {"1.000000E+002.000000E+00", "1.000001E+001.999999E+00"},
           {"100.125000200.250000", "100.125001200.249999"},
           {"e= 99.999999", "e=100.000001"},
           {"energy 99.999999", "energy100.000001"},
           {"(1.0000000,-.50000000)", "(1.0000001,-.50000001)"},
           {"0x1.000001p+1", "0x1.000002p+1"},
           {"sum 999,999.99", "sum 1,000,000.01"},
           {"1,100,2.0000001", "1,100,2.0000002"},
           {"{\"Δ\": [1.0000001, 2]}", "{\"Δ\": [1.0000002, 2]}"}}) {
    EXPECT_TRUE(passes(Original, Near, {2e-6})) << Original;
    EXPECT_FALSE(passes(Original, Near, {1e-12})) << Original;
  }
  EXPECT_FALSE(passes("0.1234567-100", "0.1234567-101", {1e-3}));
}

TEST(Tolerance, SaysWhatWouldAcceptADifference) {
  Reference Known = steady("a 1.000000\nb 2.000000\nrest 1e-17\nn 3\n");
  Outputs Run = printed("a 1.000001\nb 2.000030\nrest 1e-17\nn 3\n");
  Difference Found = *Known.difference(Run);
  EXPECT_EQ(Found.Kind, Difference::Rounding);
  EXPECT_THAT(Found.Message, HasSubstr("line 1"));
  EXPECT_NEAR(Found.Deviation, 1.5e-5, 1e-9);
  EXPECT_EQ(Found.Needed.Relative, 2e-5);
  EXPECT_EQ(Found.Needed.Absolute, 0);
  EXPECT_FALSE(Known.difference(Run, Found.Needed));

  Run = printed("a 1.000001\nb 2.000000\nrest -3e-17\nn 3\n");
  Found = *Known.difference(Run);
  EXPECT_EQ(Found.Needed.Relative, 1e-6);
  EXPECT_EQ(Found.Needed.Absolute, 5e-17);
  EXPECT_FALSE(Known.difference(Run, Found.Needed));

  Found =
      *Known.difference(printed("a 1.000001\nb 2.000000\nrest 1e-17\nn 4\n"));
  EXPECT_EQ(Found.Kind, Difference::Other);
  EXPECT_THAT(Found.Message, HasSubstr("line 4"));
}

TEST(Text, CountsTheDigitsToJudgeBy) {
  EXPECT_EQ(steady("n 1000000 e 0.00123 1.5e-100\n").mostDigits(), 3U);
  EXPECT_EQ(steady("e 0x1.8p+1\n").mostDigits(), 17U);
  EXPECT_FALSE(steady("e 1.5 sum 9f3a7c0155aa21fe\n").mostDigits());
  EXPECT_FALSE(steady("count 12\n").mostDigits());
}

TEST(Text, ShowsThePartOfALongLineThatDiffers) {
  std::string Start;
  for (int I = 0; I < 1000; ++I)
    Start += "1.25 ";
  EXPECT_THAT(verdict(steady(Start + "7.5\n"), Start + "7.6\n"),
              testing::EndsWith("1.25 7.5'"));
  EXPECT_EQ(verdict(steady("Δ 1\n"), "Δ \033[2J\n"),
            "stdout has 'Δ ?[2J' on line 1 instead of 'Δ 1'");
}

TEST(Text, MayHaveOtherLineEndingsAndStrayBytes) {
  for (const std::string &End : {"\n"s, "\r\n"s, "\r"s, ""s, " é\n"s,
                                 " \xe9\n"s, " \0\0\0\0\0\0\0\0\n"s}) {
    auto Text = [&](const char *Sum, const char *Time) {
      return "sum "s + Sum + End + " wall time " + Time + " s" + End;
    };
    Reference Known = learnedText({Text("1.50", "0.31"), Text("1.50", "0.35")},
                                  Text("1.50", "0.02"));
    EXPECT_EQ(verdict(Known, Text("1.50", "0.11")), "same");
    EXPECT_NE(verdict(Known, Text("1.51", "0.11")), "same");
    EXPECT_EQ(verdict(Known, Text("1.51", "0.11"), {0.01}), "same");
  }
}

TEST(Ignore, LeavesOutLinesAndListsThem) {
  Reference Known = learned({printed("flags -O2\r\nsum 5\r\n")},
                            {"^flags.*[0-9]$", "^note", "out"});
  EXPECT_EQ(verdict(Known, "note\r\nsum 5\r\nflags -O3\r\n"), "same");
  EXPECT_EQ(verdict(Known, "note\r\nsum 6\r\n"),
            "stdout has 'sum 6' on line 2 instead of 'sum 5'");
  EXPECT_THAT(Known.varyingLines(),
              ElementsAre("stdout:1: flags -O2 (--ignore)"));
}

TEST(Ignore, RejectsBadPatterns) {
  auto Problem = [](const std::string &Pattern) {
    return toString(Reference::create({Pattern}).takeError());
  };
  EXPECT_THAT(Problem("a("), HasSubstr("'a(' is not a regular expression"));
  EXPECT_THAT(Problem("*.log"), HasSubstr("not a regular expression"));
  EXPECT_THAT(Problem("\\d+"), HasSubstr("[0-9]"));
  EXPECT_THAT(Problem("x*"), HasSubstr("matches every line"));
  EXPECT_THAT(Problem(""), HasSubstr("--ignore ''"));
  EXPECT_EQ(Problem("^$"), "");
}
