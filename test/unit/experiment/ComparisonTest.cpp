// How the loops of two builds are paired, and when a difference is advised.

#include "analysis/studies/LoopDifferences.h"

#include <gmock/gmock.h>

using namespace loopsmith;

namespace {

struct Level {
  unsigned Line;
  uint64_t Samples;
  double Vectorized = 0;
};

} // namespace

/// A nest from its outermost loop inwards, in a source that starts at line 10.
/// The innermost loop spends its samples on the source's last line.
static Experiment makeRun(const char *Build, ArrayRef<const char *> Source,
                          ArrayRef<Level> Nest) {
  Experiment Run;
  Run.Command = {Build};
  Run.SampleRate = 1000;
  Run.Modules = {{Build, Build}};
  SourceExcerpt &File = Run.Sources["a.c"];
  for (const auto &[Index, Text] : llvm::enumerate(Source))
    File.Digest += File.Lines[10 + Index] = Text;
  for (const Level &Each : Nest)
    Run.Samples += Each.Samples;
  for (const auto &[Id, Each] : llvm::enumerate(Nest)) {
    MeasuredLoop &Loop = Run.Loops.emplace_back();
    StaticLoop &Code = Loop.Code;
    Code.Id = Code.Group = Id;
    Code.Module = Build;
    Code.File = "a.c";
    Code.Line = Each.Line;
    Code.Kind = Id + 1 == Nest.size() ? "innermost" : "outermost";
    Code.Work.VectorizationRatio = Each.Vectorized;
    if (Id)
      Code.Parent = Id - 1;
    if (Loop.isInnermost())
      Code.Assembly = {{1, "", "a.c", File.Lines.rbegin()->first}};
    Loop.Category = "user";
    Loop.Samples = Loop.InstructionSamples[1] = Each.Samples;
    Loop.InclusiveCoverage = 1;
  }
  return Run;
}

static const char *const Plain[] = {"for (j = 0; j < n; j++)",
                                    "for (i = 0; i < n; i++)", "a[i][j] += 1;"};

TEST(Comparison, AnInterchangedNestHasOneRow) {
  Experiment Slow = makeRun("slow", Plain, {{10, 5}, {11, 895}}),
             Fast = makeRun("fast", Plain, {{11, 5}, {10, 295, 1}});
  std::vector<MatchedLoop> Rows = matchLoops({&Slow, &Fast});
  ASSERT_EQ(Rows.size(), 1U);
  EXPECT_EQ(Rows[0].Line, 10U);
  EXPECT_EQ(Rows[0].in(0).Samples, 900U);
  EXPECT_EQ(Rows[0].in(1).Samples, 300U);
  std::vector<LoopDifference> Found = findDifferences({&Slow, &Fast}, Rows);
  ASSERT_EQ(Found.size(), 1U);
  EXPECT_EQ(Found[0].Directive, "#pragma loopsmith interchange(i,j)");
  EXPECT_EQ(Found[0].Line, 10U);
  EXPECT_NEAR(*Found[0].Speedup, 3, 1e-9);
}

TEST(Comparison, ANestWithOneLineForBothLoopsWasNotUnrolled) {
  Experiment Slow = makeRun("slow", Plain, {{10, 5}, {11, 895}}),
             Fast = makeRun("fast", Plain, {{10, 5}, {10, 295, 1}});
  auto Differences = [&] {
    return findDifferences({&Slow, &Fast}, matchLoops({&Slow, &Fast}));
  };
  EXPECT_THAT(Differences(), testing::IsEmpty());
  Slow.Loops[1].Code.Strides.Constant = Fast.Loops[1].Code.Strides.Unit = 2;
  ASSERT_EQ(Differences().size(), 1U);
  EXPECT_EQ(Differences()[0].Directive, "#pragma loopsmith interchange(i,j)");
}

TEST(Comparison, EachBuildMayNameAnotherLineOfTheNest) {
  Experiment One = makeRun("one", Plain, {{10, 900}}),
             Other = makeRun("other", Plain, {{11, 800}});
  std::vector<MatchedLoop> Rows = matchLoops({&One, &Other});
  ASSERT_EQ(Rows.size(), 1U);
  EXPECT_TRUE(Rows[0].isInAll());
}

TEST(Comparison, ARewrittenNestIsFoundByItsBody) {
  Experiment Before = makeRun("before", Plain, {{10, 5}, {11, 895}}),
             After = makeRun("after",
                             {"for (j = 0; j < n; j++)",
                              "for (t = 0; t < n; t += 64)",
                              "for (i = t; i < t + 64; i++)", "a[i][j] += 1;"},
                             {{10, 1}, {11, 9}, {12, 290}});
  std::vector<MatchedLoop> Rows = matchLoops({&Before, &After});
  EXPECT_EQ(Rows[0].in(0).Samples, 895U);
  EXPECT_EQ(Rows[0].in(1).Samples, 299U);
}

TEST(Comparison, ANestThatKeepsItsShapeKeepsItsRows) {
  Experiment Slow = makeRun("slow", Plain, {{10, 100}, {11, 900}}),
             Fast = makeRun("fast", Plain, {{10, 100}, {11, 50}});
  EXPECT_EQ(matchLoops({&Slow, &Fast}).size(), 2U);
}

TEST(Comparison, OnlyWhatWasMeasuredFasterIsAdvised) {
  auto Advise = [](uint64_t Scalar, uint64_t Vector, const char *Size = "big") {
    Experiment One = makeRun("one", Plain, {{11, Scalar}}),
               Other = makeRun("other", Plain, {{11, Vector, 1}});
    One.Command.emplace_back("big");
    Other.Command.emplace_back(Size);
    std::string Advice;
    for (const LoopDifference &Each :
         findDifferences({&One, &Other}, matchLoops({&One, &Other})))
      Advice += Each.Directive + Each.Flags;
    return Advice;
  };
  EXPECT_EQ(Advise(900, 300), "#pragma loopsmith vectorize");
  EXPECT_EQ(Advise(300, 900), "");
  EXPECT_EQ(Advise(9, 3), "");
  EXPECT_EQ(Advise(11500, 10000), "");
  EXPECT_EQ(Advise(900, 300, "small"), "");
}
