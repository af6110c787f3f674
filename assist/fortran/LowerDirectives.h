// Reads the directives between the statements of a procedure.

#ifndef LOOPSMITH_ASSIST_FORTRAN_LOWERDIRECTIVES_H
#define LOOPSMITH_ASSIST_FORTRAN_LOWERDIRECTIVES_H

#include "assist/fortran/Subprogram.h"
#include "assist/program/Pragma.h"

namespace loopsmith::assist::fortran {

struct PlacedDirective {
  Pragma Is;
  /// With those of a condition that holds nothing else.
  LineRange Lines;
  /// Those of its name, without an END.
  std::vector<std::string> Words = {};
  enum { ForStatement, Alone, Opens, Ends } Role = ForStatement;
  /// For one that ends a construct: that is a loop's.
  bool EndsLoop = false;
};

/// Those in \p Gap, which has no statement that Flang has read.
std::vector<PlacedDirective> readDirectives(const Subprogram &Owner,
                                            LineRange Gap);

/// For a directive that a macro or an included file may make, on or in \p
/// Lines.
std::optional<Pragma> hiddenDirectiveIn(const ParsedFile &File,
                                        LineRange Lines);

} // namespace loopsmith::assist::fortran

#endif
