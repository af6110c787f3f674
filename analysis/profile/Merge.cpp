#include "analysis/profile/Merge.h"

#include "analysis/experiment/Shares.h"
#include "analysis/parallel/Placement.h"
#include "analysis/parallel/ThreadTimes.h"
#include "analysis/profile/Attribution.h"
#include "analysis/profile/Communication.h"
#include "analysis/profile/OpenMpConstructs.h"
#include "analysis/profile/Outcome.h"

#include <cmath>
#include <sys/syscall.h>

namespace loopsmith {

/// A thread lists the functions and loops with this share of its samples.
constexpr double ListedShare = 0.01;
constexpr size_t MostFiles = 1000;

namespace {

/// Rounds a series so that its sum stays right.
class Rounder {
public:
  uint64_t operator()(double Value) {
    uint64_t Before = std::llround(Sum);
    Sum += Value;
    return std::llround(Sum) - Before;
  }

private:
  double Sum = 0;
};

class Merger {
public:
  Merger(CodeMap &Code, Experiment &Run)
      : Code(Code), Run(Run), Chains(Code), OpenMp(Code), Calls(Code) {}

  void addRecord(const SampledRun &Record, StringRef Stem);
  void summarize(double Elapsed);

private:
  /// What is known of the record that is being read.
  struct Context {
    const SampledRun &Record;
    CodeMap::Translation ToOwn;
    std::vector<unsigned> Frames;
    std::multimap<int, const AgentReport *> Reports;
  };

  void addProcess(const Context &In, const SampledProcess &Process);
  void addChains(const Context &In, const SampledThread &Thread,
                 ThreadEvidence &Known, OpenMpConstructs::Bodies &Bodies);
  void addPlaces(const Context &In, const SampledThread &Thread,
                 ThreadTime &Sums);
  void addFiles(const Context &In, const AgentReport &Report);

