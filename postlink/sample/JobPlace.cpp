// Whether a launcher started this process as one of several. Its variables do
// not settle that: a shell or a batch script that runs alone has them too.

#include "postlink/sample/Inbox.h"

#include "support/Files.h"

#include <fcntl.h>
#include <unistd.h>

namespace loopsmith {

static StringRef variable(const char *Name) {
  const char *Value = getenv(Name);
  return Value ? Value : "";
}

/// The command lines of our parent, of its parent, and so on. One that is
/// hidden from us is empty, and is the last.
static std::vector<std::string> listAncestors() {
  std::vector<std::string> Lines;
  for (std::string Process = std::to_string(getppid());
       !Process.empty() && Process != "0";) {
    auto Read = [&](const char *Name) {
      return llvm::expectedToOptional(readFile("/proc/" + Process + Name))
          .value_or("");
    };
    Lines.push_back(Read("/cmdline"));
    Process = StringRef(Read("/status"))
                  .split("\nPPid:")
                  .second.split('\n')
                  .first.trim();
  }
  return Lines;
}

/// MPICH's launcher names its job nowhere but in its proxies' arguments.
static std::string findHydraJob(ArrayRef<std::string> Ancestors) {
  for (StringRef Words : Ancestors)
    if (StringRef Rest = Words.split("--control-port").second; !Rest.empty())
      return Rest.drop_front().split('\0').first.str();
  return "";
}

static bool hasTerminal() {
  int Terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  return Terminal >= 0 && close(Terminal) == 0;
}

/// Whether Slurm's task 0 is a script or a shell that runs alone.
static bool runsAlone(ArrayRef<std::string> Ancestors) {
  // The batch, extern and interactive steps have the highest numbers.
  constexpr uint32_t FirstSpecialStep = 0xfffffff0;
  if (int64_t Step = 0; !variable("SLURM_STEP_ID").getAsInteger(10, Step) &&
                        uint32_t(Step) >= FirstSpecialStep)
    return true;
  // A job keeps the variables of the step that submitted it, but its daemon's
  // title is "slurmstepd: [JOB.STEP]".
  const auto *Daemon = llvm::find_if(Ancestors, [](StringRef Title) {
    return Title.empty() || Title.starts_with("slurmstepd");
  });
  if (Daemon != Ancestors.end())
    for (const char *Step : {".batch]", ".extern]", ".interactive]"})
      if (StringRef(*Daemon).contains(Step))
        return true;
  // `srun --pty` sets this. The tasks of an `srun` that is typed into its shell
  // inherit it, but they have a daemon of their own, and no terminal.
  return !variable("SLURM_PTY_PORT").empty() &&
         (Daemon == Ancestors.end() ||
          (Daemon != Ancestors.begin() && hasTerminal()));
}

std::optional<JobPlace> findJobPlace() {
  // mpirun may itself run in a step of Slurm's, so it comes first.
  for (auto [Rank, Count] :
       {std::pair("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
        std::pair("PMI_RANK", "PMI_SIZE"),
        std::pair("SLURM_PROCID", "SLURM_STEP_NUM_TASKS")}) {
    JobPlace Place;
    if (variable(Rank).getAsInteger(10, Place.Rank) ||
        variable(Count).getAsInteger(10, Place.RankCount) || Place.Rank < 0 ||
        Place.Rank >= Place.RankCount)
      continue;
    if (StringRef(Rank).starts_with("OMPI")) {
      Place.Job = variable("PMIX_NAMESPACE");
      return Place;
    }
    std::vector<std::string> Ancestors = listAncestors();
    if (Place.Job = findHydraJob(Ancestors); !Place.Job.empty())
      return Place;
    if (Place.Rank == 0 && runsAlone(Ancestors))
      return std::nullopt;
    Place.Job =
        (variable("SLURM_JOB_ID") + "." + variable("SLURM_STEP_ID")).str();
    return Place;
  }
  return std::nullopt;
}

} // namespace loopsmith
