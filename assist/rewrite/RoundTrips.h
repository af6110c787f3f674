// Finds where GCC may skip a rounding that the source asks for.
//
// Once GCC 12 has vectorized `(double)(float)x`, it takes the two conversions
// for a pair that cancels, and drops both. A rewrite changes what is
// vectorized, so it can bring that fault in or take it out. The vectorized code
// has no trace of the pair, so it is looked for in a build without vectors.

#ifndef LOOPSMITH_ASSIST_REWRITE_ROUNDTRIPS_H
#define LOOPSMITH_ASSIST_REWRITE_ROUNDTRIPS_H

#include "assist/rewrite/CompiledCheck.h"
#include "assist/rewrite/LineOrigins.h"
#include "assist/rewrite/ObjectFacts.h"

namespace loopsmith::assist {

/// Whether the rewritten lines have both vectors and conversions, before or
/// after the patch. If neither build converts, both dropped the same.
bool mayDropConversions(const ObjectFacts &Old, const ObjectFacts &New,
                        const std::map<std::string, LineOrigins> &Origins);

/// \p Scalar is of a build without vectors.
std::vector<CodeChange>
findRoundTrips(const ObjectFacts &Scalar, bool IsNew,
               std::map<std::string, LineOrigins> &Origins);

} // namespace loopsmith::assist

#endif
