// Small changes to the code of a version, which several transformations make.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_EDITING_H
#define LOOPSMITH_ASSIST_TRANSFORMS_EDITING_H

#include "assist/legality/Version.h"

namespace loopsmith::assist {

/// The block that the statement at \p Where is directly in.
Block &blockOf(Version &In, const Path &Where);
/// Puts \p Statements in the place of the one at \p Where, with its comments
/// around them.
void replaceStmt(Version &In, const Path &Where, std::vector<Stmt> Statements);
/// \p Where, moved along its block.
Path advanced(Path Where, int By);
/// The place of a statement in the first block of that at \p Where.
Path inside(Path Where, unsigned Index);

/// \p Statements, in a scope of their own if they declare anything.
std::vector<Stmt> scoped(std::vector<Stmt> Statements);
/// Opens each such scope that is all of the body of a loop or a branch.
void dropLoneScopes(Version &In);
/// A branch that runs \p Statements if all of \p Values are non-negative.
Stmt when(const Region &Source, ArrayRef<Polynomial> Values,
          std::vector<Stmt> Statements);
/// For a second copy of a statement.
void dropComments(Stmt &Copy);
/// Adds \p By to \p Counter at and below \p Top.
void shiftCounter(Stmt &Top, const Variable &Counter, int64_t By);
/// Puts \p New for each use of \p Old at and below \p Top.
void replaceVariable(Stmt &Top, const Variable &Old, const ExprPtr &New);

/// Fails unless \p Loop is a counted loop whose head may be moved or repeated.
Error requireMovable(const Node &Loop);
/// Fails unless every use of \p Loop's variable can be spelled anew.
Error requireVisibleCounter(const Proof &In, const Node &Loop);
/// The expression of \p What, if it means the same element anywhere in the body
/// of \p Loop. Else null.
ExprPtr portableElement(const Node &Loop, const Access &What);

} // namespace loopsmith::assist

#endif
