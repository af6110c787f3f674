// A workspace of overlays. Builds write to one layer over the real files, and
// each run to a new layer over that.
//
// This process joins the view in use, so that it reads generated headers and
// built programs at the paths where the compiler and the kernel saw them. It
// can leave again because it first moves to a namespace of its own that shows
// the real files.

#include "assist/optimize/workspace/Workspace.h"
#include "assist/program/Extensions.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/Path.h"

#include <unistd.h>

namespace loopsmith::assist {

using confine::View;

namespace {

class OverlayWorkspace final : public Workspace {
public:
  OverlayWorkspace(std::unique_ptr<confine::Sandbox> Given,
                   const ProjectFiles &Files, View Real)
      : Workspace(std::move(Given), Files, ""), Real(std::move(Real)) {}
  ~OverlayWorkspace() override { consumeError(join(Real)); }

  /// An overlay would flush each file to the disk as it copied it.
  Error renewSources() const {
    for (const std::string &Path : code()) {
      if (!isSource(Path) || access(Path.c_str(), R_OK) != 0)
        continue;
      std::string Copy = Box->shadow() + Path;
      if (Error Failed = confine::mirrorFolder(
              Box->shadow(), llvm::sys::path::parent_path(Path)))
        return Failed;
      if (Error Failed = copyFile(Path, Copy))
        return Failed;
      if (Error Failed = setFileTime(Copy, std::chrono::system_clock::now()))
        return Failed;
    }
    return Error::success();
  }

  Error beginBuild() override {
    return Current && Upper == Box->shadow()
               ? Error::success()
               : switchTo({"", Box->shadow()}, Activity::Build);
  }

  /// A new view takes longer than a short run, so one that a run left as it was
  /// is used again.
  Error beginRun(llvm::function_ref<Error()> Install) override {
    if (!Current || !Base || listTree(Upper) != Installed)
      if (Error Failed =
              switchTo({Box->shadow(), scratchPath("run-" + Twine(++Runs))},
                       Activity::Run))
        return Failed;
    Error Failed = Install();
    Installed = listTree(Upper);
    return Failed;
  }

  FileStates listChanges() const override {
    FileStates Changed;
    for (auto &[Path, State] : listTree(Upper))
      Changed.emplace(Path.substr(Upper.size()), std::move(State));
    return Changed;
  }

  Error outside(llvm::function_ref<Error()> Work) const override {
    if (Error Failed = join(Real))
      return Failed;
    Error Failed = Work();
    return joinErrors(std::move(Failed), join(Current ? *Current : Real));
  }

  std::string changeable(const std::string &Path) const override {
    return Path;
  }

  ProcessSpec specFor(ArrayRef<std::string> Words,
                      Activity For) const override {
    assert(Current && "a build or run has begun");
    ProcessSpec Spec;
    Spec.Words = Words;
    Spec.Directory = Root;
    Spec.Stdin = "/dev/null";
    Box->confine(Spec, &*Current, For);
    return Spec;
  }

private:
  Error join(const View &Wanted) const {
    ProcessConfinement Mounts;
    Mounts.MountNamespace = Wanted.Joined.MountNamespace;
    if (!Mounts.enter() || chdir(Root.c_str()) != 0)
      return failure("cannot enter the workspace: " + llvm::sys::StrError());
    return Error::success();
  }

  /// A layer may not be written while another overlay shows it, so there is one
  /// view at a time.
  Error switchTo(const confine::Layers &Changes, Activity For) {
    if (Error Failed = join(Real))
      return Failed;
    Current.reset();
    if (!Upper.empty() && Upper != Box->shadow()) {
      removeTree(Upper);
      removeTree(Upper + ".work");
    }
    Upper = Changes.Upper;
    if (Changes.Lower.empty()) {
      Base.reset();
    } else if (!Base) {
      Expected<View> Mounted = Box->mountBase(Changes.Lower);
      if (!Mounted)
        return Mounted.takeError();
      Base.emplace(std::move(*Mounted));
    }
    if (Error Failed = join(Base ? *Base : Real))
      return Failed;
    Expected<View> Mounted = Box->mount(Changes, For);
    if (!Mounted)
      return Mounted.takeError();
    return join(Current.emplace(std::move(*Mounted)));
  }

  View Real;
  /// The views of runs are made from it.
  std::optional<View> Base;
  std::optional<View> Current;
  /// The layer that it writes to.
  std::string Upper;
  /// What that held when the last run began.
  FileStates Installed;
  unsigned Runs = 0;
};

} // namespace

Expected<std::unique_ptr<Workspace>>
createOverlayWorkspace(std::unique_ptr<confine::Sandbox> Box,
                       const ProjectFiles &Files) {
  Expected<View> Real = Box->mountBase("");
  if (!Real)
    return Real.takeError();
  if (!Real->Joined.enter() || chdir(Files.Root.c_str()) != 0)
    return failure("cannot enter a namespace: " + llvm::sys::StrError() +
                   "; give --confinement landlock");
  // A thread keeps alive the view that it starts in, so start LLVM's now.
  llvm::parallelFor(0, 2, [](size_t) {});
  auto Made = std::make_unique<OverlayWorkspace>(std::move(Box), Files,
                                                 std::move(*Real));
  if (Error Failed = Made->renewSources())
    return Failed;
  return Made;
}

} // namespace loopsmith::assist
