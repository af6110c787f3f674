#include "assist/rewrite/ProjectCheck.h"

#include "assist/rewrite/CompiledCheck.h"
#include "support/Files.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

static CheckOptions optionsOf(const RewriteJob &Job) {
  CheckOptions Options;
  Options.ComparesRounding = !Job.Granted.Reassociate;
  Options.CompilerIsGuessed = Job.CompilerIsGuessed;
  Options.MakesConstants = false;
  Options.Cache = Job.Cache;
  Options.Progress = Job.Progress;
  return Options;
}

static bool makesConstants(const Directive &Step) {
  return Step.Name == "full_unroll" || Step.Name == "inline" ||
         (Step.Name == "specialize" &&
          llvm::any_of(Step.Arguments,
                       [](auto &Each) { return Each.Relation == "="; }));
}

/// The part that has \p Where, or else is nearest to it.
static const RewrittenPart *partToBlame(ArrayRef<RewrittenPart> Parts,
                                        const SourcePosition &Where) {
  auto Distance = [&](const RewrittenPart &Part) {
    return std::tuple(
        Part.File != Where.File, Part.Command.File != Where.File,
        std::max<int64_t>({0, int64_t(Part.Old.First) - Where.Line,
                           int64_t(Where.Line) - Part.Old.Last}));
  };
  const RewrittenPart *Nearest =
      llvm::min_element(Parts, [&](const auto &A, const auto &B) {
        return Distance(A) < Distance(B);
      });
  return Parts.empty() ? nullptr : Nearest;
}

/// Adds to the refusals of \p Rewritten. Returns whether \p Job has changed and
/// is worth another try.
static Expected<bool> checkProject(RewriteJob &Job, ProjectRewrite &Rewritten) {
  Overlay Changed;
  for (const auto &[File, Change] : Rewritten.Files)
    Changed[File] = Change.Unformatted;
  CheckOptions Options = optionsOf(Job);
  Options.Loose = Rewritten.Loose;
  for (const RewrittenPart &Part : Rewritten.Parts) {
    Options.Nests[Part.File].push_back(Part.Old);
    Options.MakesConstants |= llvm::any_of(Part.Steps, makesConstants);
    Options.StartsThreads |= llvm::any_of(
        Part.Steps, [](auto &Each) { return startsThreads(Each); });
  }
  Expected<CompiledCheck> Found = checkCompiledCode(
      Rewritten.Affected, Rewritten.Program, Changed, Options);
  if (!Found)
    return Found.takeError();
  std::set<const RewrittenPart *> Blamed;
  for (const CodeChange &Each : Found->Changes) {
    const RewrittenPart *Part = partToBlame(Rewritten.Parts, Each.Where);
    if (!Blamed.insert(Part).second)
      continue;
    Rewritten.Refusals.push_back(
        Part ? Diagnostic{Part->Origin, "cannot apply " +
                                            Part->Steps.back().str() + ": " +
                                            Each.cause()}
             : Diagnostic{{Each.Where.File, std::max(Each.Where.Line, 1U), 1},
                          Each.cause()});
  }
  Rewritten.Unchecked = std::move(Found->Unchecked);
  return !Job.Advise && tryOtherOrders(Found->Changes, Job.Orders);
}

Expected<ProjectRewrite> rewriteAndCheck(RewriteJob Job) {
  std::optional<ProjectRewrite> First;
  for (unsigned Round = 0; Round <= MostArgumentOrders; ++Round) {
    Expected<ProjectRewrite> Result = rewriteProject(Job);
    if (!Result || !Result->Refusals.empty())
      return Result;
    Expected<bool> GoesOn = checkProject(Job, *Result);
    if (!GoesOn)
      return GoesOn.takeError();
    if (Result->Refusals.empty())
      return Result;
    bool IsNew = !First || !llvm::equal(First->Files, Result->Files,
                                        [](auto &A, auto &B) {
                                          return A.second.New == B.second.New;
                                        });
    if (!First)
      First = std::move(*Result);
    if (!*GoesOn || !IsNew)
      break;
  }
  return std::move(*First);
}

Expected<std::optional<std::string>>
checkNest(const RewriteJob &Job, const NestRewrite &Nest, Overlay Changed) {
  const std::string &File = Nest.Position.File;
  if (!Changed.count(File))
    if (Error Failed = readFile(File).moveInto(Changed[File]))
      return Failed;
  Changed[File] = applyUnformatted(Changed[File], Nest.Edits);
  std::vector<CompileCommand> Affected = Job.Commands;
  if (isSource(File))
    llvm::erase_if(Affected, [&](auto &Each) { return Each.File != File; });
  CheckOptions Options = optionsOf(Job);
  Options.MakesConstants = llvm::any_of(
      Nest.Requests, [](auto &Each) { return makesConstants(Each.What); });
  Options.StartsThreads = startsThreads({{File, Nest.Edits}});
  Options.Nests[File] = {{Nest.Position.Line, Nest.LastLine}};
  Expected<CompiledCheck> Found = checkCompiledCode(
      Affected, Job.Build.empty() ? Job.Commands : Job.Build, Changed, Options);
  if (!Found)
    return Found.takeError();
  if (Found->Changes.empty())
    return std::nullopt;
  return "cannot apply " + Nest.Requests.back().What.str() + ": " +
         Found->Changes.front().cause();
}

} // namespace loopsmith::assist
