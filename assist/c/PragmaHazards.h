// What the pragmas and preprocessor lines on, in and around a nest rule out.

#ifndef LOOPSMITH_ASSIST_C_PRAGMAHAZARDS_H
#define LOOPSMITH_ASSIST_C_PRAGMAHAZARDS_H

#include "assist/c/ValueModel.h"

namespace loopsmith::assist {

/// The lines of each `#if` before \p Offset that holds only pragmas for the
/// loop there. They go with each copy of the loop, as a plain pragma does.
std::vector<const PreprocessorLine *> conditionalPragmas(const FileText &File,
                                                         size_t Offset);

/// Whether an OpenMP or OpenACC directive stands in \p Part.
bool hasParallelPragma(const FileText &File, Span Part);

/// \p Whole is the text that a rewrite replaces, with the pragmas on the nest,
/// whose code starts at \p RootBegin.
void addPragmaHazards(const NestContext &Context, Span Whole, size_t RootBegin,
                      Nest &Model);

} // namespace loopsmith::assist

#endif
