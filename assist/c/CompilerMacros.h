// Gives the user's files the predefined macros of the build's compiler.

#ifndef LOOPSMITH_ASSIST_C_COMPILERMACROS_H
#define LOOPSMITH_ASSIST_C_COMPILERMACROS_H

#include <map>
#include <string>

namespace clang {
class Preprocessor;
} // namespace clang

namespace loopsmith::assist {

/// Call before the main file is entered. \p Macros are as in Compiler::Macros.
void useCompilerMacros(clang::Preprocessor &Source,
                       const std::map<std::string, std::string> &Macros);

} // namespace loopsmith::assist

#endif
