// Compiles sources as they are and as a patch would leave them, with the
// build's own compiler. It writes only in a scratch folder.

#ifndef LOOPSMITH_ASSIST_REWRITE_TRIALBUILD_H
#define LOOPSMITH_ASSIST_REWRITE_TRIALBUILD_H

#include "assist/fortran/Sources.h"
#include "support/Files.h"
#include "support/Process.h"

#include <array>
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

  /// If set, Fortran's objects and module files are kept there. The sources
  /// that such an object names may be gone.
  ContentCache *Cache = nullptr;
  std::function<void(const Twine &)> Progress;

private:
  explicit TrialBuild(ScratchDirectory Scratch) : Scratch(std::move(Scratch)) {}

  std::string rootOf(Side Which) const;
  std::string folderOf(Side Which) const;
  std::vector<std::string> findModuleFiles(const FortranInputs &Inputs,
                                           StringRef Module, Side Which) const;
  std::optional<std::string> keyOf(const CompileCommand &Command,
                                   const FortranInputs &Inputs, Side Which,
                                   ArrayRef<std::string> Words) const;
  Error run(const CompileCommand &Command, const FortranInputs &Inputs,
            Side Which, ArrayRef<std::string> Words,
            const std::string &Object) const;
  bool makeModules(const FortranInputs &Inputs, Side Which);

  ScratchDirectory Scratch;
  /// By side.
  std::array<std::unique_ptr<FortranSources>, 2> Sources;
  std::set<std::string> ChangedFiles;
  std::set<std::pair<Side, std::string>> Prepared;
  unsigned Objects = 0;
};

} // namespace loopsmith::assist

#endif
