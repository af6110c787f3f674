// Reads a Fortran file as its compile command would, with the modules that it
// uses taken from their sources.

#ifndef LOOPSMITH_ASSIST_FORTRAN_READING_H
#define LOOPSMITH_ASSIST_FORTRAN_READING_H

#include "assist/fortran/SourceLines.h"

#include <memory>

namespace loopsmith::assist::fortran {

enum class Compiler { Unknown, Flang, Gfortran, Intel };

struct ParsedFile {
  SourceLines Source;
  Tree Top = {};
  std::deque<Entity> Entities = {};
  /// The sources of the modules that it needs, each after those that it needs.
  std::vector<std::string> Modules = {};
  Compiler BuiltWith = Compiler::Unknown;
  unsigned VectorBits = 128;
  int IntegerKind = 4;
  /// The flags allow Fortran 2008.
  bool AllowsBlocks = true;
  /// A module or an included file is missing, so an undeclared name may be
  /// anything.
  bool Incomplete = false;
};

/// \p Words is the compiler's command line, and \p Others are the project's
/// other files; those beside this one are searched for modules too. What does
/// not compile is a SourceError.
Expected<std::unique_ptr<ParsedFile>> readFortran(const std::string &Path,
                                                  const std::string &Directory,
                                                  ArrayRef<std::string> Words,
                                                  ArrayRef<std::string> Others,
                                                  const Overlay &Changed);

} // namespace loopsmith::assist::fortran

#endif
