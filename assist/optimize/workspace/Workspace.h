// Where all building and running is done, out of reach of the user's files.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_WORKSPACE_WORKSPACE_H
#define LOOPSMITH_ASSIST_OPTIMIZE_WORKSPACE_WORKSPACE_H

#include "assist/edit/Edit.h"
#include "assist/optimize/workspace/FileStates.h"
#include "confine/Sandbox.h"

namespace loopsmith::assist {

using confine::Activity;

/// What the project holds, as far as a search must know beforehand.
struct ProjectFiles {
  /// Absolute, with no link in it.
  std::string Root;
  /// All but those of version control. The paths are the real ones.
  FileStates Entries;
};

/// Paths are those that the build sees. They are the real ones with overlays,
/// and lie in a copy otherwise.
class Workspace {
public:
  /// For the working directory, apart from \p LeaveOut. Every source starts out
  /// newer than what was built from it.
  static Expected<std::unique_ptr<Workspace>>
  create(confine::SandboxRequest Asked, StringRef LeaveOut);
  virtual ~Workspace();

  /// Returns to the files as the last build left them. What is written from
  /// now on stays.
  virtual Error beginBuild() = 0;
  /// The same, but what is written lasts only until the next call of either.
  /// \p Install puts the programs in place.
  virtual Error beginRun(llvm::function_ref<Error()> Install) = 0;
  /// At least all that was written since the last of these calls.
  virtual FileStates listChanges() const = 0;
  /// Lets \p Work reach the real files.
  virtual Error outside(llvm::function_ref<Error()> Work) const = 0;
  /// The path through which this process can change the build's view of the
  /// file \p Path, which may be outside the project. Empty if there is none.
  virtual std::string changeable(const std::string &Path) const = 0;
  /// Runs in the project's root, confined and with no input.
  virtual ProcessSpec specFor(ArrayRef<std::string> Words,
                              Activity For) const = 0;

  const confine::Sandbox &sandbox() const { return *Box; }
  const std::string &root() const { return Root; }
  const std::string &project() const { return Project; }
  /// A path for our own files, which programs can write too.
  std::string scratchPath(const Twine &Name) const;
  /// Makes the program of \p Spec load one of our own libraries.
  Error preload(ProcessSpec &Spec, StringRef Library) const;

  /// \p Text with the paths that the user knows.
  std::string intoProject(StringRef Text) const;
  /// \p Path relative to the root, if it is inside. A copy has the name of
  /// its original.
  std::optional<std::string> relative(StringRef Path) const;
  /// The project's sources and headers, in order.
  const std::vector<std::string> &code() const { return Code; }
  /// All its files as they were at the start, by their real paths.
  const FileStates &realFiles() const { return RealFiles; }
  /// The text that the project had for this file when it was first asked for.
  /// Absent if the project has no such file.
  std::optional<std::string> originalText(StringRef Path) const;

  /// Has the project's file \p Name start out with \p Text. It must come before
  /// any build.
  Error replaceOriginal(const std::string &Name, const std::string &Text);

  /// From now on \p Copy counts as a file of the project, with the text that it
  /// has now. The build makes it of \p Original.
  void addCopy(const std::string &Copy, const std::string &Original);
  /// Null unless \p Path is a copy.
  const std::string *originalOf(const std::string &Path) const;
  /// The same edits, with those of copies carried over to their originals.
  Expected<EditsByFile> inOriginals(const EditsByFile &Edits) const;

protected:
  /// The build sees each real path with \p Prefix in front.
  Workspace(std::unique_ptr<confine::Sandbox> Box, const ProjectFiles &Files,
            std::string Prefix);

  std::unique_ptr<confine::Sandbox> Box;
  const std::string Prefix, Project, Root;

private:
  struct CopiedFile {
    std::string Original, Text;
  };

  FileStates RealFiles;
  std::vector<std::string> Code;
  std::map<std::string, CopiedFile, std::less<>> Copies;
  /// The real folder, whatever is mounted over its path.
  int RealProject;
  mutable std::map<std::string, std::optional<std::string>> Originals;
};

/// Sources, headers and Fortran's included files, and templates for them.
bool isCode(StringRef Path);
/// Objects and the like, which only the build reads.
bool isIntermediate(StringRef Path);

Expected<std::unique_ptr<Workspace>>
createOverlayWorkspace(std::unique_ptr<confine::Sandbox> Box,
                       const ProjectFiles &Files);
Expected<std::unique_ptr<Workspace>>
createCopyWorkspace(std::unique_ptr<confine::Sandbox> Box,
                    const ProjectFiles &Files);

} // namespace loopsmith::assist

#endif
