// Builds new OpenMP directives, and restates the user's.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_CONSTRUCTS_H
#define LOOPSMITH_ASSIST_TRANSFORMS_CONSTRUCTS_H

#include "assist/transforms/NewCode.h"

namespace loopsmith::assist {

/// \p Name is as in C: "parallel for". It is for the statement \p Near.
Pragma newDirective(const Region &Source, StringRef Name, const Stmt &Near);
/// A clause that lists \p Variables.
Clause listOf(StringRef Name, ArrayRef<VariablePtr> Variables,
              StringRef Argument = "");
/// A clause with \p Text in its parentheses.
Clause clauseOf(StringRef Name, StringRef Text);
/// A construct such as `master` around \p Statements; or with none, a directive
/// such as `barrier` that stands alone.
Stmt construct(Pragma Mark, std::vector<Stmt> Statements, const Stmt &Near);
Stmt construct(const Region &Source, StringRef Name,
               std::vector<Stmt> Statements, const Stmt &Near);
/// The user's directive \p Mark in a form whose name and clauses can be
/// changed.
Expected<Pragma> restate(const Pragma &Mark);
/// Takes \p Named out of the clauses of \p Mark, which has been restated.
void unlist(const Region &Source, Pragma &Mark, const Variable &Named);

/// Has the statement at \p Where, and those around it, printed in their long
/// form.
void dropShorthands(Version &In, Path Where);

} // namespace loopsmith::assist

#endif
