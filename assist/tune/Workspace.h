// A private copy of the user's project, in which all building and running is
// done.

#ifndef LOOPSMITH_ASSIST_TUNE_WORKSPACE_H
#define LOOPSMITH_ASSIST_TUNE_WORKSPACE_H

#include "support/Files.h"
#include "support/Process.h"

#include "llvm/Support/Chrono.h"

namespace loopsmith::assist {

/// The regular files under a folder, by absolute path, with the time each last
/// changed.
using FileTimes = std::map<std::string, llvm::sys::TimePoint<>>;

class Workspace {
public:
  /// Copies the working directory, apart from \p LeaveOut and version control.
  /// Paths of the project in text files and links become paths of the copy, so
  /// that a configured build folder builds the copy and not the project.
  /// What links lead to outside is copied too, if a build could write it.
  static Expected<Workspace> create(StringRef LeaveOut);

  const std::string &root() const { return Copy; }
  const std::string &project() const { return Project; }
  /// A path for our own files, outside the copy.
  std::string scratchPath(const Twine &Name) const;

  std::string intoCopy(StringRef Text) const;
  std::string intoProject(StringRef Text) const;
  /// \p Path relative to the copy's root, if it is inside.
  std::optional<std::string> relative(StringRef Path) const;
  /// The text that the project has for this file of the copy, with paths as in
  /// the copy. Absent if the project has no such file.
  std::optional<std::string> originalText(StringRef Path) const;

  /// Runs in the copy, with no input, and with our environment turned to it.
  ProcessSpec specFor(ArrayRef<std::string> Words) const;
  /// Makes the program of \p Spec load one of our own libraries.
  Error preload(ProcessSpec &Spec, StringRef Library) const;

  FileTimes listFiles() const;
  /// Undoes what a run wrote since \p Before, as far as the project still has
  /// the files.
  Error restore(const FileTimes &Before) const;

private:
  explicit Workspace(ScratchDirectory Scratch) : Scratch(std::move(Scratch)) {}
  bool isWritableOutside(const std::string &Path) const;
  Error copyFolder(const std::string &From, StringRef LeaveOut);
  Error copyEntry(const std::string &From) const;

  ScratchDirectory Scratch;
  std::string Project, Copy;
  /// The ways in which files may spell Project.
  std::vector<std::string> Spellings;
  /// The copies of the folders outside the project that its links lead to.
  std::map<std::string, std::string> Followed;
};

/// Keeps the permissions and the time of the last change.
Error copyFile(const std::string &From, const std::string &To);
Error setFileTime(const std::string &Path, llvm::sys::TimePoint<> Time);

} // namespace loopsmith::assist

#endif
