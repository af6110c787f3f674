#include "confine/Sandbox.h"

#include "confine/Landlock.h"
#include "confine/RankGuard.h"
#include "confine/RemoteStarters.h"
#include "confine/Shadow.h"
#include "support/Installation.h"
#include "support/Interrupt.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace fs = llvm::sys::fs;

namespace loopsmith::confine {

std::string Sandbox::shadow() const { return scratch() + ShadowFolder; }

static std::vector<std::string> readOnlyRoot() {
  return {"--ro-bind", "/",      "/",     "--dev-bind", "/dev",
          "/dev",      "--bind", "/proc", "/proc"};
}

Expected<View> Sandbox::mount(const Layers &Changes, Activity For) const {
  std::vector<std::string> Words = readOnlyRoot();
  Expected<std::vector<std::string>> Overlays =
      overlayArguments(Places, Changes);
  if (!Overlays)
    return Overlays.takeError();
  llvm::append_range(Words, *Overlays);
  llvm::append_values(Words, "--bind", scratch(), scratch(), "--ro-bind",
                      Canary.path(), Canary.path());
  for (const char *Name : RemoteStarters)
    if (auto Path = llvm::expectedToOptional(findProgram(Name));
        Path && (For == Activity::Build || !GuardsRanks))
      llvm::append_values(Words, "--ro-bind", Guard, canonicalPath(*Path));
  return View::create(std::move(Words), scratch() + "/bwrap.log");
}

Expected<View> Sandbox::mountBase(const std::string &Lower) const {
  std::vector<std::string> Words;
  if (!Lower.empty())
    if (Error Failed = mergingArguments(Places, Lower).moveInto(Words))
      return Failed;
  Words.insert(Words.begin(), {"--dev-bind", "/", "/"});
  return View::create(std::move(Words), scratch() + "/bwrap.log");
}

void Sandbox::confine(ProcessSpec &Spec, const View *Mounted,
                      Activity For) const {
  if (Spec.Directory.empty())
    Spec.Directory = canonicalPath(".");
  if (Mounted) {
    Spec.Confined = Mounted->Joined;
    return;
  }
  Spec.Confined.LandlockRules = LandlockRules;
  addPreload(Spec, ShadowLibrary, scratch());
  Spec.Environment[ShadowVariable] = scratch();
  if (Kind != Confinement::None && (For == Activity::Build || !GuardsRanks))
    Spec.Environment[LocalOnlyVariable] = "1";
  // This also reaches programs that the library does not.
  const char *Temporary = getenv("TMPDIR");
  PathBuffer Buffer;
  Spec.Environment["TMPDIR"] = Shadow{scratch().c_str()}.locate(
      AT_FDCWD, Temporary && *Temporary ? Temporary : "/tmp", Access::Change,
      /*Follows=*/true, Buffer);
}

Error Sandbox::confineAfresh(ProcessSpec &Spec) {
  LastView.reset();
  removeTree(shadow());
  removeTree(shadow() + ".work");
  if (Error Failed = mirrorFolder(shadow(), "/"))
    return Failed;
  if (Kind == Confinement::Overlay) {
    Expected<View> Mounted = mount({"", shadow()}, Activity::Run);
    if (!Mounted)
      return Mounted.takeError();
    LastView.emplace(std::move(*Mounted));
  }
  confine(Spec, LastView ? &*LastView : nullptr, Activity::Run);
  return Error::success();
}

/// Has the launcher start the guard alone, which reports where it came out. A
/// launcher such as `python3` cannot start it, and its ranks go without.
/// Returns whether ranks start outside our confinement.
Expected<bool> Sandbox::guardRanks(ArrayRef<std::string> Words) {
  constexpr double LongestStart = 30;
  Launcher = Words;
  if (Words.empty() || Kind == Confinement::None)
    return false;
  GuardsRanks = true;
  llvm::append_values(Launcher, Guard, Canary.path() + "/canary", scratch(),
                      Kind == Confinement::Overlay ? NoShadow : ShadowLibrary);
  ProcessSpec Spec;
  Spec.Words = Launcher;
  Spec.Stdin = Spec.Stdout = Spec.Stderr = "/dev/null";
  Spec.TimeoutSeconds = LongestStart;
  if (Error Failed = confineAfresh(Spec))
    return Failed;
  // A launcher that cannot be started gets its error in the first run.
  auto Ended = llvm::expectedToOptional(runProcess(Spec));
  LastView.reset();
  auto Reported = [&](const char *Name) {
    return !fs::remove(scratch() + Name, /*IgnoreNonExisting=*/false);
  };
  bool WasFree = Reported(FreeReport), WasConfined = Reported(ConfinedReport);
  // A job that waits in a queue will be started by a daemon.
  if (WasFree || (Ended && Ended->Ending == ProcessResult::TimedOut) ||
      (Ended && Ended->hasBadStatus() && Ended->Code == UnseenScratchStatus))
    return true;
  GuardsRanks = WasConfined;
  if (!GuardsRanks)
    Launcher = Words;
  return false;
}

Error Sandbox::tryMounting(const WritablePlaces &Tried) const {
  std::string Upper = scratch() + "/trial";
  std::vector<std::string> Words = readOnlyRoot();
  Expected<std::vector<std::string>> Overlays =
      overlayArguments(Tried, {"", Upper});
  if (!Overlays)
    return Overlays.takeError();
  llvm::append_range(Words, *Overlays);
  Error Failed = View::create(Words, scratch() + "/bwrap.log").takeError();
  removeTree(Upper);
  removeTree(Upper + ".work");
  return Failed;
}

/// A normal user's namespace knows one owner and one group, and cannot change
/// what has another.
static Error checkOwners(ArrayRef<std::string> Paths) {
  for (const std::string &Path : Paths)
    if (struct stat File;
        geteuid() != 0 && lstat(Path.c_str(), &File) == 0 &&
        (File.st_uid != geteuid() || File.st_gid != getegid()))
      return failure("'" + Path + "' has another owner or group");
  return Error::success();
}

Error Sandbox::tryOverlays(const SandboxRequest &Asked) {
  std::string Project = canonicalPath(".");
  std::vector<std::string> Mentions = Asked.Mentions;
  for (const std::string &Path : Asked.Changed)
    if (fs::is_symlink_file(Path))
      Mentions.push_back(Path);
  llvm::append_values(Mentions, Project, "/tmp", "/var/tmp", "/dev/shm");
  Places = findWritablePlaces(Mentions);
  if (!Places.covers(Project) && fs::can_write(Project))
    return failure("a file system is mounted below '" + Project + "'");
  if (!Places.covers(Project))
    Places.Roots.insert(Project);
  Places.Likely.insert(Project);
  // Some file systems, such as FAT, take no overlay. They stay read-only.
  if (llvm::errorToBool(tryMounting(Places))) {
    if (Error Failed = tryMounting({}))
      return Failed;
    for (const std::string &Root : std::set(Places.Roots))
      if (Error Failed = tryMounting({{Root}, {}})) {
        if (isWithin(Project, Root))
          return Failed;
        consumeError(std::move(Failed));
        Places.Roots.erase(Root);
      }
  }
  Kind = Confinement::Overlay;
  Expected<bool> AreFree = guardRanks(Asked.Launcher);
  if (!AreFree)
    return AreFree.takeError();
  if (*AreFree)
    return failure("the launcher starts its ranks outside them");
  // These only hinder, so they count only if there is another way.
  if (Asked.Wanted == Confinement::Overlay || LandlockRules < 0)
    return Error::success();
  for (const char *Needed :
       std::array<const char *, 3>{getenv("HOME"), getenv("TMPDIR"), "/tmp"})
    if (Needed && fs::can_write(Needed) &&
        !Places.covers(canonicalPath(Needed)))
      return failure("'" + Twine(Needed) + "' takes no overlay");
  std::vector<std::string> Written = Asked.Changed;
  for (const std::string &Text : Mentions)
    for (const std::string &Path : pathsIn(Text))
      if (struct stat File; stat(Path.c_str(), &File) == 0 &&
                            !(File.st_mode & S_ISVTX) &&
                            (S_ISREG(File.st_mode) || S_ISDIR(File.st_mode)) &&
                            fs::can_write(Path)) {
        Written.push_back(Path);
        llvm::append_range(Written, listFolder(Path));
      }
  return checkOwners(Written);
}

Error Sandbox::prepareShadow(Confinement How) {
  Kind = How;
  if (Error Failed = findBundledLibrary("libloopsmith-redirect.so")
                         .moveInto(ShadowLibrary))
    return Failed;
  // The guard cannot quote it for LD_PRELOAD.
  if (std::string Link = scratch() + "/libloopsmith-redirect.so";
      !fitsPreload(ShadowLibrary) && !fs::create_link(ShadowLibrary, Link))
    ShadowLibrary = Link;
  return Error::success();
}

Error Sandbox::choose(const SandboxRequest &Asked) {
  if (Error Failed = findBundledLibrary(GuardFile).moveInto(Guard))
    return Failed;
  std::string WhyNoLandlock;
  if (Asked.Wanted == Confinement::Auto ||
      Asked.Wanted == Confinement::Landlock) {
    LandlockRules = makeLandlockRules(scratch().c_str());
    if (LandlockRules < 0)
      WhyNoLandlock =
          "Landlock is not available (" + llvm::sys::StrError() + ")";
  }
  if (Asked.Wanted == Confinement::Auto ||
      Asked.Wanted == Confinement::Overlay) {
    WhyNoOverlays = toString(tryOverlays(Asked));
    if (WhyNoOverlays.empty())
      return Error::success();
    WhyNoOverlays = "overlays cannot be used (" + WhyNoOverlays + ")";
  }
  if (interruptSignal())
    return failure("interrupted");
  if (LandlockRules < 0 && Asked.Wanted != Confinement::None)
    return failure(
        "cannot protect your files from what the program writes: " +
        WhyNoOverlays +
        (WhyNoOverlays.empty() || WhyNoLandlock.empty() ? "" : ", and ") +
        WhyNoLandlock + "; give --confinement none to go on unconfined");
  if (Error Failed = prepareShadow(LandlockRules < 0 ? Confinement::None
                                                     : Confinement::Landlock))
    return Failed;
  return guardRanks(Asked.Launcher).takeError();
}

Expected<std::unique_ptr<Sandbox>>
Sandbox::create(const SandboxRequest &Asked) {
  Expected<ScratchDirectory> Canary = ScratchDirectory::create();
  if (!Canary)
    return Canary.takeError();
  Expected<ScratchDirectory> Scratch = ScratchDirectory::create();
  if (!Scratch)
    return Scratch.takeError();
  std::unique_ptr<Sandbox> Made(
      new Sandbox(std::move(*Canary), std::move(*Scratch)));
  Made->Scratch.holdNewOnes();
  if (Error Failed = Made->choose(Asked))
    return Failed;
  removeTree(Made->shadow());
  if (Error Failed = mirrorFolder(Made->shadow(), "/"))
    return Failed;
  return Made;
}

Sandbox::~Sandbox() {
  if (LandlockRules >= 0)
    close(LandlockRules);
}

} // namespace loopsmith::confine
