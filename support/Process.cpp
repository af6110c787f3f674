// The child stays in our process group, so it can read the terminal and gets
// Ctrl-C as it would without us. To find its descendants all the same, even
// those that start a session of their own, we are their subreaper: killing our
// children hands us theirs, until none is left.

#include "support/Process.h"

#include "support/Clocks.h"
#include "support/Files.h"
#include "support/Interrupt.h"
#include "support/SignalRelay.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <sched.h>
#include <set>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace fs = llvm::sys::fs;

namespace loopsmith {

/// After an interrupt: the time for the terminal's own signal to work before
/// we send one, and the time after which the program is killed.
constexpr double ForwardAfterSeconds = 0.1, KillAfterSeconds = 2;

std::string ProcessResult::describe() const {
  switch (Ending) {
  case Exited:
    return llvm::formatv("exited with status {0}", Code);
  case Signalled:
    return llvm::formatv("was killed by signal {0} ({1})", Code,
                         strsignal(Code));
  case TimedOut:
    return llvm::formatv("was stopped after {0:f1} s", WallSeconds);
  case Interrupted:
    return "was interrupted";
  case Stopped:
    return llvm::formatv("was sampled until {0:f1} s had passed", WallSeconds);
  }
  llvm_unreachable("every ending is covered");
}

std::string quoteForShell(ArrayRef<std::string> Words) {
  auto IsPlain = [](char C) {
    return llvm::isAlnum(C) || StringRef("_-+=/.,:@%").contains(C);
  };
  std::vector<std::string> Quoted;
  for (const std::string &Word : Words)
    Quoted.push_back(!Word.empty() && llvm::all_of(Word, IsPlain)
                         ? Word
                         : "'" + llvm::join(llvm::split(Word, '\''), "'\\''") +
                               "'");
  return llvm::join(Quoted, " ");
}

Expected<std::string> findProgram(StringRef Name, StringRef Directory) {
  llvm::SmallString<256> Path(Name);
  if (!Directory.empty())
    llvm::sys::path::make_absolute(Directory, Path);
  (void)fs::make_absolute(Path);
  auto Refuse = [&](const Twine &Cause) {
    return failure("cannot run '" + Name + "': " + Cause);
  };
  if (!Name.contains('/')) {
    if (!Name.empty())
      if (auto Found = llvm::sys::findProgramByName(Name))
        return *Found;
    if (fs::is_regular_file(Path))
      return Refuse("it is not on PATH; write './" + Name + "'");
    return Refuse("it is not on PATH");
  }
  if (!fs::exists(Path))
    return Refuse("no such file");
  if (fs::is_directory(Path))
    return Refuse("it is a folder");
  if (!fs::can_execute(Path))
    return Refuse("it is not executable");
  return Path.str().str();
}

static std::vector<pid_t> ourChildren() {
  std::vector<pid_t> Children;
  for (const std::string &Path : listFolder("/proc")) {
    pid_t Id = 0, Parent = 0;
    if (llvm::sys::path::filename(Path).getAsInteger(10, Id))
      continue;
    // "id (name) state parent ...", where the name may hold anything.
    auto Status = llvm::expectedToOptional(readFile(Path + "/stat"));
    StringRef Rest = Status ? StringRef(*Status).rsplit(") ").second : "";
    Rest = Rest.split(' ').second;
    if (!Rest.consumeInteger(10, Parent) && Parent == getpid())
      Children.push_back(Id);
  }
  return Children;
}

/// What the user's own program left running in the background.
static std::set<pid_t> Spared;

static bool hasChildren() {
  pid_t Ended = 0;
  while ((Ended = waitpid(-1, nullptr, WNOHANG)) > 0)
    Spared.erase(Ended);
  return Ended == 0;
}

static void killDescendants() {
  for (bool Killed = true; Killed && hasChildren();) {
    Killed = false;
    for (pid_t Child : ourChildren())
      if (!Spared.count(Child) && kill(Child, SIGKILL) == 0)
        Killed = waitpid(Child, nullptr, 0) == Child;
  }
}

/// Gives what a stopped script has left behind the same chance to clean up.
static void stopDescendants() {
  std::set<pid_t> Told;
  for (double End = monotonicSeconds() + KillAfterSeconds;
       hasChildren() && monotonicSeconds() < End;) {
    std::vector<pid_t> Left = ourChildren();
    llvm::erase_if(Left, [](pid_t Child) { return Spared.count(Child); });
    if (Left.empty())
      return;
    for (pid_t Child : Left)
      if (Told.insert(Child).second)
        kill(Child, SIGTERM);
    waitForSignal(ProcessHooks().PollMilliseconds);
  }
}

static void spareDescendants() {
  if (hasChildren())
    for (pid_t Child : ourChildren())
      Spared.insert(Child);
}

static std::vector<std::string> environmentFor(const ProcessSpec &Spec) {
  std::map<std::string, std::string> Values = Spec.Environment;
  if (!Spec.Directory.empty())
    Values.emplace("PWD", canonicalPath(Spec.Directory));
  std::vector<std::string> Entries;
  for (char **Entry = environ; *Entry; ++Entry)
    if (!Values.count(StringRef(*Entry).split('=').first.str()))
      Entries.emplace_back(*Entry);
  for (const auto &[Name, Value] : Values)
    Entries.push_back(Name + "=" + Value);
  return Entries;
}

static std::vector<char *> pointersTo(std::vector<std::string> &Strings) {
  std::vector<char *> Pointers;
  Pointers.reserve(Strings.size() + 1);
  for (std::string &String : Strings)
    Pointers.push_back(String.data());
  Pointers.push_back(nullptr);
  return Pointers;
}

static bool redirect(const std::string &Path, int Stream, int Flags) {
  if (Path.empty())
    return true;
  int Descriptor = open(Path.c_str(), Flags | O_CLOEXEC, 0666);
  return Descriptor >= 0 && dup2(Descriptor, Stream) >= 0;
}

bool ProcessConfinement::enter() const {
  return (UserNamespace < 0 || setns(UserNamespace, CLONE_NEWUSER) == 0) &&
         (MountNamespace < 0 || (unshare(CLONE_FS) == 0 &&
                                 setns(MountNamespace, CLONE_NEWNS) == 0)) &&
         (LandlockRules < 0 ||
          (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           syscall(SYS_landlock_restrict_self, LandlockRules, 0) == 0));
}

/// What we inherited, as from `3> log`, leads past any confinement.
static bool dropInheritedOutputs() {
  constexpr int Highest = 1023;
  for (int Each = STDERR_FILENO + 1; Each <= Highest; ++Each)
    if (struct stat File; fcntl(Each, F_GETFD) == 0 &&
                          (fcntl(Each, F_GETFL) & O_ACCMODE) &&
                          fstat(Each, &File) == 0 && !S_ISSOCK(File.st_mode) &&
                          !redirect("/dev/null", Each, O_RDWR))
      return false;
  return true;
}

/// Runs between fork and exec, so it must not allocate.
static bool prepareChild(const ProcessSpec &Spec) {
  constexpr int Create = O_WRONLY | O_CREAT | O_TRUNC;
  bool Shared = !Spec.Stderr.empty() && Spec.Stderr == Spec.Stdout;
  return redirect(Spec.Stdin, STDIN_FILENO, O_RDONLY) &&
         redirect(Spec.Stdout, STDOUT_FILENO, Create) &&
         (Shared ? dup2(STDOUT_FILENO, STDERR_FILENO) >= 0
                 : redirect(Spec.Stderr, STDERR_FILENO, Create)) &&
         (!Spec.Confined.isSet() || dropInheritedOutputs()) &&
         Spec.Confined.enter() && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
         (Spec.Directory.empty() || chdir(Spec.Directory.c_str()) == 0);
}

static ProcessResult awaitChild(pid_t Child, double Start,
                                const ProcessSpec &Spec,
                                const ProcessHooks &Hooks, SignalRelay *Relay) {
  int Status = 0;
  rusage Usage = {};
  bool TimedOut = false, Forwarded = false;
  std::optional<double> InterruptedAt, StoppedAt;
  while (wait4(Child, &Status, WNOHANG, &Usage) == 0) {
    double Now = monotonicSeconds();
    if (Relay)
      Relay->relayTo(Child);
    else if (interruptSignal() && !InterruptedAt)
      InterruptedAt = Now;
    double Lingered = Now - InterruptedAt.value_or(Now);
    TimedOut = Spec.TimeoutSeconds && Now - Start > *Spec.TimeoutSeconds;
    if (TimedOut || Lingered > KillAfterSeconds ||
        Now - StoppedAt.value_or(Now) > KillAfterSeconds)
      kill(Child, SIGKILL);
    else if (Lingered > ForwardAfterSeconds && !std::exchange(Forwarded, true))
      kill(Child, interruptSignal());
    if (Hooks.Poll)
      Hooks.Poll();
    if (Hooks.Stops && !StoppedAt) {
      StoppedAt = monotonicSeconds();
      kill(Child, SIGTERM);
    }
    waitForSignal(Hooks.PollMilliseconds);
  }
  auto Seconds = [](timeval Time) { return Time.tv_sec + Time.tv_usec / 1e6; };
  ProcessResult Result;
  Result.WallSeconds = monotonicSeconds() - Start;
  Result.UserSeconds = Seconds(Usage.ru_utime);
  Result.SystemSeconds = Seconds(Usage.ru_stime);
  Result.PageFaults = Usage.ru_minflt + Usage.ru_majflt;
  Result.PeakMemoryBytes = uint64_t(Usage.ru_maxrss) * 1024;
  Result.Code = WIFEXITED(Status) ? WEXITSTATUS(Status) : WTERMSIG(Status);
  Result.DiedOfSignal = !WIFEXITED(Status);
  Result.Ending = interruptSignal()   ? ProcessResult::Interrupted
                  : StoppedAt         ? ProcessResult::Stopped
                  : WIFEXITED(Status) ? ProcessResult::Exited
                  : TimedOut          ? ProcessResult::TimedOut
                                      : ProcessResult::Signalled;
  return Result;
}

Expected<ProcessResult> runProcess(const ProcessSpec &Spec,
                                   const ProcessHooks &Hooks) {
  assert(!Spec.Words.empty());
  Expected<std::string> Program = findProgram(Spec.Words[0], Spec.Directory);
  if (!Program)
    return Program.takeError();
  auto Refuse = [&](int Number) {
    return failure("cannot run '" + Spec.Words[0] + "': " +
                   (Number == ENOEXEC
                        ? "it is neither a program for this machine nor a "
                          "script that starts with '#!'"
                        : llvm::sys::StrError(Number)));
  };
  std::vector<std::string> Words = Spec.Words, Entries = environmentFor(Spec);
  std::vector<char *> Arguments = pointersTo(Words);
  std::vector<char *> Environment = pointersTo(Entries);

  deferInterrupts();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // A program may end with `gzip results &`, which must be let finish.
  bool Spares = false;
  llvm::scope_exit EndAll([&] {
    Spares ? spareDescendants() : killDescendants();
    prctl(PR_SET_CHILD_SUBREAPER, 0);
  });
  std::optional<SignalRelay> Relay;
  if (Spec.RelaysSignals)
    Relay.emplace();
  // One byte down this channel releases the child; an errno comes back up it
  // unless exec closes it first.
  int Channel[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Channel) != 0)
    return Refuse(errno);
  pid_t Child = fork();
  if (Child == 0) {
    close(Channel[0]);
    char Go = 0;
    if (prepareChild(Spec) && read(Channel[1], &Go, 1) == 1)
      execve(Program->c_str(), Arguments.data(), Environment.data());
    int Number = errno;
    send(Channel[1], &Number, sizeof Number, MSG_NOSIGNAL);
    _exit(127);
  }
  int Number = errno;
  close(Channel[1]);
  llvm::scope_exit CleanUp([&] { close(Channel[0]); });
  if (Child < 0)
    return Refuse(Number);
  if (Hooks.BeforeExec)
    if (Error Failed = Hooks.BeforeExec(Child))
      return Failed;
  uint64_t Inherited = readPeakMemory(Child);
  double Start = monotonicSeconds();
  send(Channel[0], "", 1, MSG_NOSIGNAL);
  if (read(Channel[0], &Number, sizeof Number) == sizeof Number)
    return Refuse(Number);
  ProcessResult Result =
      awaitChild(Child, Start, Spec, Hooks, Relay ? &*Relay : nullptr);
  // The kernel's figure includes the copy of us that the child was before its
  // exec, which may have touched some more pages since we looked.
  constexpr uint64_t Slack = 4 << 20;
  if (Result.PeakMemoryBytes <= Inherited + Slack)
    Result.PeakMemoryBytes = 0;
  if (Result.Ending == ProcessResult::Stopped) {
    Relay.reset();
    stopDescendants();
  }
  Spares = Result.Ending == ProcessResult::Exited && !Spec.Confined.isSet();
  return Result;
}

