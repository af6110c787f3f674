#include "analysis/studies/Series.h"

#include "analysis/experiment/ExperimentStore.h"
#include "postlink/sample/InputRecorder.h"
#include "support/Clocks.h"
#include "support/Files.h"
#include "support/Interrupt.h"
#include "support/JsonFields.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Threading.h"

namespace fs = llvm::sys::fs;

namespace loopsmith {

constexpr char SeriesFile[] = "/series.json",
               SeriesFormat[] = "loopsmith-series";
constexpr unsigned SeriesVersion = 1;

template <typename IO> static void describe(IO &Fields, SeriesRun &Run) {
  Fields.ifKnown("threads", Run.Threads);
  Fields.ifKnown("ranks", Run.Ranks);
  Fields.ifKnown("data", Run.Data);
  Fields.field("wall_seconds", Run.Seconds);
}

template <typename IO> static void describe(IO &Fields, Series &Done) {
  Fields.field("kind", Done.Kind);
  Fields.field("launcher", Done.Launcher);
  Fields.field("command", Done.Command);
  Fields.field("pause_seconds", Done.PauseSeconds);
  Fields.field("cpus", Done.Cpus);
  Fields.field("planned", Done.Planned);
  Fields.ifKnown("stopped_because", Done.StoppedBecause);
  Fields.field("runs", Done.Runs);
}

std::string seriesRunPath(StringRef Directory, size_t Index) {
  return (Directory.rtrim('/') + "/runs/" + Twine(Index + 1)).str();
}

bool holdsSeries(StringRef Directory) {
  std::string Path = (Directory + SeriesFile).str();
  return StringRef(llvm::expectedToOptional(readRegularFile(Path)).value_or(""))
      .take_front(64)
      .contains(SeriesFormat);
}

static Error prepareDirectory(StringRef Directory, bool Force) {
  if (!holdsSeries(Directory)) {
    if (fs::exists(Directory + "/experiment.json"))
      return failure("'" + Directory +
                     "' holds the experiment of a single run; choose another "
                     "folder with -o");
    return checkExperimentDirectory(Directory, /*Force=*/false);
  }
  if (!Force)
    return failure("'" + Directory +
                   "' already holds a series; add --force to replace it, or "
                   "choose another folder with -o");
  for (size_t Index = 0; fs::is_directory(seriesRunPath(Directory, Index));
       ++Index)
    removeInside(Directory, seriesRunPath(Directory, Index));
  return Error::success();
}

static std::vector<std::string> fillIn(ArrayRef<std::string> Words,
                                       const RunSetting &Setting) {
  const std::pair<StringRef, std::string> Values[] = {
      {"{threads}", std::to_string(std::max(Setting.Threads, 1U))},
      {"{ranks}", std::to_string(std::max(Setting.Ranks, 1U))},
      {"{workers}", std::to_string(Setting.workers())},
      {"{data}", Setting.Data}};
  std::vector<std::string> Filled = Words;
  if (Setting == RunSetting())
    return Filled;
  for (std::string &Word : Filled)
    for (const auto &[Name, Value] : Values)
      Word = llvm::join(llvm::split(Word, Name), Value);
  return Filled;
}

static void pause(double Seconds) {
  for (double End = monotonicSeconds() + Seconds;
       !interruptSignal() && monotonicSeconds() < End;)
    waitForSignal(std::clamp(1000 * (End - monotonicSeconds()), 1.0, 1000.0));
}

static Expected<double> runOnce(const ProcessSpec &Spec,
                                const ExperimentOptions &Options) {
  Expected<Experiment> Run = runExperiment(Spec, Options);
  if (!Run)
    return Run.takeError();
  if (Error Failed = saveExperiment(*Run, Options.Directory))
    return Failed;
  Run->Raw.discard();
  if (Run->isPartial())
    return failure(
        Run->describeFailure() +
        (interruptSignal() ? "" : "; its output is in '" + Spec.Stdout + "'"));
  return Run->Result.WallSeconds;
}

Error runSeries(ArrayRef<RunSetting> Plan, StringRef Directory, bool Force,
                ExperimentOptions Options, Series &Done) {
  // A misspelt name must not cost the older series.
  if (Error Failed = findProgram(fillIn(Done.Command, Plan[0])[0]).takeError())
    return Failed;
  if (Error Failed = prepareDirectory(Directory, Force))
    return Failed;
  deferInterrupts();
  Expected<ScratchDirectory> Scratch = ScratchDirectory::create();
  if (!Scratch)
    return Scratch.takeError();
  Done.Planned = Plan.size();
  Done.Cpus = llvm::hardware_concurrency().compute_thread_count();
  auto Save = [&] {
    return writeInside(Directory, Directory + SeriesFile,
                       writeDocument(SeriesFormat, SeriesVersion, Done));
  };
  std::optional<InputRecorder> Input;
  auto Measure = [&](const RunSetting &Setting) -> Expected<double> {
    ProcessSpec Spec;
    Spec.Words = fillIn(Done.Command, Setting);
    if (Setting.Threads)
      Spec.Environment["OMP_NUM_THREADS"] = std::to_string(Setting.Threads);
    if (!Input)
      Input.emplace(Spec, Scratch->path() + "/input");
    else if (Error Failed = Input->replay(Spec))
      return Failed;
    Options.Launcher = fillIn(Done.Launcher, Setting);
    Options.Directory = seriesRunPath(Directory, Done.Runs.size());
    Spec.Stdout = Spec.Stderr = Options.Directory + "/output.txt";
    if (Error Failed = Save())
      return Failed;
    if (Error Failed = writeInside(Directory, Spec.Stdout, ""))
      return Failed;
    ExperimentOptions Quiet = Options;
    Quiet.Progress = [](const Twine &) {};
    return runOnce(Spec, Quiet);
  };
  for (const RunSetting &Setting : Plan) {
    if (!Done.Runs.empty())
      pause(Done.PauseSeconds);
    std::string Number =
        llvm::formatv("run {0} of {1}", Done.Runs.size() + 1, Plan.size());
    Expected<double> Seconds = interruptSignal()
                                   ? failure("interrupted before its start")
                                   : Measure(Setting);
    if (!Seconds) {
      Done.StoppedBecause = Number + ": " + toString(Seconds.takeError());
      return joinErrors(failure(Done.StoppedBecause),
                        holdsSeries(Directory) ? Save() : Error::success());
    }
    Done.Runs.push_back({Setting, *Seconds});
    if (Error Failed = Save())
      return Failed;
    if (Options.Progress)
      Options.Progress(llvm::formatv("{0}: {1:f3} s", Number, *Seconds));
  }
  return Error::success();
}

/// Within these bounds workers() does not wrap, and ratios of times are finite.
static bool isPossible(const SeriesRun &Run) {
  constexpr unsigned MostOfEach = 65535;
  constexpr double FewestSeconds = 1e-9, MostSeconds = 1e12;
  return std::max(Run.Threads, Run.Ranks) <= MostOfEach &&
         Run.Seconds >= FewestSeconds && Run.Seconds <= MostSeconds;
}

/// An error completes "the file ...".
static Expected<Series> decodeSeries(StringRef Text) {
  Series Done;
  if (Error Failed = readDocument(Text, SeriesFormat, SeriesVersion, Done))
    return Failed;
  if (Done.Command.empty() ||
      !llvm::is_contained({"stability", "strong", "weak"}, Done.Kind) ||
      !llvm::all_of(Done.Runs, isPossible))
    return failure("is damaged (bad command, kind or run)");
  return Done;
}

Expected<Series> loadSeries(StringRef Directory) {
  std::string Path = (Directory.rtrim('/') + SeriesFile).str();
  Expected<std::string> Text = readRegularFile(Path);
  if (!Text)
    return Text.takeError();
  Expected<Series> Done = decodeSeries(*Text);
  if (!Done)
    return failure("'" + Path + "' " + toString(Done.takeError()));
  if (Done->Runs.empty())
    return failure("no run of the series in '" + Directory + "' has finished");
  return Done;
}

Expected<std::vector<Experiment>> loadSeriesRuns(StringRef Directory,
                                                 const Series &Done) {
  std::vector<Experiment> Runs;
  for (size_t Index = 0; Index < Done.Runs.size(); ++Index) {
    if (Error Failed = loadExperiment(seriesRunPath(Directory, Index))
                           .moveInto(Runs.emplace_back()))
      return Failed;
    for (MeasuredLoop &Loop : Runs.back().Loops)
      Loop.Code.Assembly = std::vector<AssemblyLine>();
  }
  return Runs;
}

std::vector<std::string> checkSeries(const Series &Done,
                                     ArrayRef<Experiment> Runs) {
  std::vector<std::string> Warnings;
  if (Done.Runs.size() < Done.Planned)
    Warnings.push_back(llvm::formatv(
        "only {0} of {1} runs finished{2}{3}", Done.Runs.size(), Done.Planned,
        Done.StoppedBecause.empty() ? "" : "; ", Done.StoppedBecause));
  std::map<StringRef, StringRef> BuildIds;
  llvm::SetVector<StringRef> Rebuilt, Own;
  for (const Experiment &Run : Runs) {
    Own.insert_range(Run.Warnings);
    for (const MeasuredModule &Module : Run.Modules)
      if (BuildIds.try_emplace(Module.Path, Module.BuildId).first->second !=
          Module.BuildId)
        Rebuilt.insert(Module.Path);
  }
  for (StringRef Path : Rebuilt)
    Warnings.push_back("'" + Path.str() + "' was rebuilt between the runs");
  constexpr size_t MostRepeated = 3;
  for (StringRef Warning : Own.getArrayRef().take_front(MostRepeated))
    Warnings.push_back(Warning.str());
  if (llvm::any_of(Runs, [](auto &Run) {
        return StringRef(sampleQuality(Run.Samples)) == "unreliable";
      }))
    Warnings.emplace_back(
        "some runs have under 100 samples, so the figures of functions and "
        "loops are unreliable; use a longer input");
  return Warnings;
}

} // namespace loopsmith
