// The C and C++ front end.

#ifndef LOOPSMITH_ASSIST_C_PARSE_H
#define LOOPSMITH_ASSIST_C_PARSE_H

#include "assist/compiler/CompileCommand.h"
#include "assist/program/ProjectIndex.h"
#include "assist/program/SourceUnit.h"

namespace loopsmith::assist {

/// A file that does not compile fails with a SourceError, where Clang gives a
/// position.
Expected<std::unique_ptr<SourceUnit>> parseC(const CompileCommand &Command,
                                             ArrayRef<CompileCommand> Project,
                                             const Overlay &Changed,
                                             ProjectIndex *Index);

} // namespace loopsmith::assist

#endif
