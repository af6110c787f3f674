#include "analysis/experiment/BuildOptions.h"

#include "analysis/experiment/SampledModule.h"

namespace loopsmith {

static bool isOwnCode(const MeasuredFunction &Function) {
  return Function.Category == "user" && Function.Address &&
         !isSystemFile(Function.Module);
}

static bool isOwnCode(const MeasuredLoop &Loop) {
  return Loop.isUserCode() && !isSystemFile(Loop.Code.Module);
}

template <typename T, typename Predicate>
static double coverageOf(const std::vector<T> &Items, Predicate Holds) {
  double Sum = 0;
  for (const T &Item : Items)
    if (isOwnCode(Item) && Holds(Item))
      Sum += Item.Coverage;
  return std::min(Sum, 1.0);
}

/// The rest of the last flag that starts with \p Prefix.
static std::optional<StringRef> lastValue(const CompileUnit &Unit,
                                          StringRef Prefix) {
  for (StringRef Flag : llvm::reverse(Unit.Flags))
    if (Flag.consume_front(Prefix))
      return Flag;
  return std::nullopt;
}

static bool hasFlags(const MeasuredFunction &Function) {
  return !Function.Unit.Flags.empty();
}

static bool isLowLevel(const CompileUnit &Unit) {
  return llvm::is_contained({"0", "", "1", "g", "s", "z"},
                            lastValue(Unit, "-O").value_or("0"));
}

static bool hasLowLevel(const MeasuredFunction &Function) {
  return hasFlags(Function) && isLowLevel(Function.Unit);
}

static bool namesCpu(const CompileUnit &Unit) {
  // The plugin records the words that the driver passed on to the compiler.
  for (auto [Flag, Value] : llvm::zip(Unit.Flags, llvm::drop_begin(Unit.Flags)))
    if (Flag == "-target-cpu" && Value != "x86-64" && Value != "generic")
      return true;
  return lastValue(Unit, "-mcpu=") || lastValue(Unit, "-mavx") ||
         !llvm::is_contained({"x86-64", "armv8-a"},
                             lastValue(Unit, "-march=").value_or("x86-64"));
}

OptionsRating rateOptions(const CompileUnit &Unit, bool HasLines,
                          Architecture Target) {
  std::vector<std::string> Missing;
  if (!HasLines)
    Missing.emplace_back("-g");
  if (isLowLevel(Unit))
    Missing.emplace_back("-O3");
  if (!namesCpu(Unit))
    Missing.emplace_back(Target == Architecture::X86 ? "-march=native"
                                                     : "-mcpu=native");
  return {1 - Missing.size() / 3.0, std::move(Missing)};
}

std::optional<double> scoreBuildOptions(const Experiment &Run) {
  double All = coverageOf(Run.Functions, [](auto &) { return true; });
  double Known = 0, Passed = 0;
  for (const MeasuredFunction &Function : Run.Functions) {
    if (!isOwnCode(Function) || !hasFlags(Function))
      continue;
    Known += Function.Coverage;
    Passed += Function.Coverage *
              rateOptions(Function.Unit, !Function.File.empty()).Score;
  }
  if (Known == 0 || Known < All / 2)
    return std::nullopt;
  return std::min(Passed / Known, 1.0);
}

/// Unoptimized code keeps every variable, its counters too, in the stack.
static bool looksUnoptimized(const MeasuredLoop &Loop) {
  const Workload &Work = Loop.Code.Work;
  return Work.StackStores >= 1 && Work.StackLoads >= Work.Loads / 2 &&
         Work.StackLoads + Work.StackStores >= Work.Instructions / 4 &&
         Work.VectorizationRatio.value_or(0) == 0;
}

static bool computesWithoutAvx(const MeasuredLoop &Loop) {
  auto Uses = [&](StringRef Family) {
    return llvm::any_of(Loop.Code.InstructionSets, [&](StringRef Name) {
      return Name.starts_with(Family);
    });
  };
  return Loop.Code.Work.Flops > 0 && Uses("SSE") && !Uses("AVX");
}

BuildShares findBuildShares(const Experiment &Run) {
  double InBodies = 0;
  for (const MeasuredLoop &Each : Run.Loops)
    InBodies += isOwnCode(Each) ? Each.bodyCoverage() : 0;
  return {coverageOf(Run.Functions, hasFlags),
          coverageOf(Run.Functions, hasLowLevel),
          coverageOf(Run.Functions, [](auto &F) { return F.File.empty(); }),
          coverageOf(Run.Loops, [](auto &) { return true; }),
          coverageOf(Run.Loops, looksUnoptimized),
          coverageOf(Run.Loops, computesWithoutAvx),
          std::min(InBodies, 1.0)};
}

} // namespace loopsmith
