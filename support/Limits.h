// How large an input may be. docs/limits.md states these for users.

#ifndef LOOPSMITH_SUPPORT_LIMITS_H
#define LOOPSMITH_SUPPORT_LIMITS_H

#include <cstddef>

namespace loopsmith {

/// Any file that is read whole.
constexpr size_t MostFileBytes = size_t(2) << 30;
/// Options, plans and rules.
constexpr size_t MostYamlBytes = size_t(16) << 20;
constexpr unsigned DeepestYaml = 32, DeepestJson = 64;

} // namespace loopsmith

#endif
