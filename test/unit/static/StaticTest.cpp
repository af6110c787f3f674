#include "analysis/model/LoopStatements.h"
#include "analysis/model/PathWeights.h"
#include "analysis/model/StaticLoop.h"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

using namespace loopsmith;

static std::string spans(StringRef Path, StringRef Text) {
  std::string Found;
  for (LoopStatement Each : findLoopStatements(Path, Text))
    if (!Each.IsImplicit)
      Found +=
          std::to_string(Each.Line) + "-" + std::to_string(Each.EndLine) + " ";
  return Found;
}

TEST(LoopStatements, FollowCStatementsWithoutBraces) {
  EXPECT_EQ(
      spans("a.c", "for (;;)\n if (a)\n b();\n else\n while (c)\n d();\ne();"),
      "1-6 5-6 ");
  EXPECT_EQ(spans("a.c", "do {\n a();\n} while (b);\nwhile (c) {}"),
            "1-3 4-4 ");
}

TEST(LoopStatements, IgnoreCommentsLiteralsAndDirectives) {
  EXPECT_EQ(spans("a.cpp",
                  "#pragma omp for\n/* for */ for (n = 1'000;;) { // }\n"
                  "f(\"}\", '}');\n}"),
            "2-4 ");
}

TEST(LoopStatements, SurviveUnfinishedText) {
  EXPECT_EQ(spans("a.c", "for (;;) {\n do /*"), "1-2 2-2 ");
}

TEST(LoopStatements, CloseFortranLoopsByLabelOrEnd) {
  EXPECT_EQ(spans("a.f", "      DO 10 J=1,N\nC     do not\n      DO 10 I=1,N\n"
                         "   10 A(I,J)=0\n"),
            "1-4 3-4 ");
  EXPECT_EQ(
      spans("a.F90",
            "done = 1\nouter: do while (x)\n do_it = 2 ! end do\nENDDO outer"),
      "2-4 ");
}

static SourceStride strideOf(StringRef Path, StringRef Text) {
  return findLoopStatements(Path, Text).at(0).Stride;
}

TEST(SourceStride, NeedsTheCounterAloneInTheFastestSubscript) {
  for (auto [Body, Expected] : {std::pair("a[j][i + 1] = 0;", true),
                                {"a[j * n + i] = 0;", true},
                                {"a[2 * i] = 0;", false},
                                {"a[i + i] = 0;", false},
                                {"a[i].x = 0;", false},
                                {"a[i][k] = 0;", false},
                                {"a[i] = (double _Complex)0;", false}})
    EXPECT_EQ(strideOf("a.c", std::string("for (i = 0; i < n; ++i) ") + Body)
                  .WalksByElement,
              Expected)
        << Body;
  for (auto [Body, Expected] : {std::pair("A(I - 1, K) = 0", true),
                                {"a(k, i) = dble(i)", false},
                                {"a(i)%x = 0", false}})
    EXPECT_EQ(
        strideOf("a.f90", std::string("do i = n, 1, -1\n") + Body + "\nend do")
            .WalksByElement,
        Expected)
        << Body;
}

TEST(SourceStride, SeesHeadersThatLookUnrolled) {
  EXPECT_TRUE(strideOf("a.c", "for (i = 0; i < n; i += 2) f();").LooksUnrolled);
  EXPECT_TRUE(
      strideOf("a.c", "for (i = 0; i < n / 2; i++) f();").LooksUnrolled);
  EXPECT_TRUE(strideOf("a.f90", "do i = 1, n, 4\nend do").LooksUnrolled);
  EXPECT_FALSE(
      strideOf("a.c", "for (; i < n; p += 2, i++) f();").LooksUnrolled);
  EXPECT_FALSE(strideOf("a.f90", "do i = 1, min(n, 4)\nend do").LooksUnrolled);
}

TEST(PathWeights, FollowTheSamplesPerInstruction) {
  std::vector<std::vector<unsigned>> Paths = {{0, 1, 3}, {0, 2, 3}, {0, 3}};
  // The head runs 100 times, and the two arms 60 times and never.
  std::vector<double> Weights =
      weighPaths(Paths, {{4, 400}, {10, 600}, {30, 0}, {2, 200}});
  EXPECT_NEAR(Weights[0], 0.6, 1e-3);
  EXPECT_NEAR(Weights[1], 0, 1e-3);
  EXPECT_NEAR(Weights[2], 0.4, 1e-3);
  EXPECT_EQ(weighPaths(Paths, {{4, 4}, {10, 6}, {30, 0}, {2, 2}}),
            std::vector<double>(3, 1.0 / 3));
}

TEST(StaticLoopJson, ReadsWhatItWrote) {
  StaticLoop Loop;
  Loop.Function = "operator\"\"_x\n";
  Loop.Header = UINT64_MAX - 1;
  Loop.Parent = 0;
  Loop.Time = Timing();
  Loop.Time->Cycles = 2.5;
  Loop.Time->Ports["P0"] = 1.25;
  Loop.Streams.push_back({"unit", -8, "a", 1, 0, {16}});
  Loop.Issues.push_back({"indirect-access", {}, 8, "two", "", "", "", {}});
  nlohmann::ordered_json Written = Loop;
  EXPECT_EQ(Written["cycles_per_iteration"], 2.5);
  EXPECT_EQ(Written["issues"][0]["penalty"], 8);
  EXPECT_TRUE(Written["line"].is_null());
  EXPECT_TRUE(Written["vectorization_ratio"].is_null());

  auto Read = Written.get<StaticLoop>();
  EXPECT_EQ(Read.Function, Loop.Function);
  EXPECT_EQ(Read.Header, Loop.Header);
  EXPECT_EQ(nlohmann::ordered_json(Read), Written);
}
