#include "assist/optimize/search/SourceChanges.h"

#include "assist/advice/Chains.h"
#include "assist/edit/Diff.h"
#include "assist/optimize/search/Schedule.h"
#include "assist/rewrite/Languages.h"
#include "assist/rewrite/Project.h"
#include "assist/transforms/Specialize.h"

namespace loopsmith::assist {

Permissions permissionsFor(const OptimizeOptions &Options) {
  return {Options.Allowed &&
              (Options.Allowed->Relative > 0 || Options.Allowed->Absolute > 0),
          false, "a --tolerance above 0 allows it", Options.AssumesNoAlias,
          LargestStructuralValue};
}

Error checkDirectives(const rules::RuleBase &Rules) {
  for (const rules::Solution &Each : Rules.Solutions)
    for (auto [Text, Place] : llvm::zip(Each.Apply, Each.ApplyPlaces)) {
      std::string Example;
      for (const rules::Template::Field &Field : Text.Fields)
        Example += Field.Before +
                   (Field.Formula.Gives == rules::Type::Number ? "2" : "x");
      Example += Text.Rest;
      if (isSchedule(Example) && Each.Apply.size() == 1)
        continue;
      if (Error Failed = readDirective(Example).takeError())
        return llvm::make_error<rules::RuleError>(
            Place,
            StringRef(toString(std::move(Failed))).rsplit(" [").first.str());
    }
  return Error::success();
}

Expected<EditsByFile> rewriteAt(const Bench &Runner, const std::string &File,
                                unsigned Line, const Remedy &Asked) {
  std::optional<std::string> Text = Runner.Space.originalText(File);
  std::vector<CompileCommand> Commands = Runner.Builds.commandsFor(File);
  if (!Text || Commands.empty() || !Line)
    return failure("it is in no source of the project");
  auto Unit = parseSource(Commands[0], Runner.Builds.commands());
  if (!Unit)
    return Unit.takeError();
  if (isSchedule(Asked.Apply[0])) {
    Expected<Edit> Made =
        addSchedule(Asked.Apply[0], {File, Line}, *Text, **Unit, Runner.words(),
                    Runner.Options.Allowed.has_value());
    if (!Made)
      return Made.takeError();
    return EditsByFile{{File, {*Made}}};
  }
  RewriteJob Job;
  Job.Granted = permissionsFor(Runner.Options);
  Job.Commands = {Commands[0]};
  Job.Build = Runner.Builds.commands();
  if (Error Failed = planFor(**Unit, {File, Line}, Asked).moveInto(Job.Plan))
    return Failed;
  Expected<ProjectRewrite> Done = rewriteProject(Job);
  if (!Done)
    return Done.takeError();
  if (!Done->Refusals.empty())
    return failure(Done->Refusals[0].Cause);
  if (!Done->Warnings.empty())
    return failure(Done->Warnings[0].Cause);
  EditsByFile Edits;
  for (const auto &[Path, Own] : Done->Files) {
    if (Runner.Space.originalText(Path) != Own.Old)
      return failure("'" + Path + "' is generated, or outside the project");
    Edits[Path] = editsBetween(Own.Old, Own.New);
  }
  return Edits;
}

bool mergeEdits(EditsByFile &Edits, const EditsByFile &More,
                const EditsByFile &Kept) {
  EditsByFile Merged = Edits;
  for (const auto &[File, Own] : More) {
    std::vector<Edit> Others = Merged[File];
    if (Kept.count(File))
      llvm::append_range(Others, Kept.at(File));
    for (const Edit &New : Own) {
      if (llvm::any_of(Others, [&](const Edit &Old) {
            return Old.Begin == New.Begin && Old.Text == New.Text;
          }))
        continue;
      if (llvm::any_of(Others, [&](const Edit &Old) {
            return Old.Begin < New.End && New.Begin < Old.End;
          }))
        return false;
      Merged[File].push_back(New);
    }
    if (Merged[File].empty())
      Merged.erase(File);
  }
  Edits = std::move(Merged);
  return true;
}

} // namespace loopsmith::assist
