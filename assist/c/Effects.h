// Records in a node what a C statement or expression reads, writes and risks.

#ifndef LOOPSMITH_ASSIST_C_EFFECTS_H
#define LOOPSMITH_ASSIST_C_EFFECTS_H

#include "assist/c/ValueModel.h"

namespace loopsmith::assist {

/// What the walks of one nest share.
struct EffectState {
  const NestContext &Context;
  Nest &Result;
  ValueModel &Model;
  /// The variables of the counted loops around the current point.
  std::map<const clang::VarDecl *, SymbolId> Counters = {};
  /// At offsets in the file.
  std::vector<Text::Use> Uses = {};
  /// The number of each element's spelling, by where it starts and ends.
  std::map<std::pair<size_t, size_t>, unsigned> Spellings = {};
  /// Code was seen that may write anything exposed.
  bool HasSideEffects = false;
  /// The line of a `break` out of the innermost counted loop.
  std::optional<unsigned> BreakLine = {};
};

void recordEffects(EffectState &State, const clang::Stmt &Code, Node &Into);

} // namespace loopsmith::assist

#endif
