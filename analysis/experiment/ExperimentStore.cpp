#include "analysis/experiment/ExperimentStore.h"

#include "analysis/experiment/ExperimentJson.h"
#include "postlink/runtime/RecordFormat.h"
#include "support/Files.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <unistd.h>

namespace fs = llvm::sys::fs;

namespace loopsmith {

constexpr char MainFile[] = "/experiment.json";
constexpr char ProcessFolder[] = "/processes";
constexpr char TracedOutputFile[] = "/traced-output.txt",
               VariantsOutputFile[] = "/variants-output.txt";

/// Looks only at the start, so that a damaged experiment can be replaced.
static bool holdsExperiment(StringRef Directory) {
  if (!fs::is_regular_file(Directory + MainFile))
    return false;
  auto File = llvm::MemoryBuffer::getFile(Directory + MainFile);
  return File && (*File)->getBuffer().take_front(64).contains(ExperimentFormat);
}

static Error checkWritable(StringRef Directory) {
  std::string Path = canonicalPath(Directory);
  StringRef Existing = Path;
  while (!fs::exists(Existing))
    Existing = llvm::sys::path::parent_path(Existing);
  if (!fs::is_directory(Existing))
    return failure("cannot write an experiment to '" + Directory + "': '" +
                   Existing + "' is not a folder");
  if (access(Existing.str().c_str(), R_OK | W_OK | X_OK) != 0)
    return failure("cannot write an experiment to '" + Directory + "': " +
                   llvm::sys::StrError() + "; choose another folder with -o");
  return Error::success();
}

/// The ranks of one job make its inbox while others of them look.
static bool isVacant(StringRef Directory, StringRef Job) {
  std::string Own = Inbox::of(Directory, Job).path();
  return llvm::all_of(
      listFolder(canonicalPath(Directory)), [&](const std::string &Path) {
        return Path == Own ||
               llvm::sys::path::filename(Path).contains(PartialMark);
      });
}

/// False if it was not made. At exit it is removed if it is still empty.
static bool makeFolder(const std::string &Path, fs::perms Mode) {
  static struct Made : std::vector<std::string> {
    ~Made() {
      for (const std::string &Each : llvm::reverse(*this))
        rmdir(Each.c_str());
    }
  } Folders;
  if (StringRef Parent = llvm::sys::path::parent_path(Path);
      !Parent.empty() && !fs::exists(Parent))
    makeFolder(Parent.str(), fs::all_all);
  if (fs::create_directory(Path, /*IgnoreExisting=*/false, Mode))
    return false;
  Folders.push_back(Path);
  return true;
}

std::string claimFreeFolder(StringRef Prefix) {
  for (;;)
    if (std::string Name = firstFreeName(Prefix);
        makeFolder(Name, fs::owner_all) || !fs::exists(Name))
      return Name;
}

std::string chooseExperimentDirectory(const std::optional<JobPlace> &Place) {
  constexpr char Prefix[] = "loopsmith-run-";
  if (!Place)
    return claimFreeFolder(Prefix);
  for (unsigned Number = 1;; ++Number)
    if (std::string Name = Prefix + std::to_string(Number);
        isVacant(Name, Place->Job) && !fs::is_regular_file(Name))
      return Name;
}

std::vector<std::string> listProbeRecords(StringRef Directory) {
  return listFolder(Directory + record::Folder, record::LoopsSuffix);
}

void removeProbeRecords(StringRef Directory) {
  for (const char *Suffix :
       {record::ChunkSuffix, record::LoopsSuffix, record::LostSuffix})
    for (const std::string &Path :
         listFolder(Directory + record::Folder, Suffix))
      removeInside(Directory, Path);
  (void)fs::remove(Directory + record::Folder);
}

Error checkExperimentDirectory(StringRef Directory, bool Force, StringRef Job) {
  if (Error Failed = checkWritable(Directory))
    return Failed;
  // It will hold source lines, the command line and the program's output.
  makeFolder(canonicalPath(Directory), fs::owner_all);
  if (isVacant(Directory, Job))
    return Error::success();
  // A kill or a full disk may have left an inbox with nothing in it.
  bool HasRecords = hasProbeRecords(Directory) ||
                    !Inbox::allIn(Directory).empty() ||
                    llvm::all_of(listFolder(Directory), Inbox::isNamed);
  // An instrumented program may have left its records among the user's files.
  bool HasNamesake = llvm::any_of(
      ArrayRef<const char *>{MainFile, TracedOutputFile, VariantsOutputFile,
                             ProcessFolder},
      [&](const char *Name) { return fs::exists(Directory + Name); });
  if (!holdsExperiment(Directory) && (!HasRecords || HasNamesake))
    return failure("'" + Directory +
                   "' is not empty and holds no experiment, so it is never "
                   "replaced; choose another folder with -o");
  if (!Force)
    return failure("'" + Directory +
                   "' already holds an experiment; add --force to replace it, "
                   "or choose another folder with -o");
  return Error::success();
}

static void removeRecords(StringRef Directory) {
  (void)fs::remove(Directory + TracedOutputFile);
  (void)fs::remove(Directory + VariantsOutputFile);
  for (const std::string &Path : listFolder(Directory + ProcessFolder, ".json"))
    removeInside(Directory, Path);
}

static Error saveProcesses(const Records &Raw, StringRef Directory) {
  std::map<std::string, unsigned> Uses;
  std::string Problem;
  Raw.forEach([&](const SampledRun &Record, StringRef) {
    for (const SampledProcess &Process : Record.Processes) {
      std::string Name = Record.Host + "-" + std::to_string(Process.Id);
      llvm::replace(Name, '/', '_');
      if (unsigned Earlier = Uses[Name]++)
        Name += "-" + std::to_string(Earlier);
      if (Problem.empty())
        Problem = toString(writeInside(
            Directory, Directory + ProcessFolder + "/" + Name + ".json",
            encodeProcess(Record, Process)));
    }
  });
  return Problem.empty() ? Error::success() : failure(Problem);
}

Error saveExperiment(const Experiment &Run, StringRef Directory) {
  // The main file is whole by itself, so it goes first: a failure here leaves
  // the old experiment, and a later one leaves the new.
  bool Replaces = holdsExperiment(Directory);
  if (Error Failed =
          writeInside(Directory, Directory + MainFile, encodeExperiment(Run)))
    return Failed;
  if (Replaces)
    removeRecords(Directory);
  if (Error Failed = saveProcesses(Run.Raw, Directory))
    return Failed;
  for (const auto &[Name, Output] :
       {std::pair(TracedOutputFile, &Run.TracedOutput),
        {VariantsOutputFile, &Run.VariantsOutput}})
    if (Error Failed = *Output
                           ? writeInside(Directory, Directory + Name, **Output)
                           : Error::success())
      return Failed;
  return Error::success();
}

std::optional<Inbox> findUnmergedJob(StringRef Directory) {
  std::vector<Inbox> Found = Inbox::allIn(Directory);
  uint64_t Saved = modificationTime((Directory + MainFile).str());
  if (Found.empty() || (Saved && Saved >= Found.back().lastChange()))
    return std::nullopt;
  return Found.back();
}

static Expected<Experiment> loadMainFile(StringRef Directory) {
  std::string Path = (Directory.rtrim('/') + MainFile).str();
  if (!fs::exists(Path) && findUnmergedJob(Directory))
    return failure("the records in '" + Directory +
                   "' are not merged yet; 'loopsmith report' does that");
  if (!fs::exists(Path) && hasProbeRecords(Directory))
    return Experiment();
  if (!fs::exists(Path))
    return failure("'" + Directory + "' " +
                   (!fs::exists(Directory)        ? "does not exist"
                    : fs::is_directory(Directory) ? "holds no experiment"
                                                  : "is not a folder") +
                   "; give the folder that 'loopsmith analyze' wrote");
  Expected<std::string> Text = readRegularFile(Path);
  if (!Text)
    return Text.takeError();
  Expected<Experiment> Run = decodeExperiment(*Text);
  if (!Run)
    return failure("'" + Path + "' " + toString(Run.takeError()));
  return Run;
}

/// A link could lead to a private file, which would end up in a report.
static std::optional<std::string> readLog(const Twine &Path) {
  if (fs::get_file_type(Path, /*Follow=*/false) != fs::file_type::regular_file)
    return std::nullopt;
  return llvm::expectedToOptional(readRegularFile(Path));
}

Expected<Experiment> loadSavedRun(StringRef Directory) {
  Expected<Experiment> Run = loadMainFile(Directory);
  if (!Run)
    return Run;
  Run->TracedOutput = readLog(Directory + TracedOutputFile);
  Run->VariantsOutput = readLog(Directory + VariantsOutputFile);
  return Run;
}

} // namespace loopsmith
