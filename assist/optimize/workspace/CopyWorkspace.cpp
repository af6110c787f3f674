// A workspace that needs no namespace: the project's folders and code are
// copied into the shadow, and other files when they are first written. Builds
// and runs share the shadow, so what a run wrote is undone afterwards.

#include "assist/optimize/workspace/Workspace.h"
#include "assist/program/Extensions.h"
#include "confine/Shadow.h"
#include "support/Interrupt.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <fcntl.h>
#include <unistd.h>

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace loopsmith::assist {

using confine::Access;

/// A static program can write only to files that were copied beforehand. Those
/// that the user's own last run wrote are the newest, so these are.
constexpr uint64_t MostDataBytes = 100'000'000, MostDataFiles = 2000;

/// The code, and the newest data.
static llvm::StringSet<> filesToCopy(const FileStates &Entries) {
  llvm::StringSet<> Chosen;
  std::vector<const FileStates::value_type *> Data;
  for (const auto &Entry : Entries)
    if (Entry.second.Kind == FileState::File && isCode(Entry.first))
      Chosen.insert(Entry.first);
    else if (Entry.second.Kind == FileState::File)
      Data.push_back(&Entry);
  llvm::stable_sort(Data, [](auto *A, auto *B) {
    return A->second.Modified > B->second.Modified;
  });
  uint64_t Bytes = 0, Count = 0;
  for (const auto *Each : Data)
    if (Count < MostDataFiles && Bytes + Each->second.Size <= MostDataBytes) {
      Chosen.insert(Each->first);
      Bytes += Each->second.Size;
      ++Count;
    }
  return Chosen;
}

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

namespace {

class CopyWorkspace final : public Workspace {
public:
  CopyWorkspace(std::unique_ptr<confine::Sandbox> Given,
                const ProjectFiles &Files, const std::string &Shadow)
      : Workspace(std::move(Given), Files, Shadow) {
    // The shell's name for the folder may go through a link.
    llvm::SmallString<256> Logical;
    (void)fs::current_path(Logical);
    Spellings = {Project, Logical.empty() ? Project : Logical.str().str()};
  }

  Error copyProject(const FileStates &Entries) {
    // The copy is whole: what it lacks later on was removed.
    if (locate(Project, Access::Remove) != Root)
      return failure("cannot copy '" + Project +
                     "'; set TMPDIR to a folder with more room");
    if (Error Failed = mirrorFolder(Project, Entries, filesToCopy(Entries)))
      return Failed;
    Built = listTree(Prefix);
    return Error::success();
  }

  Error beginBuild() override {
    return std::exchange(IsBuilding, true) ? Error::success() : undoRun();
  }

  Error beginRun(llvm::function_ref<Error()> Install) override {
    Error Failed = std::exchange(IsBuilding, false) ? keepBuild() : undoRun();
    return Failed ? std::move(Failed) : Install();
  }

  FileStates listChanges() const override {
    FileStates Now = listTree(Prefix);
    FileStates Changed = changesBetween(Built, Now);
    for (const auto &[Path, State] : Built)
      if (!Now.count(Path))
        Changed[Path].Kind = FileState::Removed;
    for (auto It = Changed.begin(); It != Changed.end();)
      if (confine::isWithin(It->first, Prefix + confine::RemovedFolder) ||
          StringRef(It->second.Target).starts_with(confine::StandInMark))
        It = Changed.erase(It);
      else
        ++It;
    return Changed;
  }

  Error outside(llvm::function_ref<Error()> Work) const override {
    return Work();
  }

  std::string changeable(const std::string &Path) const override {
    std::string Own = locate(canonicalPath(Path), Access::Change);
    return confine::isWithin(Own, Prefix) ? Own : "";
  }

  /// The dynamic loader and static programs are not redirected, so they are
  /// given the copy's paths.
  ProcessSpec specFor(ArrayRef<std::string> Words,
                      Activity For) const override {
    ProcessSpec Spec;
    for (const std::string &Word : Words)
      Spec.Words.push_back(replacePath(Word, Spellings, Root));
    Spec.Directory = Root;
    Spec.Stdin = "/dev/null";
    for (char **Entry = environ; *Entry; ++Entry) {
      auto [Name, Value] = StringRef(*Entry).split('=');
      std::string Moved = Name == "PATH" || Name == "LD_LIBRARY_PATH"
                              ? locateAll(Value)
                              : replacePath(Value, Spellings, Root);
      if (Moved != Value)
        Spec.Environment[Name.str()] = Moved;
    }
    if (!Words.empty())
      Spec.Words[0] = locateProgram(Spec.Words[0]);
    Box->confine(Spec, nullptr, For);
    return Spec;
  }

private:
  std::string locate(const std::string &Path, Access How) const {
    confine::PathBuffer Buffer;
    return confine::Shadow{Box->scratch().c_str()}.locate(
        AT_FDCWD, Path.c_str(), How, /*Follows=*/false, Buffer);
  }

  /// The build may have installed something in a folder of a search path.
  std::string locateAll(StringRef List) const {
    std::vector<std::string> Folders;
    for (StringRef Each : llvm::split(List, ':')) {
      std::string Own = locate(Each.str() + "/.", Access::Read);
      bool IsPrivate = Each.starts_with("/") && confine::isWithin(Own, Prefix);
      Folders.push_back(IsPrivate ? Own : Each.str());
    }
    return llvm::join(Folders, ":");
  }

  std::string locateProgram(const std::string &Name) const {
    std::string Found = Name;
    if (StringRef(Name).starts_with("/")) {
      Found = locate(Name, Access::Read);
    } else if (const char *Search = getenv("PATH"); Search && !Name.empty()) {
      std::string List = locateAll(Search);
      auto Folders = llvm::to_vector(llvm::split(List, ':'));
      if (auto Path = llvm::sys::findProgramByName(Name, Folders))
        Found = *Path;
    }
    return confine::isWithin(Found, Prefix) ? Found : Name;
  }

  /// Fills the shadow's folder for \p Folder. Nothing runs yet, so this needs
  /// none of the locks and renames that locate() takes for each file.
  Error mirrorFolder(const std::string &Folder, const FileStates &Entries,
                     const llvm::StringSet<> &Copied) const {
    for (const std::string &Path : listFolder(Folder)) {
      if (interruptSignal())
        return failure("interrupted while copying the project");
      std::string Own = Prefix + Path;
      if (Folder == Project)
        unlink(Own.c_str());
      auto Entry = Entries.find(Path);
      FileState State =
          Entry == Entries.end() ? FileState{FileState::Other} : Entry->second;
      bool IsFolder = State.Kind == FileState::Folder;
      // What we cannot read, the build cannot either.
      if ((!IsFolder && !Copied.contains(Path)) ||
          access(Path.c_str(), R_OK) != 0) {
        if (std::error_code Code = fs::create_link(
                State.Kind == FileState::Link ? State.Target
                                              : confine::StandInMark + Path,
                Own))
          return cannotCopy(Path, Code);
      } else if (IsFolder) {
        llvm::ErrorOr<fs::perms> Given = fs::getPermissions(Path);
        fs::perms Mode = (Given ? *Given : fs::no_perms) | fs::owner_all;
        if (std::error_code Code =
                fs::create_directory(Own, /*IgnoreExisting=*/false, Mode))
          return cannotCopy(Path, Code);
        if (Error Failed = mirrorFolder(Path, Entries, Copied))
          return Failed;
      } else if (Error Failed = copyFile(Path, Own)) {
        return Failed;
      } else if (isSource(Path)) {
        if (Error Failed = setFileTime(Own, std::chrono::system_clock::now()))
          return Failed;
      }
    }
    return Error::success();
  }

  std::string backupOf(StringRef Path) const {
    return scratchPath("backup" + Path.drop_front(Prefix.size()));
  }

  Error keepBuild() {
    FileStates Now = listTree(Prefix);
    for (const auto &[Path, State] : changesBetween(Built, Now))
      if (State.Kind == FileState::File && !isIntermediate(Path))
        if (Error Failed = copyFile(Path, backupOf(Path)))
          return Failed;
    Built = std::move(Now);
    return Error::success();
  }

  Error undoRun() const {
    FileStates Now = listTree(Prefix);
    for (const auto &[Path, State] : changesBetween(Built, Now))
      removeTree(Path);
    for (const auto &[Path, State] : changesBetween(Now, Built))
      if (Error Failed = putBack(Path, State))
        return Failed;
    return Error::success();
  }

  Error putBack(const std::string &Path, const FileState &State) const {
    if (State.Kind == FileState::Folder)
      (void)fs::create_directory(Path);
    if (State.Kind == FileState::Link)
      (void)fs::create_link(State.Target, Path);
    if (State.Kind != FileState::File)
      return Error::success();
    for (const std::string &Source : {backupOf(Path), intoProject(Path)})
      if (fs::is_regular_file(Source)) {
        Error Failed = copyFile(Source, Path);
        return Failed ? std::move(Failed) : setFileTime(Path, State.Modified);
      }
    return Error::success();
  }

  /// The ways in which commands may spell the project's path.
  std::vector<std::string> Spellings;
  /// The shadow as the last build left it.
  FileStates Built;
  bool IsBuilding = false;
};

} // namespace

Expected<std::unique_ptr<Workspace>>
createCopyWorkspace(std::unique_ptr<confine::Sandbox> Box,
                    const ProjectFiles &Files) {
  std::string Shadow = Box->shadow();
  auto Made = std::make_unique<CopyWorkspace>(std::move(Box), Files, Shadow);
  if (Error Failed = Made->copyProject(Files.Entries))
    return Failed;
  return Made;
}

} // namespace loopsmith::assist
