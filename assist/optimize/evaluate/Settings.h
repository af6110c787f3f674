// From a remedy's flags, environment and compiler to a build's, and back to
// what the user is to set.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_SETTINGS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_SETTINGS_H

#include "assist/optimize/evaluate/WholeRuns.h"

namespace loopsmith::assist {

/// Fails if a program that it needs is not installed.
Expected<Settings> settingsFor(const Remedy &Asked,
                               ArrayRef<CompileCommand> Commands);

/// As the compiler is started under \p With. Flags are added at the end.
CompileCommand withSettings(CompileCommand Command, const Settings &With);

/// For the last change of \p After. Its gain is not filled in.
Share describeSettings(const Stage &After, ArrayRef<CompileCommand> Commands);

/// Whether Clang or flang compiles the first source.
bool usesLlvm(ArrayRef<CompileCommand> Commands);

} // namespace loopsmith::assist

#endif
