// How the number of iterations that a loop should expect gets to the plugin: on
// a line above the loop, or in a macro definition among the compiler's flags.
// That is the one kind of flag that every compiler accepts and every cache
// sees.

#ifndef LOOPSMITH_LLVM_PLUGIN_TRIPHINTS_H
#define LOOPSMITH_LLVM_PLUGIN_TRIPHINTS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <map>
#include <optional>
#include <string>

namespace loopsmith {

struct ExpectedTrips {
  uint64_t Mean = 0;
  std::optional<uint64_t> Max;
};

/// A file's name without its folder, in characters that no shell splits, and
/// the line of a loop.
using LoopKey = std::pair<std::string, unsigned>;
LoopKey loopKey(llvm::StringRef File, unsigned Line);

std::string encodeTripFlag(const std::map<LoopKey, ExpectedTrips> &Loops);
std::map<LoopKey, ExpectedTrips>
decodeTripFlags(llvm::ArrayRef<std::string> Words);

/// From `loopsmith loop_count(...)` in the directives and comments that stand
/// directly above a loop. The last of \p Lines is the one before it.
std::optional<ExpectedTrips>
readTripDirective(llvm::ArrayRef<llvm::StringRef> Lines);

} // namespace loopsmith

#endif