Expected<std::string> captureOutput(ProcessSpec Spec) {
  Expected<ScratchDirectory> Scratch = ScratchDirectory::create();
  if (!Scratch)
    return Scratch.takeError();
  Spec.Stdin = "/dev/null";
  Spec.Stdout = Spec.Stderr = Scratch->path() + "/output";
  Expected<ProcessResult> Result = runProcess(Spec);
  if (!Result)
    return Result.takeError();
  Expected<std::string> Output = readFile(Spec.Stdout);
  if (!Output || Result->succeeded())
    return Output;
  return failure(Spec.Words[0] + " " + Result->describe() + "\n" + *Output);
}

void endLike(const ProcessResult &Result) {
  if (Result.DiedOfSignal) {
    // The program has left its own core dump.
    prctl(PR_SET_DUMPABLE, 0);
    signal(Result.Code, SIG_DFL);
    raise(Result.Code);
  }
  _exit(Result.DiedOfSignal ? 128 + Result.Code : Result.Code);
}

void addPreload(ProcessSpec &Spec, std::string Library,
                const std::string &Folder) {
  std::string Link = Folder + "/" + llvm::sys::path::filename(Library).str();
  if (!fitsPreload(Library) && !Folder.empty() &&
      (fs::exists(Link) || !fs::create_link(Library, Link)))
    Library = Link;
  auto Append = [&](const char *Name, const std::string &Item) {
    const char *Inherited = getenv(Name);
    std::string &Value =
        Spec.Environment.emplace(Name, Inherited ? Inherited : "")
            .first->second;
    Value += (Value.empty() ? "" : ":") + Item;
  };
  Append("LD_PRELOAD", Library);
  // AddressSanitizer would refuse to start behind another library.
  Append("ASAN_OPTIONS", "verify_asan_link_order=0");
}

std::vector<std::string> splitWords(StringRef Line) {
  llvm::BumpPtrAllocator Allocator;
  llvm::StringSaver Saver(Allocator);
  llvm::SmallVector<const char *> Words;
  llvm::cl::TokenizeGNUCommandLine(Line, Saver, Words);
  return {Words.begin(), Words.end()};
}

uint64_t readPeakMemory(int Process) {
  std::string Status =
      llvm::expectedToOptional(readFile("/proc/" + Twine(Process) + "/status"))
          .value_or("");
  uint64_t Kibibytes = 0;
  StringRef(Status)
      .split("\nVmHWM:")
      .second.ltrim()
      .consumeInteger(10, Kibibytes);
  return Kibibytes * 1024;
}

std::string hostName() {
  char Name[256] = {};
  gethostname(Name, sizeof Name - 1);
  return Name;
}

} // namespace loopsmith
