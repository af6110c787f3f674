// The Fortran front end.

#ifndef LOOPSMITH_ASSIST_FORTRAN_PARSE_H
#define LOOPSMITH_ASSIST_FORTRAN_PARSE_H

#include "assist/compiler/CompileCommand.h"
#include "assist/program/ProjectIndex.h"
#include "assist/program/SourceUnit.h"

namespace loopsmith::assist {

/// \p Project has the modules and the callers. Modules are searched for beside
/// the file too. What does not compile is a SourceError.
Expected<std::unique_ptr<SourceUnit>>
parseFortran(const CompileCommand &Command, ArrayRef<CompileCommand> Project,
             const Overlay &Changed, ProjectIndex *Index);

} // namespace loopsmith::assist

#endif
