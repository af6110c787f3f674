// `loopsmith loops`: static analysis of a binary, with no run.

#include "analysis/model/StaticAnalyzer.h"
#include "analysis/rules/Issues.h"
#include "driver/Command.h"
#include "driver/FunctionFilter.h"
#include "report/LoopListing.h"

#include "llvm/Support/Parallel.h"
#include "llvm/Support/raw_ostream.h"

namespace loopsmith {
namespace {

class Loops final : public Command {
public:
  void declare(Options &Options) override {
    Options.text("BINARY", Path, "",
                 "A program, shared library, object file or static archive");
    Options.require();
    Options.text("--function", Pattern, "REGEX",
                 "Only functions whose name or symbol matches; implies "
                 "--details and --simulate");
    Options.text("--cpu", Settings.Cpu, "NAME",
                 "The CPU to model, by LLVM's name (default: this one)");
    Options.choice("--format", Format, {"text", "json"}, "The output's format");
    Options.flag(
        "--details", Settings.Assembly,
        "Add assembly, and in text also array accesses, paths and advice");
    Options.flag("--simulate", Settings.Simulate,
                 "Simulate innermost loops, at some milliseconds each");
  }

  Expected<ExitStatus> run() override {
    if (Error Misused = checkFunctionPattern(Pattern))
      return usageError(toString(std::move(Misused)));
    if (!Pattern.empty())
      Settings.Assembly = Settings.Simulate = true;
    auto Images = Image::openAll(Path);
    if (!Images)
      return Images.takeError();

    std::vector<Selection> Work;
    size_t Selected = 0;
    for (const std::unique_ptr<Image> &Binary : *Images) {
      for (const std::string &Warning : Binary->warnings())
        printWarning(Warning);
      auto Analyzer = StaticAnalyzer::create(*Binary, Settings);
      if (!Analyzer)
        return usageError("--cpu: " + toString(Analyzer.takeError()));
      Work.push_back({Binary.get(), std::move(*Analyzer),
                      selectFunctions(*Binary, Pattern)});
      Selected += Work.back().Functions.size();
    }
    if (!Selected && !Pattern.empty())
      return failure("no function of '" + Path + "' matches '" + Pattern + "'");

    LoopListing Listing(Format == "json"    ? LoopListing::Json
                        : Settings.Assembly ? LoopListing::Details
                                            : LoopListing::Table);
    llvm::outs() << Listing.opening(Work.front().Analyzer->cpu());
    for (const Selection &Part : Work)
      list(Part, Listing);
    llvm::outs() << Listing.closing();
    return ExitSuccess;
  }

private:
  struct Selection {
    const Image *Binary;
    std::unique_ptr<StaticAnalyzer> Analyzer;
    std::vector<const Function *> Functions;
  };

  /// In batches, so that memory does not grow with the binary.
  void list(const Selection &Part, LoopListing &Listing) {
    constexpr size_t BatchSize = 1024;
    for (ArrayRef<const Function *> Rest = Part.Functions;
         !Rest.empty() && !llvm::outs().has_error();) {
      ArrayRef<const Function *> Batch = Rest.take_front(BatchSize);
      Rest = Rest.drop_front(Batch.size());
      std::vector<std::vector<StaticLoop>> Found(Batch.size());
      llvm::parallelFor(0, Batch.size(), [&](size_t Index) {
        Found[Index] = rules::withIssues(Part.Analyzer->analyze(*Batch[Index]));
      });
      for (auto [Code, Own] : llvm::zip(Batch, Found)) {
        shiftIds(Own, NextId);
        NextId += Own.size();
        llvm::outs() << Listing.function(*Part.Binary, *Code, Own);
      }
    }
  }

  std::string Path, Pattern, Format = "text";
  StaticOptions Settings;
  unsigned NextId = 1;
};

} // namespace

std::unique_ptr<Command> createLoops() { return std::make_unique<Loops>(); }

} // namespace loopsmith
