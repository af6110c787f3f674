#include "analysis/profile/Attribution.h"

#include "analysis/experiment/Categories.h"
#include "analysis/model/LoopLocator.h"
#include "analysis/model/StaticAnalyzer.h"
#include "postlink/image/Names.h"

#include "llvm/Support/Parallel.h"

#include <set>

namespace loopsmith {

/// Simulation takes milliseconds for each loop, so it is kept for those
/// with this share of the time.
constexpr double SimulatedCoverage = 0.005;
/// The system's libraries are large, so their source positions and loops are
/// read only for functions with this share of the time.
constexpr double SystemDetailCoverage = 0.01;

/// \p Found are one function's loops, each before its children.
static std::vector<MeasuredLoop> chargeLoops(std::vector<StaticLoop> Found,
                                             const AddressSamples &Samples) {
  std::vector<MeasuredLoop> Loops(Found.size());
  LoopLocator Locator;
  for (auto [Loop, Code] : llvm::zip(Loops, Found)) {
    Locator.add(Code);
    Loop.Code = std::move(Code);
  }
  auto LoopOf = [&](unsigned Id) -> MeasuredLoop & {
    return Loops[Id - Loops.front().Code.Id];
  };
  for (const auto &[Address, Count] : Samples)
    if (std::optional<unsigned> Id = Locator.innermostAt(Address)) {
      LoopOf(*Id).Samples += Count;
      LoopOf(*Id).InstructionSamples[Address] = Count;
    }
  for (MeasuredLoop &Loop : llvm::reverse(Loops)) {
    Loop.InclusiveSamples += Loop.Samples;
    if (Loop.Code.Parent)
      LoopOf(*Loop.Code.Parent).InclusiveSamples += Loop.InclusiveSamples;
    // An inner loop has its own listing.
    llvm::erase_if(Loop.Code.Assembly, [&](const AssemblyLine &Line) {
      return Locator.innermostAt(Line.Address) > Loop.Code.Id;
    });
  }
  return Loops;
}

/// The loops with samples, those of the same source loops, and their parents.
static std::vector<bool> selectLoops(ArrayRef<MeasuredLoop> Loops) {
  std::set<unsigned> Groups;
  for (const MeasuredLoop &Loop : Loops)
    if (Loop.InclusiveSamples)
      Groups.insert(Loop.Code.Group);
  std::vector<bool> Selected(Loops.size());
  std::vector<unsigned> Pending;
  for (const MeasuredLoop &Loop : Loops)
    if (Groups.count(Loop.Code.Group))
      Pending.push_back(Loop.Code.Id);
  while (!Pending.empty()) {
    const StaticLoop &Code = Loops[Pending.back()].Code;
    Pending.pop_back();
    if (Selected[Code.Id])
      continue;
    Selected[Code.Id] = true;
    Pending.push_back(Code.Group);
    if (Code.Parent)
      Pending.push_back(*Code.Parent);
  }
  return Selected;
}

/// Drops what is not selected, and numbers the rest by falling time. Ids must
/// be indices.
static void rankLoops(std::vector<MeasuredLoop> &Loops) {
  std::vector<bool> Selected = selectLoops(Loops);
  std::vector<unsigned> NewIds(Loops.size());
  llvm::erase_if(Loops, [&](auto &Loop) { return !Selected[Loop.Code.Id]; });
  llvm::stable_sort(Loops, [](const MeasuredLoop &A, const MeasuredLoop &B) {
    return std::tie(A.Samples, A.InclusiveSamples) >
           std::tie(B.Samples, B.InclusiveSamples);
  });
  for (const auto &[Index, Loop] : llvm::enumerate(Loops))
    NewIds[Loop.Code.Id] = Index;
  for (MeasuredLoop &Loop : Loops) {
    Loop.Code.Id = NewIds[Loop.Code.Id];
    Loop.Code.Group = NewIds[Loop.Code.Group];
    if (Loop.Code.Parent)
      Loop.Code.Parent = NewIds[*Loop.Code.Parent];
  }
}

namespace {

struct SampledFunction {
  const Function *Code = nullptr;
  AddressSamples ByAddress;
  uint64_t Samples = 0;
  bool InDetail = true;
  std::vector<StaticLoop> Loops;
};

} // namespace

static MeasuredFunction describeFunction(const Image &Binary,
                                         const SampledFunction &Sampled,
                                         StringRef DispatchedName) {
  const Function &Code = *Sampled.Code;
  MeasuredFunction Result;
  Result.Name =
      DispatchedName.empty() ? sourceName(Binary, Code) : DispatchedName.str();
  Result.Symbol = Code.Symbol;
  Result.Address = Code.entry();
  Result.Samples = Sampled.Samples;
  if (Sampled.InDetail) {
    if (auto Chain = Binary.sourceAt(Code.entry()); !Chain.empty()) {
      Result.File = Chain.back().File;
      Result.Line = Chain.back().Line;
    }
    Result.Unit = Binary.unitAt(Code.entry()).value_or(CompileUnit());
  }
  Result.Category = categorize(
      Binary.path(), Code.Symbol.empty() ? DispatchedName : Code.Symbol,
      !Result.File.empty());
  return Result;
}

static std::vector<SampledFunction>
groupByFunction(const SampledModule &Module) {
  std::map<const Function *, SampledFunction> Groups;
  for (const auto &[Address, Count] : Module.ByAddress) {
    if (const Function *Code = Module.Binary->functionAt(Address)) {
      SampledFunction &Group = Groups[Code];
      Group.Code = Code;
      Group.ByAddress[Address] = Count;
      Group.Samples += Count;
    }
  }
  auto Values = llvm::make_second_range(Groups);
  return {Values.begin(), Values.end()};
}

static Error analyzeLoops(const Image &Binary, const std::string &Cpu,
                          llvm::MutableArrayRef<SampledFunction> Functions,
                          Experiment &Run) {
  Expected<std::unique_ptr<StaticAnalyzer>> Analyzer = StaticAnalyzer::create(
      Binary, {Cpu, /*Assembly=*/true, /*Simulate=*/true});
  if (!Analyzer)
    return Analyzer.takeError();
  Run.Cpu = (*Analyzer)->cpu();
  llvm::parallelForEach(Functions, [&](SampledFunction &Sampled) {
    if (Sampled.InDetail)
      Sampled.Loops = (*Analyzer)->analyze(*Sampled.Code, Sampled.ByAddress,
                                           SimulatedCoverage * Run.Samples);
  });
  return Error::success();
}

/// Returns the samples that fell in a known function.
static uint64_t attributeFunctions(const SampledModule &Module,
                                   const std::string &Cpu, Experiment &Run) {
  std::vector<SampledFunction> Functions = groupByFunction(Module);
  if (isSystemFile(Module.File.Path))
    for (SampledFunction &Sampled : Functions)
      Sampled.InDetail = Sampled.Samples >= SystemDetailCoverage * Run.Samples;
  if (Error Failed = analyzeLoops(*Module.Binary, Cpu, Functions, Run))
    Run.Warnings.push_back(toString(std::move(Failed)));
  std::map<uint64_t, std::string> Dispatched =
      nameDispatchedFunctions(*Module.Binary);
  uint64_t Known = 0;
  for (SampledFunction &Sampled : Functions) {
    MeasuredFunction &Described = Run.Functions.emplace_back(describeFunction(
        *Module.Binary, Sampled, Dispatched[Sampled.Code->entry()]));
    Described.Module = Module.File.Path;
    Known += Sampled.Samples;
    shiftIds(Sampled.Loops, Run.Loops.size());
    for (MeasuredLoop &Loop :
         chargeLoops(std::move(Sampled.Loops), Sampled.ByAddress)) {
      Loop.Code.Function = Described.Name;
      Loop.Category = Described.Category;
      Run.Loops.push_back(std::move(Loop));
    }
  }
  return Known;
}

static void attributeModule(const SampledModule &Module, const std::string &Cpu,
                            Experiment &Run) {
  const std::string &Path = Module.File.Path;
  Run.Modules.push_back({Path, Module.Binary ? Module.Binary->buildId() : "",
                         Module.Samples, isSystemFile(Path)});
  if (!Module.Problem.empty())
    Run.Warnings.push_back(Module.Problem + "; its functions are unknown");
  uint64_t Known = 0;
  if (Module.Binary) {
    Known = attributeFunctions(Module, Cpu, Run);
    llvm::append_range(Run.Warnings, Module.Binary->warnings());
  }
  if (Known == Module.Samples)
    return;
  MeasuredFunction &Rest = Run.Functions.emplace_back();
  Rest.Name = "[unknown]";
  Rest.Module = Path;
  Rest.Category = categorize(Path, "", /*HasSource=*/false);
  Rest.Samples = Module.Samples - Known;
}

void attributeSamples(ArrayRef<const SampledModule *> Modules,
                      const std::string &Cpu, Experiment &Run) {
  for (const SampledModule *Module : Modules)
    Run.Samples += Module->Samples;
  if (!Run.Samples)
    return;
  for (const SampledModule *Module : Modules)
    attributeModule(*Module, Cpu, Run);
  llvm::stable_sort(Run.Functions, [](const auto &A, const auto &B) {
    return A.Samples > B.Samples;
  });
  rankLoops(Run.Loops);
}

} // namespace loopsmith
