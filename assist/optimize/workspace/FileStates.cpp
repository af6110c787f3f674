#include "assist/optimize/workspace/FileStates.h"

#include "support/Files.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace loopsmith::assist {

static void addTree(const std::string &Folder,
                    llvm::function_ref<bool(StringRef)> IsWanted,
                    FileStates &Into) {
  for (const std::string &Path : listFolder(Folder)) {
    fs::file_status Status;
    if ((IsWanted && !IsWanted(Path)) ||
        fs::status(Path, Status, /*follow=*/false))
      continue;
    FileState &State = Into[Path];
    std::error_code Unused;
    switch (Status.type()) {
    case fs::file_type::regular_file:
      State = {FileState::File, Status.getLastModificationTime(),
               Status.getSize()};
      break;
    case fs::file_type::symlink_file:
      State.Kind = FileState::Link;
      State.Target = std::filesystem::read_symlink(Path, Unused);
      break;
    case fs::file_type::directory_file:
      State.Kind = FileState::Folder;
      addTree(Path, IsWanted, Into);
      break;
    case fs::file_type::character_file:
      State.Kind = FileState::Removed;
      break;
    default:
      State.Kind = FileState::Other;
    }
  }
}

FileStates listTree(const std::string &Folder,
                    llvm::function_ref<bool(StringRef)> IsWanted) {
  FileStates Found;
  addTree(Folder, IsWanted, Found);
  return Found;
}

FileStates changesBetween(const FileStates &Before, const FileStates &After) {
  FileStates Changed;
  for (const auto &[Path, State] : After)
    if (auto Old = Before.find(Path);
        Old == Before.end() || !(Old->second == State))
      Changed.emplace(Path, State);
  return Changed;
}

Error cannotCopy(const Twine &Path, std::error_code Code) {
  return failure("cannot copy '" + Path + "': " + Code.message() +
                 (Code == std::errc::no_space_on_device
                      ? "; set TMPDIR to a folder with more room"
                      : ""));
}

Error setFileTime(const std::string &Path, llvm::sys::TimePoint<> Time) {
  constexpr int64_t Billion = 1'000'000'000;
  int64_t Nanoseconds = Time.time_since_epoch().count();
  timespec Exact = {Nanoseconds / Billion, Nanoseconds % Billion};
  timespec Times[2] = {Exact, Exact};
  if (utimensat(AT_FDCWD, Path.c_str(), Times, AT_SYMLINK_NOFOLLOW) != 0)
    return failure("cannot set the time of '" + Path +
                   "': " + llvm::sys::StrError());
  return Error::success();
}

Error copyFile(const std::string &From, const std::string &To) {
  fs::file_status Status;
  std::error_code Code = fs::status(From, Status);
  unlink(To.c_str());
  if (!Code)
    Code = fs::create_directories(path::parent_path(To));
  if (!Code)
    Code = fs::copy_file(From, To);
  if (!Code)
    Code = fs::setPermissions(To, Status.permissions() | fs::owner_write);
  if (Code)
    return cannotCopy(From, Code);
  return setFileTime(To, Status.getLastModificationTime());
}

} // namespace loopsmith::assist
