// loopsmith compare: runs, compilers or flags side by side.

#include "driver/OutputOptions.h"
#include "report/Format.h"
#include "report/studies/StudyReports.h"

#include "llvm/Support/raw_ostream.h"

namespace loopsmith {

namespace {

class Compare final : public Command {
public:
  void declare(Options &Options) override {
    Options.list("RUNS", Paths, "",
                 "Two or more folders of 'analyze' or 'stability', or else "
                 "binaries. The first is the baseline");
    Options.require();
    Options.text("--fail-if-slower", Limit, "PERCENT",
                 "Exit with 1 if a run is slower than the first by more than "
                 "this, and beyond noise");
    Options.text("--cpu", Cpu, "NAME",
                 "For binaries, the CPU to model (default: this one)");
    Output.declare(Options);
  }

  Expected<ExitStatus> run() override {
    if (Paths.size() < 2)
      return usageError("give two or more runs to compare");
    double Percent = 0;
    if (!Limit.empty() &&
        (StringRef(Limit).rtrim('%').getAsDouble(Percent) || !(Percent >= 0)))
      return usageError("--fail-if-slower: '" + Limit +
                        "' is not a percentage");
    std::vector<Contender> Contenders;
    for (const std::string &Path : Paths)
      if (Error Failed =
              loadContender(Path, Cpu).moveInto(Contenders.emplace_back()))
        return Failed;
    Expected<Comparison> Result = compare(std::move(Contenders));
    if (!Result)
      return Result.takeError();
    if (!Limit.empty() && !Result->isTimed())
      return usageError("--fail-if-slower needs runs, not binaries; make them "
                        "with 'loopsmith stability'");
    if (!Cpu.empty() && Result->isTimed())
      return usageError("--cpu is for binaries; a run keeps the CPU that it "
                        "was modelled for");
    Expected<ExitStatus> Status =
        Output.write({[&] { return makeDocument(*Result); },
                      [&] { return renderJson(*Result); }},
                     "loopsmith-compare");
    if (!Status || *Status != ExitSuccess || Limit.empty())
      return Status;
    llvm::outs().flush();
    if (Error Failed = checkSlowdown(*Result, Percent / 100))
      return Failed;
    return ExitSuccess;
  }

private:
  static Error checkSlowdown(const Comparison &Result, double Allowed) {
    const std::string &First = Result.Runs[0].Name;
    for (const ComparedRun &Own : llvm::drop_begin(Result.Runs)) {
      if (!Own.Gain)
        return failure("cannot tell whether '" + Own.Name +
                       "' is slower than '" + First +
                       "', since one did not run to its end");
      std::string Text = "'" + Own.Name + "' is " +
                         formatPercent(1 / Own.Gain->Ratio - 1) +
                         " slower than '" + First + "'";
      if (Own.isSlowerBy(Allowed))
        return failure(Text + ", and at least " +
                       formatPercent(1 / Own.Gain->High - 1) +
                       " beyond noise; the limit is " + formatPercent(Allowed));
      if (1 / Own.Gain->Ratio > 1 + Allowed)
        printWarning(Text + ", but noise could explain that; longer series of "
                            "'loopsmith stability' can tell");
    }
    return Error::success();
  }

  std::vector<std::string> Paths;
  std::string Limit, Cpu;
  OutputOptions Output;
};

} // namespace

std::unique_ptr<Command> createCompare() { return std::make_unique<Compare>(); }

} // namespace loopsmith
