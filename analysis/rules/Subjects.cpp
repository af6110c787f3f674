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
  case Scope::Race:
    return {"", "", Run->Races[Index].File, Run->Races[Index].Line};
  case Scope::Directive:
    return {"", "", Run->TeamDirectives[Index].File,
            Run->TeamDirectives[Index].Line};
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
  case Scope::Race:
    return 0;
  case Scope::Directive: {
    std::optional<Subject> Region = owner(Scope::Region);
    return Region ? Region->coverage() : 0;
  }
  }
  llvm_unreachable("no such scope");
}

std::optional<unsigned> Subject::loop() const {
  return Kind == Scope::Loop ? std::optional<unsigned>(Index) : std::nullopt;
}

ArrayRef<unsigned> Subject::copies() const {
  auto KeyOf = [](const StaticLoop &Code) {
    return std::pair(StringRef(Code.File), Code.Line ? Code.Line : Code.Group);
  };
  if (Known->LoopsAt.empty())
    for (const auto &[Id, Each] : llvm::enumerate(Run->Loops))
      Known->LoopsAt[KeyOf(Each.Code)].push_back(Id);
  return Known->LoopsAt[KeyOf(Run->Loops[Index].Code)];
}

std::optional<Subject> Subject::owner(Scope Outer) const {
  if (Outer == Kind)
    return *this;
  if (Outer == Scope::Program)
    return other(Outer, 0);
  if (Kind == Scope::Directive) {
    std::optional<unsigned> Region = Run->TeamDirectives[Index].Region;
    return Region ? std::optional(other(Outer, *Region)) : std::nullopt;
  }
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
                           Parallel.Files.size(),
                           Run.Races.size(),
                           Run.TeamDirectives.size()};
  Subject Program = {&Run};
  std::vector<Subject> All;
  for (size_t Index = 0; Index < Counts[static_cast<size_t>(Kind)]; ++Index)
    if (Kind == Scope::Loop       ? Run.Loops[Index].isUserCode()
        : Kind == Scope::Function ? Run.Functions[Index].Category == "user"
                                  : true)
      All.push_back(Program.other(Kind, Index));
  return All;
}

bool isWithin(Scope Kind, Scope Outer) {
  return Outer == Kind || Outer == Scope::Program ||
         (Outer == Scope::Function && Kind == Scope::Loop) ||
         (Outer == Scope::Region && Kind == Scope::Directive);
}

const Metric *findMetric(Scope Kind, StringRef Name) {
  const Metric *Found = nullptr;
  for (const Metric &Each : allMetrics())
    if (Each.Name == Name && Each.isFor(Kind) && (!Found || Each.Of == Kind))
      Found = &Each;
  return Found;
}

} // namespace loopsmith::rules
