#include "assist/tune/Workspace.h"

#include "support/Installation.h"
#include "support/Interrupt.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <climits>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace loopsmith::assist {

/// Larger files are data, and are not searched for paths.
constexpr uint64_t LargestTextFile = 64 << 20;

static bool isNameCharacter(char C) {
  return llvm::isAlnum(C) || StringRef("_-+.").contains(C) || !llvm::isASCII(C);
}

/// Replaces \p From wherever it is a whole path or the first folders of one.
static std::string replacePath(StringRef Text, ArrayRef<std::string> From,
                               StringRef To) {
  std::string Result;
  size_t Copied = 0;
  for (size_t At = Text.find('/'); At != StringRef::npos;
       At = Text.find('/', std::max(At + 1, Copied))) {
    const auto *Found = llvm::find_if(From, [&](StringRef Path) {
      StringRef Rest = Text.substr(At);
      return Rest.consume_front(Path) &&
             (Rest.empty() || !isNameCharacter(Rest[0]));
    });
    if (Found == From.end())
      continue;
    // Only an option, as in -I/path, may run into it.
    size_t Start = At;
    while (Start > 0 && isNameCharacter(Text[Start - 1]))
      --Start;
    if (Start < At && (Text[Start] != '-' || (Start && Text[Start - 1] == '/')))
      continue;
    Result += Text.slice(Copied, At).str() + To.str();
    Copied = At + Found->size();
  }
  return Result + Text.substr(Copied).str();
}

std::string Workspace::intoCopy(StringRef Text) const {
  return replacePath(Text, Spellings, Copy);
}

std::string Workspace::intoProject(StringRef Text) const {
  return replacePath(Text, Copy, Project);
}

std::string Workspace::scratchPath(const Twine &Name) const {
  return (Scratch.path() + "/" + Name).str();
}

std::optional<std::string> Workspace::relative(StringRef Path) const {
  if (!Path.consume_front(Copy + "/"))
    return std::nullopt;
  return Path.str();
}

std::optional<std::string> Workspace::originalText(StringRef Path) const {
  std::optional<std::string> Name = relative(Path);
  std::optional<std::string> Text;
  if (Name)
    Text = llvm::expectedToOptional(readFile(Project + "/" + *Name));
  return Text ? std::optional(intoCopy(*Text)) : std::nullopt;
}

