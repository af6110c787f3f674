// Turns the pragmas of a file into those of the typed tree.

#ifndef LOOPSMITH_ASSIST_C_LOWERPRAGMAS_H
#define LOOPSMITH_ASSIST_C_LOWERPRAGMAS_H

#include "assist/c/FileText.h"
#include "assist/program/Pragma.h"

namespace loopsmith::assist {

/// The lines of a conditional section directly before \p Offset that holds only
/// pragmas for the next statement.
std::vector<const PreprocessorLine *> conditionalPragmas(const FileText &File,
                                                         size_t Offset);

struct BoundPragma {
  Pragma Is;
  /// Its lines, with those of a condition around it. Empty if a macro makes it.
  Span Lines;
  /// It is about no statement.
  bool StandsAlone = false;
};

/// Those between the token at \p Offset and the one before it, in order.
std::vector<BoundPragma> pragmasBefore(const FileText &File, size_t Offset);

} // namespace loopsmith::assist

#endif
