// A guard as C. It computes in 64 bits.

#ifndef LOOPSMITH_ASSIST_C_GUARDTEXT_H
#define LOOPSMITH_ASSIST_C_GUARDTEXT_H

#include "assist/c/Layout.h"
#include "assist/legality/Guard.h"
#include "assist/legality/Region.h"

namespace loopsmith::assist {

/// The operands of the guard's `&&`.
std::vector<std::string> printGuard(const Region &Source, const Guard &When,
                                    StringRef DisjointMacro);
/// The same for some of its tests.
std::vector<std::string> printTests(const Region &Source,
                                    ArrayRef<Guard::Test> Rest);

/// The definitions of the macros that the guard uses. \p Wide is the type of 64
/// bits. With \p MayExist, the first may be defined already.
std::vector<std::string> defineMacros(const Guard &When, StringRef Name,
                                      StringRef Wide, bool MayExist,
                                      const Layout &Style);

} // namespace loopsmith::assist

#endif
