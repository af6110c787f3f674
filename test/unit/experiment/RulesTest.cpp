#include "analysis/experiment/BoltProfile.h"
#include "analysis/rules/Findings.h"
#include "analysis/rules/Firing.h"

#include "llvm/Support/FormatVariadic.h"

#include <gmock/gmock.h>

using namespace loopsmith;
using namespace loopsmith::rules;
using testing::ElementsAre;

/// One scalar loop with half of the time, which two threads share unevenly.
static Experiment makeRun() {
  Experiment Run;
  Run.Samples = 1000;
  Run.Depth = "sample";
  Run.Command = {"./solver"};
  MeasuredLoop &Loop = Run.Loops.emplace_back();
  Loop.Category = "user";
  Loop.Coverage = 0.5;
  Loop.Code.Kind = "innermost";
  Loop.Code.File = "solver.c";
  Loop.Code.Line = 7;
  Loop.Code.Calls = {"pow"};
  Loop.Code.Work.Loads = 2;
  Loop.Code.Work.VectorizationRatio = 0;
  Loop.Code.WhatIfs["fully_vectorized"] = 4;
  for (uint64_t Samples : {100, 400}) {
    ThreadTime &Thread = Run.Threads.emplace_back();
    Thread.Works = true;
    Thread.Samples = 500;
    Thread.Categories["user"] = 1;
    Thread.Loops[0] = Samples;
  }
  return Run;
}

static void trace(Experiment &Run, uint64_t Trips) {
  Run.Loops[0].Trace.emplace();
  Run.Loops[0].Trips =
      Run.Loops[0].SourceTrips = {10, Trips, Trips, 10 * Trips};
}

static Value valueOf(StringRef Formula) {
  Experiment Run = makeRun();
  return llvm::cantFail(Expression::parse(Formula, Scope::Loop))
      .evaluate({&Run, Scope::Loop, 0});
}

static std::string problemOf(StringRef Formula) {
  std::string Text;
  handleAllErrors(Expression::parse(Formula, Scope::Loop).takeError(),
                  [&](const FormulaError &Found) {
                    Text = std::to_string(Found.Offset) + ": " + Found.Cause;
                  });
  return Text;
}

static const Finding *findingOf(const Experiment &Run, StringRef Rule) {
  for (const Finding &Each : Run.Findings)
    if (Each.Rule == Rule)
      return &Each;
  return nullptr;
}

TEST(Formula, BindsAsUsual) {
  EXPECT_EQ(valueOf("1 + 2 * 3 - 8 / 2 / 2"), Value(5.0));
  EXPECT_EQ(valueOf("-(1 - 3) * 50%"), Value(1.0));
  EXPECT_EQ(valueOf("true or false and false"), Value(true));
  EXPECT_EQ(valueOf("not coverage > 0.6 and role == 'main'"), Value(true));
  EXPECT_EQ(valueOf("calls('po') and not calls('exp')"), Value(true));
}

TEST(Formula, TakesExtremesOverThreads) {
  EXPECT_EQ(valueOf("max(coverage)"), Value(0.8));
  EXPECT_EQ(valueOf("min(coverage)"), Value(0.2));
  EXPECT_EQ(valueOf("mean(coverage)"), Value(0.5));
  EXPECT_EQ(valueOf("max(coverage, 2)"), Value(2.0));
}

TEST(Formula, NeverTakesUnknownForZero) {
  for (const char *Formula : {"trips < 4", "not trips < 4", "1 / 0 > 1",
                              "trips < 4 and true", "max(trips) > 0"})
    EXPECT_EQ(valueOf(Formula), Value()) << Formula;
  EXPECT_EQ(valueOf("trips < 4 and false"), Value(false));
  EXPECT_EQ(valueOf("trips < 4 or true"), Value(true));
  EXPECT_EQ(valueOf("either(trips, 9)"), Value(9.0));
}

TEST(Formula, ChoosesWithIf) {
  EXPECT_EQ(valueOf("if(innermost, 'in', 'out')"), Value(std::string("in")));
  EXPECT_EQ(valueOf("if(not innermost, trips, 2)"), Value(2.0));
  EXPECT_EQ(valueOf("if(trips > 1, 1, 2)"), Value());
  EXPECT_EQ(problemOf("if(depth, 1, 2)"),
            "3: 'if' needs true or false, but 'depth' is a number");
  EXPECT_EQ(problemOf("if(true, 1, role)"),
            "12: 'if' needs a number, but 'role' is a text");
}

