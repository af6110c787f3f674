// Prints nodes as they were written, at a new indentation.

#ifndef LOOPSMITH_ASSIST_C_NODEPRINTER_H
#define LOOPSMITH_ASSIST_C_NODEPRINTER_H

#include "assist/c/CNest.h"

namespace loopsmith::assist {

/// Moves each line of \p Text but the first by \p Columns.
std::string shiftLines(StringRef Text, int Columns, const Layout &Style);

/// The lines of the nodes of a version's top, without the last line ending.
std::string printNodes(const Node &Top, int Indent, const Layout &Style);

/// \p Prefix and \p Items joined by \p Separator, in lines of at most 80
/// columns where they fit. The text starts at column \p Indent.
std::string fillLines(StringRef Prefix, ArrayRef<std::string> Items,
                      StringRef Separator, int Indent, const Layout &Style);

} // namespace loopsmith::assist

#endif
