// Runs one program at a time, and leaves none of its processes behind.

#ifndef LOOPSMITH_SUPPORT_PROCESS_H
#define LOOPSMITH_SUPPORT_PROCESS_H

#include "support/Error.h"

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace loopsmith {

/// What a child joins before it starts its program, as open descriptors.
struct ProcessConfinement {
  int UserNamespace = -1, MountNamespace = -1, LandlockRules = -1;

  /// Such a program cannot open this process's descriptors through /proc.
  bool isSet() const { return MountNamespace >= 0 || LandlockRules >= 0; }
  /// Confines this thread. It does not allocate, and sets errno if it fails.
  bool enter() const;
};

struct ProcessSpec {
  std::vector<std::string> Words;
  /// Empty keeps ours.
  std::string Directory;
  /// Set on top of our own environment.
  std::map<std::string, std::string> Environment;
  /// Files for the standard streams. Empty shares ours.
  std::string Stdin, Stdout, Stderr;
  std::optional<double> TimeoutSeconds;
  /// The program gets the signals that we get, and decides itself when to end.
  bool RelaysSignals = false;
  /// With a mount namespace, Directory must be absolute.
  ProcessConfinement Confined;
};

struct ProcessHooks {
  /// Called with the child's id while it waits to exec. An error ends it.
  std::function<Error(int)> BeforeExec;
  /// Called again and again while the program runs; it may change the pause.
  std::function<void()> Poll;
  int PollMilliseconds = 20;
  /// Poll sets this once it has seen enough. The program then gets SIGTERM, is
  /// killed if it lingers, and ends as Stopped.
  bool Stops = false;
};

struct ProcessResult {
  /// Stopped is no failure: the caller had seen all that it wanted.
  enum { Exited, Signalled, TimedOut, Interrupted, Stopped } Ending = Exited;
  /// The exit status, or the signal's number.
  int Code = 0;
  /// A signal ended it. For an interrupted program, only this tells.
  bool DiedOfSignal = false;
  double WallSeconds = 0, UserSeconds = 0, SystemSeconds = 0;
  long PageFaults = 0;
  /// The most resident memory that any one of its processes had; 0 if unknown.
  uint64_t PeakMemoryBytes = 0;

  bool succeeded() const {
    return Ending == Stopped || (Ending == Exited && Code == 0);
  }
  /// It ended by itself, with a status other than 0.
  bool hasBadStatus() const { return Ending == Exited && Code != 0; }
  /// Completes "the program ...", as in "exited with status 3".
  std::string describe() const;
};

/// The file that running \p Name from \p Directory would execute.
Expected<std::string> findProgram(StringRef Name, StringRef Directory = "");

/// Fails only if the program cannot be started. Defers interrupts: one that
/// comes is passed to the program, which is killed if it lingers.
Expected<ProcessResult> runProcess(const ProcessSpec &Spec,
                                   const ProcessHooks &Hooks = {});

/// Runs \p Spec with no input, and gives all that it printed. If it fails, the
/// error holds that text.
Expected<std::string> captureOutput(ProcessSpec Spec);

/// Ends this process the way that a program ended.
[[noreturn]] void endLike(const ProcessResult &Result);

/// LD_PRELOAD splits at spaces and colons, and has no quoting.
inline bool fitsPreload(StringRef Path) {
  return Path.find_first_of(" :") == StringRef::npos;
}

/// Has \p Spec load \p Library first. If its path does not fit, a link to it
/// is made in \p Folder.
void addPreload(ProcessSpec &Spec, std::string Library,
                const std::string &Folder);

/// \p Words as one line that a POSIX shell splits into the same words.
std::string quoteForShell(ArrayRef<std::string> Words);

/// Quotes group words; nothing is expanded.
std::vector<std::string> splitWords(StringRef Line);

std::string hostName();

/// The most resident memory that a running process has had; 0 if unknown.
uint64_t readPeakMemory(int Process);

/// For JsonFields.h.
template <typename IO> void describe(IO &Fields, ProcessResult &Result) {
  static constexpr const char *Endings[] = {"exited", "signalled", "timed_out",
                                            "interrupted", "stopped"};
  Fields.choice("ending", Result.Ending, Endings);
  Fields.field("code", Result.Code);
  Fields.field("wall_seconds", Result.WallSeconds);
  Fields.field("user_seconds", Result.UserSeconds);
  Fields.field("system_seconds", Result.SystemSeconds);
  Fields.field("page_faults", Result.PageFaults);
  Fields.ifKnown("peak_memory_bytes", Result.PeakMemoryBytes);
}

} // namespace loopsmith

#endif