TEST(Rules, DefineMetricsIssuesAndWordings) {
  RuleBase Base = RuleBase::builtIn();
  llvm::cantFail(Base.read("own.yaml", R"(
metrics:
  - {name: twice, formula: 2 * loads}
  - {name: how_long, text: ["{trips:trip}", "{source.sums}", "of any length"]}
bottlenecks:
  - name: loads
    when: twice > 3
    message: "{twice:access} in a loop {how_long}, {0.05:s}"
    issue: {penalty: twice, categories: data-access}
)"));
  Experiment Run = makeRun();
  Run.Loops[0].Source.emplace();
  drawFindings(Run, Base);
  ASSERT_TRUE(findingOf(Run, "loads"));
  EXPECT_EQ(findingOf(Run, "loads")->Message,
            "4 accesses in a loop of any length, 0.050 s");
  EXPECT_EQ(llvm::count_if(Run.Loops[0].Code.Issues,
                           [](auto &Each) {
                             return Each.Rule == "loads" && Each.Penalty == 4;
                           }),
            1);
}

TEST(Rules, ADefinitionHasALimitOfSize) {
  std::string Text = "metrics:\n- {name: m0, formula: 1}\n";
  for (unsigned Number = 1; Number < 60; ++Number)
    Text += llvm::formatv("- name: m{0}\n  formula: m{1} + m{1}\n", Number,
                          Number - 1);
  EXPECT_THAT(toString(RuleBase().read("own.yaml", Text)),
              testing::HasSubstr("'m8' has more than 1000 parts"));
  EXPECT_THAT(toString(RuleBase().read("own.yaml",
                                       "metrics: {name: trips, formula: 1}")),
              testing::HasSubstr("there is a metric 'trips' already"));
}

TEST(Formula, NamesWhatIsWrong) {
  EXPECT_EQ(problemOf("1 < trps"),
            "4: unknown metric 'trps'; did you mean 'trips'?");
  EXPECT_EQ(problemOf("role > 1"),
            "0: '>' needs a number, but 'role' is a text");
  EXPECT_EQ(problemOf("depth = 1"), "6: write '==' to compare");
  EXPECT_EQ(problemOf("(1 < 2"), "6: expected ')'");
  EXPECT_EQ(problemOf(""), "0: expected a metric, a number or a text");
  EXPECT_EQ(problemOf("imbalance > 1"),
            "0: 'imbalance' is a metric of the scope 'region', not of 'loop'");
  EXPECT_EQ(problemOf(std::string(100, '(')),
            "65: the formula is nested more than 64 deep");
}

TEST(Formula, HasALimitOfSize) {
  std::string Sum = "10";
  while (Sum.size() < 4096)
    Sum += "+1";
  EXPECT_EQ(valueOf(Sum), Value(2057.0));
  EXPECT_EQ(problemOf(Sum + "0"), "0: the formula is longer than 4096 bytes");
  EXPECT_EQ(
      toString(
          Template::parse(std::string(16385, 'a'), Scope::Loop).takeError()),
      "the text is longer than 16384 bytes");
}

TEST(Rules, AFileHasALimitOfRules) {
  std::string Text = "bottlenecks:\n";
  for (unsigned Number = 0; Number < 1000; ++Number)
    Text += "- name: r" + std::to_string(Number) + "\n  when: true\n";
  EXPECT_EQ(toString(RuleBase().read("own.yaml", Text)), "");
  EXPECT_EQ(toString(RuleBase().read("own.yaml", Text + "- name: last\n")),
            "own.yaml:2002:3: error: the file has more than 1000 rules; split "
            "it [bad-rule]");
}

TEST(Formula, SubjectsShareLookupsButNotValues) {
  Experiment Run = makeRun();
  Run.Loops.push_back(MeasuredLoop(Run.Loops[0]));
  Run.Loops[1].Code.FunctionAddress = 1;
  Run.Loops[1].Code.Calls = {"exp", "step"};
  for (const char *Name : {"pow", "step", "exp"}) {
    MeasuredFunction &Code = Run.Functions.emplace_back();
    Code.Name = Name;
    Code.Address = Run.Functions.size() - 1;
    Code.Category = Code.Name == "exp" ? "math" : "user";
    Code.Coverage = 0.125 * Run.Functions.size();
  }
  Run.Events = {{"a", 1}, {"b", 2}};
  Template Text = llvm::cantFail(Template::parse(
      "{function} {callee_coverage} {run_event('a')} {run_event('b')}",
      Scope::Loop));
  std::vector<std::string> Filled;
  Reading Unused;
  for (const Subject &Each : subjectsOf(Run, Scope::Loop))
    Filled.push_back(Text.fill(Each, Unused));
  EXPECT_THAT(Filled, ElementsAre("pow 0.125 1 2", "step 0.250 1 2"));
}

TEST(Rules, AskOnlyForWhatCouldMakeThemFire) {
  Experiment Run = makeRun();
  auto Needs = [&](Source From) {
    return loopsFor(findNeeds(Run, RuleBase::builtIn(), From)).size();
  };
  EXPECT_EQ(Needs(Source::Traced), 1U);
  EXPECT_EQ(Needs(Source::Variant), 1U);
  // A loop that is as fast as its model does not wait for data.
  trace(Run, 1000);
  Run.Loops[0].Code.Time.emplace().Cycles = 4;
  Run.Loops[0].Trace->Cycles = Spread{1, 3, 3, 3, 3};
  EXPECT_EQ(Needs(Source::Variant), 0U);
  Run = makeRun();
  Run.Loops[0].Coverage = 0.001;
  EXPECT_EQ(Needs(Source::Traced), 0U);
}

TEST(Rules, FewTripsLeadToShortVectors) {
  Experiment Run = makeRun();
  trace(Run, 7);
  drawFindings(Run);
  const Finding *Few = findingOf(Run, "few-iterations");
  ASSERT_TRUE(Few);
  EXPECT_EQ(Few->Message, "the loop has 7 iterations on average");
  EXPECT_EQ(Few->Evidence.at("source_loop.trips"), 7);
  ASSERT_EQ(Few->Remedies.size(), 1U);
  EXPECT_THAT(Few->Remedies[0].Apply, ElementsAre("short_vector"));
  EXPECT_DOUBLE_EQ(*Few->Remedies[0].Speedup, 1 / (0.5 + 0.5 / 1.5));
  EXPECT_THAT(Few->Command,
              testing::EndsWith("--only few-iterations -- ./solver"));
}

TEST(Rules, AnotherCompilersVectorsLeadToTheDirective) {
  Experiment Run = makeRun();
  drawFindings(Run);
  EXPECT_FALSE(findingOf(Run, "vectorized-elsewhere"));
  Run.Loops[0].OtherVectorizationRatio = 1;
  drawFindings(Run);
  const Finding *Missed = findingOf(Run, "vectorized-elsewhere");
  ASSERT_TRUE(Missed);
  EXPECT_THAT(Missed->Remedies.at(0).Apply, ElementsAre("vectorize"));
}

TEST(Rules, ALateSenderLeadsToOverlap) {
  Experiment Run;
  WaitState &Wait = Run.Parallel.WaitStates.emplace_back();
  Wait.Rule = "late-sender";
  Wait.Place = {"step", "solver", "solver.c", 9};
  Wait.Seconds = 1;
  Wait.Share = 0.2;
  drawFindings(Run);
  const Finding *Late = findingOf(Run, "late-sender");
  ASSERT_TRUE(Late);
  EXPECT_THAT(Late->Remedies.at(0).Apply, ElementsAre("overlap"));
  EXPECT_DOUBLE_EQ(*Late->Ceiling, 1 / (0.8 + 0.2 / 100));
}

TEST(Rules, AStandingSolutionEstimatesTheWholeProgram) {
  Experiment Run = makeRun();
  Run.SampleRate = Run.Samples;
  Run.Unsampled.Kernel = 1;
  Run.Result.PageFaults = 1000000;
  drawFindings(Run);
  const Finding *Faults = findingOf(Run, "time-in-kernel");
  ASSERT_TRUE(Faults);
  EXPECT_EQ(Faults->Remedies.at(0).Solution, "malloc-thresholds");
  EXPECT_DOUBLE_EQ(*Faults->Speedup, 1 / (1 - 0.9 * 0.5));
}

TEST(Rules, AUsersRuleReplacesTheOneOfItsName) {
  RuleBase Base = RuleBase::builtIn();
  llvm::cantFail(Base.read("own.yaml",
                           "bottlenecks: {name: few-iterations, when: false}"));
  Experiment Run = makeRun();
  trace(Run, 7);
  drawFindings(Run, Base);
  EXPECT_FALSE(findingOf(Run, "few-iterations"));
}

TEST(BoltProfile, HasEachSampleAtItsOffset) {
  Experiment Run = makeRun();
  Run.Modules.emplace_back();
  MeasuredFunction &Code = Run.Functions.emplace_back();
  Code.Symbol = "step";
  Code.Address = Run.Loops[0].Code.FunctionAddress = 0x1000;
  Code.Samples = 50;
  Run.Loops[0].InstructionSamples = {{0x101a, 42}};
  EXPECT_THAT(
      llvm::cantFail(makeBoltProfile(Run)).Text,
      testing::StartsWith("no_lbr cpu-clock:\n1 step 0 8\n1 step 1a 42\n"));
}
