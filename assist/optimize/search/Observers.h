// A setting can leave one run's results alone, and still change what the
// program does on another input. This finds code that could notice a setting.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_OBSERVERS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_OBSERVERS_H

#include "assist/optimize/workspace/Builder.h"
#include "assist/optimize/workspace/SourceWords.h"

namespace loopsmith::assist {

/// As in "solver.c:12 uses errno, which -fno-math-errno affects".
std::optional<std::string> findObserver(const Settings &With,
                                        ArrayRef<CompileCommand> Commands,
                                        const SourceWords &Code);

} // namespace loopsmith::assist

#endif