static Error cannotCopy(const Twine &Path, std::error_code Code) {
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
  if (utimensat(AT_FDCWD, Path.c_str(), Times, 0) != 0)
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

bool Workspace::isWritableOutside(const std::string &Path) const {
  std::string Real = canonicalPath(Path) + "/", Root = Project + "/";
  return !StringRef(Real).starts_with(Root) &&
         !StringRef(Root).starts_with(Real) && fs::can_write(Path) &&
         (fs::is_regular_file(Path) || fs::is_directory(Path));
}

Error Workspace::copyEntry(const std::string &From) const {
  std::string To = Copy + From.substr(Project.size());
  fs::file_status Status;
  if (std::error_code Code = fs::status(From, Status, /*follow=*/false))
    return cannotCopy(From, Code);
  if (fs::is_symlink_file(Status) && isWritableOutside(From))
    (void)fs::status(From, Status);
  if (fs::is_symlink_file(Status) ||
      (Status.getSize() > LargestTextFile && isWritableOutside(From))) {
    std::string Target(PATH_MAX, '\0');
    ssize_t Length = readlink(From.c_str(), Target.data(), PATH_MAX);
    Target = Length < 0 ? From : Target.substr(0, Length);
    std::error_code Code = fs::create_link(
        intoCopy(canonicalPath(Target, path::parent_path(From))), To);
    return Code ? cannotCopy(From, Code) : Error::success();
  }
  // What we cannot read, the build cannot either.
  if (!fs::is_regular_file(Status) || access(From.c_str(), R_OK) != 0)
    return Error::success();
  if (Error Failed = copyFile(From, To))
    return Failed;
  if (Status.getSize() > LargestTextFile)
    return Error::success();
  Expected<std::string> Text = readFile(To);
  if (!Text)
    return Text.takeError();
  if (StringRef(*Text).contains('\0') || intoCopy(*Text) == *Text)
    return Error::success();
  if (Error Failed = writeFile(To, intoCopy(*Text)))
    return Failed;
  return setFileTime(To, Status.getLastModificationTime());
}

Error Workspace::copyFolder(const std::string &From, StringRef LeaveOut) {
  std::error_code Code =
      fs::create_directories(Copy + From.substr(Project.size()));
  if (Code)
    return cannotCopy(From, Code);
  for (fs::directory_iterator It(From, Code, /*follow_symlinks=*/false), End;
       It != End && !Code; It.increment(Code)) {
    const std::string &Entry = It->path();
    if (interruptSignal())
      return failure("interrupted while copying the project");
    if (Entry == LeaveOut || Entry == Scratch.path() ||
        llvm::is_contained({".git", ".hg", ".svn"}, path::filename(Entry)))
      continue;
    bool IsFolder = fs::get_file_type(Entry, /*Follow=*/false) ==
                    fs::file_type::directory_file;
    // A folder that links lead to more than once is copied the first time.
    if (fs::is_directory(Entry) && isWritableOutside(Entry)) {
      std::string To = Copy + Entry.substr(Project.size());
      auto [First, IsNew] = Followed.emplace(canonicalPath(Entry), To);
      IsFolder = IsNew;
      if (!IsNew && !fs::create_link(First->second, To))
        continue;
    }
    if (Error Failed =
            IsFolder ? copyFolder(Entry, LeaveOut) : copyEntry(Entry))
      return Failed;
  }
  if (Code && Code != std::errc::permission_denied)
    return cannotCopy(From, Code);
  return Error::success();
}

Expected<Workspace> Workspace::create(StringRef LeaveOut) {
  Expected<ScratchDirectory> Scratch = ScratchDirectory::create();
  if (!Scratch)
    return Scratch.takeError();
  Workspace Made(std::move(*Scratch));
  Made.Project = canonicalPath(".");
  if (Made.Project == "/")
    return failure("the working directory is '/'; run from the project's root");
  StringRef Name = path::filename(Made.Project);
  Made.Copy = Made.scratchPath(
      "copy/" + (llvm::all_of(Name, isNameCharacter) ? Name : "project"));
  // The shell's name for the folder may go through a link. Make and Ninja each
  // have their own way to write a space.
  llvm::SmallString<256> Logical;
  (void)fs::current_path(Logical);
  for (StringRef Path : {StringRef(Made.Project), Logical.str()})
    for (StringRef Space : {" ", "\\ ", "$ "})
      if (std::string Spelling = llvm::join(llvm::split(Path, ' '), Space);
          !Path.empty() && !llvm::is_contained(Made.Spellings, Spelling))
        Made.Spellings.push_back(Spelling);
  if (Error Failed = Made.copyFolder(Made.Project, canonicalPath(LeaveOut)))
    return Failed;
  return Made;
}

ProcessSpec Workspace::specFor(ArrayRef<std::string> Words) const {
  ProcessSpec Spec;
  for (const std::string &Word : Words)
    Spec.Words.push_back(intoCopy(Word));
  Spec.Directory = Copy;
  Spec.Stdin = "/dev/null";
  for (char **Entry = environ; *Entry; ++Entry) {
    auto [Name, Value] = StringRef(*Entry).split('=');
    if (std::string Moved = intoCopy(Value); Moved != Value && Name != "TMPDIR")
      Spec.Environment[Name.str()] = Moved;
  }
  return Spec;
}

Error Workspace::preload(ProcessSpec &Spec, StringRef Library) const {
  Expected<std::string> Path = findBundledLibrary(Library);
  if (!Path)
    return Path.takeError();
  addPreload(Spec, *Path, Scratch.path());
  return Error::success();
}

FileTimes Workspace::listFiles() const {
  FileTimes Files;
  std::error_code Code;
  for (fs::recursive_directory_iterator
           It(Copy, Code, /*follow_symlinks=*/false),
       End;
       It != End; It.increment(Code))
    if (auto Status = It->status(); Status && fs::is_regular_file(*Status))
      Files[It->path()] = Status->getLastModificationTime();
  return Files;
}

Error Workspace::restore(const FileTimes &Before) const {
  FileTimes Now = listFiles();
  for (const auto &[Path, Time] : Now)
    if (!Before.count(Path))
      unlink(Path.c_str());
  for (const auto &[Path, Time] : Before) {
    std::string Original = Project + Path.substr(Copy.size());
    auto Found = Now.find(Path);
    if ((Found == Now.end() || Found->second != Time) &&
        fs::is_regular_file(Original))
      if (Error Failed = copyEntry(Original))
        return Failed;
  }
  return Error::success();
}

} // namespace loopsmith::assist
