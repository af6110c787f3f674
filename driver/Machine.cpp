// loopsmith machine: this host's peak FLOP/s and bandwidths.

#include "driver/HostCeilings.h"
#include "driver/OutputOptions.h"
#include "report/MachineReport.h"

namespace loopsmith {

namespace {

class Machine final : public Command {
public:
  void declare(Options &Options) override {
    Options.flag("--force", Force,
                 "Measure again, even if the cache has this host");
    Output.declare(Options);
  }

  Expected<ExitStatus> run() override {
    Expected<Ceilings> Host = findHostCeilings(Force);
    if (!Host)
      return Host.takeError();
    return Output.write({[&] { return makeDocument(*Host); },
                         [&] { return encodeCeilings(*Host); }},
                        "loopsmith-machine");
  }

private:
  bool Force = false;
  OutputOptions Output;
};

} // namespace

std::unique_ptr<Command> createMachine() { return std::make_unique<Machine>(); }

} // namespace loopsmith
