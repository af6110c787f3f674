#include "assist/optimize/workspace/ObjectCache.h"

#include "assist/program/Extensions.h"
#include "support/Installation.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace loopsmith::assist {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

constexpr char ModuleList[] = "/modules", ReusedList[] = "/reused";

ObjectCache::ObjectCache(const Workspace &Space)
    : Space(Space), Folder(Space.scratchPath("objects")) {
  (void)fs::create_directory(Folder);
}

/// Empty unless \p Object has debug information of one source.
static std::string sourceOf(const std::string &Object) {
  auto File = llvm::expectedToOptional(
      llvm::object::ObjectFile::createObjectFile(Object));
  if (!File)
    return "";
  auto Quiet = [](Error Problem) { consumeError(std::move(Problem)); };
  auto Debug = llvm::DWARFContext::create(
      *File->getBinary(), llvm::DWARFContext::ProcessDebugRelocations::Process,
      nullptr, "", Quiet, Quiet);
  if (Debug->getNumCompileUnits() != 1)
    return "";
  llvm::DWARFUnit &Unit = *Debug->getUnitAtIndex(0);
  const char *Name = Unit.getUnitDIE().getShortName(),
             *Directory = Unit.getCompilationDir();
  return Name && Directory ? canonicalPath(Name, Directory) : "";
}

static bool describesBuild(StringRef Path) {
  StringRef Name = path::filename(Path);
  return Name.contains_insensitive("makefile") ||
         Name.starts_with_insensitive("make.") ||
         llvm::is_contained({"CMakeLists.txt", "CMakeCache.txt", "flags.make",
                             "build.ninja", "meson.build"},
                            Name) ||
         Name.ends_with(".mk");
}

/// An object must be newer than its source, than all that other files may
/// include or use, and than the files that choose its flags.
std::string ObjectCache::listReusable() const {
  llvm::sys::TimePoint<> Newest, NewestFortran;
  for (const auto &[Path, State] : Space.realFiles()) {
    if (isFortranSource(Path))
      NewestFortran = std::max(NewestFortran, State.Modified);
    else if ((isCode(Path) && !isSource(Path)) || describesBuild(Path))
      Newest = std::max(Newest, State.Modified);
  }
  std::string List;
  for (const auto &[Path, State] : Space.realFiles()) {
    if (State.Kind != FileState::File || !StringRef(Path).ends_with(".o") ||
        State.Modified < Newest)
      continue;
    auto Source = Space.realFiles().find(sourceOf(Path));
    if (Source != Space.realFiles().end() &&
        State.Modified >= (isFortranSource(Source->first)
                               ? NewestFortran
                               : Source->second.Modified))
      List += Path + "\n" + Source->first + "\n";
  }
  return List;
}

static std::vector<std::string> linesOf(const std::string &Path) {
  std::string Text =
      llvm::expectedToOptional(readRegularFile(Path)).value_or("");
  llvm::SmallVector<StringRef> Lines;
  StringRef(Text).split(Lines, '\n', -1, /*KeepEmpty=*/false);
  return {Lines.begin(), Lines.end()};
}

Error ObjectCache::serve(ProcessSpec &Spec, bool ReusesOwn) const {
  if (Error Failed = findBundledLibrary("loopsmith-compile")
                         .moveInto(Spec.Environment["LOOPSMITH_COMPILE_CACHE"]))
    return Failed;
  Spec.Environment["LOOPSMITH_OBJECTS"] = Folder;
  for (const std::string &Name : linesOf(Folder + ModuleList)) {
    auto Kept =
        llvm::expectedToOptional(readFile(Folder + "/" + digestOf(Name)));
    std::string Path = Space.root() + "/" + Name;
    if (Kept && Kept != llvm::expectedToOptional(readFile(Path)))
      if (Error Failed = writeInside(Space.root(), Path, *Kept))
        return Failed;
  }
  // In a copy, the debug information of the user's objects leads elsewhere.
  if (!ReusesOwn || Space.root() != Space.project())
    return Error::success();
  return writeFile(Spec.Environment["LOOPSMITH_REUSABLE"] =
                       Space.scratchPath("reusable"),
                   listReusable());
}

std::set<std::string> ObjectCache::takeReused() const {
  std::vector<std::string> Sources = linesOf(Folder + ReusedList);
  (void)fs::remove(Folder + ReusedList);
  return {Sources.begin(), Sources.end()};
}

Error ObjectCache::keepModules(const FileStates &Written) const {
  std::vector<std::string> Names = linesOf(Folder + ModuleList);
  for (const auto &[Path, State] : Written)
    if (auto Name = Space.relative(Path);
        Name && State.Kind == FileState::File &&
        llvm::is_contained({".mod", ".smod"}, path::extension(Path))) {
      if (Error Failed = copyFile(Path, Folder + "/" + digestOf(*Name)))
        return Failed;
      if (!llvm::is_contained(Names, *Name))
        Names.push_back(*Name);
    }
  return writeFile(Folder + ModuleList, llvm::join(Names, "\n"));
}

std::string ObjectCache::keptFolder(const std::string &Directory) const {
  std::string Digests;
  for (const std::string &Path : Space.code())
    Digests += digestOf(Space.originalText(Path).value_or(""));
  return Directory + "/" + ObjectFolderName + "/" + digestOf(Digests);
}

static Error copyNewFiles(const std::string &From, const std::string &To,
                          const std::string &Within) {
  for (const std::string &Path : listFolder(From)) {
    std::string Copy = To + "/" + path::filename(Path).str();
    if (fs::exists(Copy))
      continue;
    Expected<std::string> Bytes = readRegularFile(Path);
    if (!Bytes)
      return Bytes.takeError();
    if (Error Failed = writeInside(Within, Copy, *Bytes))
      return Failed;
  }
  return Error::success();
}

// In a copy, the objects hold paths that the next search does not have.
Error ObjectCache::save(const std::string &Directory) const {
  if (Space.root() != Space.project())
    return Error::success();
  return Space.outside(
      [&] { return copyNewFiles(Folder, keptFolder(Directory), Directory); });
}

Error ObjectCache::load(const std::string &Directory) const {
  return Space.outside(
      [&] { return copyNewFiles(keptFolder(Directory), Folder, Folder); });
}

} // namespace loopsmith::assist
