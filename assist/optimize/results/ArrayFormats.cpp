#include "assist/optimize/results/ArrayFormats.h"

#include "llvm/Support/Errno.h"

#include <csignal>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace loopsmith::results {

enum ReaderStatus { Decoded, Unreadable, Unwritable };

[[noreturn]] static void runReader(const ArrayFormat &Format, void *Library,
                                   StringRef Path, uint64_t FileSize,
                                   int Into) {
  // These allow for strong compression, and end the reading of a damaged file.
  constexpr uint64_t Megabyte = 1 << 20, Compression = 100, Least = 512;
  rlim_t Seconds = 20 + FileSize / Megabyte;
  rlimit Time = {Seconds, Seconds}, NoCore = {0, 0};
  setrlimit(RLIMIT_CPU, &Time);
  setrlimit(RLIMIT_CORE, &NoCore);
  for (int Signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGINT, SIGTERM})
    std::signal(Signal, SIG_DFL);
  std::set_terminate([] { _exit(Unreadable); });
  if (int Silence = open("/dev/null", O_WRONLY); Silence >= 0)
    dup2(Silence, STDERR_FILENO);

  llvm::raw_fd_ostream File(Into, /*shouldClose=*/false);
  ArrayWriter Out(File, Least * Megabyte + Compression * FileSize);
  // The netCDF library takes a relative name for a URL if it looks like one.
  std::string Local = (Path.starts_with("/") ? "" : "./") + Path.str();
  if (!Format.Read(Library, Local, Out))
    _exit(Unreadable);
  Out.finish();
  File.flush();
  _exit(File.has_error() ? Unwritable : Decoded);
}

Expected<Snapshot> decode(const ArrayFormat &Format, StringRef Path,
                          uint64_t FileSize) {
  void *Library = dlopen(Format.Library.str().c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!Library)
    return failure("the " + Format.Name + " library, " + Format.Library +
                   ", is not installed");
  // These libraries can crash or hang on a damaged file.
  return Snapshot::writtenBy([&](int Into) -> Error {
    pid_t Reader = fork();
    if (Reader == 0)
      runReader(Format, Library, Path, FileSize, Into);
    int Status = 0;
    if (Reader < 0 ||
        llvm::sys::RetryAfterSignal(-1, waitpid, Reader, &Status, 0) < 0)
      return failure("cannot start a process: " + llvm::sys::StrError());
    if (WIFEXITED(Status) && WEXITSTATUS(Status) == Unwritable)
      return failure("the temporary folder has no room for its data");
    if (!WIFEXITED(Status) || WEXITSTATUS(Status) != Decoded)
      return failure("the " + Format.Name + " library cannot read it");
    return Error::success();
  });
}

} // namespace loopsmith::results
