// Stands in for the front end in a build without Flang.

#include "assist/fortran/Parse.h"

namespace loopsmith::assist {

Expected<std::unique_ptr<SourceUnit>>
parseFortran(const CompileCommand &Command, ArrayRef<CompileCommand>,
             const Overlay &) {
  return failure("cannot rewrite '" + Command.File +
                 "': this Loopsmith was built without Flang; 'loopsmith "
                 "doctor' says how to add it");
}

std::vector<CompileCommand> findModuleSources(const CompileCommand &,
                                              ArrayRef<CompileCommand>) {
  return {};
}

} // namespace loopsmith::assist
