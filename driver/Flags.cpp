// `loopsmith flags`: the compiler flags that load the plugin.

#include "analysis/experiment/ExperimentStore.h"
#include "analysis/experiment/SourceLoops.h"
#include "analysis/profile/RunExperiment.h"
#include "driver/Command.h"
#include "llvm-plugin/TripHints.h"
#include "support/Files.h"
#include "support/Installation.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <cmath>

namespace loopsmith {
namespace {

/// Nothing quotes the flags, so a path that needs quotes is reached by a link.
Expected<std::string> findPluginFolder() {
  Expected<std::string> Plugin = findBundledLibrary(PluginFile);
  if (!Plugin)
    return Plugin.takeError();
  std::string Folder = llvm::sys::path::parent_path(*Plugin).str();
  if (survivesShell(Folder))
    return Folder;
  llvm::SmallString<128> Cache;
  if (llvm::sys::path::cache_directory(Cache) && survivesShell(Cache)) {
    std::string Link = (Cache + "/loopsmith/lib-" + digestOf(Folder)).str();
    (void)llvm::sys::fs::create_directories(Cache + "/loopsmith");
    (void)llvm::sys::fs::create_link(Folder, Link);
    if (canonicalPath(Link) == Folder)
      return Link;
  }
  return failure("the plugin's path '" + *Plugin +
                 "' has a character that would split the flag; set "
                 "XDG_CACHE_HOME to a folder with a plain name, for a link");
}

class Flags final : public Command {
public:
  void declare(Options &Options) override {
    Options.flag("--link", ForLinker,
                 "Print the flags for the link step, which LTO needs");
    Options.text("--for", Compiler, "CC",
                 "Print what suits this compiler: only -g, if it cannot load "
                 "the plugin");
    Options.text("--from", ExperimentPath, "DIR",
                 "Also hand the optimizer this experiment's trip counts");
  }

  Expected<ExitStatus> run() override {
    if (!Compiler.empty()) {
      Expected<CompilerVersion> Version = askCompilerVersion(Compiler);
      if (!Version)
        return Version.takeError();
      if (!Version->LoadsPlugin) {
        printProgress("the plugin is for LLVM " + Twine(LLVM_VERSION_MAJOR) +
                      ", not '" + Version->Banner +
                      "'; loops will be analysed from DWARF alone");
        llvm::outs() << (ForLinker ? "\n" : "-g\n");
        return ExitSuccess;
      }
    }
    Expected<std::string> Folder = findPluginFolder();
    if (!Folder)
      return Folder.takeError();
    std::string Plugin = *Folder + "/" + PluginFile;
    std::string Counts;
    if (!ExperimentPath.empty())
      if (Error Failed = countsFlag().moveInto(Counts))
        return Failed;
    // Only lld can load a plugin. The file asks for line tables: compilers read
    // it before their other flags, so that the user's -g wins wherever it is.
    if (ForLinker)
      llvm::outs() << "-fuse-ld=lld -Wl,--load-pass-plugin=" << Plugin << '\n';
    else
      llvm::outs() << "--config " << *Folder
                   << "/loopsmith.cfg -fpass-plugin=" << Plugin << Counts
                   << '\n';
    return ExitSuccess;
  }

private:
  Expected<std::string> countsFlag() const {
    Expected<Experiment> Run = loadExperiment(ExperimentPath);
    if (!Run)
      return Run.takeError();
    std::vector<MeasuredSourceLoop> Loops = sourceLoopsOf(*Run);
    llvm::erase_if(Loops, [](auto &Each) { return !Each.Trips.Mean; });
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
                     ExpectedTrips{uint64_t(std::llround(*Each.Trips.Mean)),
                                   Each.Trips.Most});
    return " " + encodeTripFlag(Counts);
  }

  std::string Compiler, ExperimentPath;
  bool ForLinker = false;
};

} // namespace

std::unique_ptr<Command> createFlags() { return std::make_unique<Flags>(); }

} // namespace loopsmith
