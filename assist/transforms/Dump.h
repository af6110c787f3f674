// What the analyses know of a loop, as text.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_DUMP_H
#define LOOPSMITH_ASSIST_TRANSFORMS_DUMP_H

#include "assist/program/SourceUnit.h"

namespace loopsmith::assist {

/// Whole lines, each indented. docs/legality.md describes them.
std::string dumpLoop(const SourceUnit &Unit, size_t Loop);

} // namespace loopsmith::assist

#endif
