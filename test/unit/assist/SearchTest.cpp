#include "FakeEvaluator.h"

#include "assist/optimize/search/Search.h"
#include "assist/rewrite/Languages.h"
#include "assist/transforms/Explanation.h"
#include "assist/transforms/Steps.h"
#include "report/OptimizationReport.h"

#include <gmock/gmock.h>

using namespace loopsmith;
using namespace loopsmith::assist;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

namespace {

const char *const Source =
    R"(double a[500][500], b[500][500], c[500][500], total;
void multiply(void) {
  for (int i = 0; i < 500; i++)
    for (int j = 0; j < 500; j++)
      for (int k = 0; k < 500; k++)
        c[i][j] += a[i][k] * b[k][j];
}
void add(void) {
  for (int i = 0; i < 500; i++)
    for (int j = 0; j < 500; j++)
      total += a[j][i];
}
void clear(void) {
  for (int i = 0; i < 500; i++)
    for (int j = 0; j < 500; j++)
      a[j][i] = 0;
}
void clip(double *x, double *y, int n) {
  for (int i = 0; i < n; i++)
    if (y[i] > 0)
      x[i] = y[i];
}
void filter(int width, int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < width; j++)
      a[j][i] += b[j][i];
}
void smooth(void) {
  for (int t = 0; t < 100; t++)
    for (int i = 1; i < 499; i++)
      for (int j = 0; j < 500; j++)
        a[i][j] = a[i - 1][j] + a[i + 1][j];
}
)";

/// Gives the product of the factors whose words a version has.
std::function<double(StringRef)> gains(std::map<std::string, double> Factors) {
  return [Factors = std::move(Factors)](StringRef Version) {
    double Gain = 1;
    for (const auto &[Word, Factor] : Factors)
      Gain *= Version.contains(Word) ? Factor : 1;
    return Gain;
  };
}

FakeEvaluator::Test has(const char *Word) {
  return [Word](StringRef Version) { return Version.contains(Word); };
}

class Search : public testing::Test {
protected:
  Search() {
    std::string File = Scratch.path() + "/a.c";
    cantFail(writeFile(File, Source));
    CompileCommand Command{Scratch.path(), File, {"gcc", "-O2", "-c", File}};
    Unit = cantFail(parseSource(Command, Command));
  }

  HotNest &addNest(StringRef Function, double Share = 0.5) {
    const SourceLoop *Loop = llvm::find_if(
        Unit->loops(), [&](auto &Each) { return Each.Function == Function; });
    HotNest &Hot = Nests.emplace_back();
    Hot.Loop = *Loop;
    Hot.Place = "a.c:" + std::to_string(Loop->Position.Line);
    Hot.Coverage = Hot.ElapsedShare = Share;
    Hot.Source = cantFail(Unit->regionAt(
        {RegionChoice::Loops, size_t(Loop - Unit->loops().begin())}));
    Work.Orders.push_back({{"all"}, {}});
    return Hot;
  }

  /// The nest of `filter`, always entered with these values.
  void addFilter(std::map<std::string, int64_t> Values) {
    HotNest &Hot = addNest("filter");
    const Region &Own = Hot.Source->region();
    Own.original();
    Hot.Samples = {{{}, 1}};
    for (auto [Id, Each] : llvm::enumerate(Own.Symbols))
      if (Values.count(Each.Name))
        Hot.Samples[0].Values[Id] = Values[Each.Name];
  }

  const TriedCandidate &winner() const {
    return *llvm::find_if(Result.Nests[0].Candidates, [](const auto &Each) {
      return Each.Verdict == TriedCandidate::Kept;
    });
  }

  Change &addFlag(const std::string &Flag, double Expected) {
    PlannedRemedy &New = Work.Remedies.emplace_back();
    New.What.Key = New.Log.Solution = New.Log.Transformations = Flag;
    New.What.With.Flags = {Flag};
    New.Log.Expected = Expected;
    return New.What;
  }

  SearchJob job() {
    return {Nests, Work, Granted, [](const Twine &) {}, MostLines};
  }

  Optimization::Kind run() {
    Result = {};
    std::vector<Change> Unconfirmed;
    cantFail(search(Eval, job(), Notes, Result, Unconfirmed));
    return Result.Outcome;
  }

  std::vector<std::string> kept() const {
    std::vector<std::string> Keys;
    Keys.reserve(Result.Shares.size());
    for (const Share &Each : Result.Shares)
      Keys.push_back(StringRef(Each.Name).rtrim().str());
    return Keys;
  }

