#include "analysis/rules/Metrics.h"

namespace loopsmith::rules {

SourcePlace Subject::place() const {
  const ParallelProfile &Parallel = Run->Parallel;
  switch (Kind) {
  case Scope::Program:
    return {};
  case Scope::Function: {
    const MeasuredFunction &Code = Run->Functions[Index];
    return {Code.Name, Code.Module, Code.File, Code.Line};
  }
  case Scope::Loop: {
    const StaticLoop &Code = Run->Loops[Index].Code;
    return {Code.Function, Code.Module, Code.File, Code.Line};
  }
  case Scope::Region:
    return Parallel.OpenMp[Index].Place;
  case Scope::Wait:
    return Parallel.WaitStates[Index].Place;
  case Scope::Call:
    return Parallel.CallSites[Index].Place;
  case Scope::File:
    return Parallel.Files[Index].SmallPlace.value_or(SourcePlace());
  }
  llvm_unreachable("no such scope");
}

double Subject::coverage() const {
  const ParallelProfile &Parallel = Run->Parallel;
  switch (Kind) {
  case Scope::Program:
    return 1;
  case Scope::Function:
    return Run->Functions[Index].Coverage;
  case Scope::Loop:
    return Run->Loops[Index].Coverage;
  case Scope::Region:
    return Parallel.OpenMp[Index].Share;
  case Scope::Wait:
    return Parallel.WaitStates[Index].Share;
  case Scope::Call:
    return Parallel.shareOf(Parallel.CallSites[Index].Seconds);
  case Scope::File:
    return Parallel.shareOf(Parallel.Files[Index].Use.Seconds);
  }
  llvm_unreachable("no such scope");
}

std::optional<unsigned> Subject::loop() const {
  return Kind == Scope::Loop ? std::optional<unsigned>(Index) : std::nullopt;
}

std::optional<Subject> Subject::function() const {
  if (Kind != Scope::Loop)
    return *this;
  const StaticLoop &Code = Run->Loops[Index].Code;
  if (Known->FunctionAt.empty())
    for (const auto &[Number, Each] : llvm::enumerate(Run->Functions))
      Known->FunctionAt.try_emplace({Each.Module, Each.Address}, Number);
  auto Found = Known->FunctionAt.find({Code.Module, Code.FunctionAddress});
  if (Found == Known->FunctionAt.end())
    return std::nullopt;
  return other(Scope::Function, Found->second);
}

std::vector<Subject> subjectsOf(const Experiment &Run, Scope Kind) {
  const ParallelProfile &Parallel = Run.Parallel;
  const size_t Counts[] = {1,
                           Run.Functions.size(),
                           Run.Loops.size(),
                           Parallel.OpenMp.size(),
                           Parallel.WaitStates.size(),
                           Parallel.CallSites.size(),
                           Parallel.Files.size()};
  Subject Program = {&Run};
  std::vector<Subject> All;
  for (size_t Index = 0; Index < Counts[static_cast<size_t>(Kind)]; ++Index)
    if (Kind == Scope::Loop       ? Run.Loops[Index].isUserCode()
        : Kind == Scope::Function ? Run.Functions[Index].Category == "user"
                                  : true)
      All.push_back(Program.other(Kind, Index));
  return All;
}

bool Metric::isFor(Scope Kind) const {
  return Of == Kind || Of == Scope::Program ||
         (Of == Scope::Function && Kind == Scope::Loop);
}

std::optional<Subject> Metric::subjectFor(const Subject &Asker) const {
  if (Of == Scope::Program)
    return Asker.other(Scope::Program, 0);
  return Of == Asker.Kind ? Asker : Asker.function();
}

const Metric *findMetric(Scope Kind, StringRef Name) {
  const Metric *Found = nullptr;
  for (const Metric &Each : allMetrics())
    if (Each.Name == Name && Each.isFor(Kind) && (!Found || Each.Of == Kind))
      Found = &Each;
  return Found;
}

} // namespace loopsmith::rules
