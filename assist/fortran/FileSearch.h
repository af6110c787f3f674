// Finds the files that a Fortran source needs, before it is parsed.

#ifndef LOOPSMITH_ASSIST_FORTRAN_FILESEARCH_H
#define LOOPSMITH_ASSIST_FORTRAN_FILESEARCH_H

#include "assist/fortran/Flags.h"
#include "assist/fortran/SourceLines.h"

namespace loopsmith::assist::fortran {

/// Files may not include each other deeper than this.
constexpr unsigned MostNestedIncludes = 16;

class FileSearch {
public:
  /// \p Project is all the compilations that are known.
  FileSearch(ArrayRef<CompileCommand> Project, const Overlay &Changed);

  ArrayRef<CompileCommand> project() const { return Project; }
  Expected<std::string> contentsOf(const std::string &Path) const;
  Expected<SourceLines> load(const std::string &Path,
                             const Settings &Flags) const;

  /// The file that \p Line includes, whether this build reads the line or not.
  std::optional<SourceLines> includedBy(const SourceLines &Source,
                                        const SourceLine &Line,
                                        const Settings &Flags) const;

  /// Only parsing tells which of these define \p Module, but no other file
  /// does. Those outside the project get the flags of \p User.
  std::vector<CompileCommand> candidatesFor(StringRef Module,
                                            const CompileCommand &User,
                                            const Settings &Flags);

  /// False if the file and those that it includes cannot hold the name.
  bool mayName(const CompileCommand &Command, StringRef Name);

private:
  bool mayDefine(const std::string &Path, StringRef Module);
  void addText(const SourceLines &Source, const Settings &Flags, unsigned Depth,
               std::string &Into, std::set<std::string> &Seen) const;

  std::vector<CompileCommand> Project;
  Overlay Changed;
  /// By path: the words after `module`, and all the code without spaces.
  std::map<std::string, std::set<std::string>> Modules;
  std::map<std::string, std::string> Texts;
};

} // namespace loopsmith::assist::fortran

#endif
