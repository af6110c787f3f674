#include "report/experiment/RunTables.h"

#include "analysis/experiment/SampledModule.h"
#include "analysis/experiment/Shares.h"
#include "report/Format.h"
#include "report/experiment/ExperimentWords.h"
#include "report/experiment/Pages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using llvm::formatv;

namespace loopsmith {

std::string describeTimeSplit(const Experiment &Run) {
  TimeSplit Split = splitTime(Run);
  std::vector<std::string> Parts;
  double Sum = 0;
  for (auto [Share, Words] :
       {std::pair(Split.Loops, "in loops"),
        std::pair(Split.Callees, "in functions that they call"),
        std::pair(Split.OtherCode, "in other code"),
        std::pair(Split.Kernel, "in the kernel"),
        std::pair(Split.Asleep, "asleep"), std::pair(Split.Idle, "idle")}) {
    // Rounding the running sum keeps the total at 100.
    long Before = std::lround(100 * Sum);
    Sum += Share;
    if (long Percent = std::lround(100 * Sum) - Before;
        Percent || Parts.empty())
      Parts.push_back(formatv("{0}% {1}", Percent, Words));
  }
  return llvm::join(Parts, ", ");
}

std::string describePeakMemory(const Experiment &Run) {
  return formatBytes(Run.Result.PeakMemoryBytes) + " at the peak" +
         (Run.Parallel.Processes.size() > 1 ? ", in the largest process" : "");
}

Table waitTable(const Experiment &Run) {
  Table Waits = {"Wait states",
                 "Time in which a rank only waits for another, summed over the "
                 "ranks. 'Longest' is the rank that waited longest. 'loopsmith "
                 "explain PATTERN' describes each pattern.",
                 {">share", ">time", "pattern", "call", "at", ">count",
                  ">longest", "mostly for"},
                 {}};
  for (const WaitState &Wait : Run.Parallel.WaitStates)
    Waits.Rows.push_back({Cell::share(Wait.Share), Cell::seconds(Wait.Seconds),
                          Wait.Rule, Wait.Call, describePlace(Wait.Place),
                          Cell::count(Wait.Instances),
                          Cell::count(Wait.WaitingRank),
                          Wait.LateRank && Wait.LatePlace
                              ? formatv("rank {0} at {1}", *Wait.LateRank,
                                        describePlace(*Wait.LatePlace))
                                    .str()
                              : UnknownFigure});
  return named("waits", std::move(Waits));
}

Table callTable(const Experiment &Run) {
  Table Calls = {
      "MPI and OpenSHMEM calls",
      "Measured, and summed over the ranks. 'Slowest' is one rank's time.",
      {">share", ">time", "call", "at", ">calls", ">bytes", ">ranks",
       ">slowest"},
      {}};
  for (const CallSite &Site : Run.Parallel.CallSites)
    Calls.Rows.push_back({Cell::share(Run.Parallel.shareOf(Site.Seconds)),
                          Cell::seconds(Site.Seconds), Site.Name,
                          describePlace(Site.Place), Cell::count(Site.Calls),
                          Cell::count(Site.Bytes), Cell::count(Site.Processes),
                          Cell::seconds(Site.SlowestSeconds)});
  return named("calls", std::move(Calls));
}

Table openMpTable(const Experiment &Run) {
  Table Constructs = {
      "OpenMP regions and loops",
      "'Imbalance' is the elapsed time that equal shares of the work would "
      "save, and 'overhead' is the time to start the threads and hand out the "
      "work. The waits at barriers and locks are summed over the threads. "
      "'Balanced' is the whole program's modelled speedup without the "
      "imbalance. A row with no count rests on samples.",
      {">share", ">time", "kind", "at", ">count", ">threads", ">imbalance",
       ">overhead", ">barriers", ">locks", ">balanced"},
      {}};
  for (const OpenMpConstruct &Each : Run.Parallel.OpenMp)
    Constructs.Rows.push_back(
        {Cell::share(Each.Share, Each.Samples), Cell::seconds(Each.Seconds),
         Each.IsLoop ? "loop" : "region", describePlace(Each.Place),
         Cell::count(Each.Instances), Cell::count(Each.Threads),
         Cell::seconds(Each.Imbalance), Cell::seconds(Each.Overhead),
         Cell::seconds(Each.BarrierWait), Cell::seconds(Each.LockWait),
         Cell::ratio(Each.BalancedSpeedup)});
  return named("openmp", std::move(Constructs));
}

Table fileTable(const Experiment &Run) {
  Table Files = {
      "Files",
      formatv("Measured, and summed over the processes. A small call moves at "
              "most {0} bytes.",
              channel::SmallIoBytes),
      {">share", ">time", "file", ">reads", ">bytes read", ">writes",
       ">bytes written", ">small calls"},
      {}};
  for (const FileTime &File : Run.Parallel.Files)
    Files.Rows.push_back(
        {Cell::share(Run.Parallel.shareOf(File.Use.Seconds)),
         Cell::seconds(File.Use.Seconds), File.Path,
         Cell::count(File.Use.Reads), Cell::count(File.Use.BytesRead),
         Cell::count(File.Use.Writes), Cell::count(File.Use.BytesWritten),
         Cell::count(File.Use.SmallCalls)});
  return named("io", std::move(Files));
}

Table callTree(const RunIndex &Links) {
  const Experiment &Run = Links.Run;
  constexpr double ShownShare = 0.005;
  constexpr unsigned DeepestIndent = 256;
  Table Tree = {
      "Call tree",
      "'Total' is the share of the time with called functions, and 'self' "
      "without them. Neither includes time in the kernel or asleep.",
      {">total", ">self", ">asleep", "function", "called at"},
      {},
      /*IsTree=*/true};
  std::vector<bool> LeadsToUser(Run.CallTree.size());
  for (size_t Index = LeadsToUser.size(); Index-- > 0;)
    if (const CallNode &Node = Run.CallTree[Index];
        Node.Caller && (LeadsToUser[Index] || !isSystemFile(Node.Place.Module)))
      LeadsToUser[*Node.Caller] = true;
  std::vector<unsigned> Depths;
  for (const CallNode &Node : Run.CallTree) {
    Depths.push_back(Node.Caller ? Depths[*Node.Caller] + 1 : 0);
    // How a library goes to sleep is of no interest.
    bool IsInLibrary = Node.Caller && isSystemFile(Node.Place.Module) &&
                       isSystemFile(Run.CallTree[*Node.Caller].Place.Module);
    if (Node.InclusiveSamples + (IsInLibrary && !LeadsToUser[Depths.size() - 1]
                                     ? 0
                                     : Node.SleepSeconds * Run.SampleRate) <
        ShownShare * Run.wholeSeconds() * Run.SampleRate)
      continue;
    Cell Name = Links.functionCell(Node.Place.Module, Node.Place.Function,
                                   Node.IsInlined);
    Tree.Rows.push_back(
        {Cell::share(Run.shareOfSamples(Node.InclusiveSamples),
                     Node.InclusiveSamples),
         Cell::share(Run.shareOfSamples(Node.Samples), Node.Samples),
         Cell::seconds(Node.SleepSeconds > 0 ? std::optional(Node.SleepSeconds)
                                             : std::nullopt),
         Cell(std::string(std::min(Depths.back(), DeepestIndent), ' ') +
              Name.Text + (Node.IsInlined ? " (inlined)" : ""))
             .linked(Name.Link),
         Node.Place.Line ? describePlace(Node.Place) : ""});
  }
  return named("tree", std::move(Tree));
}

Table eventTable(const Experiment &Run) {
  Table Events = {
      "Events",
      "Counts are estimated from samples. A function's include its loops'.",
      {"function or loop"},
      {}};
  for (const auto &[Name, Count] : Run.Events)
    Events.Headings.push_back(">" + Name);
  auto Add = [&](std::string Name, const EventCounts &Counts) {
    if (Counts.empty())
      return;
    std::vector<Cell> &Row = Events.Rows.emplace_back(1, std::move(Name));
    for (const auto &[Event, Total] : Run.Events)
      Row.push_back(Cell::count(Counts.count(Event) ? Counts.at(Event) : 0));
  };
  Add("whole program", Run.Events);
  for (const MeasuredFunction &Function : Run.Functions)
    Add(briefFunctionName(Function.Name), Function.Events);
  for (const MeasuredLoop &Loop : Run.Loops)
    Add("loop at " + placeOf(Loop.Code), Loop.Events);
  return named("events", std::move(Events));
}

static Table timeTable(const char *Title, std::vector<std::string> Headings) {
  Headings.insert(Headings.end(), {">share", ">kernel", ">asleep", ">queued",
                                   ">faults", "where"});
  return {Title,
          "'Share' is of the whole run's time. 'Queued' is the time spent "
          "ready to run, "
          "but without a CPU.",
          std::move(Headings),
          {}};
}

static void addTimeRow(Table &Times, std::vector<Cell> Row, const TimeUse &Time,
                       const Experiment &Run) {
  Row.insert(Row.end(),
             {Cell::share(Run.shareOfSeconds(Time.total()), Time.Samples),
              Cell::seconds(Time.KernelSeconds),
              Cell::seconds(Time.SleepSeconds),
              Cell::seconds(Time.QueuedSeconds), Cell::count(Time.PageFaults),
              describeCategories(Time.Categories)});
  Times.Rows.push_back(std::move(Row));
}

Table nodeTable(const Experiment &Run) {
  Table Nodes = timeTable("Nodes", {"node"});
  for (const NodeTime &Node : Run.Parallel.Nodes)
    addTimeRow(Nodes, {Node.Host}, Node, Run);
  return named("nodes", std::move(Nodes));
}

Table machineTable(const Experiment &Run) {
  Table Machines = {
      "Machines",
      "'Clock' is how far the node's time of day is ahead of rank 0's.",
      {"node", "processor", ">sockets", ">NUMA", ">cores", ">CPUs", ">GiB",
       "governor", "huge pages", ">clock"},
      {}};
  auto Known = [](const std::string &Text) {
    return Text.empty() ? UnknownFigure : Text;
  };
  for (const NodeTime &Node : Run.Parallel.Nodes)
    if (const std::optional<Topology> &Own = Node.Machine)
      Machines.Rows.push_back(
          {Node.Host, Known(Own->Model), Cell::count(Own->Packages),
           Cell::count(Own->NumaNodes), Cell::count(Own->Cores),
           Cell::count(Own->Cpus.size()),
           Cell::count(Own->MemoryBytes / double(1 << 30)),
           Known(Own->Governor), Known(Own->HugePages),
           Known(Node.ClockOffset ? formatv("{0:f6} s", *Node.ClockOffset).str()
                                  : "")});
  return named("machines", std::move(Machines));
}

Table processTable(const Experiment &Run) {
  Table Processes =
      timeTable("Processes", {"node", ">rank", ">process", "program"});
  for (const ProcessTime &Each : Run.Parallel.Processes)
    addTimeRow(Processes,
               {Each.Host, Cell::count(Each.Rank), Cell::id(Each.Process),
                Each.Program},
               Each, Run);
  return named("processes", std::move(Processes));
}

Table threadTable(const Experiment &Run) {
  Table Threads =
      timeTable("Threads", {"program", ">rank", ">process", ">thread", "CPUs"});
  Threads.Headings.emplace_back("mostly in");
  for (const ThreadTime &Each : Run.Threads) {
    addTimeRow(Threads,
               {Each.Program, Cell::count(Each.Rank), Cell::id(Each.Process),
                Cell::id(Each.Thread), Each.AllowedCpus},
               Each, Run);
    auto Most = llvm::max_element(Each.Functions, llvm::less_second());
    Threads.Rows.back().emplace_back(
        Most == Each.Functions.end()
            ? UnknownFigure
            : briefFunctionName(Run.Functions[Most->first].Name));
  }
  return named("threads", std::move(Threads));
}

} // namespace loopsmith
