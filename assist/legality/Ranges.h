// Limits of an expression over a domain, simple enough to test before the
// region.

#ifndef LOOPSMITH_ASSIST_LEGALITY_RANGES_H
#define LOOPSMITH_ASSIST_LEGALITY_RANGES_H

#include "assist/legality/Sites.h"

namespace loopsmith::assist {

/// A value, free of loop variables, that \p Value never exceeds in \p Where.
/// The signs of strides that this relies on are added to the guard.
Expected<Polynomial> upperLimit(Proof &In, Polynomial Value,
                                const Domain &Where);
Expected<Polynomial> lowerLimit(Proof &In, const Polynomial &Value,
                                const Domain &Where);

/// Whether \p NonNegative is proved for all of \p Where.
bool holdsThroughout(const Proof &In, const Polynomial &NonNegative,
                     const Domain &Where);
/// Proves that, or else tests it.
Error requireThroughout(Proof &In, const Polynomial &NonNegative,
                        const Domain &Where);

/// Proves, or else tests, all that the model assumes at or below \p Top.
Error requireAssumptions(Proof &In, const Node &Top);

/// Proves, or else tests, that \p Value does not pass the end of the signed
/// integers of \p Bits that is on the side of \p Sign.
Error requireWithinType(Proof &In, const Polynomial &Value, unsigned Bits,
                        int Sign, const Domain &Where);
/// The same on both sides, for each step of computing \p Sum.
Error requireNoOverflow(Proof &In, const Polynomial &Sum, unsigned Bits,
                        const Domain &Where);

/// Tests that \p Loop runs at least once.
Error requireNonEmpty(Proof &In, const Node &Loop);

} // namespace loopsmith::assist

#endif
