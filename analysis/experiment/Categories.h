// What kind of work a function does, judged by its file and its name.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_CATEGORIES_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_CATEGORIES_H

#include "postlink/image/Image.h"

#include <map>

namespace loopsmith {

inline constexpr const char *CategoryNames[] = {
    "user",   "mpi",    "openmp", "pthread", "math",
    "memory", "string", "io",     "system",  "other"};

/// One of CategoryNames. A function with source lines is the user's, unless
/// its module is a known runtime library.
StringRef categorize(StringRef ModulePath, StringRef Symbol, bool HasSource);

/// Time there is mostly spent waiting for other threads or ranks.
inline bool isRuntimeCategory(StringRef Name) {
  return Name == "mpi" || Name == "openmp" || Name == "pthread";
}

/// The C library picks a version of memcpy, exp and the like for the CPU, and
/// a stripped one has no names for those. This gives them, by entry address,
/// if \p Library is one that our own process has loaded.
std::map<uint64_t, std::string> nameDispatchedFunctions(const Image &Library);

} // namespace loopsmith

#endif
