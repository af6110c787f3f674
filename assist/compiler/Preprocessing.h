// Joins the two steps of a build that runs the preprocessor by itself:
//
//     c++ -DN=4 -E a.cpp > a.2.cpp
//     c++ -O2 -c a.2.cpp             =>   c++ -O2 -c a.cpp -DN=4

#ifndef LOOPSMITH_ASSIST_COMPILER_PREPROCESSING_H
#define LOOPSMITH_ASSIST_COMPILER_PREPROCESSING_H

#include "assist/compiler/CompileCommand.h"

#include <set>

namespace loopsmith::assist {

/// The same compilation of \p File in place of the command's own source.
CompileCommand withSource(CompileCommand Command, const std::string &File);

/// The first line marker of a preprocessed file names its source. Commands that
/// only preprocess are then dropped. Returns the preprocessed files.
std::set<std::string> joinPreprocessing(std::vector<CompileCommand> &Commands);

} // namespace loopsmith::assist

#endif
