// Lets a loop that calls simple functions have variants.

#ifndef LOOPSMITH_POSTLINK_VARIANTS_INLINECALLS_H
#define LOOPSMITH_POSTLINK_VARIANTS_INLINECALLS_H

#include "postlink/loops/DecodedFunction.h"

#include <set>

namespace loopsmith {

/// In the blocks of \p Loop, puts the instructions of each function that has no
/// jump in the place of its call, and makes a call of a pure math function one
/// instruction of arithmetic. Returns whether there was either.
bool inlineCalls(DecodedFunction &Code, unsigned Loop);

/// The math functions that \p Code calls, also through their vector forms. They
/// are pure only if nothing replaces them when the program is loaded.
std::set<StringRef> findMathCallees(const Image &Binary,
                                    ArrayRef<Instruction> Code);

/// Whether \p Call is a direct one of a pure math function or of a function
/// with no jump or call. Nothing throws there, and no probe asks for the
/// caller.
bool callsPlainLeaf(const Image &Binary, const Instruction &Call);

} // namespace loopsmith

#endif
