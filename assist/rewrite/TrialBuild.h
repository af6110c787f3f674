// Compiles sources as they are and as a patch would leave them, with the
// build's own compiler. It writes only in a scratch folder.

#ifndef LOOPSMITH_ASSIST_REWRITE_TRIALBUILD_H
#define LOOPSMITH_ASSIST_REWRITE_TRIALBUILD_H

#include "assist/compiler/CompileCommand.h"
#include "assist/edit/Edit.h"
#include "support/Files.h"

#include <set>

namespace loopsmith::assist {

class TrialBuild {
public:
  enum Side { Old, New };

  /// \p Commands are those that will be compiled, and \p Program tells where
  /// their Fortran modules come from.
  static Expected<TrialBuild> create(const Overlay &Changed,
                                     ArrayRef<CompileCommand> Commands,
                                     ArrayRef<CompileCommand> Program);

  /// Gives the path of an object file with debug information. \p Flags follow
  /// those of the command. An error holds what the compiler printed.
  Expected<std::string> compile(const CompileCommand &Command, Side Which,
                                ArrayRef<std::string> Flags = {});

  /// The user's path for one that an object file names.
  std::string sourcePath(const std::string &Compiled) const;

private:
  TrialBuild(ScratchDirectory Scratch, ArrayRef<CompileCommand> Program)
      : Scratch(std::move(Scratch)), Program(Program) {}

  std::string rootOf(Side Which) const;
  std::string folderOf(Side Which) const;
  Error run(const CompileCommand &Command, Side Which,
            ArrayRef<std::string> Words) const;
  bool makeModules(const CompileCommand &Command, Side Which);

  ScratchDirectory Scratch;
  std::vector<CompileCommand> Program;
  std::set<std::string> ChangedFiles;
  std::set<std::pair<Side, std::string>> Prepared;
  unsigned Objects = 0;
};

} // namespace loopsmith::assist

#endif
