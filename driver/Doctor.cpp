// `loopsmith doctor`: what works on this machine, and how to mend the rest.

#include "analysis/profile/HostChecks.h"
#include "driver/OutputOptions.h"
#include "report/Format.h"
#include "support/JsonFields.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

namespace loopsmith {
namespace {

void printCheck(const Check &Each) {
  std::string Lead = llvm::formatv("{0,-9}{1,-17}",
                                   Each.State == "good"   ? "ok"
                                   : Each.State == "warn" ? "missing"
                                                          : "broken",
                                   Each.Name);
  llvm::outs() << wrapText(Lead, Each.Message, outputWidth());
  if (!Each.Advice.empty())
    llvm::outs() << wrapText(std::string(Lead.size(), ' ') + "-> ", Each.Advice,
                             outputWidth());
}

class Doctor final : public Command {
public:
  void declare(Options &Options) override {
    Options.choice("--format", Format, {"text", "json"}, "The output's format");
  }

  Expected<ExitStatus> run() override {
    std::vector<Check> Checks = checkHost();
    if (Format == "json")
      llvm::outs() << toJsonText(
          {{"format_version", 1}, {"checks", JsonWriter::write(Checks)}}, 1);
    else
      llvm::for_each(Checks, printCheck);
    return llvm::any_of(Checks, [](auto &Each) { return Each.State == "bad"; })
               ? ExitFailure
               : ExitSuccess;
  }

private:
  std::string Format = "text";
};

} // namespace

std::unique_ptr<Command> createDoctor() { return std::make_unique<Doctor>(); }

} // namespace loopsmith
