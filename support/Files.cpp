#include "support/Files.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Support/xxhash.h"

#include <random>
#include <sys/xattr.h>
#include <unistd.h>
#include <utility>

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace loopsmith {

Expected<std::string> readFile(const Twine &Path, size_t MostBytes) {
  auto Refuse = [&](const Twine &Cause) {
    return failure("cannot read '" + Path + "': " + Cause);
  };
  int Descriptor = -1;
  if (std::error_code Code = fs::openFileForRead(Path, Descriptor))
    return Refuse(Code.message());
  llvm::scope_exit Close([&] { close(Descriptor); });
  fs::file_status Status;
  uint64_t Size = fs::status(Descriptor, Status) ? 0 : Status.getSize();
  std::string Text;
  if (Size <= MostBytes)
    Text.reserve(Size);
  for (char Part[1 << 16]; Size <= MostBytes; Size = Text.size()) {
    Expected<size_t> Count = fs::readNativeFile(Descriptor, Part);
    if (!Count)
      return Refuse(toString(Count.takeError()));
    if (!*Count)
      return Text;
    Text.append(Part, *Count);
  }
  return Refuse("it is larger than the limit of " + Twine(MostBytes >> 20) +
                " MiB");
}

Expected<std::string> readRegularFile(const Twine &Path) {
  if (fs::exists(Path) && !fs::is_regular_file(Path))
    return failure("cannot read '" + Path + "': it is not a regular file");
  return readFile(Path);
}

static std::error_code writeAndClose(int Descriptor, StringRef Contents) {
  llvm::raw_fd_ostream Stream(Descriptor, /*shouldClose=*/true);
  Stream << Contents;
  Stream.close();
  std::error_code Code = Stream.error();
  Stream.clear_error();
  return Code;
}

static std::error_code writeStream(const std::string &Path,
                                   StringRef Contents) {
  int Descriptor = -1;
  std::error_code Code = fs::openFileForWrite(Path, Descriptor);
  return Code ? Code : writeAndClose(Descriptor, Contents);
}

namespace {

/// New contents that wait beside their file. They are removed unless they are
/// moved into its place.
class StagedFile {
public:
  explicit StagedFile(std::string Path) : Path(std::move(Path)) {}
  StagedFile(const StagedFile &) = delete;
  ~StagedFile() {
    if (!Partial.empty())
      unlink(Partial.c_str());
  }

  std::error_code write(StringRef Contents) {
    if (std::error_code Code = fs::create_directories(path::parent_path(Path)))
      return Code;
    int Descriptor = -1;
    std::string Name =
        Path + PartialMark + llvm::utohexstr(std::random_device()());
    if (std::error_code Code =
            fs::openFileForWrite(Name, Descriptor, fs::CD_CreateNew))
      return Code;
    Partial = Name;
    if (auto Permissions = fs::getPermissions(Path))
      (void)fs::setPermissions(Descriptor, *Permissions);
    return writeAndClose(Descriptor, Contents);
  }

  std::error_code commit() const { return fs::rename(Partial, Path); }

  /// Like commit(), but the file keeps its other names, its owner and its
  /// extended attributes, such as an access list. If that fails half way,
  /// \p Kept names a file with the new contents.
  std::error_code commitToSameFile(StringRef Contents, std::string &Kept) {
    fs::file_status Old, New;
    if (fs::status(Path, Old) || fs::status(Partial, New) ||
        (Old.getLinkCount() == 1 && Old.getUser() == New.getUser() &&
         Old.getGroup() == New.getGroup() &&
         listxattr(Path.c_str(), nullptr, 0) <= 0))
      return commit();
    int Descriptor = -1;
    if (std::error_code Code = fs::openFileForWrite(Path, Descriptor))
      return Code;
    std::error_code Code = writeAndClose(Descriptor, Contents);
    if (Code)
      Kept = std::exchange(Partial, "");
    return Code;
  }

private:
  std::string Path, Partial;
};

} // namespace

static std::error_code replaceFile(const std::string &Path,
                                   StringRef Contents) {
  StagedFile File(Path);
  std::error_code Code = File.write(Contents);
  return Code ? Code : File.commit();
}

Error replaceFiles(const std::map<std::string, std::string> &Contents) {
  std::map<std::string, StagedFile> Staged;
  for (const auto &[Path, Text] : Contents)
    if (std::error_code Code = Staged.try_emplace(Path, canonicalPath(Path))
                                   .first->second.write(Text))
      return failure("cannot write '" + Path + "': " + Code.message() +
                     "; nothing was changed");
  std::string Done, Kept;
  for (auto &[Path, File] : Staged) {
    if (std::error_code Code = File.commitToSameFile(Contents.at(Path), Kept))
      return failure(
          "cannot replace '" + Path + "': " + Code.message() +
          (Kept.empty() ? "" : "; its new text is in '" + Kept + "'") +
          (!Done.empty()  ? "; these were changed:" + Done
           : Kept.empty() ? "; nothing was changed"
                          : ""));
    Done += " '" + Path + "'";
  }
  return Error::success();
}

Error writeFile(const Twine &Path, StringRef Contents) {
  // A device or a pipe, such as /dev/stdout, cannot be replaced.
  std::string Target = canonicalPath(Path);
  bool IsStream = fs::exists(Path) && !fs::is_regular_file(Path);
  if (std::error_code Code = IsStream ? writeStream(Path.str(), Contents)
                                      : replaceFile(Target, Contents))
    return failure("cannot write '" + Path + "': " + Code.message());
  return Error::success();
}

/// The links are resolved in as much of \p Path as exists.
static std::string resolve(const Twine &Path) {
  std::string Whole = canonicalPath(Path);
  StringRef Existing = Whole;
  while (Existing.size() > 1 && !fs::exists(Existing))
    Existing = path::parent_path(Existing);
  return (StringRef(canonicalPath(Existing)).rtrim('/') + "/" +
          StringRef(Whole).drop_front(Existing.size()).ltrim('/'))
      .str();
}

static bool liesInside(const Twine &Folder, const Twine &Path) {
  return StringRef(resolve(Path))
      .starts_with(StringRef(resolve(Folder)).rtrim('/').str() + "/");
}

Error writeInside(const Twine &Folder, const Twine &Path, StringRef Contents) {
  if (!liesInside(Folder, Path))
    return failure("cannot write '" + Path + "': a link leads out of '" +
                   Folder + "'; remove it, or write elsewhere with -o");
  if (std::error_code Code = replaceFile(canonicalPath(Path), Contents))
    return failure("cannot write '" + Path + "': " + Code.message());
  return Error::success();
}

void removeInside(const Twine &Folder, const Twine &Path) {
  if (liesInside(Folder, Path) && fs::remove(Path))
    (void)fs::remove_directories(Path);
}

std::vector<std::string> listFolder(const Twine &Folder, StringRef Suffix) {
  std::vector<std::string> Paths;
  std::error_code Code;
  for (fs::directory_iterator It(Folder, Code), End; It != End && !Code;
       It.increment(Code))
    if (StringRef(It->path()).ends_with(Suffix))
      Paths.push_back(It->path());
  llvm::sort(Paths);
  return Paths;
}

std::string canonicalPath(const Twine &Path, StringRef Base) {
  llvm::SmallString<256> Absolute;
  Path.toVector(Absolute);
  if (!Base.empty())
    path::make_absolute(Base, Absolute);
  (void)fs::make_absolute(Absolute);
  llvm::SmallString<256> Real;
  if (!fs::real_path(Absolute, Real))
    return Real.str().str();
  path::remove_dots(Absolute, /*remove_dot_dot=*/true);
  return Absolute.str().str();
}

bool survivesShell(StringRef Path) {
  return Path.find_first_of(" \t\n,:;'\"\\$`*?[()<>&|#") == StringRef::npos;
}

std::string digestOf(StringRef Contents) {
  return llvm::utohexstr(llvm::xxh3_64bits(Contents), /*LowerCase=*/true, 16);
}

std::string firstFreeName(StringRef Prefix) {
  for (unsigned Number = 1;; ++Number)
    if (!fs::exists(Prefix + Twine(Number)))
      return (Prefix + Twine(Number)).str();
}

void removeTree(const std::string &Path) {
  if (unlink(Path.c_str()) == 0 || errno == ENOENT ||
      fs::get_file_type(Path, /*Follow=*/false) !=
          fs::file_type::directory_file)
    return;
  (void)fs::setPermissions(Path, fs::owner_all);
  llvm::for_each(listFolder(Path), removeTree);
  rmdir(Path.c_str());
}

static std::string HolderOfScratch;

void ScratchDirectory::holdNewOnes() const { HolderOfScratch = Path; }

Expected<ScratchDirectory> ScratchDirectory::create() {
  llvm::SmallString<256> Parent;
  path::system_temp_directory(/*erasedOnReboot=*/true, Parent);
  if (!HolderOfScratch.empty())
    Parent = HolderOfScratch;
  // The path goes unquoted into LD_PRELOAD, and into commands of Makefiles.
  if (!survivesShell(canonicalPath(Parent)))
    Parent = "/tmp";
  std::string Path = canonicalPath(Parent) + "/loopsmith-XXXXXX";
  if (!mkdtemp(Path.data()))
    return failure("cannot make a scratch folder in '" + Parent + "': " +
                   llvm::sys::StrError() + "; set TMPDIR to a writable folder");
  return ScratchDirectory(std::move(Path));
}

ScratchDirectory::ScratchDirectory(ScratchDirectory &&Other) noexcept
    : Path(std::exchange(Other.Path, "")) {}

ScratchDirectory::~ScratchDirectory() {
  if (Path.empty())
    return;
  if (HolderOfScratch == Path)
    HolderOfScratch.clear();
  removeTree(Path);
}

} // namespace loopsmith
