// `loopsmith flags`: the compiler flags that load the plugin.

#include "analysis/ExperimentStore.h"
#include "analysis/SourceLoops.h"
#include "driver/Command.h"
#include "llvm-plugin/TripHints.h"
#include "support/Files.h"

#include "llvm/Support/raw_ostream.h"

#include <cmath>

namespace loopsmith {
namespace {

class Flags final : public Command {
public:
  void declare(Options &Options) override {
    Options.flag("--link", ForLinker,
                 "Print the flags for the link step, which LTO needs");
    Options.text("--from", ExperimentPath, "DIR",
                 "Also hand the optimizer this experiment's trip counts");
  }

  Expected<ExitStatus> run() override {
    Expected<std::string> Plugin = findBundledLibrary("loopsmith-plugin.so");
    if (!Plugin)
      return Plugin.takeError();
    Expected<std::string> Defaults = findBundledLibrary("loopsmith.cfg");
    if (!Defaults)
      return Defaults.takeError();
    if (Plugin->find_first_of(" \t\n,") != std::string::npos)
      return failure("the plugin's path '" + *Plugin +
                     "' has a space or a comma, which would split the flag; "
                     "move Loopsmith to a folder without them");
    std::string Counts;
    if (!ExperimentPath.empty())
      if (Error Failed = countsFlag().moveInto(Counts))
        return Failed;
    // Only lld can load a plugin. The file asks for line tables: compilers read
    // it before their other flags, so that the user's -g wins wherever it is.
    if (ForLinker)
      llvm::outs() << "-fuse-ld=lld -Wl,--load-pass-plugin=" << *Plugin << '\n';
    else
      llvm::outs() << "--config=" << *Defaults << " -fpass-plugin=" << *Plugin
                   << Counts << '\n';
    return ExitSuccess;
  }

private:
  Expected<std::string> countsFlag() const {
    Expected<Experiment> Run = loadExperiment(ExperimentPath);
    if (!Run)
      return Run.takeError();
    std::vector<MeasuredSourceLoop> Loops = sourceLoopsOf(*Run);
    llvm::erase_if(Loops, [](auto &Each) { return !Each.MeanTrips; });
    if (Loops.empty())
      return failure("'" + ExperimentPath +
                     "' has no trip counts of source loops; build with -g, and "
                     "analyze with --depth trace");
    if (std::optional<StaleSource> Stale = findStaleSource(*Run, Loops))
      return failure("'" + Stale->File + "' " + Stale->How +
                     "; build and analyze the program again");
    std::map<LoopKey, ExpectedTrips> Counts;
    for (const MeasuredSourceLoop &Each : Loops)
      Counts.emplace(loopKey(Each.Hottest->Code.File, Each.Hottest->Code.Line),
                     ExpectedTrips{uint64_t(std::llround(*Each.MeanTrips)),
                                   Each.MostTrips});
    return " " + encodeTripFlag(Counts);
  }

  std::string ExperimentPath;
  bool ForLinker = false;
};

} // namespace

std::unique_ptr<Command> createFlags() { return std::make_unique<Flags>(); }

} // namespace loopsmith
