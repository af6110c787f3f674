// Whole-file reads, atomic writes and scratch folders.

#ifndef LOOPSMITH_SUPPORT_FILES_H
#define LOOPSMITH_SUPPORT_FILES_H

#include "support/Error.h"
#include "support/Limits.h"

#include <map>
#include <string>
#include <vector>

namespace loopsmith {

/// In the name of a file whose writing is under way, or was cut off by a kill.
inline constexpr char PartialMark[] = ".partial-";

/// A pipe is read to its end, too.
Expected<std::string> readFile(const Twine &Path,
                               size_t MostBytes = MostFileBytes);
/// For a path that the user did not give, which could name a pipe or a device.
Expected<std::string> readRegularFile(const Twine &Path);

/// Readers see the old contents or the new, never a part. Missing parent
/// folders are made, and an existing file keeps its permissions.
Error writeFile(const Twine &Path, StringRef Contents);

/// Files by their paths. All are written out before the first is replaced, so a
/// full disk changes none.
Error replaceFiles(const std::map<std::string, std::string> &Contents);

/// writeFile() for a folder that may come from someone else. It fails if a link
/// leads out of \p Folder.
Error writeInside(const Twine &Folder, const Twine &Path, StringRef Contents);

/// Removes a file, or a folder with its contents, unless a link leads out.
void removeInside(const Twine &Folder, const Twine &Path);

/// Removes a file, or a folder with its contents, whatever their permissions.
/// It follows no link.
void removeTree(const std::string &Path);

/// The paths of a folder's entries that end in \p Suffix, sorted. None if it
/// cannot be read.
std::vector<std::string> listFolder(const Twine &Folder, StringRef Suffix = "");

/// The absolute form of \p Path, with symbolic links resolved if it exists.
/// A relative path is taken from \p Base, or else the working directory.
std::string canonicalPath(const Twine &Path, StringRef Base = "");

/// Whether it stays one word, unquoted, in a command or a list of paths.
bool survivesShell(StringRef Path);

/// 16 hexadecimal digits that tell whether contents have changed.
std::string digestOf(StringRef Contents);

/// \p Prefix with the lowest number from 1 that gives the name of no file.
std::string firstFreeName(StringRef Prefix);

/// A folder only this user can enter, removed with its contents at scope exit.
class ScratchDirectory {
public:
  static Expected<ScratchDirectory> create();
  ScratchDirectory(ScratchDirectory &&Other) noexcept;
  ScratchDirectory &operator=(ScratchDirectory &&) = delete;
  ~ScratchDirectory();

  const std::string &path() const { return Path; }
  /// Until this folder is removed, new ones are made inside it.
  void holdNewOnes() const;

private:
  explicit ScratchDirectory(std::string Path) : Path(std::move(Path)) {}
  std::string Path;
};

} // namespace loopsmith

#endif
