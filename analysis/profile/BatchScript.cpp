// Puts our command into a user's batch script, and submits that.

#include "analysis/profile/Launch.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace path = llvm::sys::path;

namespace loopsmith {

/// Where a line of shell runs \p Program: as its command, or after a launcher.
static std::optional<std::pair<size_t, size_t>> findRun(StringRef Line,
                                                        StringRef Program) {
  static constexpr StringRef Starters[] = {
      "srun", "mpirun", "mpiexec", "oshrun",  "cafrun", "time",
      "exec", "env",    "taskset", "numactl", "timeout"};
  llvm::SmallVector<StringRef> Words;
  llvm::SplitString(Line, Words);
  bool MayRun = true, IsStarted = false;
  for (StringRef Word : Words) {
    if (Word.starts_with("#"))
      break;
    if (Word.consume_back("\\") && Word.empty())
      continue;
    StringRef Bare = Word.rtrim(";&");
    if (MayRun && Bare.trim("\"'") == Program)
      return std::pair(Word.begin() - Line.begin(), Bare.size());
    IsStarted |=
        llvm::is_contained(Starters, path::filename(Word).split('.').first);
    bool Separates = Bare != Word || Word == "|" || Word == "||" ||
                     Word == "do" || Word == "then" || Word == "else";
    IsStarted &= !Separates;
    MayRun = IsStarted || Separates || (MayRun && Word.contains('='));
  }
  return std::nullopt;
}

std::string fillBatchScript(StringRef Script, StringRef Program,
                            StringRef StandIn, StringRef Command) {
  constexpr StringRef Marker = "<run_command>";
  Script.consume_front("\xef\xbb\xbf");
  std::vector<std::string> Lines;
  bool Continues = false;
  for (StringRef Line : llvm::split(Script, '\n')) {
    Line.consume_back("\r");
    // In quotes or a here-document, the break is part of the text.
    (Continues ? Lines.back() += '\n' : Lines.emplace_back()) += Line;
    Continues = !Line.ltrim().starts_with("#") &&
                (Line.size() - Line.rtrim('\\').size()) % 2;
  }
  auto IsMarked = [&](StringRef Line) {
    return Line.contains(Marker) && !Line.ltrim().starts_with("#");
  };
  bool HasMarker = llvm::any_of(Lines, IsMarked), Runs = HasMarker;
  for (std::string &Line : Lines) {
    if (IsMarked(Line)) {
      Line = llvm::join(llvm::split(Line, Marker), Command);
    } else if (auto Word = HasMarker ? std::nullopt : findRun(Line, Program)) {
      Line.replace(Word->first, Word->second, StandIn);
      Runs = true;
    }
  }
  if (!Runs)
    Lines.push_back((Command + "\n").str());
  return llvm::join(Lines, "\n");
}

Expected<BatchJob> submitBatchJob(StringRef Script, StringRef Text,
                                  const std::string &Folder,
                                  const ProgressHook &Progress) {
  // A script may hold secrets. Slurm names a job after it.
  (void)llvm::sys::fs::create_directory(Folder + "/batch", true,
                                        llvm::sys::fs::owner_all);
  std::string Copy = Folder + "/batch/" + path::filename(Script).str();
  if (Error Failed = writeFile(Copy, Text))
    return Failed;
  ProcessSpec Submit;
  Submit.Words = {"sbatch", "--wait", "--parsable", Copy};
  Submit.Stdout = Folder + "/job";
  Submit.Stdin = "/dev/null";
  BatchJob Job;
  ProcessHooks Hooks;
  Hooks.Poll = [&] {
    if (!Job.Id.empty())
      return;
    std::string Told =
        llvm::expectedToOptional(readFile(Submit.Stdout)).value_or("");
    Job.Id = StringRef(Told).take_while(llvm::isDigit);
    if (!Job.Id.empty())
      Progress("waiting for job " + Job.Id);
  };
  if (Error Failed = runProcess(Submit, Hooks).moveInto(Job.Ended))
    return Failed;
  Hooks.Poll();
  return Job;
}

} // namespace loopsmith
