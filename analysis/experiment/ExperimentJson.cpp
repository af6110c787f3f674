#include "analysis/experiment/ExperimentJson.h"

#include "analysis/experiment/Checks.h"
#include "analysis/experiment/ExperimentDamage.h"
#include "analysis/experiment/Roofline.h"
#include "analysis/experiment/Shares.h"
#include "analysis/experiment/TraceJson.h"
#include "analysis/experiment/WholeProgram.h"

using Json = nlohmann::ordered_json;

namespace loopsmith {

/// They are in every document, as null if there is no estimate.
constexpr const char *PotentialNames[] = {
    "no_scalar_integer", "fp_vectorized",   "fully_vectorized", "fp_only",
    "perfect_flow",      "perfect_runtime", "perfect_balance"};

template <typename IO>
static void describe(IO &Fields, MeasuredModule &Module) {
  Fields.field("path", Module.Path);
  Fields.ifKnown("build_id", Module.BuildId);
  Fields.field("samples", Module.Samples);
  Fields.field("system", Module.IsSystem);
}

template <typename IO>
static void describe(IO &Fields, MeasuredFunction &Function) {
  Fields.field("name", Function.Name);
  Fields.field("module", Function.Module);
  Fields.field("coverage", Function.Coverage);
  Fields.field("samples", Function.Samples);
  Fields.derived("quality", sampleQuality(Function.Samples));
  Fields.field("coverage_with_callees", Function.CoverageWithCallees);
  Fields.ifKnown("events", Function.Events);
  Fields.field("category", Function.Category);
  Fields.ifKnown("symbol", Function.Symbol);
  Fields.ifKnown("file", Function.File);
  Fields.ifKnown("line", Function.Line);
  Fields.ifKnown("address", Function.Address);
  Fields.ifKnown("producer", Function.Unit.Producer);
  Fields.ifKnown("flags", Function.Unit.Flags);
  Fields.field("trace", Function.Trace);
}

template <typename IO> static void describe(IO &Fields, MeasuredLoop &Loop) {
  Fields.merged(Loop.Code);
  Fields.field("category", Loop.Category);
  Fields.field("coverage", Loop.Coverage);
  Fields.field("samples", Loop.Samples);
  Fields.derived("quality", sampleQuality(Loop.Samples));
  Fields.field("inclusive_coverage", Loop.InclusiveCoverage);
  Fields.field("inclusive_samples", Loop.InclusiveSamples);
  Fields.field("coverage_with_callees", Loop.CoverageWithCallees);
  Fields.field("body_coverage", Loop.BodyCoverage);
  Fields.ifKnown("events", Loop.Events);
  Fields.field("gain", Loop.Gain);
  Fields.field("source", Loop.Source);
  Fields.field("trips", Loop.Trips);
  Fields.field("source_trips", Loop.SourceTrips);
  Fields.ifKnown("trips_unknown_because", Loop.TripsUnknownBecause);
  Fields.field("trace", Loop.Trace);
  describeVariants(Fields, Loop.Variants);
  Fields.field("instruction_samples", Loop.InstructionSamples);
}

template <typename IO> static void describe(IO &Fields, Remedy &Item) {
  Fields.field("solution", Item.Solution);
  Fields.field("speedup", Item.Speedup);
  Fields.field("impact", Item.Impact);
  Fields.field("rounding", Item.MayRound);
  Fields.field("search", Item.Search);
  Fields.field("apply", Item.Apply);
  Fields.field("on_parent", Item.OnParent);
  Fields.field("flags", Item.Flags);
  Fields.field("environment", Item.Environment);
  Fields.ifKnown("compiler", Item.Compiler);
  Fields.ifKnown("step", Item.Step);
}

template <typename IO> static void describe(IO &Fields, PlacedDirective &Item) {
  Fields.field("line", Item.Line);
  Fields.field("text", Item.Text);
}

template <typename IO> static void describe(IO &Fields, Finding &Item) {
  Fields.field("rule", Item.Rule);
  Fields.ifKnown("file", Item.File);
  Fields.ifKnown("line", Item.Line);
  Fields.field("message", Item.Message);
  Fields.field("speedup", Item.Speedup);
  Fields.field("speedup_is_measured", Item.IsMeasured);
  Fields.field("ceiling", Item.Ceiling);
  Fields.field("advice", Item.Advice);
  Fields.field("directives", Item.Directives);
  Fields.field("needs_reassociate", Item.NeedsReassociate);
  Fields.ifKnown("no_directive_because", Item.Obstacle);
  Fields.field("lesser", Item.IsLesser);
  Fields.ifKnown("command", Item.Command);
  Fields.field("coverage", Item.Coverage);
  Fields.field("seconds", Item.Seconds);
  Fields.field("loop", Item.Loop);
  Fields.field("evidence", Item.Evidence);
  Fields.field("remedies", Item.Remedies);
}

template <typename IO> static void describe(IO &Fields, Potential &Gain) {
  Fields.field("speedup", Gain.Speedup);
  Fields.field("loops_for_80_percent", Gain.LoopsFor80Percent);
}

template <typename IO> static void describe(IO &Fields, SourceExcerpt &Source) {
  Fields.field("newer_than_binary", Source.NewerThanBinary);
  Fields.ifKnown("digest", Source.Digest);
  Fields.field("lines", Source.Lines);
}

template <typename IO> static void describe(IO &Fields, RooflinePoint &Point) {
  Fields.field("loop", Point.Loop);
  Fields.field("operational_intensity", Point.Intensity);
  Fields.field("flops_per_second", Point.Flops);
  Fields.field("roof", Point.Roof);
  Fields.field("roof_flops_per_second", Point.RoofFlops);
  Fields.field("top_flops_per_second", Point.TopFlops);
}

template <typename IO> static void describe(IO &Fields, UnsampledTime &Time) {
  Fields.field("kernel", Time.Kernel);
  Fields.field("asleep", Time.Asleep);
  Fields.field("idle", Time.Idle);
}

template <typename IO> static void describe(IO &Fields, TimeSplit &Split) {
  Fields.field("loops", Split.Loops);
  Fields.field("callees", Split.Callees);
  Fields.field("other_code", Split.OtherCode);
  Fields.field("kernel", Split.Kernel);
  Fields.field("asleep", Split.Asleep);
  Fields.field("idle", Split.Idle);
}

template <typename IO> static void describe(IO &Fields, Experiment &Run) {
  Fields.derived("format", ExperimentFormat);
  Fields.derived("format_version", ExperimentVersion);
  Fields.field("command", Run.Command);
  Fields.field("launcher", Run.Launcher);
  Fields.field("directory", Run.Directory);
  Fields.field("host", Run.Host);
  Fields.field("date", Run.Date);
  Fields.field("depth", Run.Depth);
  Fields.field("traced_wall_seconds", Run.TracedSeconds);
  Fields.field("variants_wall_seconds", Run.VariantsSeconds);
  Fields.ifKnown("cpu", Run.Cpu);
  Fields.derived("partial", Run.isPartial());
  Fields.field("result", Run.Result);
  Fields.field("gaps", Run.Gaps);
  Fields.field("sample_rate", Run.SampleRate);
  Fields.field("sampled_by_timers", Run.ByTimers);
  Fields.field("delay_seconds", Run.DelaySeconds);
  Fields.field("attached_to", Run.AttachedTo);
  Fields.field("wrapped", Run.Wrapped);
  Fields.ifKnown("events", Run.Events);
  Fields.field("samples", Run.Samples);
  Fields.derived("quality", sampleQuality(Run.Samples));
  Fields.field("unsampled_seconds", Run.Unsampled);
  Fields.derived("whole_seconds", Run.wholeSeconds());
  Fields.field("warnings", Run.Warnings);
  Fields.ifKnown("categories", Run.Categories);
  Fields.ifKnown("cpu_categories", Run.CpuCategories);
  Fields.field("potential", Run.Potentials);
  Fields.field("array_access_efficiency", Run.ArrayAccessEfficiency);
  Fields.field("unit_stride_share", Run.UnitStrideShare);
  Fields.field("options_score", Run.OptionsScore);
  Fields.field("findings", Run.Findings);
  Fields.field("expected_speedup", Run.ExpectedSpeedup);
  Fields.field("memory_ceiling", Run.Memory);
  Fields.field("machine", Run.Machine);
  Fields.field("modules", Run.Modules);
  Fields.field("threads", Run.Threads);
  describe(Fields, Run.Parallel);
  Fields.field("call_tree", Run.CallTree);
  Fields.field("functions", Run.Functions);
  Fields.field("loops", Run.Loops);
  Fields.field("sources", Run.Sources);
}

std::string encodeExperiment(const Experiment &Run) {
  Json Document = JsonWriter::write(Run);
  for (const char *Name : PotentialNames)
    Document["potential"].emplace(Name, nullptr);
  for (auto [Entry, Loop] : llvm::zip(Document["loops"], Run.Loops)) {
    const Workload &Work = Loop.Code.Work;
    Entry["seconds_per_iteration"] =
        JsonWriter::write(Run.secondsPerIteration(Loop));
    Entry["flops_per_second"] =
        JsonWriter::write(Run.perSecond(Loop, Work.Flops));
    Entry["bytes_per_second"] = JsonWriter::write(
        Run.perSecond(Loop, Work.BytesLoaded + Work.BytesStored));
  }
  TimeSplit Split = splitTime(Run);
  Document["time_split"] = JsonWriter::write(Split);
  Document["loops_by_time"] = rankByTime(Run);
  Document["loops_by_gain"] = rankByGain(Run);
  Document["run_checks"] = JsonWriter::write(checkRun(Run));
  Document["strategy_checks"] = JsonWriter::write(checkStrategy(Run));
  Document["roofline"] = JsonWriter::write(placeOnRoofline(Run));
  for (const auto &[Name, Gain] : Run.Potentials)
    Document["potential"][Name]["curve"] = gainCurve(Run, Name);
  return toJsonText(Document, 1);
}

Expected<Experiment> decodeExperiment(StringRef Text) {
  auto Damaged = [](StringRef Cause) {
    return failure("is damaged (" + Cause + "); run 'loopsmith analyze' again");
  };
  try {
    Json Document = parseJson(Text);
    if (!Document.is_object() || Document["format"] != ExperimentFormat)
      return failure("is not an experiment of Loopsmith's");
    if (Error Failed = checkFormatVersion(Document, ExperimentVersion))
      return Failed;
    for (const char *Key : {"result", "samples", "functions", "loops"})
      if (Document[Key].is_null())
        return Damaged(std::string("no ") + Key);
    Experiment Run;
    JsonReader::read(Document, Run);
    if (const char *Part = findDamage(Run))
      return Damaged(std::string("bad ") + Part);
    if (!Document.contains("unsampled_seconds"))
      rebaseOnWhole(Run);
    Run.Parallel.ClockedSeconds = clockedSeconds(Run);
    return Run;
  } catch (const std::exception &Problem) {
    return Damaged(describeJsonProblem(Problem));
  }
}

std::string encodeProcess(const SampledRun &Record,
                          const SampledProcess &Process) {
  Json Threads = Json::object();
  for (const auto &[Id, Thread] : Process.Threads)
    for (const auto &[Place, Count] : Thread.Samples)
      Threads[std::to_string(Id)][Record.Files[Place.first].Path].push_back(
          {Place.second, Count});
  return toJsonText({{"format", "loopsmith-process"},
                     {"format_version", ExperimentVersion},
                     {"host", Record.Host},
                     {"process", Process.Id},
                     {"program", Process.Name},
                     {"threads", std::move(Threads)}},
                    -1);
}

} // namespace loopsmith
