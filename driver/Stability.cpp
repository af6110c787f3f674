// loopsmith stability: run a program many times, and say what varies.

#include "driver/SeriesOptions.h"

#include <cmath>

namespace loopsmith {

namespace {

class Stability final : public Command {
public:
  void declare(Options &Options) override {
    Options.text("-n,--runs", Runs, "K", "How many runs");
    Options.text("--pause", Pause, "SECONDS", "The time between two runs");
    Options.text("--launcher", Shared.Launcher, "CMD",
                 "Start the program through this, as in 'mpirun -n 4'");
    Shared.declare(Options);
  }

  Expected<ExitStatus> run() override {
    Expected<unsigned> Count = parseCount("--runs", Runs);
    if (!Count)
      return usageError(toString(Count.takeError()));
    if (*Count < 2)
      return usageError(
          "--runs must be 2 or more; 'loopsmith analyze' makes a single run");
    double &Seconds = Shared.Done.PauseSeconds;
    if (StringRef(Pause).getAsDouble(Seconds) || !(Seconds >= 0) ||
        std::isinf(Seconds))
      return usageError("--pause: '" + Pause + "' is not a number of seconds");
    Shared.Done.Kind = "stability";
    return Shared.run(std::vector<RunSetting>(*Count), "loopsmith-stability-");
  }

private:
  SeriesOptions Shared;
  std::string Runs = "31", Pause = "0";
};

} // namespace

std::unique_ptr<Command> createStability() {
  return std::make_unique<Stability>();
}

} // namespace loopsmith
