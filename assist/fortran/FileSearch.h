// Finds the files that a Fortran source needs, before it is parsed.

#ifndef LOOPSMITH_ASSIST_FORTRAN_FILESEARCH_H
#define LOOPSMITH_ASSIST_FORTRAN_FILESEARCH_H

#include "assist/fortran/ModuleOutline.h"

#include "llvm/ADT/StringSet.h"

namespace loopsmith::assist::fortran {

/// Files may not include each other deeper than this.
constexpr unsigned MostNestedIncludes = 16;
/// The longest line in free form.
constexpr int FreeColumns = 132;

/// A file under one command.
struct SourceFile {
  CompileCommand Command;
  const Settings &Flags;
  ModuleOutline Outline;
  /// What FileSearch::findModule() has answered for it.
  mutable llvm::StringMap<const SourceFile *> Found = {};
};

/// The name of the file that \p Line includes, as it is written.
std::optional<StringRef> includedName(const SourceLines &Source,
                                      const SourceLine &Line);

class FileSearch {
public:
  /// \p Project is all the compilations that are known.
  static std::shared_ptr<FileSearch> of(ArrayRef<CompileCommand> Project,
                                        const Overlay &Changed);
  /// In between, of() gives the same search for the same arguments.
  static void startSharing(ContentCache &Cache);
  static void stopSharing();

  ArrayRef<CompileCommand> project() const { return Project; }
  Expected<std::string> contentsOf(const std::string &Path) const;
  /// Spaces stand in for the text of \p Blanks.
  Expected<SourceLines> load(const std::string &Path, const Settings &Flags,
                             ArrayRef<Span> Blanks = {}) const;
  /// These two are null if the compiler cannot be asked or the file be read.
  const Settings *settingsFor(const CompileCommand &Command);
  const SourceFile *outline(const CompileCommand &Command);

  /// The file that \p Line includes, whether this build reads the line or not.
  std::optional<SourceLines> includedBy(const SourceLines &Source,
                                        const SourceLine &Line,
                                        const Settings &Flags) const;

  /// Only parsing tells which of these define \p Module, but no other file
  /// does. Those outside the project get the flags of \p User.
  std::vector<CompileCommand> candidatesFor(StringRef Module,
                                            const CompileCommand &User,
                                            const Settings &Flags);

  /// Null if no file defines \p Module, or nothing tells which one the build
  /// takes.
  const SourceFile *findModule(StringRef Module, const SourceFile &User);

  /// False if the file and those that it includes cannot hold the name.
  bool mayName(const CompileCommand &Command, StringRef Name);

private:
  /// For each word that follows `module`, the files that have it so.
  using ModuleIndex = llvm::StringMap<std::vector<std::string>>;

  FileSearch(ArrayRef<CompileCommand> All, Overlay Changed);
  void addToIndex(const std::string &Path, ModuleIndex &Into) const;
  void addText(const SourceLines &Source, const Settings &Flags, unsigned Depth,
               std::string &Into, std::set<std::string> &Seen) const;

  std::vector<CompileCommand> Project;
  Overlay Changed;
  /// The first compilation of each file.
  llvm::StringMap<const CompileCommand *> Commands;
  std::optional<ModuleIndex> InProject;
  /// By folder, without the files of the project.
  std::map<std::string, ModuleIndex> InFolders;
  std::map<CompileCommand, std::optional<Settings>> KnownSettings;
  std::map<CompileCommand, std::optional<SourceFile>> Outlines;
  /// By path: the code without spaces, with a line for each statement.
  std::map<std::string, std::string> Texts;
};

} // namespace loopsmith::assist::fortran

#endif
