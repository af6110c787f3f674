// Notes the facts about symbols that only Flang knows. Legality is decided
// elsewhere.

#ifndef LOOPSMITH_ASSIST_FORTRAN_FLANGSYMBOLS_H
#define LOOPSMITH_ASSIST_FORTRAN_FLANGSYMBOLS_H

#include "assist/fortran/Tree.h"

#include <deque>

// NOLINTNEXTLINE(readability-identifier-naming)
namespace Fortran::semantics {
class Scope;
class Symbol;
} // namespace Fortran::semantics

namespace loopsmith::assist::fortran {

/// \p Category is one of Flang's.
Entity::Category categoryOf(int Category);

Entity describe(const Fortran::semantics::Symbol &Named);

/// Adds those for which Entity::Hides holds, in the scopes inside \p Around.
void addHidingNames(const Fortran::semantics::Scope &Around,
                    std::deque<Entity> &Entities);

} // namespace loopsmith::assist::fortran

#endif
