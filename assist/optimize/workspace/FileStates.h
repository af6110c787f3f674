// Lists a tree of files, so that what a build or run wrote can be told later.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_WORKSPACE_FILESTATES_H
#define LOOPSMITH_ASSIST_OPTIMIZE_WORKSPACE_FILESTATES_H

#include "support/Error.h"

#include "llvm/Support/Chrono.h"

#include <map>
#include <string>

namespace loopsmith::assist {

struct FileState {
  /// Removed is an overlay's mark for a file that was deleted.
  enum { File, Folder, Link, Removed, Other } Kind = File;
  /// These two are of a file alone.
  llvm::sys::TimePoint<> Modified = {};
  uint64_t Size = 0;
  /// Of a link.
  std::string Target = {};

  friend bool operator==(const FileState &A, const FileState &B) {
    return std::tie(A.Kind, A.Modified, A.Size, A.Target) ==
           std::tie(B.Kind, B.Modified, B.Size, B.Target);
  }
};

/// By absolute path.
using FileStates = std::map<std::string, FileState>;

/// All that is below \p Folder and that \p IsWanted takes. No link is followed.
FileStates listTree(const std::string &Folder,
                    llvm::function_ref<bool(StringRef)> IsWanted = {});

/// The entries of \p After that \p Before lacks, or has in another state.
FileStates changesBetween(const FileStates &Before, const FileStates &After);

Error cannotCopy(const Twine &Path, std::error_code Code);
/// Keeps the permissions and the time of the last change.
Error copyFile(const std::string &From, const std::string &To);
Error setFileTime(const std::string &Path, llvm::sys::TimePoint<> Time);

} // namespace loopsmith::assist

#endif
