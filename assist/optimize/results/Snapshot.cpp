#include "assist/optimize/results/Snapshot.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <unistd.h>

namespace fs = llvm::sys::fs;

namespace loopsmith::results {

/// A process can have only some 65,000 mappings, so small files get none.
constexpr uint64_t MostInMemory = 256 * 1024;

static Error noRoom(std::error_code Why) {
  return failure("cannot keep a copy of an output in the temporary folder: " +
                 Why.message() + "; set TMPDIR to a folder with room for it");
}

Expected<Snapshot> Snapshot::writtenBy(llvm::function_ref<Error(int)> Write) {
  int File = -1;
  llvm::SmallString<128> Path;
  if (std::error_code Why =
          fs::createTemporaryFile("loopsmith-output", "", File, Path))
    return noRoom(Why);
  llvm::scope_exit Close([&] { close(File); });
  unlink(Path.c_str());
  if (Error Failed = Write(File))
    return Failed;
  uint64_t Size = lseek(File, 0, SEEK_END);
  // LLVM reads a volatile file that needs a terminator, and maps the others.
  bool IsSmall = Size <= MostInMemory;
  auto Read =
      llvm::MemoryBuffer::getOpenFile(File, Path, Size, IsSmall, IsSmall);
  if (!Read)
    return noRoom(Read.getError());
  Snapshot Made;
  Made.Buffer = std::move(*Read);
  return Made;
}

Expected<Snapshot> Snapshot::ofFile(StringRef Path) {
  auto Unreadable = [&](const Twine &Why) {
    return failure("cannot read '" + Path + "': " + Why);
  };
  fs::file_status Status;
  if (std::error_code Why = fs::status(Path, Status))
    return Unreadable(Why.message());
  if (!fs::is_regular_file(Status))
    return Unreadable("it is not a regular file");
  bool IsSmall = Status.getSize() <= MostInMemory;
  auto Read =
      llvm::MemoryBuffer::getFile(Path, /*IsText=*/false, IsSmall, IsSmall);
  if (!Read)
    return Unreadable(Read.getError().message());
  if (IsSmall) {
    Snapshot Made;
    Made.Buffer = std::move(*Read);
    return Made;
  }
  return writtenBy([&](int File) -> Error {
    llvm::raw_fd_ostream Copy(File, /*shouldClose=*/false, /*unbuffered=*/true);
    Copy << (*Read)->getBuffer();
    std::error_code Why = Copy.error();
    Copy.clear_error();
    return Why ? noRoom(Why) : Error::success();
  });
}

} // namespace loopsmith::results
