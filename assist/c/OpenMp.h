// The OpenMP constructs of a compilation, as Clang's parser reads them.

#ifndef LOOPSMITH_ASSIST_C_OPENMP_H
#define LOOPSMITH_ASSIST_C_OPENMP_H

#include "assist/c/PragmaWords.h"

#include <map>

namespace clang {
class ASTContext;
} // namespace clang

namespace loopsmith::assist {

/// By the name of their file and by offset. Those that one use of a macro makes
/// share its offset. Their Names are empty.
using OpenMpConstructs =
    std::multimap<std::pair<std::string, size_t>, PragmaMeaning>;

OpenMpConstructs findOpenMpConstructs(clang::ASTContext &AST);

} // namespace loopsmith::assist

#endif
