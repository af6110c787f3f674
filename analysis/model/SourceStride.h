// What a loop's text tells of how far one source iteration goes.

#ifndef LOOPSMITH_ANALYSIS_MODEL_SOURCESTRIDE_H
#define LOOPSMITH_ANALYSIS_MODEL_SOURCESTRIDE_H

#include "support/Error.h"

namespace loopsmith {

struct SourceStride {
  /// The header steps by more than one or divides its bound, as compilers do
  /// when they unroll.
  bool LooksUnrolled = false;
  /// Some array is walked one number at a time.
  bool WalksByElement = false;
};

/// \p Words are those of one loop statement, from `for` or `do` to its end,
/// with each sign as a word of its own. Fortran's are in lower case, and ";"
/// ends its statements.
SourceStride readSourceStride(ArrayRef<StringRef> Words, bool IsFortran);

} // namespace loopsmith

#endif