  std::string summary() const {
    return renderOptimizationSummary(Result, "out");
  }

  ScratchDirectory Scratch = cantFail(ScratchDirectory::create());
  std::unique_ptr<SourceUnit> Unit;
  std::vector<HotNest> Nests;
  Agenda Work;
  Permissions Granted;
  size_t MostLines = SIZE_MAX;
  Journal Notes;
  FakeEvaluator Eval;
  Optimization Result;
};

} // namespace

TEST(Projection, YieldsOnlyToAMeasurementThatSaysMore) {
  Speedup Small = {1.03, 1.03, 1.04, 20}, Large = {5.8, 5.7, 5.9, 20};
  Speedup Lucky = {1.09, 1.05, 1.13, 6}, Noisy = {1.01, 0.93, 1.11, 6};
  EXPECT_FALSE(supersedes(Lucky, Small));
  EXPECT_FALSE(refutes(Noisy, Small));
  EXPECT_TRUE(supersedes({1.03, 1.02, 1.04, 6}, Small));
  EXPECT_TRUE(refutes(Noisy, Large));
  EXPECT_TRUE(refutes(roughSpeedup(0.93), Large));
  EXPECT_FALSE(refutes(Lucky, Large));
  EXPECT_TRUE(supersedes(Lucky, Large));
}

TEST_F(Search, GoesOnAgainstWhatKeepsALoopScalar) {
  addNest("clip");
  Eval.GainInRace = [](StringRef Steps) {
    return Steps == "if_convert@19 no_alias" ? 3 : 0.5;
  };
  EXPECT_EQ(run(), Optimization::NoGain);
  Notes = {};
  Eval.SeemsToOverlap = [](StringRef Steps) {
    return Steps == "if_convert@19";
  };
  EXPECT_EQ(run(), Optimization::Faster);
  EXPECT_THAT(kept(), ElementsAre("a.c:19 if_convert@19 no_alias"));
}

TEST_F(Search, KeepsTheSmallestOfTheFastest) {
  addNest("multiply");
  Eval.GainInRace = gains({{"interchange(k,j)", 3}, {"vectorize", 1.02}});
  EXPECT_EQ(run(), Optimization::Faster);
  EXPECT_THAT(kept(), ElementsAre("a.c:3 interchange(k,j)"));
  EXPECT_FALSE(Result.BudgetNeeded);
}

TEST_F(Search, SpecializesOnStructureButNotOnSize) {
  addFilter({{"width", 3}, {"n", 480}});
  Eval.GainInRace = gains({{"specialize", 3}, {"interchange", 2}});
  EXPECT_EQ(run(), Optimization::Faster);
  EXPECT_THAT(winner().Transformations, HasSubstr("specialize(width=3)"));
  for (const TriedCandidate &Each : Result.Nests[0].Candidates)
    EXPECT_THAT(Each.Transformations, Not(HasSubstr("n=480")));
}

TEST_F(Search, TheGeneralFormFollowsASpecializedOne) {
  addFilter({{"width", 3}, {"n", 480}});
  Eval.GainInRace = gains({{"specialize", 3}, {"interchange", 2}});
  EXPECT_EQ(run(), Optimization::Faster);
  EXPECT_THAT(Eval.ConfirmedText,
              AllOf(HasSubstr("width == 3"), HasSubstr("For other values"),
                    Not(HasSubstr("The original"))));
}

TEST_F(Search, AFewPercentAreNoReasonToSpecialize) {
  addFilter({{"width", 3}, {"n", 480}});
  Eval.GainInRace = gains({{"specialize", 1.08}, {"interchange", 2}});
  EXPECT_EQ(run(), Optimization::Faster);
  EXPECT_THAT(winner().Transformations, Not(HasSubstr("specialize")));
}

TEST_F(Search, OffersAShorterPatchThatIsNearlyAsFast) {
  addNest("multiply");
  Eval.GainInRace = gains({{"interchange(k,j)", 3}, {"unroll_and_jam", 1.2}});
  EXPECT_EQ(run(), Optimization::Faster);
  EXPECT_THAT(Result.Fastest.Patch, HasSubstr("unroll_and_jam"));
  EXPECT_THAT(Result.Smallest.Patch,
              testing::EndsWith("a.c:3 interchange(k,j)\n"));
  EXPECT_LT(Result.Smallest.Lines, Result.Fastest.Lines);

  Notes = {};
  Nests[0].ElapsedShare = 1;
  EXPECT_EQ(run(), Optimization::Faster);
  EXPECT_THAT(Result.Smallest.Patch, Not(testing::EndsWith("(k,j)\n")));
}

