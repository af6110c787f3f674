// Records in a node what a Fortran statement or expression reads, writes and
// risks.

#ifndef LOOPSMITH_ASSIST_FORTRAN_EFFECTS_H
#define LOOPSMITH_ASSIST_FORTRAN_EFFECTS_H

#include "assist/fortran/Values.h"

namespace loopsmith::assist::fortran {

/// What the walks of one nest share.
struct EffectState {
  const NestContext &Context;
  Nest &Result;
  Values &Model;
  /// The variables of the counted loops around the current point.
  std::map<const Entity *, SymbolId> Counters = {};
  /// At offsets in the file.
  std::vector<Text::Use> Uses = {};
  unsigned Spellings = 0;
  bool HasSideEffects = false;
};

/// \p Code is one statement or a part of one, and no jump. With \p Masked, it
/// may not happen when its node runs.
void recordEffects(EffectState &State, const Tree &Code, Node &Into,
                   bool Masked = false);

} // namespace loopsmith::assist::fortran

#endif
