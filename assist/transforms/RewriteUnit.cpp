#include "assist/transforms/RewriteUnit.h"

#include "assist/transforms/Transforms.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

namespace {
struct Request {
  Step Action;
  SourcePosition Position;
};
} // namespace

static Expected<Step> stepOf(const SourceUnit &Unit,
                             const SourceDirective &Written) {
  if (!Written.OwnLine)
    return refuse("bad-directive", "a directive cannot come from _Pragma; "
                                   "write it as a #pragma line");
  Expected<Directive> What =
      parseDirective(Written.Text, Written.AssistSpelling);
  if (!What)
    return What.takeError();
  if (Error Failed = checkName(*What))
    return Failed;
  if (!Written.Loop)
    return refuse("bad-directive",
                  "'" + What->Name +
                      "' is not followed by a loop; move it to "
                      "the line before one");
  const SourcePosition &Loop = Unit.loops()[*Written.Loop].Position;
  return Step{std::move(*What), Loop.Line, Loop.Column};
}

static void rewriteNest(const SourceUnit &Unit, size_t Root,
                        ArrayRef<Request> Requests, UnitRewrite &Result) {
  auto Refuse = [&](const Request &Asked, Error Cause) {
    Result.Refusals.push_back(
        {Asked.Position, "cannot apply " + Asked.Action.What.str() + ": " +
                             toString(std::move(Cause))});
  };
  Expected<std::unique_ptr<SourceNest>> Source = Unit.nestAt(Root);
  if (!Source)
    return Refuse(Requests.front(), Source.takeError());
  Rewrite Changed((*Source)->nest());
  std::vector<Edit> Edits;
  for (const Request &Asked : Requests) {
    if (Error Failed = applyStep(Changed, Asked.Action))
      return Refuse(Asked, std::move(Failed));
    // Rendered after each step, so that a failure names the step to blame.
    if (Error Failed = (*Source)->render(Changed).moveInto(Edits))
      return Refuse(Asked, std::move(Failed));
  }
  llvm::append_range(Result.Edits[Unit.loops()[Root].Position.File], Edits);
}

UnitRewrite rewriteUnit(const SourceUnit &Unit) {
  std::set<size_t> Targets;
  for (const SourceDirective &Written : Unit.directives())
    if (Written.Loop)
      Targets.insert(*Written.Loop);

  UnitRewrite Result;
  std::map<size_t, std::vector<Request>> ByRoot;
  for (const SourceDirective &Written : Unit.directives()) {
    Expected<Step> Action = stepOf(Unit, Written);
    if (!Action) {
      Result.Refusals.push_back(
          {Written.Position, toString(Action.takeError())});
      continue;
    }
    size_t Root = *Written.Loop;
    for (auto Outer = Written.Loop; Outer; Outer = Unit.loops()[*Outer].Parent)
      if (Targets.count(*Outer))
        Root = *Outer;
    ByRoot[Root].push_back({std::move(*Action), Written.Position});
  }
  for (const auto &[Root, Requests] : ByRoot)
    rewriteNest(Unit, Root, Requests, Result);
  llvm::stable_sort(Result.Refusals, [](const Refusal &A, const Refusal &B) {
    return std::tie(A.Position.File, A.Position.Line) <
           std::tie(B.Position.File, B.Position.Line);
  });
  return Result;
}

} // namespace loopsmith::assist
