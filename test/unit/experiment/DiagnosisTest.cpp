// A loop's one verdict, the calls of its lines, and the words for the CPU.

#include "analysis/experiment/LoopDiagnosis.h"
#include "analysis/model/CpuModel.h"
#include "report/MachineWords.h"

#include <gmock/gmock.h>

using namespace loopsmith;
using testing::DoubleNear;

namespace {

/// One loop with all of a run of a second. The model gives it 2 cycles of
/// multiplications.
struct Diagnosis : testing::Test {
  Diagnosis() : Loop(Run.Loops.emplace_back()) {
    Run.SampleRate = Run.Samples = Loop.Samples = 1000;
    Loop.Category = "user";
    Loop.Coverage = Loop.InclusiveCoverage = 1;
    Loop.Code.Kind = "innermost";
    Timing &Time = Loop.Code.Time.emplace();
    Time.Cycles = 2;
    Time.BottleneckWork = "multiply";
  }

  /// On a CPU of 1 GHz. The clock saw \p Clocked times as many.
  void measure(double Cycles, double Clocked = 1) {
    Loop.Trips.emplace().Total = 1e9 / Cycles;
    LoopTrace &Trace = Loop.Trace.emplace();
    Trace.Cycles.emplace().Mean = Cycles * Clocked;
    Trace.SecondsPerIteration = Cycles * Clocked / 1e9;
    Trace.InstanceCycles = 1e6;
  }

  /// The memory's line is at 0.6 GFLOP/s, and the peak at 8.
  void addRoofs() {
    Run.Machine = {"",
                   "",
                   "",
                   1,
                   {{{8e9, 8e9}, "double", 1}},
                   {{{9e10, 9e10}, "L1", ""}, {{48e8, 48e8}, "memory", ""}}};
    Loop.Code.Work.Flops = 1;
    Loop.Code.Work.BytesLoaded = 8;
  }

  void varyAs(const char *Bound) {
    Loop.Variants.Result.emplace().Bound = Bound;
  }
  LoopDiagnosis diagnose() { return diagnoseLoop(Run, Loop, {}); }

  Experiment Run;
  MeasuredLoop &Loop;
};

} // namespace

TEST_F(Diagnosis, TheMostDirectMeasurementDecides) {
  EXPECT_EQ(diagnose().Basis, LoopDiagnosis::Model);
  EXPECT_EQ(diagnose().Limit, LoopLimit::Arithmetic);
  measure(2.5);
  EXPECT_EQ(diagnose().Basis, LoopDiagnosis::Model);
  measure(10);
  EXPECT_EQ(diagnose().Limit, LoopLimit::Stalls);
  EXPECT_EQ(diagnose().OfModel, Disagreement::ModelAssumesNoStalls);
  varyAs("unknown");
  EXPECT_EQ(diagnose().Limit, LoopLimit::Stalls);
  varyAs("data");
  EXPECT_EQ(diagnose().Limit, LoopLimit::Memory);
  EXPECT_EQ(diagnose().OfModel, Disagreement::ModelAssumesL1);
  Loop.Coverage = Loop.InclusiveCoverage = 0.2;
  Loop.CoverageWithCallees = 1;
  EXPECT_EQ(diagnose().Limit, LoopLimit::Callees);
  EXPECT_EQ(diagnose().OfModel, Disagreement::OmitsCallees);
  Loop.InclusiveCoverage = 0.9;
  EXPECT_EQ(diagnose().Limit, LoopLimit::InnerLoops);
}

TEST_F(Diagnosis, SaysWhyTheModelDiffers) {
  measure(2);
  varyAs("computation");
  EXPECT_EQ(diagnose().OfModel, Disagreement::None);
  varyAs("l1-access");
  EXPECT_EQ(diagnose().OfModel, Disagreement::ModelIsApproximate);
  measure(10);
  varyAs("control");
  EXPECT_EQ(diagnose().OfModel, Disagreement::ModelAssumesPredictedBranches);
  varyAs("computation");
  EXPECT_EQ(diagnose().OfModel, Disagreement::ModelIsOptimistic);
}

TEST_F(Diagnosis, SaysWhyTheRooflineDiffers) {
  addRoofs();
  measure(2);
  EXPECT_EQ(diagnose().OfRoofline, Disagreement::RoofIsOnlyNearest);
  varyAs("computation");
  EXPECT_EQ(diagnose().OfRoofline, Disagreement::RooflineLacksThisLimit);
  varyAs("data");
  EXPECT_EQ(diagnose().OfRoofline, Disagreement::None);
  measure(20);
  EXPECT_EQ(diagnose().OfRoofline, Disagreement::RooflineSeesNoLatency);
}