  CodeMap &Code;
  Experiment &Run;
  CallChains Chains;
  OpenMpConstructs OpenMp;
  Communication Calls;
  std::vector<ThreadEvidence> Threads;
  /// Each thread's sleep by chain, which counts if the thread turns out to
  /// work.
  std::vector<ChainWeights> Sleeps;
  std::map<std::string, FileTime> Files;
  std::map<std::string, NodeTime> Nodes;
  bool HasRuntimeWithoutOmpt = false;
};

} // namespace

void Merger::addChains(const Context &In, const SampledThread &Thread,
                       ThreadEvidence &Known,
                       OpenMpConstructs::Bodies &Bodies) {
  auto Note = [&](const Chain &Each, double Seconds) {
    Known.IsInTeam |= Each.Region != nullptr;
    Known.IsInMpi |= Each.HasMpi;
    Known.IsInProgram |= Each.HasProgram;
    if (Each.Region && Each.Category != "openmp")
      Bodies[Each.Region] += Seconds;
  };
  for (auto [Index, Samples] : Chains.weigh(Thread, In.Frames, In.ToOwn)) {
    Chain &Each = Chains[Index];
    double Seconds = Samples / In.Record.Rate;
    Each.Samples += Seconds * Run.SampleRate;
    Known.Running[Each.Category.str()] += Seconds;
    Note(Each, Seconds);
  }
  Sleeps.emplace_back();
  for (auto [Frame, Seconds] : Thread.Sleep) {
    const Chain &Each = Chains[In.Frames[Frame]];
    Sleeps.back().emplace_back(In.Frames[Frame], Seconds);
    // The C library's inner functions may have no names.
    auto Call = In.Record.SleepCalls.find(Frame);
    long Number = Call == In.Record.SleepCalls.end() ? -1 : Call->second;
    bool IsPlain = Each.Category == "system" || Each.Category == "user";
    if (IsPlain && (Number == SYS_wait4 || Number == SYS_waitid))
      Known.ForChildren += Seconds;
    else
      Known.Asleep[IsPlain && Number == SYS_futex ? "pthread"
                                                  : Each.Category.str()] +=
          Seconds;
    Note(Each, Seconds);
  }
}

void Merger::addPlaces(const Context &In, const SampledThread &Thread,
                       ThreadTime &Sums) {
  double Scale = Run.SampleRate / In.Record.Rate;
  Rounder ByCpu, ByPlace;
  for (const auto &[Cpu, Taken] : Thread.SamplesByCpu)
    Sums.SamplesByCpu[Cpu] = ByCpu(Taken * Scale);
  for (const auto &[Place, Taken] : Thread.Samples) {
    const Spot &At = Code.spotAt(In.ToOwn(Place));
    uint64_t Count = ByPlace(Taken * Scale);
    Sums.Samples += Count;
    if (At.In->Measured)
      Sums.Functions[*At.In->Measured] += Count;
    if (At.Loop)
      Sums.Loops[*At.Loop] += Count;
  }
  for (std::map<unsigned, uint64_t> *Counts : {&Sums.Functions, &Sums.Loops})
    for (auto It = Counts->begin(); It != Counts->end();)
      It = It->second < ListedShare * Sums.Samples ? Counts->erase(It)
                                                   : std::next(It);
  for (const auto &[Event, Counts] : Thread.Events) {
    const std::string &Name = In.Record.Events[Event];
    for (const auto &[Place, Count] : Counts) {
      const Spot &At = Code.spotAt(In.ToOwn(Place));
      Run.Events[Name] += Count;
      if (At.In->Measured)
        Run.Functions[*At.In->Measured].Events[Name] += Count;
      if (At.Loop)
        Run.Loops[*At.Loop].Events[Name] += Count;
    }
  }
}

void Merger::addProcess(const Context &In, const SampledProcess &Process) {
  static const char *const Categories[] = {"mpi", "openmp", "io", "mpi"};
  auto Reports = llvm::to_vector(llvm::make_second_range(
      llvm::make_range(In.Reports.equal_range(Process.Id))));
  std::optional<int> Rank = In.Record.Rank;
  bool HasOmpt = false;
  double Setup = 0;
  for (const AgentReport *Report : Reports) {
    for (const RecordedSite &Site : Report->Sites)
      Setup += isSetupCall(Site.Name) ? Site.Seconds : 0;
    HasOmpt |= Report->HasOmpt;
    if (Report->WorldSize)
      Rank = Report->Rank;
  }
  std::vector<OpenMpConstructs::Bodies> Team;
  for (const auto &[Id, Thread] : Process.Threads) {
    ThreadEvidence &Known = Threads.emplace_back();
    ThreadTime &Own = Known.Thread;
    Own.Process = Process.Id;
    Own.Thread = Id;
    Own.Program = Process.Name;
    Own.Host = In.Record.Host;
    Own.Name = Thread.Name;
    Own.Rank = Rank;
    Own.Start = std::max(Thread.Start, In.Record.CountingSince);
    Own.Seconds = std::max(Thread.End - Own.Start, 0.0);
    Own.KernelSeconds = Thread.KernelSeconds;
    Own.QueuedSeconds = Thread.QueuedSeconds;
    Own.PageFaults = Thread.PageFaults;
    Own.AllowedCpus = Thread.AllowedCpus;
    Known.SampledInKernel = In.Record.ByTimers;
    for (const AgentReport *Report : Reports)
      if (auto It = Report->ThreadSeconds.find(Id);
          It != Report->ThreadSeconds.end())
        for (auto [Name, Seconds] : llvm::zip(Categories, It->second))
          Known.Measured[Name] += Seconds;
    // The first thread in MPI is the one that started it.
    Known.MpiSetup = std::min(Setup, Known.Measured["mpi"]);
    Setup -= Known.MpiSetup;
    addPlaces(In, Thread, Own);
    OpenMpConstructs::Bodies Bodies;
    addChains(In, Thread, Known, Bodies);
    // A worker that got no work has still waited for some.
    if (Known.IsInTeam || Known.Asleep["openmp"] + Known.Running["openmp"] > 0)
      Team.push_back(std::move(Bodies));
  }
  if (!HasOmpt && llvm::any_of(Team, [](auto &Own) { return !Own.empty(); })) {
    HasRuntimeWithoutOmpt = true;
    OpenMp.addSampled(Team, Run.SampleRate);
  }
}

void Merger::addFiles(const Context &In, const AgentReport &Report) {
  for (const RecordedFile &File : Report.Files) {
    constexpr size_t MostKept = 100'000;
    std::string Path = Files.size() < MostKept || Files.count(File.Path)
                           ? File.Path
                           : "[other files]";
    FileTime &Sum = Files[Path];
    Sum.Path = Path;
    if (File.SmallSite && 2 * File.Use.SmallCalls > Sum.Use.SmallCalls)
      Sum.SmallPlace =
          Code.placeOfCall(In.ToOwn(Report.Sites[File.SmallSite].Place), "");
    Sum.Use.add(File.Use);
    ++Sum.Processes;
  }
}

void Merger::addRecord(const SampledRun &Record, StringRef Stem) {
  Context In = {Record, Code.adopt(Record.Files), {}, {}};
  In.Frames = Chains.adopt(Record.Frames, In.ToOwn);
  NodeTime &Node = Nodes[Record.Host];
  Node.Host = Record.Host;
  if (Record.Machine)
    Node.Machine = Record.Machine;
  for (const AgentReport &Report : Record.Reports) {
    In.Reports.emplace(Report.Process, &Report);
    Calls.add(Record, Report, In.ToOwn, Stem);
    OpenMp.addMeasured(Report, In.ToOwn);
    addFiles(In, Report);
  }
  for (const SampledProcess &Process : Record.Processes)
    addProcess(In, Process);
}

void Merger::summarize(double Elapsed) {
  ParallelProfile &Profile = Run.Parallel;
  llvm::append_range(Profile.Nodes, llvm::make_second_range(Nodes));
  Calls.summarize(Run);
  findWorkers(Threads);
  for (auto [Known, Sleep] : llvm::zip(Threads, Sleeps))
    for (auto [Index, Seconds] : Sleep)
      Chains[Index].SleepSeconds += Known.Thread.Works * Seconds;
  sumThreadTimes(std::move(Threads), Elapsed, Run);
  assignShares(Run);
  double ThreadsPerRank =
      std::max(double(Profile.Width) / std::max(Profile.Ranks, 1U), 1.0);
  for (WaitState &Wait : Profile.WaitStates)
    Wait.Share = Profile.shareOf(Wait.Seconds * ThreadsPerRank /
                                 Profile.TracedShare.value_or(1));
  Chains.summarize(Run);
  OpenMp.summarize(Chains.all(), Run);

  for (auto &[Path, File] : Files)
    if (File.Use.Reads + File.Use.Writes)
      Profile.Files.push_back(std::move(File));
  llvm::stable_sort(Profile.Files, [](const FileTime &A, const FileTime &B) {
    return A.Use.Seconds > B.Use.Seconds;
  });
  for (; Profile.Files.size() > MostFiles; Profile.Files.pop_back()) {
    FileTime &Rest = Profile.Files[MostFiles - 1];
    Rest.Path = "[other files]";
    Rest.Use.add(Profile.Files.back().Use);
  }

  llvm::append_range(Run.Warnings, checkPlacement(Run));
  if (HasRuntimeWithoutOmpt && Run.measures("openmp"))
    Run.Warnings.emplace_back(
        "the OpenMP runtime does not report to tools, as GCC's never does, so "
        "regions are only sampled; for instances and overheads, add "
        "'--openmp-runtime llvm'");
  if (Run.measures("mpi") && Profile.CallSites.empty() &&
      Run.Categories.count("mpi") && Run.Categories["mpi"] > 0.1)
    Run.Warnings.emplace_back(
        "no MPI call was seen, though MPI took time: the program is linked "
        "statically, or was started without LD_PRELOAD");
}

std::vector<const SampledModule *>
mergeRecords(std::optional<ProcessResult> Launched, const std::string &Cpu,
             CodeMap &Code, Experiment &Run) {
  Outcome Ending;
  // Nodes may have sampled at different rates, so the sums are in seconds.
  std::map<CodePlace, double> Seconds;
  Run.Gaps = Run.Raw.forEach([&](const SampledRun &Record, StringRef) {
    Ending.add(Record);
    Run.SampleRate = std::min(Run.SampleRate, Record.Rate);
    Run.ByTimers |= Record.ByTimers;
    CodeMap::Translation ToOwn = Code.adopt(Record.Files);
    for (const auto &[Place, Count] : Record.merged())
      Seconds[ToOwn(Place)] += Count / Record.Rate;
  });
  Run.Gaps.resize(std::min<size_t>(Run.Gaps.size(), 1));
  Ending.summarize(Launched, Run);
  SampleCounts Samples;
  Rounder Round;
  for (const auto &[Place, Time] : Seconds)
    if (uint64_t Count = Round(Time * Run.SampleRate))
      Samples[Place] = Count;
  std::vector<const SampledModule *> Modules = Code.charge(Samples);
  attributeSamples(Modules, Cpu, Run);
  Code.link(Run);

  Merger Details(Code, Run);
  Run.Raw.forEach([&](const SampledRun &Record, StringRef Stem) {
    Details.addRecord(Record, Stem);
  });
  Details.summarize(Ending.countedSeconds(Run));
  return Modules;
}

} // namespace loopsmith
