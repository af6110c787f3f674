#include "assist/advice/Trials.h"

#include "assist/advice/Chains.h"
#include "assist/rewrite/ProjectCheck.h"
#include "support/Files.h"
#include "support/Interrupt.h"

#include "assist/edit/Diff.h"
#include "llvm/Support/Regex.h"

namespace loopsmith::assist {

static std::vector<PlanEntry> planOf(const Chain &Own) {
  std::vector<PlanEntry> Plan;
  Plan.reserve(Own.Steps.size());
  for (const Request &Each : Own.Steps)
    Plan.push_back({Each.Origin,
                    Each.Subject.File,
                    Each.Subject.Line,
                    "",
                    "",
                    {{Each.What, Each.Origin, {}}}});
  return Plan;
}

static std::string keyOf(StringRef File, ArrayRef<PlacedDirective> Directives) {
  std::string Key = File.str();
  for (const PlacedDirective &Each : Directives)
    Key += "\n" + std::to_string(Each.Line) + Each.Text;
  return Key;
}

/// Whether a line that is put before the line of \p Loop would precede that
/// loop.
static bool startsItsLine(const SourcePosition &Loop) {
  static const llvm::Regex LabelOrName(
      "^[[:space:]]*[0-9]*[[:space:]]*([[:alnum:]_]+[[:space:]]*:[[:space:]]*)?"
      "$");
  std::string Text = llvm::expectedToOptional(readFile(Loop.File)).value_or("");
  std::vector<StringRef> Lines = splitLines(Text);
  StringRef Before = Loop.Line - 1 < Lines.size()
                         ? Lines[Loop.Line - 1].take_front(Loop.Column - 1)
                         : "";
  return isFortranSource(Loop.File) ? LabelOrName.match(Before)
                                    : Before.trim().empty();
}

void Trials::Trial::refuse(std::string Cause) {
  if (MayRound && !Rounds)
    Rounds = true;
  else
    Refusal = std::move(Cause);
}

RewriteJob Trials::jobFor(const Trial &Own) {
  RewriteJob Job;
  Job.Commands = {Own.In->Command};
  Job.Build = Sources.Build;
  Job.Granted.Reassociate = Own.Rounds;
  Job.Cache = &Cache;
  return Job;
}

/// \p Steps are those of its plan if they are all for loops, and else empty.
void Trials::prove(Trial &Own, ArrayRef<Request> Steps) {
  RewriteJob Job = jobFor(Own);
  std::string Cause;
  for (const NestRewrite &Nest : rewriteUnit(*Own.In->Unit, Steps, Job.Granted))
    if (Nest.Refusal)
      Cause = Nest.Refusal->Cause;
  if (Steps.empty()) {
    Job.Plan = Own.Plan;
    if (Expected<ProjectRewrite> Done = rewriteProject(Job); !Done)
      Cause = toString(Done.takeError());
    else if (!Done->Refusals.empty())
      Cause = Done->Refusals[0].Cause;
  }
  for (const Request &Each : Steps)
    if (Cause.empty() && !startsItsLine(Each.Subject))
      Cause = "'" + Each.What.str() + "' is legal, but the loop on line " +
              std::to_string(Each.Subject.Line) +
              " must first get a line of its own";
  if (Cause.empty())
    return;
  Own.refuse(Cause);
  if (Own.Refusal.empty())
    prove(Own, Steps);
}

rules::DirectiveTrial Trials::tryRemedy(const Finding &Item,
                                        const Remedy &Asked) {
  rules::DirectiveTrial Outcome;
  if (interruptSignal())
    return {{}, 0, 0, false, "the search for one was interrupted"};
  const ParsedSource &In = Sources.read(Item.File);
  if (!In.Unit) {
    Outcome.Obstacle =
        "its source could not be read: " + In.Problem +
        (In.FailedToParse ? "; give its build's compile_commands.json with -p"
                          : "");
    return Outcome;
  }
  const char *Prefix =
      isFortranSource(In.Command.File) ? "!$loopsmith " : "#pragma loopsmith ";
  auto Try = [&](ArrayRef<Request> Steps, ArrayRef<PlanEntry> Plan,
                 LineRange Lines) {
    std::vector<PlacedDirective> Directives;
    for (const PlanEntry &Each : Plan)
      Directives.push_back({Each.Line, Prefix + Each.Steps[0].What.str()});
    // Only a sum in an OpenMP loop rounds without its rule saying so.
    auto [Entry, IsNew] =
        Known.try_emplace(keyOf(Item.File, Directives),
                          Trial{&In, Plan, "", Asked.MayRound || !Item.Loop});
    Trial &Own = Entry->second;
    if (IsNew)
      prove(Own, Steps);
    if (Own.Refusal.empty())
      Outcome = {std::move(Directives), Lines.First, Lines.Last, Own.Rounds};
    else if (Outcome.Obstacle.empty())
      Outcome.Obstacle = Own.Refusal;
    return Own.Refusal.empty();
  };
  std::optional<size_t> Loop = loopAt(*In.Unit, Item.File, Item.Line);
  std::vector<Chain> Chains =
      Loop ? chainsFor(*In.Unit, *Loop, Asked) : std::vector<Chain>();
  for (const Chain &Each : Chains)
    if (Try(Each.Steps, planOf(Each),
            Each.Lines.value_or(LineRange{Item.Line, Item.Line})))
      return Outcome;
  if (Chains.empty() && !Asked.Apply.empty())
    if (auto Plan = llvm::expectedToOptional(
            planFor(*In.Unit, {canonicalPath(Item.File), Item.Line}, Asked)))
      Try({}, *Plan, {Item.Line, Item.Line});
  return Outcome;
}

/// The trials have one compilation and the same permissions. If they fail
/// together, each half is tried alone.
bool Trials::compile(ArrayRef<Trial *> Batch) {
  RewriteJob Job = jobFor(*Batch[0]);
  for (const Trial *Each : Batch)
    llvm::append_range(Job.Plan, Each->Plan);
  Expected<ProjectRewrite> Done = rewriteAndCheck(Job);
  std::string Cause = !Done                    ? toString(Done.takeError())
                      : Done->Refusals.empty() ? ""
                                               : Done->Refusals[0].Cause;
  if (!Cause.empty() && Batch.size() > 1 && !interruptSignal()) {
    bool FirstPasses = compile(Batch.take_front(Batch.size() / 2));
    return compile(Batch.drop_front(Batch.size() / 2)) && FirstPasses;
  }
  for (Trial *Each : Batch)
    if (Cause.empty())
      Each->IsConfirmed = true;
    else
      Each->refuse(Cause);
  return Cause.empty();
}

bool Trials::confirm(ArrayRef<Finding> Findings) {
  std::map<std::pair<std::string, bool>, std::vector<Trial *>> Batches;
  for (const Finding &Item : Findings) {
    if (Item.Directives.empty())
      continue;
    Trial &Own = Known.at(keyOf(Item.File, Item.Directives));
    if (Own.IsConfirmed)
      continue;
    if (auto &Batch = Batches[{Own.In->Command.File, Own.Rounds}];
        !llvm::is_contained(Batch, &Own))
      Batch.push_back(&Own);
  }
  bool AllPass = true;
  for (const auto &[Key, Batch] : Batches)
    AllPass &= compile(Batch);
  return AllPass;
}

} // namespace loopsmith::assist
