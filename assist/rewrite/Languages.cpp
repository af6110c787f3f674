#include "assist/rewrite/Languages.h"

#include "assist/c/Parse.h"
#include "assist/fortran/Parse.h"

namespace loopsmith::assist {

Expected<std::unique_ptr<SourceUnit>>
parseSource(const CompileCommand &Command, ArrayRef<CompileCommand> Project,
            const Overlay &Changed) {
  if (!isFortranSource(Command.File))
    return parseC(Command, Project, Changed);
  return parseFortran(Command, Project, Changed);
}

} // namespace loopsmith::assist
