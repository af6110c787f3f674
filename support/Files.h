// Whole-file reads, atomic writes and scratch folders.

#ifndef LOOPSMITH_SUPPORT_FILES_H
#define LOOPSMITH_SUPPORT_FILES_H

#include "support/Error.h"

#include <string>

namespace loopsmith {

Expected<std::string> readFile(const Twine &Path);

/// Readers see the old contents or the new, never a part. Missing parent
/// folders are made, and an existing file keeps its permissions.
Error writeFile(const Twine &Path, StringRef Contents);

/// The absolute form of \p Path, with symbolic links resolved if it exists.
/// A relative path is taken from \p Base, or else the working directory.
std::string canonicalPath(const Twine &Path, StringRef Base = "");

/// 16 hexadecimal digits that tell whether contents have changed.
std::string digestOf(StringRef Contents);

/// \p Prefix with the lowest number from 1 that gives the name of no file.
std::string firstFreeName(StringRef Prefix);

/// The path of a file that ships in the `lib` folder beside `bin/loopsmith`.
Expected<std::string> findBundledLibrary(StringRef Name);

/// A folder only this user can enter, removed with its contents at scope exit.
class ScratchDirectory {
public:
  static Expected<ScratchDirectory> create();
  ScratchDirectory(ScratchDirectory &&Other) noexcept;
  ScratchDirectory &operator=(ScratchDirectory &&) = delete;
  ~ScratchDirectory();

  const std::string &path() const { return Path; }

private:
  explicit ScratchDirectory(std::string Path) : Path(std::move(Path)) {}
  std::string Path;
};

} // namespace loopsmith

#endif
