#include "postlink/sample/InputRecorder.h"

#include "llvm/Support/Errno.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace loopsmith {

constexpr int PollMilliseconds = 20;

InputRecorder::InputRecorder(ProcessSpec &First, std::string CopyPath)
    : CopyPath(std::move(CopyPath)) {
  if (!First.Stdin.empty())
    return;
  StartOffset = lseek(STDIN_FILENO, 0, SEEK_CUR);
  if (StartOffset >= 0 || errno != ESPIPE)
    return;
  Copy = open(this->CopyPath.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (Copy < 0 || pipe2(Pipe, O_CLOEXEC | O_NONBLOCK) != 0) {
    Problem = errno;
    return;
  }
  // The child opens the pipe anew, so its end blocks as usual.
  First.Stdin = "/proc/self/fd/" + std::to_string(Pipe[0]);
  Relay = std::thread([this] { relay(); });
}

InputRecorder::~InputRecorder() {
  stop();
  for (int Descriptor : {Copy, Pipe[0], Pipe[1]})
    if (Descriptor >= 0)
      close(Descriptor);
}

void InputRecorder::stop() {
  Stopping = true;
  if (Relay.joinable())
    Relay.join();
}

/// Reading the terminal from a background job would suspend the job.
static bool isInBackground(int Descriptor) {
  pid_t Foreground = tcgetpgrp(Descriptor);
  return Foreground > 0 && Foreground != getpgrp();
}

bool InputRecorder::waitFor(int Descriptor, short Event) const {
  while (!Stopping) {
    pollfd Request = {Descriptor, Event, 0};
    if (isInBackground(Descriptor))
      poll(nullptr, 0, PollMilliseconds);
    else if (poll(&Request, 1, PollMilliseconds) > 0)
      return true;
  }
  return false;
}

void InputRecorder::relay() {
  std::vector<char> Buffer(65536);
  while (waitFor(STDIN_FILENO, POLLIN)) {
    ssize_t Size = read(STDIN_FILENO, Buffer.data(), Buffer.size());
    if (Size < 0 && (errno == EINTR || errno == EAGAIN))
      continue;
    if (Size <= 0)
      break;
    if (ssize_t Saved = write(Copy, Buffer.data(), Size); Saved != Size)
      Problem = Saved < 0 ? errno : ENOSPC;
    for (ssize_t Done = 0; Done < Size && waitFor(Pipe[1], POLLOUT);)
      Done += std::max<ssize_t>(write(Pipe[1], &Buffer[Done], Size - Done), 0);
  }
  close(std::exchange(Pipe[1], -1));
}

Error InputRecorder::replay(ProcessSpec &Next) {
  stop();
  if (StartOffset >= 0 && lseek(STDIN_FILENO, StartOffset, SEEK_SET) < 0)
    Problem = errno;
  if (Problem)
    return failure("the standard input cannot be given to a second run (" +
                   llvm::sys::StrError(Problem) + "); redirect it from a file");
  if (Copy >= 0)
    Next.Stdin = CopyPath;
  return Error::success();
}

} // namespace loopsmith
