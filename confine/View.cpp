#include "confine/View.h"

#include "support/Files.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <csignal>
#include <fcntl.h>
#include <unistd.h>

namespace fs = llvm::sys::fs;

namespace loopsmith::confine {

Expected<View> View::create(std::vector<std::string> Arguments,
                            const std::string &Log) {
  constexpr double LongestSetUp = 60;
  ProcessSpec Spec;
  Spec.Words = std::move(Arguments);
  Spec.Words.insert(Spec.Words.begin(), {"bwrap", "--die-with-parent"});
  llvm::append_values(Spec.Words, "/bin/sh", "-c", "echo $$; kill -STOP $$");
  Spec.Directory = "/";
  Spec.Stdin = "/dev/null";
  Spec.Stdout = Log + ".pid";
  Spec.Stderr = Log;
  Spec.TimeoutSeconds = LongestSetUp;
  View Made;
  pid_t Holder = 0;
  ProcessHooks Hooks;
  Hooks.PollMilliseconds = 1;
  Hooks.Poll = [&] {
    auto Text = llvm::expectedToOptional(readFile(Spec.Stdout)).value_or("");
    if (Holder || StringRef(Text).rtrim().getAsInteger(10, Holder))
      return;
    std::string Folder = "/proc/" + std::to_string(Holder) + "/ns/";
    auto Open = [&](const char *Name) {
      return open((Folder + Name).c_str(), O_RDONLY | O_CLOEXEC);
    };
    Made.Joined.MountNamespace = Open("mnt");
    // For root, bubblewrap makes no user namespace.
    if (!fs::equivalent(Folder + "user", "/proc/self/ns/user"))
      Made.Joined.UserNamespace = Open("user");
    kill(Holder, SIGKILL);
  };
  Expected<ProcessResult> Ended = runProcess(Spec, Hooks);
  if (!Ended)
    return Ended.takeError();
  if (Made.Joined.isSet())
    return Made;
  std::string Said = llvm::expectedToOptional(readFile(Log)).value_or("");
  StringRef Cause = StringRef(Said).split('\n').first.rtrim('.');
  return failure(Cause.empty() ? "bwrap " + Ended->describe() : Cause.str());
}

View::~View() {
  for (int Each : {Joined.UserNamespace, Joined.MountNamespace})
    if (Each >= 0)
      close(Each);
}

Error mirrorFolder(const std::string &Layer, StringRef Folder) {
  std::string Mirror = Layer + Folder.str();
  if (fs::is_directory(Mirror))
    return Error::success();
  if (Folder != "/")
    if (Error Failed =
            mirrorFolder(Layer, llvm::sys::path::parent_path(Folder)))
      return Failed;
  if (std::error_code Code = fs::create_directory(Mirror))
    return failure("cannot make '" + Mirror + "': " + Code.message());
  // The overlay shows the permissions of the uppermost folder.
  if (auto Real = fs::getPermissions(Folder))
    (void)fs::setPermissions(Mirror, *Real | fs::owner_all);
  return Error::success();
}

/// Where mergingArguments() shows \p Layer over the real files.
static std::string mergedPath(const std::string &Layer) {
  return Layer + ".merged";
}

static Error addUpper(const std::string &Layer, const std::string &Root,
                      const std::string &Target,
                      std::vector<std::string> &Words) {
  std::string Work = Layer + ".work/" + digestOf(Root);
  (void)fs::create_directories(Work);
  llvm::append_values(Words, "--overlay", Layer + Root, Work, Target);
  return mirrorFolder(Layer, Root);
}

Expected<std::vector<std::string>>
mergingArguments(const WritablePlaces &Places, const std::string &Layer) {
  std::vector<std::string> Words;
  for (const std::string &Root : Places.Roots) {
    if (!isWithin(Layer, Root))
      continue;
    (void)fs::create_directory(mergedPath(Layer));
    llvm::append_values(Words, "--overlay-src", Root);
    if (Error Failed = addUpper(Layer, Root, mergedPath(Layer), Words))
      return Failed;
  }
  return Words;
}

Expected<std::vector<std::string>>
overlayArguments(const WritablePlaces &Places, const Layers &Changes) {
  std::vector<std::string> Words;
  const std::string &Lower = Changes.Lower;
  for (const std::string &Root : Places.Roots) {
    bool IsMerged = !Lower.empty() && isWithin(Lower, Root);
    llvm::append_values(Words, "--overlay-src",
                        IsMerged ? mergedPath(Lower) : Root);
    if (!IsMerged && !Lower.empty() && fs::is_directory(Lower + Root))
      llvm::append_values(Words, "--overlay-src", Lower + Root);
    if (Error Failed = addUpper(Changes.Upper, Root, Root, Words))
      return Failed;
  }
  // A normal user's overlay cannot itself copy a folder of another owner, which
  // it must do to write anywhere below it.
  for (const std::string &Folder : Places.Likely)
    if (geteuid() != 0 && Places.covers(Folder))
      llvm::consumeError(mirrorFolder(Changes.Upper, Folder));
  return Words;
}

} // namespace loopsmith::confine
