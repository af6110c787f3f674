// Reads a Fortran file as its compile command would, with the modules that it
// uses taken from their sources, each under its own command.

#ifndef LOOPSMITH_ASSIST_FORTRAN_READING_H
#define LOOPSMITH_ASSIST_FORTRAN_READING_H

#include "assist/fortran/OtherBuilds.h"
#include "assist/fortran/ParallelDirectives.h"

#include <memory>

namespace loopsmith::assist::fortran {

struct ParsedFile : Settings {
  ParsedFile(SourceLines Source, Settings Flags)
      : Settings(std::move(Flags)), Source(std::move(Source)) {}

  SourceLines Source;
  /// It has the statements of `!$` lines and `D` lines, but no directive.
  Tree Top;
  std::deque<Entity> Entities;
  std::vector<ParallelDirective> Directives;
  OtherBuilds Builds;
  /// The files of the modules that declare its names.
  std::vector<CompileCommand> Modules;
  FileSearch *Files = nullptr;
  /// A module or an included file is missing, so an undeclared name may be
  /// anything.
  bool Incomplete = false;
  /// One of those, as in "the module 'mpi'".
  std::string Missing = "a module or an included file";
  /// The names of variables and COMMON blocks in THREADPRIVATE directives.
  std::set<std::string> ThreadPrivate;
  /// The rule and the cause, if nothing can be proved of the file.
  std::optional<std::pair<Rule, std::string>> Obstacle;
};

Error requireNoObstacle(const ParsedFile &File);

/// \p Files must outlive the result. What does not compile is a SourceError.
Expected<std::unique_ptr<ParsedFile>> readFortran(const CompileCommand &Command,
                                                  FileSearch &Files);

/// The same for a file whose calls alone matter. Only its syntax must be right.
Expected<std::unique_ptr<ParsedFile>> readCaller(const CompileCommand &Command,
                                                 FileSearch &Files);

} // namespace loopsmith::assist::fortran

#endif
