#include "analysis/ExperimentStore.h"

#include "analysis/ExperimentJson.h"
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
constexpr char TracedOutputFile[] = "/traced-output.txt";

/// Looks only at the start, so that a damaged experiment can be replaced.
static bool holdsExperiment(StringRef Directory) {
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
    return failure("cannot write an experiment to '" + Directory +
                   "': " + llvm::sys::StrError());
  return Error::success();
}

Error checkExperimentDirectory(StringRef Directory, bool Force) {
  if (Error Failed = checkWritable(Directory))
    return Failed;
  std::error_code Code;
  if (fs::directory_iterator(Directory, Code) == fs::directory_iterator())
    return Error::success();
  if (!holdsExperiment(Directory))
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
  std::error_code Code;
  for (fs::directory_iterator It(Directory + ProcessFolder, Code), End;
       It != End && !Code; It.increment(Code))
    if (StringRef(It->path()).ends_with(".json"))
      (void)fs::remove(It->path());
}

Error saveExperiment(const Experiment &Run, StringRef Directory) {
  // The main file is whole by itself, so it goes first: a failure here leaves
  // the old experiment, and a later one leaves the new.
  bool Replaces = holdsExperiment(Directory);
  if (Error Failed = writeFile(Directory + MainFile, encodeExperiment(Run)))
    return Failed;
  if (Replaces)
    removeRecords(Directory);
  std::map<int, unsigned> Uses;
  for (const SampledProcess &Process : Run.Raw.Processes) {
    std::string Name = Run.Host + "-" + std::to_string(Process.Id);
    if (unsigned Earlier = Uses[Process.Id]++)
      Name += "-" + std::to_string(Earlier);
    if (Error Failed =
            writeFile(Directory + ProcessFolder + "/" + Name + ".json",
                      encodeProcess(Run, Process)))
      return Failed;
  }
  if (Run.TracedOutput)
    return writeFile(Directory + TracedOutputFile, *Run.TracedOutput);
  return Error::success();
}

Expected<Experiment> loadExperiment(StringRef Directory) {
  std::string Path = (Directory.rtrim('/') + MainFile).str();
  if (!fs::exists(Path))
    return failure("'" + Directory + "' " +
                   (!fs::exists(Directory)        ? "does not exist"
                    : fs::is_directory(Directory) ? "holds no experiment"
                                                  : "is not a folder") +
                   "; give the folder that 'loopsmith analyze' wrote");
  Expected<std::string> Text = readFile(Path);
  if (!Text)
    return Text.takeError();
  Expected<Experiment> Run = decodeExperiment(*Text);
  if (!Run)
    return failure("'" + Path + "' " + toString(Run.takeError()));
  return Run;
}

} // namespace loopsmith
