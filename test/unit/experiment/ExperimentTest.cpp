#include "analysis/experiment/Categories.h"
#include "analysis/experiment/ExperimentJson.h"
#include "analysis/experiment/WholeProgram.h"
#include "analysis/model/LoopLocator.h"
#include "analysis/profile/LineProfile.h"
#include "report/Format.h"
#include "report/document/Formats.h"
#include "report/experiment/ExperimentReport.h"
#include "report/experiment/LoopCode.h"
#include "report/experiment/Pages.h"
#include "report/experiment/RunTables.h"

#include <cmath>
#include <gmock/gmock.h>

using namespace loopsmith;
using testing::ElementsAre;

static MeasuredLoop &addLoop(Experiment &Run, double Coverage) {
  Run.Samples = 10000;
  MeasuredLoop &Loop = Run.Loops.emplace_back();
  Loop.Code.Id = Loop.Code.Group = Run.Loops.size() - 1;
  Loop.Code.Module = "/home/program";
  Loop.Category = "user";
  Loop.Coverage = Coverage;
  Loop.Samples = Coverage * Run.Samples;
  return Loop;
}

TEST(WholeProgram, PotentialFollowsAmdahl) {
  Experiment Run;
  addLoop(Run, 0.5).Code.WhatIfs = {{"fully_vectorized", 4}, {"fp_only", 10}};
  addLoop(Run, 0.2).Code.WhatIfs = {{"fully_vectorized", 2}};
  addLoop(Run, 0.05).Code.WhatIfs = {{"fully_vectorized", 2}, {"no_divide", 1}};
  addLoop(Run, 0.1);
  estimateWholeProgram(Run);
  // They save 0.375, 0.1 and 0.025 of the time.
  EXPECT_DOUBLE_EQ(Run.Potentials["fully_vectorized"].Speedup, 2);
  EXPECT_EQ(Run.Potentials["fully_vectorized"].LoopsFor80Percent, 2U);
  EXPECT_EQ(Run.Potentials["no_divide"].LoopsFor80Percent, 0U);
  EXPECT_DOUBLE_EQ(*Run.Loops[0].Gain, 1.6);
  EXPECT_FALSE(Run.Loops[3].Gain);
}

TEST(WholeProgram, ReportsRankLoopsByTimeAndJsonAlsoByGain) {
  Experiment Run;
  Run.Command = {"program"};
  Run.Depth = "trace";
  for (double Coverage : {0.3, 0.2, 0.1, 0.09, 0.08, 0.07, 0.06, 0.05}) {
    StaticLoop &Code = addLoop(Run, Coverage).Code;
    Code.File = "a.c";
    Code.Line = 10 + Code.Id;
    Code.Kind = "innermost";
  }
  Run.Loops[1].Code.WhatIfs = {{"no_divide", 1.1}};
  Run.Loops[7].Code.WhatIfs = {{"no_divide", 4}};
  Run.Loops[2].Trips = {1, 25, 25, 25};
  estimateWholeProgram(Run);
  EXPECT_THAT(rankByGain(Run), ElementsAre(7, 1, 0, 2, 3, 4, 5, 6));
  EXPECT_THAT(encodeExperiment(Run),
              testing::HasSubstr("\"loops_by_gain\": [\n  7,\n  1,\n  0,"));
  EXPECT_THAT(renderSummary(Run, "run"),
              testing::ContainsRegex("a.c:10.*a.c:11.*a.c:12 +>=25 "));
}

TEST(WholeProgram, ArrayAccessIsWeightedByTime) {
  Experiment Run;
  addLoop(Run, 0.3).Code.Strides = {1, 1, 0, 0, 0};
  addLoop(Run, 0.1).Code.Strides = {0, 1, 1, 1, 1};
  addLoop(Run, 0.5);
  estimateWholeProgram(Run);
  EXPECT_DOUBLE_EQ(*Run.ArrayAccessEfficiency, 0.75 + 0.25 * 2.25 / 4);
  EXPECT_DOUBLE_EQ(*Run.UnitStrideShare, 0.75 / 2 + 0.25 / 4);
}

TEST(Categories, FollowTheModuleAndThenTheName) {
  EXPECT_EQ(categorize("/lib/libm.so.6", "", false), "math");
  EXPECT_EQ(categorize("/lib/libmpi.so.40", "", false), "mpi");
  EXPECT_EQ(categorize("/lib/libgomp.so.1", "", false), "openmp");
  EXPECT_EQ(categorize("/lib/libc.so.6", "__memmove_avx", true), "string");
  EXPECT_EQ(categorize("/lib/libc.so.6", "_int_malloc", false), "memory");
  EXPECT_EQ(categorize("/lib/libc.so.6", "qsort", false), "system");
  EXPECT_EQ(categorize("/home/libmesh.so", "exp_fit", false), "user");
  EXPECT_EQ(categorize("/home/static", "__exp_fma", false), "math");
  EXPECT_EQ(categorize("/home/program", "read", true), "user");
  EXPECT_EQ(categorize("[anonymous]", "", false), "other");
}