TEST_F(Search, OfEqualTimeTilesTheDeepestServesLargerData) {
  addNest("smooth");
  Eval.GainInRace = gains({{"time_tile", 1.5}, {"time_tile(2)", 1.02}});
  EXPECT_EQ(run(), Optimization::Faster);
  EXPECT_THAT(winner().Transformations, HasSubstr("time_tile(16)"));
}

TEST_F(Search, KeepsWithinTheLinesAllowed) {
  addNest("multiply");
  addNest("clear", 0.3);
  Eval.GainInRace = gains({{"interchange", 3}, {"unroll_and_jam", 2}});
  MostLines = 6;
  EXPECT_EQ(run(), Optimization::Faster);
  EXPECT_LE(Result.Fastest.Lines, MostLines);
  EXPECT_THAT(Result.Fastest.Patch,
              AllOf(HasSubstr("a.c:3 interchange"), Not(HasSubstr("a.c:14"))));
}

TEST(Explanations, EveryDirectiveForLoopsHasOne) {
  for (const TransformationKind *Each : loopTransformations())
    EXPECT_TRUE(explainDirective(Each->Name)) << StringRef(Each->Name).str();
}

TEST_F(Search, BuildsOnWhatWins) {
  addNest("multiply");
  Eval.GainInRace = gains(
      {{"interchange(k,j)", 3}, {"unroll_and_jam", 1.5}, {"vectorize", 1.2}});
  EXPECT_EQ(run(), Optimization::Faster);
  EXPECT_THAT(Result.Fastest.Patch,
              AllOf(HasSubstr("interchange(k,j)"), HasSubstr("unroll_and_jam"),
                    HasSubstr("vectorize")));
}

TEST_F(Search, FindsAChainWhoseFirstStepLosesAlone) {
  addNest("multiply");
  Eval.GainInRace = [](StringRef Version) {
    return !Version.contains("interchange")     ? 1
           : Version.contains("unroll_and_jam") ? 2
                                                : 0.4;
  };
  EXPECT_EQ(run(), Optimization::Faster);
}

TEST_F(Search, EndsEarlyWhereNothingGains) {
  addNest("multiply");
  addFlag("-O3", 2);
  EXPECT_EQ(run(), Optimization::NoGain);
  EXPECT_GT(Eval.SecondsLeft, 90000);
  EXPECT_THAT(Eval.Steps, Not(Contains("proof")));
}

TEST_F(Search, ALuckyRaceMakesNoPatch) {
  addNest("clear");
  Eval.GainInRace = gains({{"interchange", 1.5}});
  Eval.GainInProof = gains({});
  run();
  EXPECT_THAT(Eval.Steps, Contains("proof"));
  EXPECT_THAT(kept(), IsEmpty());
}

TEST_F(Search, TheNextBestStandsInForOneThatFailsACheck) {
  addNest("clear");
  for (auto Check :
       {&FakeEvaluator::IsWrongInPlace, &FakeEvaluator::MovesRounding,
        &FakeEvaluator::IsWrongAsWhole}) {
    Eval = {};
    Notes = {};
    Eval.GainInRace = gains({{"interchange", 2}, {"unroll(4)", 1.5}});
    Eval.*Check = has("unroll(4)");
    EXPECT_EQ(run(), Optimization::Faster);
    EXPECT_THAT(kept(), ElementsAre("a.c:14 interchange(j,i)"));
  }
}

TEST_F(Search, AWrongNestDoesNotCostTheOthersTheirPatch) {
  addNest("multiply");
  addNest("clear");
  Eval.GainInRace = gains({{"interchange", 2}});
  Eval.IsWrongAsWhole = has("a.c:3 ");
  run();
  EXPECT_THAT(kept(), ElementsAre("a.c:14 interchange(j,i)"));
}

TEST_F(Search, ReordersSumsOnlyIfItMay) {
  addNest("add");
  Eval.GainInRace = gains({{"interchange", 2}});
  EXPECT_EQ(run(), Optimization::NoGain);
  EXPECT_THAT(Result.Nests[0].Notes, Contains(HasSubstr("interchange(j,i): ")));
  Granted.Reassociate = true;
  EXPECT_EQ(run(), Optimization::Faster);
}

