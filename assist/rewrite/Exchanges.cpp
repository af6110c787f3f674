#include "assist/rewrite/Exchanges.h"

#include "assist/rewrite/Languages.h"
#include "assist/transforms/OverlapMessages.h"
#include "assist/transforms/Transformation.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

/// Of all the compilations that are known. \p Unit is that of \p Command.
static MpiUsage usageOf(const RewriteJob &Job, const CompileCommand &Command,
                        const SourceUnit &Unit) {
  MpiUsage Found = Unit.mpiUsage();
  ArrayRef<CompileCommand> Program =
      Job.Build.empty() ? Job.Commands : Job.Build;
  for (const CompileCommand &Each : Program) {
    if (Each.File == Command.File)
      continue;
    if (auto Other = llvm::expectedToOptional(parseSource(Each, Program)))
      Found.merge((*Other)->mpiUsage());
    else
      Found.addUnknown("a file that cannot be read", {Each.File, 1, 1});
  }
  return Found;
}

static Error rewrite(const SourceUnit &Unit, const Request &Asked,
                     const MpiUsage &Program, const Permissions &Granted,
                     ArrayRef<NestRewrite> Others, NestRewrite &Into) {
  if (Error Failed = requireNoArguments(Asked.What))
    return Failed;
  Expected<std::unique_ptr<SourceRegion>> Calls =
      Unit.exchangeAt(Asked.Subject);
  if (!Calls)
    return Calls.takeError();
  Into.LastLine = (*Calls)->lastLine();
  for (const NestRewrite &Other : Others)
    if (Other.Position.File == Into.Position.File &&
        Other.Position.Line <= Into.LastLine &&
        Into.Position.Line <= Other.LastLine)
      return refuse(Rule::CannotOverlap,
                    "the code on line " + Twine(Other.Position.Line) +
                        " is to be rewritten too; do that in a run of its own");
  Expected<Rewrite> Changed =
      overlap((*Calls)->region(), Program, Granted.AssumeSafe);
  if (!Changed)
    return Changed.takeError();
  Into.Overruled = Changed->Overruled;
  return (*Calls)->render(*Changed).moveInto(Into.Edits);
}

void rewriteExchanges(const RewriteJob &Job, const CompileCommand &Command,
                      const SourceUnit &Unit, ArrayRef<Request> Requests,
                      std::vector<NestRewrite> &Nests) {
  std::optional<MpiUsage> Program;
  for (const Request &Asked : Requests) {
    if (Asked.What.Name != "overlap" ||
        llvm::any_of(Nests, [&](const NestRewrite &Each) {
          return Each.Requests[0].What.Name == "overlap" &&
                 Each.Position.File == Asked.Subject.File &&
                 LineRange{Each.Position.Line, Each.LastLine}.contains(
                     Asked.Subject.Line);
        }))
      continue;
    NestRewrite Made{Asked.Subject, Asked.Subject.Line, {Asked}};
    // It must differ from the key of a loop that starts there.
    Made.Position.Column = 0;
    if (!Program)
      Program = usageOf(Job, Command, Unit);
    if (Error Failed = rewrite(Unit, Asked, *Program, Job.Granted, Nests, Made))
      Made.Refusal = {Asked.Origin,
                      "cannot apply overlap: " + toString(std::move(Failed))};
    Nests.push_back(std::move(Made));
  }
}

} // namespace loopsmith::assist
