#include "analysis/rules/Firing.h"

#include "analysis/experiment/WholeProgram.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::rules {

static std::optional<double> numberOf(const std::optional<Expression> &Formula,
                                      const Subject &Of, Reading &Into) {
  Value Found = Formula ? Formula->evaluate(Of, Into) : Value();
  const double *Number = std::get_if<double>(&Found);
  return Number ? std::optional(*Number) : std::nullopt;
}

static std::optional<double> overallGain(const Rule &Own, const Subject &Of,
                                         double Share, Reading &Into) {
  std::optional<double> Gain = numberOf(Own.Gain, Of, Into);
  if (!Gain || *Gain <= 0)
    return std::nullopt;
  return speedupFromSaving(timeSaved(Share, *Gain));
}

static Finding makeFinding(const Bottleneck &Own, const Subject &Of,
                           Reading Read) {
  Finding New;
  New.Rule = Own.Name;
  New.File = Of.place().File;
  New.Line = Of.place().Line;
  New.Loop = Of.loop();
  New.Subject = Of.Index;
  New.Message = Own.Message.fill(Of, Read);
  New.Advice = Own.Advice.fill(Of, Read);
  New.Coverage = std::clamp(
      numberOf(Own.Share, Of, Read).value_or(Of.coverage()), 0.0, 1.0);
  New.Speedup = overallGain(Own, Of, *New.Coverage, Read);
  New.IsMeasured = New.Speedup && Own.Gain->Reads &&
                   Own.Gain->Reads->From == Source::Variant;
  New.Evidence = std::move(Read.Evidence);
  return New;
}

std::vector<Finding> fireBottlenecks(const Experiment &Run,
                                     const RuleBase &Base) {
  std::vector<Finding> Findings;
  for (const Bottleneck &Each : Base.Bottlenecks) {
    std::set<unsigned> Groups;
    for (const Subject &Of : subjectsOf(Run, Each.Kind))
      if (Reading Read;
          Each.When.evaluate(Of, Read) == Value(true) &&
          (!Of.loop() || Groups.insert(Run.Loops[Of.Index].Code.Group).second))
        Findings.push_back(makeFinding(Each, Of, std::move(Read)));
  }
  return Findings;
}

static std::optional<Subject> subjectOf(const Subject &Program, Scope Kind,
                                        const Finding &Item) {
  const Experiment &Run = *Program.Run;
  if (Kind == Scope::Program)
    return Program;
  // A stored loop may have an issue that is named like a rule of another scope.
  if (Item.Loop && Kind != Scope::Loop)
    return std::nullopt;
  if (Item.Loop || Item.Subject)
    return Program.other(Kind, Item.Loop ? *Item.Loop : *Item.Subject);
  for (const Subject &Each : subjectsOf(Run, Kind))
    if (Each.place().File == Item.File && Each.place().Line == Item.Line &&
        (Kind != Scope::Wait ||
         Run.Parallel.WaitStates[Each.Index].Rule == Item.Rule))
      return Each;
  return std::nullopt;
}

/// Absent unless the rule holds and all its parameters are known.
static std::optional<Remedy> makeRemedy(const Solution &Own, const Subject &Of,
                                        double Share, Reading &Read) {
  if (Own.When.evaluate(Of, Read) != Value(true))
    return std::nullopt;
  Remedy Made = Own.Fixed;
  bool IsWhole = true;
  for (const Template &Each : Own.Apply)
    Made.Apply.push_back(Each.fill(Of, Read, &IsWhole));
  for (const Template &Each : Own.Flags) {
    std::string Line = Each.fill(Of, Read, &IsWhole);
    for (StringRef Word : llvm::split(Line, ' '))
      if (!Word.empty())
        Made.Flags.push_back(Word.str());
  }
  for (const auto &[Name, Each] : Own.Environment)
    Made.Environment[Name] = Each.fill(Of, Read, &IsWhole);
  Reading Optional;
  Made.Speedup = overallGain(Own, Of, Share, Optional);
  return IsWhole ? std::optional(Made) : std::nullopt;
}

std::vector<Remedy> findRemedies(const Subject &Program, const RuleBase &Base,
                                 const Finding &Item) {
  std::vector<Remedy> Remedies;
  Reading Unused;
  for (const Solution &Each : Base.Solutions)
    if (llvm::is_contained(Each.For, Item.Rule))
      if (std::optional<Subject> Of = subjectOf(Program, Each.Kind, Item))
        if (auto Made = makeRemedy(
                Each, *Of, Each.Always ? 1 : Item.Coverage.value_or(1), Unused))
          Remedies.push_back(std::move(*Made));
  llvm::stable_sort(Remedies,
                    [](auto &A, auto &B) { return A.Speedup > B.Speedup; });
  return Remedies;
}

std::vector<Remedy> findStandingRemedies(const Experiment &Run,
                                         const RuleBase &Base) {
  std::vector<Remedy> Remedies;
  Reading Unused;
  for (const Solution &Each : Base.Solutions)
    if (Each.Always)
      if (auto Made = makeRemedy(Each, {&Run, Scope::Program, 0}, 1, Unused))
        Remedies.push_back(std::move(*Made));
  return Remedies;
}

std::vector<Need> findNeeds(const Experiment &Run, const RuleBase &Base,
                            Source From) {
  std::vector<Need> Needs;
  for (const Bottleneck &Each : Base.Bottlenecks)
    for (const Subject &Of : subjectsOf(Run, Each.Kind)) {
      Reading Read;
      Value Holds = Each.When.evaluate(Of, Read);
      if (Holds == Value(false))
        continue;
      Each.Message.fill(Of, Read);
      numberOf(Each.Gain, Of, Read);
      if (Read.Missing.count(From))
        Needs.push_back({&Each, Of});
    }
  Subject Program = {&Run};
  for (const Finding &Item : Run.Findings)
    for (const Solution &Each : Base.Solutions) {
      std::optional<Subject> Of;
      if (llvm::is_contained(Each.For, Item.Rule))
        Of = subjectOf(Program, Each.Kind, Item);
      if (Reading Read;
          Of && !makeRemedy(Each, *Of, 1, Read) && Read.Missing.count(From))
        Needs.push_back({&Each, *Of});
    }
  return Needs;
}

std::set<unsigned> loopsFor(ArrayRef<Need> Needs) {
  std::set<unsigned> Loops;
  for (const Need &Each : Needs) {
    if (Each.Of.loop())
      Loops.insert(Each.Of.Index);
    if (Each.Of.Kind != Scope::Function)
      continue;
    // A function's calls are traced with its loops.
    const MeasuredFunction &Code = Each.Of.Run->Functions[Each.Of.Index];
    auto Hottest = llvm::find_if(Each.Of.Run->Loops, [&](auto &Loop) {
      return Loop.Code.FunctionAddress == Code.Address &&
             Loop.Code.Module == Code.Module;
    });
    if (Hottest != Each.Of.Run->Loops.end())
      Loops.insert(Hottest->Code.Id);
  }
  return Loops;
}

} // namespace loopsmith::rules
