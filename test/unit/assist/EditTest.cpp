#include "assist/edit/Edit.h"
#include "assist/edit/Diff.h"
#include "assist/program/Polynomial.h"

#include <gtest/gtest.h>

using namespace loopsmith::assist;

TEST(Diff, PrintsOneHunkForEachDistantChange) {
  EXPECT_EQ(
      unifiedDiff("f", "a\n1\n2\n3\n4\n5\n6\n7\nz", "1\n2\n3\n4\n5\n6\n7\ny\n"),
      "--- a/f\n+++ b/f\n"
      "@@ -1,4 +1,3 @@\n-a\n 1\n 2\n 3\n"
      "@@ -6,4 +5,4 @@\n 5\n 6\n 7\n-z\n\\ No newline at end of file\n+y\n");
  EXPECT_EQ(unifiedDiff("f", "same\n", "same\n"), "");
}

TEST(Diff, QuotesOnlyNamesWithControlCharacters) {
  auto Header = [](const char *Path) {
    std::string Patch = unifiedDiff(Path, "x\n", "y\n");
    return Patch.substr(0, Patch.find('\n'));
  };
  EXPECT_EQ(Header("l'\xC3\xA9t\xC3\xA9 \"x\".c"),
            "--- a/l'\xC3\xA9t\xC3\xA9 \"x\".c\t");
  EXPECT_EQ(Header("a\t\"b\n\xC3\xA9.c"), R"(--- "a/a\t\"b\n\303\251.c")");
}

TEST(Diff, FindsALongestCommonSubsequence) {
  EXPECT_EQ(commonLines(splitLines("a\nb\nc\na\nb\nb\na\n"),
                        splitLines("c\nb\na\nb\na\nc\n"))
                .size(),
            4U);
}

TEST(Edit, MakesASharedDefinitionOnce) {
  EditedText Result = applyEdits(
      "a\nb\n", {{2, 2, "def\n", 0}, {2, 3, "B"}, {0, 0, "def\n", 0}});
  EXPECT_EQ(Result.Text, "def\na\nB\n");
  ASSERT_EQ(Result.Written.size(), 3U);
  EXPECT_EQ(Result.Written[0].Last, 0U);
  EXPECT_EQ(Result.Written[1].First, 3U);
}

TEST(Polynomial, SubstitutesAndFindsCoefficients) {
  Polynomial I = Polynomial::symbol(0), N = Polynomial::symbol(1);
  Polynomial Index = (I + 1) * (N + 2);
  EXPECT_EQ(Index.coefficient(0), N + 2);
  EXPECT_EQ(Index.substitute({{0, 2}, {1, 3}}).asConstant(), 15);
}

TEST(Polynomial, OverflowSpoilsAllThatFollows) {
  Polynomial Huge = Polynomial(INT64_MAX) * 2;
  EXPECT_FALSE((Huge - Huge).asConstant());
}
