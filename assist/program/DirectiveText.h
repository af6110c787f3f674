// Spells the OpenMP directives that transformations write.

#ifndef LOOPSMITH_ASSIST_PROGRAM_DIRECTIVETEXT_H
#define LOOPSMITH_ASSIST_PROGRAM_DIRECTIVETEXT_H

#include "assist/program/Procedure.h"

namespace loopsmith::assist {

/// The variables that \p Code names and does not declare, each once, with the
/// name that a clause must give it.
std::vector<std::pair<VariablePtr, std::string>>
outerVariablesOf(const Stmt &Code);

/// The clauses of \p Mark, which stands on \p Code, as lines of at most \p
/// Width columns; the first has \p Used fewer. A team's directive also lists
/// the variables that its own clauses leave out. \p Keyword spells a clause's
/// name.
std::vector<std::string>
spellClauses(const Pragma &Mark, const Stmt &Code, const Semantics &Rules,
             size_t Used, size_t Width,
             llvm::function_ref<std::string(StringRef)> Keyword);

} // namespace loopsmith::assist

#endif
