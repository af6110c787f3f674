// What, anywhere in a program, keeps its loops from getting threads.

#ifndef LOOPSMITH_ASSIST_REWRITE_THREADOBSTACLES_H
#define LOOPSMITH_ASSIST_REWRITE_THREADOBSTACLES_H

#include "assist/compiler/CompileCommand.h"

namespace loopsmith::assist {

/// Each thread has its own rounding mode and exception flags. Gives a sentence
/// if a source of \p Program sets or reads those, and else nothing.
std::string findThreadObstacle(ArrayRef<CompileCommand> Program);

} // namespace loopsmith::assist

#endif
