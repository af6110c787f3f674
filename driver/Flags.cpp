// `loopsmith flags`: the compiler flags that load the plugin.

#include "driver/Command.h"
#include "support/Files.h"

#include "llvm/Support/raw_ostream.h"

namespace loopsmith {
namespace {

class Flags final : public Command {
public:
  void declare(Options &Options) override {
    Options.flag("--link", ForLinker,
                 "Print the flags for the link step, which LTO needs");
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
    // Only lld can load a plugin. The file asks for line tables: compilers read
    // it before their other flags, so that the user's -g wins wherever it is.
    if (ForLinker)
      llvm::outs() << "-fuse-ld=lld -Wl,--load-pass-plugin=" << *Plugin << '\n';
    else
      llvm::outs() << "--config=" << *Defaults << " -fpass-plugin=" << *Plugin
                   << '\n';
    return ExitSuccess;
  }

private:
  bool ForLinker = false;
};

} // namespace

std::unique_ptr<Command> createFlags() { return std::make_unique<Flags>(); }

} // namespace loopsmith
