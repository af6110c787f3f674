#include "assist/rewrite/Languages.h"

#include "assist/c/Parse.h"
#include "assist/fortran/Parse.h"

namespace loopsmith::assist {

Expected<std::unique_ptr<SourceUnit>>
parseSource(const CompileCommand &Command, ArrayRef<CompileCommand> Project,
            const Overlay &Changed) {
  if (!isFortranSource(Command.File))
    return parseC(Command, Changed);
  std::vector<std::string> Others;
  for (const CompileCommand &Each : Project)
    Others.push_back(Each.File);
  return parseFortran(Command.File, Command.Directory, Command.Words, Others,
                      Changed);
}

} // namespace loopsmith::assist
