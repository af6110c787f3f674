// The memory that a region writes, in terms that hold before it starts. If that
// is put back, the region can run again from the same state.

#ifndef LOOPSMITH_ASSIST_LEGALITY_REGIONSTATE_H
#define LOOPSMITH_ASSIST_LEGALITY_REGIONSTATE_H

#include "assist/legality/Guard.h"
#include "assist/legality/Proof.h"

namespace loopsmith::assist {

struct StatePart {
  StorageId Target = 0;
  /// The variable, or in Fortran a component. Null for what a C pointer
  /// reaches.
  ExprPtr Object;
  std::string Name;
  /// Ranges of the slowest subscript. None if it is one element, or Whole.
  std::vector<Extent> Elements = {};
  /// For rows behind a table of pointers, or in a vector of vectors. Elements
  /// is then about each of them.
  std::optional<Extent> Rows = {};
  /// Of race::Trait.
  unsigned Traits = 0;
};

struct RegionState {
  /// The parts can be named only if it passes.
  Guard When;
  std::vector<StatePart> Parts = {};
};

/// Fails if the region has an effect that cannot be undone, or writes memory
/// that has no name. With \p IsSliced, the loop counters are not compared.
Expected<RegionState> findState(const Proof &In, bool IsSliced);

} // namespace loopsmith::assist

#endif
