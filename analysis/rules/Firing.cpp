#include "analysis/rules/Firing.h"

#include "analysis/experiment/WholeProgram.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::rules {

/// An issue is a finding too if its source loop has this share of the time, and
/// the run has so many samples.
constexpr double NotableLoop = 0.01;
constexpr uint64_t FewestSamples = 100;

static std::optional<double> numberOf(const std::optional<Expression> &Formula,
                                      const Subject &Of, Reading &Into) {
  return Formula ? Formula->number(Of, Into) : std::nullopt;
}

/// The speedup of the time that \p Own concerns, as far as the memory allows.
static std::optional<double> localGain(const Rule &Own,
                                       const std::optional<Expression> &Formula,
                                       const Subject &Of, Reading &Into) {
  std::optional<double> Gain = numberOf(Formula, Of, Into);
  if (!Gain || *Gain <= 0)
    return std::nullopt;
  if (Of.loop() && !Own.SavesTraffic)
    if (auto Limit = findMemoryLimit(*Of.Run, Of.Run->Loops[Of.Index]))
      return std::min(*Gain, *Limit);
  return Gain;
}

static std::optional<double> overall(std::optional<double> Gain, double Share) {
  return Gain ? std::optional(speedupFromSaving(timeSaved(Share, *Gain)))
              : std::nullopt;
}

static Finding makeFinding(const Bottleneck &Own, const Subject &Of,
                           Reading Read) {
  Finding New;
  SourcePlace Place = Of.place();
  New.Rule = Own.Name;
  New.File = Place.File;
  New.Line = Place.Line;
  New.Loop = Of.loop();
  New.Subject = Of.Index;
  New.Message = Own.Message.fill(Of, Read);
  if (!New.Loop && !Place.Line && !Place.Function.empty())
    New.Message = "in " + describePlace(Place) + ", " + New.Message;
  New.Advice = Own.Advice.fill(Of, Read);
  double Share = std::clamp(
      numberOf(Own.Share, Of, Read)
          .value_or(Own.Issue ? Of.sumOverCopies(&MeasuredLoop::Coverage)
                              : Of.coverage()),
      0.0, 1.0);
  New.Coverage = Share;
  New.Seconds = numberOf(Own.Seconds, Of, Read);
  New.Speedup = overall(localGain(Own, Own.Gain, Of, Read), Share);
  New.IsMeasured = New.Speedup && Own.Gain->Reads &&
                   Own.Gain->Reads->From == Source::Variant;
  New.Ceiling = overall(localGain(Own, Own.Ceiling, Of, Read), Share);
  New.Evidence = std::move(Read.Evidence);
  Reading Unused;
  New.Priority = numberOf(Own.Priority, Of, Unused).value_or(0);
  return New;
}

static bool isNotable(const Subject &Loop) {
  return Loop.isSourceOnly() ||
         (Loop.Run->Samples >= FewestSamples &&
          Loop.sumOverCopies(&MeasuredLoop::bodyCoverage) >= NotableLoop);
}

/// Of a source loop's machine loops, only the hottest speaks for it. A
/// remainder loop is scalar and short on purpose, so it speaks only of that.
static std::optional<Finding> fireIssue(const Bottleneck &Own,
                                        const Subject &Of) {
  const MeasuredLoop &Loop = Of.Run->Loops[Of.Index];
  auto Issue = llvm::find_if(Loop.Code.Issues, [&](const LoopIssue &Each) {
    return Each.Rule == Own.Name;
  });
  if (Issue == Loop.Code.Issues.end() || !isNotable(Of))
    return std::nullopt;
  bool IsOfRemainder = StringRef(Own.Name).starts_with("peel-tail");
  for (unsigned Id : Of.copies())
    if (const MeasuredLoop &Other = Of.Run->Loops[Id];
        Other.isRemainder() == Loop.isRemainder() &&
        Other.Coverage > Loop.Coverage)
      return std::nullopt;
  if (Loop.isRemainder() && (!IsOfRemainder || Loop.Coverage < NotableLoop))
    return std::nullopt;
  Reading Read;
  Own.When.evaluate(Of, Read);
  Finding New = makeFinding(Own, Of, std::move(Read));
  New.Message = Issue->Message;
  New.Advice = Issue->Advice;
  return New;
}

std::vector<Finding> fireBottlenecks(const Experiment &Run,
                                     const RuleBase &Base, bool OfProgram) {
  std::vector<Finding> Findings;
  for (const Bottleneck &Each : Base.Bottlenecks) {
    if ((Each.Kind == Scope::Program) != OfProgram)
      continue;
    std::set<unsigned> SourceLoops;
    for (const Subject &Of : subjectsOf(Run, Each.Kind)) {
      std::optional<Finding> New;
      if (Each.Issue)
        New = fireIssue(Each, Of);
      else if (Reading Read; Each.When.evaluate(Of, Read) == Value(true))
        New = makeFinding(Each, Of, std::move(Read));
      if (New && (!Of.loop() || SourceLoops.insert(Of.copies()[0]).second))
        Findings.push_back(std::move(*New));
    }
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
  Made.Advice = Own.Advice.fill(Of, Optional);
  Made.Gain = localGain(Own, Own.Gain, Of, Optional);
  Made.Speedup = overall(Made.Gain, Share);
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
  llvm::stable_sort(Remedies, [](auto &A, auto &B) { return A.Gain > B.Gain; });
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
      if (Each.IsPassive || Each.When.evaluate(Of, Read) == Value(false))
        continue;
      Each.Message.fill(Of, Read);
      numberOf(Each.Gain, Of, Read);
      numberOf(Each.Ceiling, Of, Read);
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
