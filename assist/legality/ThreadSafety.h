// What keeps a loop from getting threads, apart from its dependences.

#ifndef LOOPSMITH_ASSIST_LEGALITY_THREADSAFETY_H
#define LOOPSMITH_ASSIST_LEGALITY_THREADSAFETY_H

#include "assist/legality/Proof.h"

namespace loopsmith::assist {

/// The most bytes of arrays that new threads may keep on their stacks.
constexpr int64_t MostOnThreadStack = 64 << 10;

/// About how many bytes \p Named takes. Absent unless that is a constant.
std::optional<int64_t> bytesOf(const Declared &Named);

/// Fails if \p Loop may not start a team where it stands, uses what each thread
/// has its own of, or may need more stack than a thread has.
Error requireThreadSafe(const Proof &In, const Node &Loop);

} // namespace loopsmith::assist

#endif
