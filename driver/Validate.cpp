#include "driver/Validate.h"

#include "assist/optimize/validate/Validator.h"
#include "report/OptimizationReport.h"
#include "support/Files.h"

#include "llvm/Support/raw_ostream.h"

namespace loopsmith {

static void adopt(const assist::StoredResult &Stored,
                  assist::OptimizeOptions &Into) {
  auto Default = [](auto &Value, const auto &Earlier) {
    if (Value.empty())
      Value = Earlier;
  };
  const SearchSettings &Earlier = Stored.Settings;
  Default(Into.BuildCommand, Stored.BuildCommand);
  Default(Into.CheckCommand, Earlier.CheckCommand);
  Default(Into.Launcher, Earlier.Launcher);
  Default(Into.Ignored, Earlier.Ignored);
  Default(Into.OutputFiles, Earlier.OutputFiles);
  if (!Into.Allowed && Earlier.Tolerance)
    Into.Allowed = {*Earlier.Tolerance, Earlier.AbsoluteTolerance.value_or(0)};
  Into.AssumesNoAlias = Earlier.AssumesNoAlias;
  if (!Into.Threads)
    Into.Threads = Earlier.Threads;
}

Expected<ExitStatus> validateResult(const std::string &Earlier,
                                    assist::OptimizeOptions Settings,
                                    double LeastGain) {
  Expected<assist::StoredResult> Stored = assist::loadResult(Earlier);
  if (!Stored)
    return Stored.takeError();
  adopt(*Stored, Settings);
  // Without -o, a folder is made only for the log of a failure.
  bool Saves = !Settings.Directory.empty();
  if (!Saves)
    Settings.Directory = firstFreeName("loopsmith-validate-");
  auto Write = [Folder = Settings.Directory](StringRef Name, StringRef Text) {
    return writeInside(Folder, Folder + "/" + Name, Text);
  };
  Settings.Progress = printProgress;
  Settings.SaveLog = [&](StringRef Name, StringRef Text) {
    if (Error Failed = Write(Name, Text))
      printWarning(toString(std::move(Failed)));
  };
  printProgress("validating with the build command '" + Settings.BuildCommand +
                "'");
  Validation Result;
  if (Error Failed = assist::validate(Settings, *Stored, LeastGain, Result))
    return Failed;
  llvm::outs() << renderValidationSummary(Result);
  if (Error Failed = Saves
                         ? Write("validate.json", renderValidationJson(Result))
                         : Error::success())
    return Failed;
  return Result.Failures.empty() ? ExitSuccess : ExitFailure;
}

} // namespace loopsmith
