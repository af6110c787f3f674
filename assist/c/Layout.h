// How a file lays out its lines.

#ifndef LOOPSMITH_ASSIST_C_LAYOUT_H
#define LOOPSMITH_ASSIST_C_LAYOUT_H

#include "support/Error.h"

#include <string>

namespace loopsmith::assist {

struct Layout {
  std::string Newline = "\n";
  /// Columns per level. A tab is eight.
  int Unit = 2;
  bool Tabs = false;
  /// The most columns for a line of new code.
  int Width = 80;

  static int widthOf(StringRef Indentation);
  std::string indentation(int Columns) const;
  /// A line break, then the indentation.
  std::string lineAt(int Columns) const {
    return Newline + indentation(Columns);
  }
};

/// Indents all lines of \p Text but the first by \p Columns more.
std::string shiftLines(StringRef Text, int Columns, const Layout &Style);
/// \p Prefix and \p Items, on as many lines as they need. The first line stands
/// at \p Indent, which it does not include.
std::string fillLines(StringRef Prefix, ArrayRef<std::string> Items,
                      StringRef Separator, int Indent, const Layout &Style);

/// Stands in FileText::code() for each byte that a rewrite leaves out.
constexpr char Mask = '\1';
std::string withoutMasks(StringRef Text);

} // namespace loopsmith::assist

#endif
