// The OpenMP and OpenACC directives of a file, as Flang parses them.

#ifndef LOOPSMITH_ASSIST_FORTRAN_PARALLELDIRECTIVES_H
#define LOOPSMITH_ASSIST_FORTRAN_PARALLELDIRECTIVES_H

#include "assist/fortran/Flang.h"
#include "assist/fortran/Macros.h"

namespace loopsmith::assist::fortran {

struct ParallelDirective {
  LineRange Lines;
  /// If not, it may be any directive.
  bool IsUnderstood = false;
  /// How many nested loops it binds. One that binds a statement has 1.
  unsigned Loops = 0;
  /// Named constants that may raise that number.
  std::vector<std::string> LoopsByName = {};
  bool Vectors = false, Workshare = false;
  /// It puts code on an accelerator.
  bool Offloads = false;
  /// The variables of the loops in its region are private to each thread.
  bool MakesPrivate = false;
  /// The last line of its region, or 0.
  unsigned RegionEnd = 0;
  /// The names in the expressions of its clauses.
  std::set<std::string> Reads = {};
};

/// Notes in each line what Flang made of it. The offsets of \p Syntax are those
/// of the text that Flang was given.
void markLines(const FlangSyntax &Syntax, SourceLines &Source);

/// Those of all builds; call it after markLines(). \p Parse takes a small
/// source in the file's form.
std::vector<ParallelDirective>
findDirectives(FlangSyntax &Syntax, SourceLines &Source, const Macros &Defined,
               llvm::function_ref<FlangSyntax(const SourceLines &)> Parse);

/// The lines that stand, in some build, between the statement on the line
/// \p Number and the one before it. That one's last line is among them, since
/// it may be an INCLUDE.
std::set<unsigned> linesAbove(const SourceLines &Source, unsigned Number);

} // namespace loopsmith::assist::fortran

#endif
