// Heads that stand for a counter and some definitions:
//
//   for (auto &x : v)
//   for (long x_index = 0; ...; x_index++) { auto &x = v[x_index];
//
//   for (int k = k0, i = 0; i < n; i++, k++)
//   for (int i = 0; i < n; i++) { int k = k0 + i;
//
// The nest holds the long form. Where no transformation has touched it, the
// short one is written back.

#ifndef LOOPSMITH_ASSIST_C_SHORTHAND_H
#define LOOPSMITH_ASSIST_C_SHORTHAND_H

#include "assist/c/CountedLoop.h"
#include "assist/c/Effects.h"

namespace clang {
class CXXForRangeStmt;
} // namespace clang

namespace loopsmith::assist {

struct LongForm {
  Text Head;
  std::vector<Node> Definitions;
};

/// Fills in the control of \p Loop and binds its variable, if it can.
std::optional<LongForm> expandRange(EffectState &State,
                                    const clang::CXXForRangeStmt &Range,
                                    Node &Loop);

/// Whether the followers' first values stay valid throughout the loop.
bool canExpandFollowers(EffectState &State, const clang::ForStmt &For,
                        const CountedLoop &Counted);
/// Binds them. The head of \p Loop must have been read.
LongForm expandFollowers(EffectState &State, const clang::ForStmt &For,
                         const CountedLoop &Counted, const Node &Loop);

} // namespace loopsmith::assist

#endif
