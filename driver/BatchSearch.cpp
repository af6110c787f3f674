#include "driver/BatchSearch.h"

#include "analysis/profile/Launch.h"
#include "support/Files.h"
#include "support/Interrupt.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

namespace loopsmith {

constexpr char FolderVariable[] = "LOOPSMITH_BATCH_RESULTS";

std::string takeBatchFolder() {
  const char *Given = getenv(FolderVariable);
  std::string Folder = Given ? Given : "";
  unsetenv(FolderVariable);
  return Folder;
}

Expected<ExitStatus> searchInBatch(const std::string &Script,
                                   const std::string &Program,
                                   const std::string &Directory) {
  Expected<std::string> Text = readFile(Script);
  if (!Text)
    return Text.takeError();
  if (fillBatchScript(*Text, Program, "a", "") !=
      fillBatchScript(*Text, Program, "b", ""))
    return failure("'" + Script + "' runs '" + Program +
                   "' itself; write <run_command> in the place of that "
                   "whole command, and give its launcher with --launcher");
  std::vector<std::string> Words = {canonicalPath("/proc/self/exe")};
  llvm::append_range(Words, commandLine());
  std::string Log = Directory + "/" + BatchLogName;
  // The log also keeps the folder from being removed as empty.
  if (Error Failed = writeInside(Directory, Log, ""))
    return Failed;
  // It is one command, so that the script may put another in front of it.
  std::string Command = quoteForShell(
      {"sh", "-c",
       llvm::formatv("cd {0} && {1}={2} exec {3} > {4} 2>&1",
                     quoteForShell({canonicalPath(".")}), FolderVariable,
                     quoteForShell({Directory}), quoteForShell(Words),
                     quoteForShell({Log}))});
  Expected<ScratchDirectory> Scratch = ScratchDirectory::create();
  if (!Scratch)
    return Scratch.takeError();
  Expected<BatchJob> Job =
      submitBatchJob(Script, fillBatchScript(*Text, Program, "", Command),
                     Scratch->path(), printProgress);
  if (!Job || (Job->Id.empty() && !Job->Ended.succeeded())) {
    (void)llvm::sys::fs::remove(Log);
    return Job ? failure("'" + Script + "' was not submitted: sbatch " +
                         Job->Ended.describe())
               : Job.takeError();
  }
  if (interruptSignal())
    return failure("job " + Job->Id + " goes on; end it with 'scancel " +
                   Job->Id + "', or read '" + Log + "' when it is over");
  std::string Printed =
      llvm::expectedToOptional(readRegularFile(Log)).value_or("");
  llvm::outs() << Printed;
  if (Printed.empty())
    return failure(
        "job " + Job->Id +
        " ended before it came to the search; see the job's own output");
  if (!Job->Ended.succeeded())
    return failure("job " + Job->Id + " " + Job->Ended.describe());
  return ExitSuccess;
}

} // namespace loopsmith
