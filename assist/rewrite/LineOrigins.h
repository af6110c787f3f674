// Tells which line of the original a line of a patched file is, or is a copy
// of.

#ifndef LOOPSMITH_ASSIST_REWRITE_LINEORIGINS_H
#define LOOPSMITH_ASSIST_REWRITE_LINEORIGINS_H

#include "assist/edit/Edit.h"
#include "assist/program/SourceUnit.h"

#include <set>

namespace loopsmith::assist {

class LineOrigins {
public:
  struct Origin {
    /// 0 if there is none.
    unsigned Line = 0;
    /// The new line has nearly all of that one's text.
    bool IsWhole = false;
  };

  /// The texts must outlive this. \p Nests are the old lines of the loops that
  /// were rewritten. Those \p WithCode have machine code of their own, and so
  /// are the likelier origins.
  LineOrigins(StringRef Old, StringRef New, ArrayRef<LineRange> Nests,
              std::set<unsigned> WithCode);

  Origin originOf(unsigned NewLine);
  /// Whether a line has changed, or stands in a rewritten loop.
  bool isRewrittenOld(unsigned OldLine) const;
  bool isRewrittenNew(unsigned NewLine) const;
  /// Whether the patch has put a new line between two with these texts.
  bool isBetween(unsigned NewLine, StringRef Opening, StringRef Closing) const;
  /// What its line has to the left of \p Where.
  StringRef textBefore(const SourcePosition &Where, bool IsNew) const;

private:
  Origin mostSimilar(unsigned NewLine) const;

  std::vector<StringRef> OldLines, NewLines;
  std::vector<LineRange> Nests;
  std::set<unsigned> WithCode, KeptOld;
  /// The unchanged lines, from new to old.
  std::map<unsigned, unsigned> Kept;
  std::map<unsigned, Origin> Found;
};

/// The origin of a line of either version. A line of the original, or of a file
/// that the patch leaves alone, is its own.
LineOrigins::Origin originOf(const SourcePosition &Where, bool IsNew,
                             std::map<std::string, LineOrigins> &Origins);
/// The first position of \p Chain that a patch rewrites, or null. \p Origins
/// has the files that the patch changes.
const SourcePosition *
findRewritten(ArrayRef<SourcePosition> Chain, bool IsNew,
              const std::map<std::string, LineOrigins> &Origins);
/// The line of the original that this position is, or is a copy of.
std::optional<SourcePosition>
findRewrittenOrigin(ArrayRef<SourcePosition> Chain, bool IsNew,
                    std::map<std::string, LineOrigins> &Origins);

} // namespace loopsmith::assist

#endif
