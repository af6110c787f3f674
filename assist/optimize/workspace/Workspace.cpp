#include "assist/optimize/workspace/Workspace.h"

#include "assist/compiler/SourceCopies.h"
#include "assist/program/Extensions.h"
#include "support/Installation.h"
#include "support/Interrupt.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <unistd.h>

namespace path = llvm::sys::path;

namespace loopsmith::assist {

bool isCode(StringRef Path) {
  Path.consume_back(".in");
  return isSource(Path) || isCOrCxxHeader(Path) ||
         llvm::is_contained({".def", ".fh", ".fi", ".fypp", ".inc", ".inl",
                             ".ipp", ".tcc", ".tpp", ".txx"},
                            path::extension(Path).lower());
}

bool isIntermediate(StringRef Path) {
  return Path.contains("/CMakeFiles/") ||
         llvm::is_contained({".a", ".d", ".gch", ".mod", ".o", ".pch"},
                            path::extension(Path));
}

Workspace::Workspace(std::unique_ptr<confine::Sandbox> Box,
                     const ProjectFiles &Files, std::string Prefix)
    : Box(std::move(Box)), Prefix(std::move(Prefix)), Project(Files.Root),
      Root(this->Prefix + Project), RealFiles(Files.Entries),
      RealProject(open(Project.c_str(), O_PATH | O_CLOEXEC)) {
  for (const auto &[Path, State] : Files.Entries)
    if (State.Kind == FileState::File && isCode(Path))
      Code.push_back(this->Prefix + Path);
}

Workspace::~Workspace() { close(RealProject); }

std::string Workspace::scratchPath(const Twine &Name) const {
  return (Box->scratch() + "/" + Name).str();
}

Error Workspace::preload(ProcessSpec &Spec, StringRef Library) const {
  Expected<std::string> Path = findBundledLibrary(Library);
  if (!Path)
    return Path.takeError();
  addPreload(Spec, *Path, Box->scratch());
  return Error::success();
}

std::string Workspace::intoProject(StringRef Text) const {
  return Prefix.empty() ? Text.str()
                        : llvm::join(llvm::split(Text, Prefix), "");
}

std::optional<std::string> Workspace::relative(StringRef Path) const {
  if (auto Copy = Copies.find(Path); Copy != Copies.end())
    Path = Copy->second.Original;
  if (!Path.consume_front(Root + "/"))
    return std::nullopt;
  return Path.str();
}

std::optional<std::string> Workspace::originalText(StringRef Path) const {
  if (auto Copy = Copies.find(Path); Copy != Copies.end())
    return Copy->second.Text;
  std::optional<std::string> Name = relative(Path);
  if (!Name)
    return std::nullopt;
  auto [Entry, IsNew] = Originals.try_emplace(*Name);
  if (IsNew)
    Entry->second = llvm::expectedToOptional(
        readRegularFile("/proc/self/fd/" + Twine(RealProject) + "/" + *Name));
  return Entry->second;
}

Error Workspace::replaceOriginal(const std::string &Name,
                                 const std::string &Text) {
  Originals[Name] = Text;
  if (Error Failed = beginBuild())
    return Failed;
  return writeFile(Root + "/" + Name, Text);
}

void Workspace::addCopy(const std::string &Copy, const std::string &Original) {
  if (auto Text = llvm::expectedToOptional(readRegularFile(Copy)))
    Copies[Copy] = {Original, std::move(*Text)};
}

const std::string *Workspace::originalOf(const std::string &Path) const {
  auto Copy = Copies.find(Path);
  return Copy == Copies.end() ? nullptr : &Copy->second.Original;
}

Expected<EditsByFile> Workspace::inOriginals(const EditsByFile &Edits) const {
  EditsByFile Moved;
  for (const auto &[Path, Own] : Edits) {
    const std::string &Target = originalOf(Path) ? *originalOf(Path) : Path;
    Expected<std::vector<Edit>> Same =
        transferEdits(originalText(Path).value_or(""),
                      originalText(Target).value_or(""), Own);
    if (!Same)
      return failure("'" + *relative(Path) + "' cannot take the patch of '" +
                     intoProject(Path) + "': " + toString(Same.takeError()));
    llvm::append_range(Moved[Target], *Same);
  }
  return Moved;
}

Expected<std::unique_ptr<Workspace>>
Workspace::create(confine::SandboxRequest Asked, StringRef LeaveOut) {
  ProjectFiles Files = {canonicalPath("."), {}};
  if (Files.Root == "/")
    return failure("the working directory is '/'; run from the project's root");
  std::string Results = canonicalPath(LeaveOut);
  Files.Entries = listTree(Files.Root, [&](StringRef Path) {
    return !interruptSignal() && Path != Results &&
           !llvm::is_contained({".git", ".hg", ".svn"}, path::filename(Path));
  });
  Asked.Changed = {Files.Root};
  llvm::append_range(Asked.Changed, llvm::make_first_range(Files.Entries));
  // A build that looks for its sources must not find our copies of them.
  const char *Given = getenv("TMPDIR");
  std::string Temporary = Given ? Given : "";
  bool IsInside = Given && confine::isWithin(canonicalPath(Given), Files.Root);
  if (IsInside)
    unsetenv("TMPDIR");
  Expected<std::unique_ptr<confine::Sandbox>> Box =
      confine::Sandbox::create(Asked);
  if (IsInside)
    setenv("TMPDIR", Temporary.c_str(), /*replace=*/1);
  if (!Box)
    return Box.takeError();
  return (*Box)->kind() == confine::Confinement::Overlay
             ? createOverlayWorkspace(std::move(*Box), Files)
             : createCopyWorkspace(std::move(*Box), Files);
}

} // namespace loopsmith::assist
