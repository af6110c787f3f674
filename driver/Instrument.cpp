// loopsmith instrument: write a copy of a binary with probes in its loops.

#include "analysis/experiment/ExperimentStore.h"
#include "analysis/profile/RunExperiment.h"
#include "analysis/trace/Instrumentation.h"
#include "driver/Command.h"
#include "driver/FunctionFilter.h"
#include "report/experiment/TraceReport.h"

#include "llvm/Support/FileSystem.h"

namespace loopsmith {
namespace {

class Instrument final : public Command {
public:
  void declare(Options &Options) override {
    Options.text("BINARY", Path, "", "A program or shared library for x86-64");
    Options.require();
    Options.text("-o,--output", Output, "OUT", "Where to write the copy");
    Options.require();
    Options.text("--function", Pattern, "REGEX",
                 "Only functions whose name or symbol matches");
    Options.text("--from", Directory, "DIR",
                 "Only the loops that this experiment has");
    Options.text("--buckets", Buckets, "LIST",
                 "Sort instances at these cycles per iteration (default: "
                 "powers of two)");
  }

  Expected<ExitStatus> run() override {
    InstrumentOrder Order;
    if (Error Misused = checkFunctionPattern(Pattern))
      return usageError(toString(std::move(Misused)));
    if (Error Misused = BucketEdges::parse(Buckets).moveInto(Order.Buckets))
      return usageError(toString(std::move(Misused)));
    if (llvm::sys::fs::equivalent(Path, Output))
      return usageError(
          "-o names '" + Path +
          "' itself; give another path, as the probes cannot be taken out");
    Expected<std::unique_ptr<Image>> Binary = Image::open(Path);
    if (!Binary)
      return Binary.takeError();
    for (const std::string &Warning : (*Binary)->warnings())
      printWarning(Warning);
    Order.Functions = selectFunctions(**Binary, Pattern);
    if (Order.Functions.empty() && !Pattern.empty())
      return failure("no function of '" + Path + "' matches '" + Pattern + "'");
    Experiment From;
    if (!Directory.empty()) {
      if (Error Failed = loadExperiment(Directory).moveInto(From))
        return Failed;
      Order.From = &From;
    }
    Expected<std::vector<MeasuredLoop>> Loops =
        instrument(**Binary, Order, Output);
    if (!Loops)
      return Loops.takeError();
    llvm::outs() << renderInstrumented(*Loops, Output);
    return ExitSuccess;
  }

private:
  std::string Path, Output, Pattern, Directory, Buckets;
};

} // namespace

std::unique_ptr<Command> createInstrument() {
  return std::make_unique<Instrument>();
}

} // namespace loopsmith