TEST(LineProfile, CountsASampleOnce) {
  LineProfile Profile;
  Profile.Places = {{{{"inner", "/a.c", 3, 0}, {"outer", "/a.c", 9, 0}}, 5},
                    {{{"other", "/b.c", 3, 0}}, 7}};
  EXPECT_EQ(Profile.samplesIn("/a.c", 1, 10), 5U);
  EXPECT_EQ(Profile.samplesIn("/a.c", 9, 9), 5U);
  EXPECT_EQ(Profile.samplesIn("/a.c", 4, 8), 0U);
}

TEST(LoopLocator, FindsTheInnermostLoop) {
  LoopLocator Locator;
  auto Add = [&](unsigned Id, std::vector<AddressRange> Ranges) {
    StaticLoop Loop;
    Loop.Id = Id;
    Loop.Ranges = std::move(Ranges);
    Locator.add(Loop);
  };
  Add(1, {{1, 7}, {8, 10}});
  Add(2, {{1, 3}});
  Add(3, {{4, 7}});
  Add(4, {{5, 6}});
  std::string Ids;
  for (uint64_t Address = 0; Address <= 10; ++Address)
    Ids += std::to_string(Locator.innermostAt(Address).value_or(0));
  EXPECT_EQ(Ids, "02213430110");
}

TEST(Format, Figures) {
  EXPECT_EQ(formatNumber(0), "0");
  EXPECT_EQ(formatNumber(10), "10");
  EXPECT_EQ(formatNumber(2.5), "2.5");
  EXPECT_EQ(formatNumber(1234.4), "1,234");
  EXPECT_EQ(formatNumber(std::nullopt), "-");
  EXPECT_EQ(formatSeconds(0.0152), "15.2 ms");
}

TEST(Format, Names) {
  EXPECT_EQ(briefFunctionName("(anonymous namespace)::Grid<int, 3>::at(int)"),
            "Grid::at");
  EXPECT_EQ(briefFunctionName("Grid::operator()(int)"), "Grid::operator()");
  EXPECT_EQ(briefFunctionName("operator<(A, A)"), "operator<");
  EXPECT_EQ(briefFunctionName("step(Grid&) [OpenMP]"), "step [OpenMP]");
  EXPECT_EQ(shorten("aéééb", 6), "a...b");
}

TEST(Format, FiguresBeyondIntegers) {
  EXPECT_EQ(formatNumber(-1e300), "-1e+300");
  EXPECT_EQ(formatNumber(std::nan("")), "-");
  EXPECT_EQ(formatSeconds(HUGE_VAL), "-");
  EXPECT_EQ(formatSpeedup(HUGE_VAL), "-");
  EXPECT_EQ(formatPercent(std::nan("")), "-");
}

TEST(Format, ControlsReachNoTerminalAndNoSheet) {
  EXPECT_EQ(withoutControls("\x1b[\x7f \xc2\x9b \xef\xbf\xbf \xc2\xb5\n"),
            "?[? ?? ??? \xc2\xb5\n");
  Table Names = {"", "", {"name"}, {}};
  Names.Rows.emplace_back(1, Cell("\x1b[2J"));
  EXPECT_EQ(renderCsv(Names), "name\r\n?[2J\r\n");
  EXPECT_EQ(renderRows(Names, 80), "  name\n  ?[2J\n");
}

TEST(Reports, ADeepTreeIsIndentedOnlySoFar) {
  Experiment Run;
  Run.Samples = 1;
  Run.CallTree.resize(1000);
  for (auto [Index, Node] : llvm::enumerate(Run.CallTree)) {
    Node.Place.Function = "f";
    Node.InclusiveSamples = 1;
    if (Index)
      Node.Caller = Index - 1;
  }
  Table Tree = callTree(RunIndex(Run));
  EXPECT_EQ(Tree.Rows.at(2).at(3).Text, "  f");
  EXPECT_EQ(Tree.Rows.at(999).at(3).Text, std::string(256, ' ') + "f");
}

TEST(Reports, AHugeLoopListsItsStartAndItsLinesWithCode) {
  StaticLoop Loop;
  Loop.File = "a.c";
  Loop.Line = 2;
  Loop.EndLine = UINT32_MAX;
  Loop.Assembly.push_back({0, "nop", "a.c", 2500});
  std::map<std::string, SourceExcerpt> Sources;
  for (unsigned Line = 1; Line <= 3000; ++Line)
    Sources["a.c"].Lines[Line] = ";";
  Listing Shown = listSource(Loop, Sources);
  ASSERT_EQ(Shown.Lines.size(), 2002U);
  EXPECT_EQ(Shown.Lines[1999].Number, "2000");
  EXPECT_EQ(Shown.Lines.back().Number, "2500");
}
