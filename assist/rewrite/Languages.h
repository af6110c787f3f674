// Chooses the front end for a file.

#ifndef LOOPSMITH_ASSIST_REWRITE_LANGUAGES_H
#define LOOPSMITH_ASSIST_REWRITE_LANGUAGES_H

#include "assist/compiler/CompileCommand.h"
#include "assist/program/ProjectIndex.h"
#include "assist/program/SourceUnit.h"

namespace loopsmith::assist {

/// \p Project tells where Fortran's modules may be. A file that does not
/// compile fails with a SourceError, where there is a position.
Expected<std::unique_ptr<SourceUnit>>
parseSource(const CompileCommand &Command, ArrayRef<CompileCommand> Project,
            const Overlay &Changed = {},
            std::shared_ptr<ProjectIndex> Index = nullptr);

/// Units that share it read each file of their callees only once.
std::shared_ptr<ProjectIndex> indexOf(ArrayRef<CompileCommand> Project,
                                      const Overlay &Changed);

} // namespace loopsmith::assist

#endif
