// Keeps in a variable each array element that the copies in a jammed loop
// share, so that it is loaded once and stored once.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_SCALARREPLACEMENT_H
#define LOOPSMITH_ASSIST_TRANSFORMS_SCALARREPLACEMENT_H

#include "assist/legality/Version.h"

namespace loopsmith::assist {

/// Does what it can prove, and returns whether that is anything.
bool replaceScalars(Version &In);

/// The statements for the place of \p Loop, with each element that does not
/// move in a variable. None if there is no such element.
Expected<std::vector<Stmt>> withElementsHoisted(Version &In, const Node &Loop);

/// The innermost loops that hold the copies of an unroll-and-jam, last first.
std::vector<Path> jammedLoops(const Proof &In);
/// What replaceScalars() puts in the place of one: declarations, the loop and
/// stores. Empty if the loop stays as it is.
std::vector<Stmt> withSharedElements(Version &In, const Node &Loop);

} // namespace loopsmith::assist

#endif
