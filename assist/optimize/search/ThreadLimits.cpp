#include "assist/optimize/search/ThreadLimits.h"

#include "assist/edit/Diff.h"
#include "assist/program/Extensions.h"
#include "assist/rewrite/ThreadObstacles.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace loopsmith::assist {

/// From a list such as "0-3,8".
static std::set<unsigned> cpusOf(StringRef List) {
  std::set<unsigned> Cpus;
  for (StringRef Part : llvm::split(List, ',')) {
    auto [Low, High] = Part.split('-');
    unsigned First = 0, Last = 0;
    if (llvm::to_integer(Low, First) &&
        llvm::to_integer(High.empty() ? Low : High, Last))
      for (unsigned Each = First; Each <= Last; ++Each)
        Cpus.insert(Each);
  }
  return Cpus;
}

unsigned coresPerProcess(const Experiment &Run) {
  // By host, and by rank: the CPUs that any of its threads may use.
  std::map<std::string, std::map<int, std::set<unsigned>>> Hosts;
  for (const ThreadTime &Each : Run.Threads)
    if (Each.Works)
      Hosts[Each.Host][Each.Rank.value_or(0)].merge(cpusOf(Each.AllowedCpus));
  double Least = UINT_MAX;
  for (const auto &[Host, Ranks] : Hosts)
    for (const std::set<unsigned> &Own : llvm::make_second_range(Ranks)) {
      double Cores = 0;
      for (unsigned Cpu : Own)
        Cores += 1.0 / double(llvm::count_if(Ranks, [&](const auto &Other) {
                   return Other.second.count(Cpu);
                 }));
      if (!Own.empty())
        Least = std::min(Least, Cores + 1e-6);
    }
  return std::max(1U, unsigned(Least));
}

/// Absent unless \p Line is a call of MPI_Init and nothing else.
static std::optional<std::string>
withThreadLevel(StringRef Line, bool IsFortran, StringRef Newline) {
  static const llvm::Regex InC("^([ \t]*)([A-Za-z_0-9]+ *= *)?MPI_Init "
                               "*\\(([^;]*)\\) *;([ \t]*(/[/*].*)?)$"),
      InFortran("^([ \t]*)(call) +mpi_init *(\\(([^!;&]*)\\))?( *(!.*)?)$",
                llvm::Regex::IgnoreCase);
  llvm::SmallVector<StringRef> Parts;
  if (!(IsFortran ? InFortran : InC).match(Line, &Parts))
    return std::nullopt;
  std::string Next = (Newline + Parts[1]).str();
  if (!IsFortran)
    return (Parts[1] + "{" + Next + "  int thread_level;" + Next + "  " +
            Parts[2] + "MPI_Init_thread(" + Parts[3] +
            ", MPI_THREAD_FUNNELED, &thread_level);" + Parts[4] + Next + "}")
        .str();
  auto Word = [&](StringRef Text) {
    return Parts[2] == "CALL" ? Text.upper() : Text.str();
  };
  return (Parts[1] + Word("block") + Next + "  " + Word("integer :: ") +
          "granted" + Next + "  " + Word("call MPI_Init_thread(") +
          "MPI_THREAD_FUNNELED, granted" + (Parts[4].empty() ? "" : ", ") +
          Parts[4] + ")" + Parts[5] + Next + Word("end block"))
      .str();
}

Expected<Change> prepareForThreads(const Bench &Runner) {
  ArrayRef<CompileCommand> Commands = Runner.Builds.commands();
  if (std::string Why = findThreadObstacle(Commands); !Why.empty())
    return failure(Runner.Space.intoProject(Why));
  if (auto Use = Runner.words().findUse({"MPI_THREAD_SINGLE"});
      Use &&
      !Runner.words().findUse({"MPI_THREAD_FUNNELED", "MPI_THREAD_SERIALIZED",
                               "MPI_THREAD_MULTIPLE"}))
    return failure(*Use +
                   ", which allows no threads; ask for MPI_THREAD_FUNNELED");
  Change Made;
  Made.Key = Made.Origin.Solution = "mpi-thread-level";
  Made.Origin.Impact = "MPI is started with MPI_THREAD_FUNNELED, as the MPI "
                       "standard asks of a program with threads. "
                       "Only the first thread calls MPI.";
  std::optional<std::string> Use = Runner.words().findUse({"MPI_Init"});
  if (!Use || Runner.words().findUse({"MPI_Init_thread"}))
    return Made;
  EditsByFile Edits;
  for (const CompileCommand &Command : Commands) {
    std::string Text = Runner.Space.originalText(Command.File).value_or("");
    for (StringRef Line : Edits.count(Command.File) ? std::vector<StringRef>()
                                                    : splitLines(Text)) {
      StringRef Code = Line.rtrim("\r\n");
      if (auto New = withThreadLevel(Code, isFortranSource(Command.File),
                                     Line.ends_with("\r\n") ? "\r\n" : "\n"))
        Edits[Command.File].push_back({size_t(Code.begin() - Text.data()),
                                       size_t(Code.end() - Text.data()), *New});
    }
  }
  if (Edits.empty())
    return failure(*Use + ", which allows no threads; call MPI_Init_thread "
                          "with MPI_THREAD_FUNNELED");
  Made.Parts.emplace_back(Made.Key, std::move(Edits));
  return Made;
}

void findPossibleThreads(ArrayRef<HotNest> Nests, const Permissions &Granted,
                         ThreadOutcome &Into) {
  for (const HotNest &Hot : Nests) {
    const Region &Source = Hot.Source->region();
    if (Source.HasThreads || Hot.CallsHotNests ||
        llvm::errorToBool(applySteps(Source,
                                     Step{{Parallel.Name, {{"auto", "", {}}}},
                                          Source.root().Code->Id},
                                     Granted)
                              .takeError()))
      continue;
    Into.Possible.push_back(Hot.Place);
    Into.PossibleShare += Hot.Coverage;
  }
}

} // namespace loopsmith::assist
