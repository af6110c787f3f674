// The intrinsic functions that patches call.

#ifndef LOOPSMITH_ASSIST_FORTRAN_PATCHINTRINSICS_H
#define LOOPSMITH_ASSIST_FORTRAN_PATCHINTRINSICS_H

#include "llvm/ADT/StringRef.h"

namespace loopsmith::assist::fortran {

/// What a program declares under these names matters even to a file that does
/// not mention them.
inline constexpr llvm::StringLiteral PatchIntrinsics[] = {
    "min",  "max",  "mod",  "kind",          "size",  "lbound",     "ubound",
    "int",  "huge", "abs",  "allocated",     "merge", "merge_bits", "transfer",
    "iand", "ior",  "ieor", "is_contiguous", "sqrt"};

} // namespace loopsmith::assist::fortran

#endif
