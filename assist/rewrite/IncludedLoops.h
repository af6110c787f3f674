// Loops in a file that Fortran includes. Its names mean what each including
// procedure makes them mean. So the includer is read with that text in the
// place of its INCLUDE line, and every inclusion must give the same edits.

#ifndef LOOPSMITH_ASSIST_REWRITE_INCLUDEDLOOPS_H
#define LOOPSMITH_ASSIST_REWRITE_INCLUDEDLOOPS_H

#include "assist/rewrite/Project.h"

namespace loopsmith::assist {

/// A compilation that is read with one included file as its own text.
class ExpandedUnit {
public:
  /// \p Included must have no obstacle.
  static Expected<ExpandedUnit> read(const CompileCommand &Command,
                                     const Inclusion &Included,
                                     ArrayRef<CompileCommand> Program,
                                     Overlay Changed);

  /// Whether a position of Unit is in the included text; and where it is there.
  bool isIncluded(const SourcePosition &Where) const;
  SourcePosition inIncludedFile(const SourcePosition &Where) const;
  /// The line of Unit for one of the included file.
  unsigned lineInUnit(unsigned Line) const { return Line + Lines.First - 1; }
  Edit inIncludedFile(Edit Change) const;
  /// With the numbers of the included file after each "line".
  std::string inIncludedFile(StringRef Message) const;

  std::unique_ptr<SourceUnit> Unit;
  /// The size of the included file.
  size_t Bytes = 0;

private:
  std::string File;
  LineRange Lines;
  /// What to add to an offset of Unit.
  ptrdiff_t Shift = 0;
};

struct IncludedRewrites {
  /// One for each inclusion of a nest.
  std::vector<std::pair<NestRewrite, CompileCommand>> Nests;
  std::map<SourcePosition, Edit> Removals;
  std::vector<Diagnostic> Refusals;
};

/// For the directives in \p File and the entries of the plan about it, in every
/// compilation that includes it.
Expected<IncludedRewrites> rewriteIncludedLoops(const RewriteJob &Job,
                                                const std::string &File,
                                                const Overlay &Changed);

} // namespace loopsmith::assist

#endif
