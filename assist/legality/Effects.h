// Records in a node what an expression reads, writes and risks.

#ifndef LOOPSMITH_ASSIST_LEGALITY_EFFECTS_H
#define LOOPSMITH_ASSIST_LEGALITY_EFFECTS_H

#include "assist/legality/Reductions.h"
#include "assist/legality/ValueModel.h"

namespace loopsmith::assist {

/// What the walks over one tree share.
struct EffectState {
  ValueModel &Values;
  Analysis &Into;
  /// The places that are parts of reductions.
  Updates Marks = {};
  /// Accesses that only count as changes: those of code that is not understood.
  std::vector<Access> Clobbers = {};
  bool ChangesAnything = false;
};

struct EffectContext {
  /// It is printed from its parts, and not in the slots of some text.
  bool IsComposed = false;
  /// It may not happen when its node runs.
  bool Conditional = false;
  /// Its statement has no text that could be changed.
  bool InCallee = false;
};

void recordEffects(EffectState &State, const ExprPtr &Code, Node &Into,
                   EffectContext Context);

} // namespace loopsmith::assist

#endif
