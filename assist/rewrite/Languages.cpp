#include "assist/rewrite/Languages.h"

#include "assist/c/Parse.h"
#include "assist/fortran/Parse.h"

namespace loopsmith::assist {

static Expected<std::unique_ptr<SourceUnit>>
parse(const CompileCommand &Command, ArrayRef<CompileCommand> Project,
      const Overlay &Changed, ProjectIndex &Index) {
  return (isFortranSource(Command.File) ? parseFortran : parseC)(
      Command, Project, Changed, &Index);
}

std::shared_ptr<ProjectIndex> indexOf(ArrayRef<CompileCommand> Project,
                                      const Overlay &Changed) {
  std::vector<std::string> Files;
  for (const CompileCommand &Each : Project)
    Files.push_back(Each.File);
  return std::make_shared<ProjectIndex>(
      std::move(Files), Changed,
      [Commands = Project.vec(),
       Changed](const std::string &File,
                ProjectIndex &Index) -> std::shared_ptr<const SourceUnit> {
        auto Own = llvm::find_if(Commands,
                                 [&](auto &Each) { return Each.File == File; });
        // Each of its compilations may define the procedure in its own way.
        if (llvm::any_of(Commands, [&](auto &Each) {
              return Each.File == File && Each.Words != Own->Words;
            }))
          return nullptr;
        return llvm::expectedToOptional(parse(*Own, Commands, Changed, Index))
            .value_or(nullptr);
      });
}

Expected<std::unique_ptr<SourceUnit>>
parseSource(const CompileCommand &Command, ArrayRef<CompileCommand> Project,
            const Overlay &Changed, std::shared_ptr<ProjectIndex> Index) {
  if (!Index)
    Index = indexOf(Project, Changed);
  Expected<std::unique_ptr<SourceUnit>> Unit =
      parse(Command, Project, Changed, *Index);
  if (Unit)
    (*Unit)->Others = std::move(Index);
  return Unit;
}

} // namespace loopsmith::assist
