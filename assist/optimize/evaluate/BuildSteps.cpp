#include "assist/optimize/evaluate/BuildSteps.h"

#include "analysis/experiment/BoltProfile.h"
#include "assist/optimize/evaluate/Settings.h"
#include "support/Installation.h"

namespace loopsmith::assist {

constexpr char BoltOptions[] =
    "-reorder-blocks=ext-tsp -reorder-functions=cdsort";

static Error runTool(const Bench &Runner, std::vector<std::string> Words) {
  std::string Name = Words[0];
  if (Error Failed = findLlvmTool(Name).moveInto(Words[0]))
    return Failed;
  ProcessSpec Spec = Runner.Space.specFor(Words, Activity::Run);
  Spec.Stdout = Spec.Stderr = Runner.Space.scratchPath("tool.log");
  Spec.TimeoutSeconds = Runner.secondsLeft();
  Expected<ProcessResult> Ended = runProcess(Spec);
  if (!Ended || Ended->succeeded())
    return Ended.takeError();
  std::string Log =
      llvm::expectedToOptional(readFile(Spec.Stdout)).value_or("");
  StringRef Last = StringRef(Log).trim();
  return failure(Name + " " + Ended->describe() + ": " +
                 Last.substr(Last.rfind('\n') + 1));
}

/// Runs an instrumented build on every input, and gives the last change the
/// flags that use its profile.
static Error train(Bench &Runner, Stage &Made) {
  std::string Folder = Runner.Space.scratchPath("pgo");
  removeTree(Folder);
  Made.Changes.back().With.Flags = Made.Changes.back().Origin.Flags;
  Settings Training = Made.settings();
  Training.add({{"llvm:-fprofile-generate", "gnu:-fprofile-generate=" + Folder},
                {},
                {{"LLVM_PROFILE_FILE", Folder + "/%p-%m.profraw"}}});
  Expected<Build> Counting = Runner.Builds.build(Made.edits(), Training);
  if (!Counting)
    return Counting.takeError();
  for (size_t Input = 0; Input < Runner.Options.Inputs.size(); ++Input) {
    Expected<RunResult> Run = Runner.run(
        *Counting, {false, false, false, Input, /*IsTraining=*/true});
    if (!Run)
      return Run.takeError();
    if (Run->Verdict == RunResult::Failed)
      return failure("in the training run, " + Run->Problem);
  }
  Runner.Builds.discard(*Counting);
  std::vector<std::string> &Flags = Made.Changes.back().With.Flags;
  llvm::append_values(Flags, "gnu:-fprofile-use=" + Folder,
                      "gnu:-fprofile-correction", "gnu:-Wno-missing-profile");
  std::vector<std::string> Merge = {"llvm-profdata", "merge", "-o",
                                    Folder + "/merged.profdata"};
  size_t Fixed = Merge.size();
  llvm::append_range(Merge, listFolder(Folder, ".profraw"));
  if (Merge.size() == Fixed)
    return Error::success();
  Flags.push_back("llvm:-fprofile-use=" + Merge[Fixed - 1]);
  return runTool(Runner, Merge);
}

static Error layOut(Bench &Runner, const Build &Version) {
  Profiles Measured;
  if (Error Failed = Runner.profile(Version, /*InDepth=*/false, Measured))
    return Failed;
  Measured.Run.Raw.discard();
  Expected<BoltProfile> Profile = makeBoltProfile(Measured.Run);
  if (!Profile)
    return Profile.takeError();
  if (!llvm::is_contained(Version.Products, Profile->Module))
    return failure("the build did not make '" + Profile->Module + "'");
  std::string Data = Runner.Space.scratchPath("bolt.fdata");
  if (Error Failed = writeFile(Data, Profile->Text))
    return Failed;
  std::vector<std::string> Words = splitWords(BoltOptions);
  Words.insert(Words.begin(), {"llvm-bolt", Profile->Module, "-data", Data,
                               "-o", Version.Folder + Profile->Module});
  return runTool(Runner, Words);
}

Error buildStage(Bench &Runner, Stage &Made) {
  Change &Last = Made.Changes.back();
  if (Last.Origin.Step == "pgo")
    if (Error Failed = train(Runner, Made))
      return Failed;
  if (Last.Origin.Step == "bolt")
    Last.With.Flags.emplace_back("-Wl,--emit-relocs");
  if (Error Failed = Runner.Builds.build(Made.edits(), Made.settings())
                         .moveInto(Made.Built))
    return Failed;
  return Last.Origin.Step == "bolt" ? layOut(Runner, Made.Built)
                                    : Error::success();
}

std::vector<std::string> describeStep(StringRef Step, bool IsLlvm) {
  if (Step == "bolt")
    return {"Link with -Wl,--emit-relocs, and then:",
            "  loopsmith analyze -o profile -- PROGRAM ARGS",
            "  loopsmith report profile --format bolt -o profile.fdata",
            std::string("  llvm-bolt PROGRAM -o PROGRAM.bolt -data "
                        "profile.fdata ") +
                BoltOptions};
  if (Step != "pgo")
    return {};
  if (!IsLlvm)
    return {"Build with -fprofile-generate, run the program, and build again",
            "with -fprofile-use -fprofile-correction."};
  return {"Build with -fprofile-generate, run the program, and then:",
          "  llvm-profdata merge -o merged.profdata *.profraw",
          "Build again with -fprofile-use=merged.profdata."};
}

} // namespace loopsmith::assist
