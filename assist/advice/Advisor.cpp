#include "assist/advice/Advisor.h"

#include "analysis/experiment/SourceLoops.h"
#include "analysis/rules/Findings.h"
#include "assist/advice/Chains.h"
#include "assist/advice/RecordedCommands.h"
#include "assist/advice/Review.h"
#include "support/Files.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

constexpr double LeastCoverage = 0.02;

Expected<Advisor> Advisor::create(Experiment Run, const rules::RuleBase &Rules,
                                  bool Reassociate) {
  Advisor Made;
  Made.Build = recordedCommands(Run);
  std::vector<MeasuredSourceLoop> Hot = sourceLoopsOf(Run);
  llvm::erase_if(Hot, [](const MeasuredSourceLoop &Each) {
    const std::string &File = Each.Hottest->Code.File;
    return std::max(Each.Coverage, Each.Hottest->bodyCoverage()) <
               LeastCoverage ||
           !(isSource(File) || isCOrCxxHeader(File));
  });
  if (std::optional<StaleSource> Stale = findStaleSource(Run, Hot))
    return llvm::make_error<SourceError>(
        SourcePosition{Stale->File, Stale->Line, 1},
        "the file " + Stale->How +
            "; build and analyze the program again [stale-experiment]");
  std::set<std::string> Files;
  for (const MeasuredSourceLoop &Each : Hot) {
    // A header is read through a source that it was inlined into.
    std::string File = Each.Hottest->Code.File;
    for (const SourceFrame &Frame : Each.Hottest->Code.InlineChain)
      if (!isSource(File) && isSource(Frame.File))
        File = Frame.File;
    Files.insert(canonicalPath(File));
  }
  for (const std::string &File : Files) {
    auto Own = llvm::find_if(Made.Build,
                             [&](auto &Each) { return Each.File == File; });
    Made.Commands.push_back(Own != Made.Build.end()
                                ? *Own
                                : CompileCommand{Run.Directory, File, {""}});
  }
  Made.Run = std::move(Run);
  Made.Rules = &Rules;
  Made.Granted.Reassociate = Reassociate;
  return Made;
}

std::string describe(ArrayRef<Request> Steps) {
  return llvm::join(
      llvm::map_range(Steps, [](auto &Each) { return Each.What.str(); }), ", ");
}

namespace {

struct Option {
  const Finding *Cause;
  const Remedy *Solution;
};

} // namespace

/// By the index of each hot loop of \p Unit: its remedies, the best first.
static llvm::MapVector<size_t, std::vector<Option>>
listOptions(const Experiment &Run, const SourceUnit &Unit, bool MayRound) {
  llvm::MapVector<size_t, std::vector<Option>> ByLoop;
  for (const Finding &Item : Run.Findings)
    if (std::optional<size_t> Loop = Item.Loop && Item.Coverage >= LeastCoverage
                                         ? loopAt(Unit, Item.File, Item.Line)
                                         : std::nullopt)
      for (const Remedy &Each : Item.Remedies)
        if (MayRound || !Each.MayRound)
          ByLoop[*Loop].push_back({&Item, &Each});
  for (auto &[Loop, Options] : ByLoop)
    llvm::stable_sort(Options, [](const Option &A, const Option &B) {
      return A.Solution->Gain > B.Solution->Gain;
    });
  return ByLoop;
}

/// The nest of the last of \p Requests, after all of them.
static NestRewrite outcomeOf(const SourceUnit &Unit, ArrayRef<Request> Requests,
                             const Permissions &Granted) {
  const SourcePosition &Subject = Requests.back().Subject;
  for (NestRewrite &Nest : rewriteUnit(Unit, Requests, Granted))
    if (Nest.Position.File == Subject.File &&
        LineRange{Nest.Position.Line, Nest.LastLine}.contains(Subject.Line))
      return std::move(Nest);
  return {};
}

void Advisor::advise(const SourceUnit &Unit, std::vector<Request> &Requests,
                     llvm::function_ref<bool(const Suggestion &)> Take) {
  for (Request Earlier : Taken) {
    Earlier.Loop = loopAt(Unit, Earlier.Subject.File, Earlier.Subject.Line);
    if (Earlier.Loop)
      Requests.push_back(Earlier);
  }
  describeLoops(Unit, Run);
  drawFindings(Run, *Rules);
  std::set<std::pair<size_t, std::string>> Offered;
  // Returns whether the loop has got a directive.
  auto Offer = [&](const Chain &Own, const Finding &Cause) {
    if (!Offered.emplace(*Own.Steps[0].Loop, describe(Own.Steps)).second)
      return false;
    size_t Before = Requests.size();
    llvm::append_range(Requests, Own.Steps);
    Suggestion Made{Own.Steps,
                    llvm::formatv("{0:p0} of the time; {1} [{2}]",
                                  *Cause.Coverage, Cause.Message, Cause.Rule),
                    outcomeOf(Unit, Requests, Granted)};
    if (!Take(Made) || Made.Outcome.Refusal) {
      Requests.resize(Before);
      return false;
    }
    llvm::append_range(Taken, Own.Steps);
    for (const SourceLoop &Each : Unit.loops())
      if (Each.Position.File == Own.Steps[0].Subject.File && Own.Lines &&
          Own.Lines->contains(Each.Position.Line))
        Advised.insert(Each.Position);
    return true;
  };
  for (const auto &[Loop, Options] :
       listOptions(Run, Unit, Granted.Reassociate))
    if (Advised.insert(Unit.loops()[Loop].Position).second)
      (void)llvm::any_of(Options, [&, Loop = Loop](const Option &Each) {
        return llvm::any_of(
            chainsFor(Unit, Loop, *Each.Solution),
            [&](const Chain &Own) { return Offer(Own, *Each.Cause); });
      });
}

} // namespace loopsmith::assist
