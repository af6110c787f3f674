// The machines, the build and the options of a run.

#include "report/Format.h"
#include "report/experiment/ExperimentWords.h"
#include "report/experiment/Pages.h"
#include "report/experiment/RunTables.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith {

Page makeTopologyPage(const Experiment &Run) {
  Table Cpus = {
      "CPUs",
      "Where the samples fell.",
      {"node", ">socket", ">NUMA", ">core", ">CPU", ">threads", ">share"},
      {}};
  Table Caches = {"Data caches", "", {"node", "level", "size of one"}, {}};
  std::map<std::pair<StringRef, unsigned>, std::pair<unsigned, uint64_t>> Uses;
  for (const ThreadTime &Thread : Run.Threads)
    for (auto [Cpu, Count] : Thread.SamplesByCpu) {
      auto &[Threads, Samples] = Uses[{Thread.Host, Cpu}];
      ++Threads;
      Samples += Count;
    }
  for (const NodeTime &Node : Run.Parallel.Nodes) {
    if (!Node.Machine)
      continue;
    for (const HardwareThread &Each : Node.Machine->Cpus) {
      auto [Threads, Samples] = Uses[{Node.Host, Each.Cpu}];
      Cpus.Rows.push_back({Node.Host, Cell::id(Each.Package),
                           Cell::id(Each.NumaNode), Cell::id(Each.Core),
                           Cell::id(Each.Cpu), Cell::count(Threads),
                           Cell::share(Run.shareOfSamples(Samples))});
    }
    for (auto [Level, Bytes] : Node.Machine->CacheBytes)
      Caches.Rows.push_back(
          {Node.Host, "L" + std::to_string(Level), formatBytes(Bytes)});
  }
  return {"topology",
          "Topology",
          {{machineTable(Run)},
           {named("cpus", std::move(Cpus)), Panel::Left},
           {named("caches", std::move(Caches)), Panel::Right}}};
}

static Table runFacts(const Experiment &Run) {
  const ProcessResult &Result = Run.Result;
  Table Facts = {"Run", "", {}, {}};
  Facts.addFact("command", describeCommand(Run));
  Facts.addFact("modelled CPU", Run.Cpu);
  if (!Run.wasSampled())
    return Facts;
  Facts.addFact("folder", Run.Directory);
  Facts.addFact("host", Run.Host);
  Facts.addFact("date", Run.Date);
  Facts.addFact("the program", Result.describe());
  Facts.addFact("CPU time", formatSeconds(Result.UserSeconds) + " user, " +
                                formatSeconds(Result.SystemSeconds) +
                                " kernel");
  Facts.addFact("page faults", Cell::count(Result.PageFaults));
  if (Result.PeakMemoryBytes)
    Facts.addFact("peak memory", formatBytes(Result.PeakMemoryBytes));
  Facts.addFact("depth", Run.Depth);
  Facts.addFact("sampling", formatNumber(Run.SampleRate) + " a second, by " +
                                (Run.ByTimers ? "timers" : "perf events"));
  Facts.addFact("measured calls", llvm::join(Run.Wrapped, ", "));
  Facts.addFact("traced run", Cell::seconds(Run.TracedSeconds));
  Facts.addFact("run with variants", Cell::seconds(Run.VariantsSeconds));
  return Facts;
}

static Table buildTable(const Experiment &Run) {
  std::map<std::tuple<StringRef, StringRef, std::string>, double> Shares;
  for (const MeasuredFunction &Each : Run.Functions)
    if (!Each.Unit.Producer.empty())
      Shares[{Each.Module, Each.Unit.Producer,
              llvm::join(Each.Unit.Flags, " ")}] += Each.Coverage;
  Table Builds = {"Compilers and flags",
                  "As the binaries record them.",
                  {"module", ">time", "compiler", "flags"},
                  {}};
  for (const auto &[Key, Share] : Shares) {
    const auto &[Module, Producer, Flags] = Key;
    Builds.Rows.push_back({Cell::position(Module.str(), 0), Cell::share(Share),
                           Producer.str(), Flags});
  }
  return named("builds", std::move(Builds));
}

static Listing listLog(const char *Title,
                       const std::optional<std::string> &Log) {
  constexpr size_t MostBytes = 100000;
  StringRef Text = Log ? StringRef(*Log) : "";
  Listing Made = listText(Title, Text.take_back(MostBytes));
  if (Text.size() > MostBytes)
    Made.Note = "This is its end. The experiment's folder has all of it.";
  return Made;
}

Page makeConfigurationPage(const Experiment &Run) {
  return {"configuration",
          "Configuration, logs",
          {{runFacts(Run)},
           {buildTable(Run)},
           {listText("Warnings", llvm::join(listWarnings(Run), "\n"))},
           {listLog("Output of the traced run", Run.TracedOutput)},
           {listLog("Output of the run with variants", Run.VariantsOutput)}}};
}

} // namespace loopsmith