TEST_F(Diagnosis, SaysWhyTheRemarkDiffersFromTheCode) {
  auto Check = [&](const char *Kind, const char *Message, double Ratio) {
    Loop.Code.Remarks = {{"loop-unroll", "passed", "unrolled loop"},
                         {"loop-vectorize", Kind, Message}};
    Loop.Code.Work.VectorizationRatio = Ratio;
    return diagnose().OfRemark;
  };
  EXPECT_EQ(Check("passed", "vectorized loop", 1), Disagreement::None);
  EXPECT_EQ(Check("passed", "vectorized loop", 0),
            Disagreement::RemarkIsOfAnotherCopy);
  EXPECT_EQ(Check("passed", "interleaved loop", 0), Disagreement::None);
  EXPECT_EQ(Check("missed", "loop not vectorized", 0.7),
            Disagreement::RemarkOmitsStatementVectors);
}

TEST_F(Diagnosis, TimeInTheKernelIsNoStall) {
  measure(2, /*Clocked=*/4);
  EXPECT_EQ(diagnose().Basis, LoopDiagnosis::Model);
  EXPECT_FALSE(diagnose().CyclesWithKernel);
  Run.Unsampled.Kernel = 3;
  EXPECT_EQ(diagnose().CyclesWithKernel, 8);
}

TEST(SourceFunctions, EachInlinedCopyOfALoopHasItsOwnCalls) {
  Experiment Run;
  Run.SampleRate = Run.Samples = 100;
  MeasuredFunction &Main = Run.Functions.emplace_back();
  Main.Name = "main";
  Main.Samples = 40;
  Run.CallTree = {{{}, {"main", "", "", 0}, false, 10, 100},
                  {0, {"step", "", "a.c", 20}, true, 20, 70},
                  {1, {"pow", "libm", "a.c", 6}, false, 45, 45},
                  {1, {"puts", "libc", "a.c", 9}, false, 5, 5},
                  {0, {"step", "", "a.c", 21}, true, 10, 20},
                  {4, {"pow", "libm", "a.c", 6}, false, 10, 10}};
  SourceFunctions Functions(Run);
  const SourceFunction &Step =
      Functions.all()[*Functions.find("", "step", true)];
  EXPECT_EQ(Step.OwnSamples, 30U);
  EXPECT_THAT(*Step.CoverageWithCallees, DoubleNear(0.9, 1e-9));
  EXPECT_EQ(Functions.all()[0].OwnSamples, 10U);

  StaticLoop Loop;
  Loop.Function = "main";
  Loop.File = "a.c";
  Loop.Line = 5;
  Loop.EndLine = 7;
  for (auto [Line, Share] : {std::pair(20U, 0.45), {21U, 0.1}}) {
    Loop.InlineChain = {{"step", "a.c", 5}, {"main", "a.c", Line}};
    std::vector<LineCall> Calls = Functions.callsFrom(Loop);
    ASSERT_EQ(Calls.size(), 1U);
    EXPECT_THAT(Calls[0].Coverage, DoubleNear(Share, 1e-9));
  }
}

TEST(MachineWords, PortsAreNamedByTheirJobs) {
  EXPECT_EQ(describeUnit("Zn4FPFMul01"), "floating-point multiply units");
  EXPECT_EQ(describeUnit("Zn4FPFMisc12"), "floating-point and vector units");
  EXPECT_EQ(describeUnit("Zn4ALU0123"), "integer units");
  EXPECT_EQ(describeUnit("SKXFPDivider"), "floating-point divider");
  EXPECT_EQ(describeUnit("SKXPort015"), "execution ports 0, 1 and 5");
  EXPECT_EQ(describeUnit("SPRPort10"), "execution port 10");
  EXPECT_EQ(describeUnit("V2UnitL01"), "load units");
  Timing Time;
  Time.Ports = {{"Zn4FPAES01", 9}, {"Zn4FPFMul01", 9}, {"Zn4FPVAdd01", 9}};
  Time.Bottleneck = "Zn4FPAES01";
  Time.BottleneckWork = "multiply";
  EXPECT_EQ(describeLimit(Time), "the floating-point multiply units");
  for (auto [Target, Cpu] : {std::pair(Architecture::X86, "znver2"),
                             {Architecture::X86, "znver4"},
                             {Architecture::X86, "icelake-server"},
                             {Architecture::X86, "sapphirerapids"},
                             {Architecture::AArch64, "neoverse-n1"},
                             {Architecture::AArch64, "neoverse-v2"}}) {
    auto Model = llvm::cantFail(CpuModel::get(Target, Cpu));
    for (const Port &Each : llvm::drop_begin(Model->Ports))
      EXPECT_NE(describeUnit(Each.Name), "other execution units") << Each.Name;
  }
}
