#include "analysis/experiment/ExperimentDamage.h"

#include <cmath>

namespace loopsmith {

/// Far beyond any run, yet a time's samples still fit 64 bits.
constexpr double LowestRate = 1e-3, HighestRate = 1e6, MostSeconds = 1e12;
/// Reports have a column or a curve for each event, category and what-if.
constexpr size_t MostNames = 256;

static bool isTime(double Seconds) { return std::abs(Seconds) <= MostSeconds; }
static bool isShare(double Share) { return Share >= 0 && Share <= 1; }

/// Each parent must be in range.
static bool hasParentCycle(ArrayRef<MeasuredLoop> Loops) {
  // A walk ends where an earlier one has been, so all together take one pass.
  std::vector<std::optional<unsigned>> FirstWalk(Loops.size());
  for (unsigned Start = 0; Start < Loops.size(); ++Start) {
    std::optional<unsigned> At = Start;
    for (; At && !FirstWalk[*At]; At = Loops[*At].Code.Parent)
      FirstWalk[*At] = Start;
    if (At && FirstWalk[*At] == Start)
      return true;
  }
  return false;
}

static const char *findDamageInCode(const Experiment &Run) {
  size_t Count = Run.Loops.size();
  for (const auto &[Index, Loop] : llvm::enumerate(Run.Loops)) {
    if (Loop.Code.Id != Index || Loop.Code.Group >= Count ||
        Loop.Code.Parent.value_or(0) >= Count)
      return "loop id";
    if (!isShare(Loop.Coverage) || !isShare(Loop.totalCoverage()))
      return "coverage";
    if (const std::optional<Verdict> &Result = Loop.Variants.Result;
        Result && Result->Culprit &&
        *Result->Culprit >= Loop.Variants.Arrays.size())
      return "culprit";
  }
  if (hasParentCycle(Run.Loops))
    return "parent loop";
  for (const MeasuredFunction &Function : Run.Functions)
    if (!isShare(Function.Coverage))
      return "coverage";
  for (const Finding &Item : Run.Findings)
    if (Item.Loop && *Item.Loop >= Count)
      return "loop id";
  for (const auto &[Index, Node] : llvm::enumerate(Run.CallTree)) {
    if (Node.Caller && *Node.Caller >= Index)
      return "caller";
    if (!isTime(Node.SleepSeconds))
      return "time";
  }
  return nullptr;
}

static const char *findDamageInWorkers(const Experiment &Run) {
  for (const OpenMpConstruct &Construct : Run.Parallel.OpenMp)
    if (Construct.Region.value_or(0) >= Run.Parallel.OpenMp.size())
      return "region";
  for (const WaitState &Wait : Run.Parallel.WaitStates)
    if (!llvm::is_contained(WaitPatterns, Wait.Rule))
      return "wait state";
  for (const ThreadTime &Thread : Run.Threads) {
    if (!Thread.Functions.empty() &&
        Thread.Functions.rbegin()->first >= Run.Functions.size())
      return "function index";
    if (!Thread.Loops.empty() &&
        Thread.Loops.rbegin()->first >= Run.Loops.size())
      return "loop id";
    if (!isTime(Thread.KernelSeconds) || !isTime(Thread.QueuedSeconds) ||
        !isTime(Thread.total()))
      return "time";
  }
  return nullptr;
}

const char *findDamage(const Experiment &Run) {
  if (Run.Command.empty())
    return "command";
  if (Run.SampleRate < LowestRate || Run.SampleRate > HighestRate)
    return "sample rate";
  if (!isTime(Run.Result.WallSeconds))
    return "time";
  for (double Seconds :
       {Run.Unsampled.Kernel, Run.Unsampled.Asleep, Run.Unsampled.Idle})
    if (Seconds < 0 || !isTime(Seconds))
      return "time";
  if (std::max({Run.Events.size(), Run.Categories.size(),
                Run.Potentials.size()}) > MostNames)
    return "number of events, categories or potentials";
  const char *Part = findDamageInCode(Run);
  return Part ? Part : findDamageInWorkers(Run);
}

} // namespace loopsmith