TEST_F(Search, ATinySavingIsNoPatch) {
  addNest("clear", 0.02);
  Eval.GainInRace = gains({{"interchange", 1.3}});
  EXPECT_EQ(run(), Optimization::NoGain);
}

TEST_F(Search, ALikelyFlagComesBeforeTheNests) {
  addNest("multiply");
  addFlag("-flto", 1.03);
  addFlag("-march=native", 1.2);
  Eval.GainOfProgram = gains({{"native", 1.4}});
  Eval.SecondsLeft = 4000;
  EXPECT_EQ(run(), Optimization::FasterBySettings);
  EXPECT_EQ(Eval.Steps[0], "-march=native");
  EXPECT_THAT(Eval.Steps, Contains("race"));
  EXPECT_THAT(summary(), HasSubstr("-flto: not tried (there was no time)"));
}

TEST_F(Search, RemediesStack) {
  addFlag("-O3", 2);
  addFlag("-flto", 1.03);
  Eval.GainOfProgram = gains({{"-O3", 1.5}, {"-flto", 1.2}});
  run();
  EXPECT_THAT(kept(), ElementsAre("-O3", "-flto"));
}

TEST_F(Search, ARemedyTakesThePlaceOfOneThatSpoilsIt) {
  addFlag("-first", 2);
  addFlag("-second", 1.5);
  Eval.GainOfProgram = [](StringRef Keys) {
    return Keys.contains("first") ? 1.3 : Keys.contains("second") ? 2 : 1;
  };
  run();
  EXPECT_THAT(kept(), ElementsAre("-second"));
  EXPECT_EQ(Result.Changes[0].Verdict, TriedCandidate::Outrun);
}

TEST_F(Search, FlagsMayDoBetterWithoutThePatch) {
  addNest("clear");
  addFlag("-O3", 2);
  Eval.GainInRace = gains({{"interchange", 2}});
  Eval.GainOfProgram = gains({{"-O3", 4}, {"interchange", 0.7}});
  EXPECT_EQ(run(), Optimization::FasterBySettings);
}

TEST_F(Search, ANestWithoutTimersGetsWholeRuns) {
  addNest("clear").WhyNotInPlace = "planted";
  Eval.GainOfProgram = gains({{"interchange", 1.5}});
  EXPECT_EQ(run(), Optimization::Faster);
  EXPECT_EQ(Eval.Raced, 0U);
}

TEST_F(Search, NoiseIsNotCalledNoGain) {
  addNest("clear");
  addFlag("-O3", 2);
  Eval.GainOfProgram = gains({{"-O3", 0.73}});
  Eval.Noise = 7;
  EXPECT_EQ(run(), Optimization::Inconclusive);
  EXPECT_EQ(llvm::count(Eval.Steps, "-O3"), 2);
  EXPECT_THAT(summary(),
              AllOf(HasSubstr("Inconclusive"), HasSubstr("should settle"),
                    Not(HasSubstr("no gain")), Not(HasSubstr("No change"))));
}

TEST_F(Search, LackOfTimeIsNotCalledNoGain) {
  addNest("multiply");
  Eval.SecondsLeft = 600;
  EXPECT_EQ(run(), Optimization::OutOfTime);
  EXPECT_THAT(summary(),
              AllOf(HasSubstr("Out of time"), HasSubstr("should settle"),
                    Not(HasSubstr("No change"))));
}

TEST_F(Search, AResumedSearchOnlyProvesAgain) {
  addNest("clear");
  addFlag("-flto", 1.03);
  Eval.GainInRace = gains({{"interchange", 2}});
  run();
  Eval.Steps.clear();
  EXPECT_EQ(run(), Optimization::Faster);
  EXPECT_THAT(Eval.Steps, ElementsAre("proof"));
  Eval.IsWrongAsWhole = has("interchange");
  run();
  EXPECT_TRUE(Result.RefutesEarlier);
}

TEST_F(Search, ADryRunMeasuresNothing) {
  addNest("multiply");
  addFlag("-O3", 2);
  Eval.SecondsLeft = 1000;
  planSearch(Eval, job(), Notes, Result);
  EXPECT_THAT(Eval.Steps, IsEmpty());
  EXPECT_GT(Result.BudgetNeeded, FakeEvaluator::TrialSeconds);
  EXPECT_THAT(renderOptimizationPlan(Result),
              HasSubstr("candidate: interchange(k,j)\n"));
}
