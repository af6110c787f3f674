#include "report/experiment/LoopVerdict.h"

#include "report/Format.h"
#include "report/MachineReport.h"
#include "report/MachineWords.h"
#include "report/experiment/ExperimentWords.h"
#include "report/experiment/LoopCode.h"
#include "report/experiment/TraceReport.h"

#include "llvm/Support/FormatVariadic.h"

using llvm::formatv;

namespace loopsmith {

static std::string explain(Disagreement Reason) {
  switch (Reason) {
  case Disagreement::None:
    break;
  case Disagreement::OmitsCallees:
    return "It covers only the loop's own instructions, and most of the time "
           "is in the functions that they call.";
  case Disagreement::OmitsInnerLoops:
    return "It covers only the loop's own instructions, and most of the time "
           "is in its inner loops.";
  case Disagreement::ModelAssumesL1:
    return "The model assumes that all data is in the L1 cache, and here it is "
           "not. So the speedups that it predicts will not come true while the "
           "loop waits for memory.";
  case Disagreement::ModelAssumesNoStalls:
    return "The model assumes that all data is in the L1 cache and that the "
           "CPU guesses every branch right. The speedups that it predicts "
           "cover only that part of the time.";
  case Disagreement::ModelAssumesPredictedBranches:
    return "The model assumes that the CPU guesses every branch right, and "
           "each wrong guess costs cycles that it does not count.";
  case Disagreement::ModelIsApproximate:
    return "The model works from tables of what each instruction costs, while "
           "the variants ran on the real CPU with the real data. Trust the "
           "variants.";
  case Disagreement::ModelIsOptimistic:
    return "The model counts far fewer cycles than were measured. It leaves "
           "out cache misses, wrongly guessed branches, and arithmetic that is "
           "slow for some values.";
  case Disagreement::RooflineSeesNoLatency:
    return "The roofline knows only how many bytes a second the memory can "
           "deliver. A loop can wait far below that rate: for one load at a "
           "time, for cache lines of which it uses a part, or for new pages.";
  case Disagreement::RoofIsOnlyNearest:
    return "The roofline does not know where the data is. It takes the nearest "
           "line above the loop, so that line need not be what holds the loop "
           "back.";
  case Disagreement::RooflineLacksThisLimit:
    return "The roofs are the rates of ideal code: nothing but independent "
           "multiply-adds, or nothing but full-width loads and stores. Other "
           "instructions, and waiting for earlier results, keep a loop below "
           "them.";
  case Disagreement::RemarkIsOfAnotherCopy:
    return "Yet this loop has no vector instructions. The remark is about the "
           "source loop, and this is a scalar copy that the compiler made "
           "beside the vector loop.";
  case Disagreement::RemarkOmitsStatementVectors:
    return "Yet this loop has vector instructions. The remark is about running "
           "several iterations at once, and the compiler has instead combined "
           "statements within one iteration.";
  case Disagreement::RemarkIsBesideTheLimit:
    return "Vectorizing it would gain little for now, since the loop waits for "
           "memory and not for arithmetic.";
  }
  return "";
}

static std::string describeCallees(const LoopDiagnosis &Found) {
  std::string Text =
      formatv("The functions that it calls take {0} of this loop's time.",
              formatPercent(Found.ShareElsewhere, 0));
  if (const std::optional<LineCall> &Main = Found.MainCallee)
    Text += formatv(" The largest is {0}, with {1} of the run.",
                    nameCell(Main->Place.Module, Main->Place.Function).Text,
                    formatPercent(Main->Coverage));
  return Text;
}

static std::string describeByModel(const Timing &Time,
                                   const LoopDiagnosis &Found) {
  if (Found.MeasuredCycles)
    return formatv("By the model, this loop is limited by {0}. "
                   "Its measured time does not contradict that.",
                   describeLimit(Time));
  return formatv("If its data is in the L1 cache, this loop is limited by {0}. "
                 "That comes from a model, and was not measured.",
                 describeLimit(Time));
}

static std::string describeLimit(const MeasuredLoop &Loop,
                                 const LoopDiagnosis &Found) {
  const StaticLoop &Code = Loop.Code;
  switch (Found.Basis) {
  case LoopDiagnosis::Samples:
    if (Found.Limit == LoopLimit::Callees)
      return describeCallees(Found);
    return formatv("Its inner loops take {0} of this loop's time. Their pages "
                   "say what limits them.",
                   formatPercent(Found.ShareElsewhere, 0));
  case LoopDiagnosis::Variants:
    return describeVerdict(Loop);
  case LoopDiagnosis::Timing:
    return formatv(
        "This loop takes {0} as long as its instructions need, so it waits, "
        "most likely for {1}.",
        formatSpeedup(*Found.MeasuredCycles / Code.Time->Cycles),
        Code.Paths > 1 ? "memory or after wrongly guessed branches" : "memory");
  case LoopDiagnosis::Model:
    return describeByModel(*Code.Time, Found);
  case LoopDiagnosis::Nothing:
    break;
  }
  return "What limits this loop is not known" +
         (Code.UnknownBecause.empty() ? ""
                                      : ", because " + Code.UnknownBecause) +
         ".";
}

void addVerdict(const MeasuredLoop &Loop, const LoopDiagnosis &Found,
                Page &Into) {
  Into.add(Paragraph{describeLimit(Loop, Found), "lead"});
  if (!Found.Remark)
    return Into.add(Paragraph{describeMissingRemarks(Loop.Code), "muted"});
  std::string Text = "The compiler says: \"" + Found.Remark->Message + "\".";
  if (Found.OfRemark != Disagreement::None)
    Text += " " + explain(Found.OfRemark);
  Into.add(Paragraph{Text});
}

static Item makeItem(const char *Method, std::string Text,
                     Disagreement Reason) {
  if (Reason == Disagreement::None)
    return {Method, std::move(Text)};
  return {Cell(Method).toned("warn"), std::move(Text),
          (Reason == Disagreement::RooflineLacksThisLimit
               ? "Why it is far below its roof: "
               : "Why this differs: ") +
              explain(Reason)};
}

static std::string describeVariants(const MeasuredLoop &Loop,
                                    const LoopDiagnosis &Found) {
  if (Found.Basis == LoopDiagnosis::Variants)
    return "They gave the verdict. A variant is a copy of the loop with one "
           "kind of work taken out, timed inside the running program.";
  std::string Text = describeVerdict(Loop);
  // A loop with a call has variants only if they can take the callee in.
  if (Found.Limit == LoopLimit::Callees && Loop.Variants.Result)
    return Text + " This includes the functions that it calls.";
  return Text.empty() ? "None were run for this loop. 'loopsmith analyze "
                        "--depth variants' measures what limits the hottest "
                        "innermost loops."
                      : Text;
}

static std::string describeModel(const Timing &Time,
                                 const LoopDiagnosis &Found) {
  std::string Text = formatv("An iteration needs {0} cycles, and is limited by "
                             "{1}.",
                             formatNumber(Time.Cycles), describeLimit(Time));
  if (Found.MeasuredCycles)
    Text +=
        " The samples show " + formatNumber(Found.MeasuredCycles) + " cycles.";
  return Text;
}

static std::string describeRoofline(const RooflinePoint &Point) {
  constexpr double Giga = 1e9;
  return formatv("The loop does {0} GFLOP/s. Its roof, the {1}, allows {2}.",
                 formatNumber(Point.Flops / Giga), describeRoof(Point),
                 formatNumber(Point.RoofFlops / Giga));
}

ItemList listMethods(const MeasuredLoop &Loop, const LoopDiagnosis &Found) {
  ItemList List = {"What each method says"};
  if (Loop.isInnermost())
    List.Items.push_back({"Variants", describeVariants(Loop, Found)});
  if (Loop.Code.Time)
    List.Items.push_back(makeItem(
        "Model", describeModel(*Loop.Code.Time, Found), Found.OfModel));
  if (Found.CyclesWithKernel)
    List.Items.push_back(
        {Cell("Clock").toned("warn"),
         "From the loop's start to its end, an iteration takes " +
             formatNumber(Found.CyclesWithKernel) + " cycles.",
         "Why this is more: the clock also counts time in the kernel, which "
         "samples and variants do not see. Most likely the loop touches newly "
         "allocated memory, and waits for page faults."});
  if (Found.OnRoofline) {
    List.Items.push_back(makeItem(
        "Roofline", describeRoofline(*Found.OnRoofline), Found.OfRoofline));
    List.Items.back().Lead.Link = "roofline";
  }
  return List;
}

} // namespace loopsmith
