#include "analysis/ExperimentJson.h"

#include "analysis/JsonReader.h"
#include "analysis/WholeProgram.h"

using Json = nlohmann::ordered_json;

namespace loopsmith {

constexpr const char *EndingNames[] = {"exited", "signalled", "timed_out",
                                       "interrupted"};
/// They are in every document, as null if there is no estimate.
constexpr const char *PotentialNames[] = {
    "no_scalar_integer", "fp_vectorized",   "fully_vectorized", "fp_only",
    "perfect_flow",      "perfect_runtime", "perfect_balance"};

template <typename IO> static void describe(IO &Fields, ProcessResult &Result) {
  Fields.choice("ending", Result.Ending, EndingNames);
  Fields.field("code", Result.Code);
  Fields.field("wall_seconds", Result.WallSeconds);
  Fields.field("user_seconds", Result.UserSeconds);
  Fields.field("system_seconds", Result.SystemSeconds);
  Fields.field("page_faults", Result.PageFaults);
}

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
  Fields.field("category", Function.Category);
  Fields.ifKnown("symbol", Function.Symbol);
  Fields.ifKnown("file", Function.File);
  Fields.ifKnown("line", Function.Line);
  Fields.ifKnown("address", Function.Address);
  Fields.ifKnown("producer", Function.Unit.Producer);
  Fields.ifKnown("flags", Function.Unit.Flags);
}

template <typename IO> static void describe(IO &Fields, TripCounts &Trips) {
  Fields.field("instances", Trips.Instances);
  if (Trips.Instances) {
    Fields.field("min", Trips.Min);
    Fields.field("max", Trips.Max);
    Fields.derived("mean", Trips.mean());
  } else {
    for (const char *Key : {"min", "max", "mean"})
      Fields.derived(Key, nullptr);
  }
  Fields.field("total", Trips.Total);
}

template <typename IO> static void describe(IO &Fields, MeasuredLoop &Loop) {
  Fields.merged(Loop.Code);
  Fields.field("category", Loop.Category);
  Fields.field("coverage", Loop.Coverage);
  Fields.field("samples", Loop.Samples);
  Fields.derived("quality", sampleQuality(Loop.Samples));
  Fields.field("inclusive_coverage", Loop.InclusiveCoverage);
  Fields.field("inclusive_samples", Loop.InclusiveSamples);
  Fields.field("gain", Loop.Gain);
  Fields.field("trips", Loop.Trips);
  Fields.field("source_trips", Loop.SourceTrips);
  Fields.ifKnown("trips_unknown_because", Loop.TripsUnknownBecause);
  Fields.field("instruction_samples", Loop.InstructionSamples);
}

template <typename IO> static void describe(IO &Fields, Finding &Item) {
  Fields.field("rule", Item.Rule);
  Fields.ifKnown("file", Item.File);
  Fields.ifKnown("line", Item.Line);
  Fields.field("message", Item.Message);
  Fields.field("speedup", Item.Speedup);
  Fields.field("advice", Item.Advice);
  Fields.ifKnown("command", Item.Command);
  Fields.field("coverage", Item.Coverage);
  Fields.field("loop", Item.Loop);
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

template <typename IO> static void describe(IO &Fields, ThreadTime &Thread) {
  Fields.field("process", Thread.Process);
  Fields.field("thread", Thread.Thread);
  Fields.field("program", Thread.Program);
  Fields.field("samples", Thread.Samples);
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
  Fields.ifKnown("cpu", Run.Cpu);
  Fields.derived("partial", Run.isPartial());
  Fields.field("result", Run.Result);
  Fields.field("sample_rate", Run.SampleRate);
  Fields.field("samples", Run.Samples);
  Fields.derived("quality", sampleQuality(Run.Samples));
  Fields.field("warnings", Run.Warnings);
  Fields.ifKnown("categories", Run.Categories);
  Fields.field("potential", Run.Potentials);
  Fields.field("array_access_efficiency", Run.ArrayAccessEfficiency);
  Fields.field("unit_stride_share", Run.UnitStrideShare);
  Fields.field("options_score", Run.OptionsScore);
  Fields.field("findings", Run.Findings);
  Fields.field("modules", Run.Modules);
  Fields.field("threads", Run.Threads);
  Fields.field("functions", Run.Functions);
  Fields.field("loops", Run.Loops);
  Fields.field("sources", Run.Sources);
}

namespace {

/// The counterpart of JsonReader.
struct Writer {
  Json Object = Json::object();

  template <typename T> void field(const char *Key, const T &Value) {
    Object[Key] = write(Value);
  }
  template <typename T> void ifKnown(const char *Key, const T &Value) {
    Object[Key] = Value == T() ? Json() : write(Value);
  }
  void derived(const char *Key, Json Value) { Object[Key] = std::move(Value); }
  void choice(const char *Key, int Value, ArrayRef<const char *> Names) {
    Object[Key] = Names[Value];
  }
  void merged(const StaticLoop &Code) { Object = Code; }

  template <typename T> static Json write(const std::optional<T> &Value) {
    return Value ? write(*Value) : Json();
  }
  template <typename T> static Json write(const std::vector<T> &Values) {
    Json Array = Json::array();
    for (const T &Value : Values)
      Array.push_back(write(Value));
    return Array;
  }
  template <typename K, typename T>
  static Json write(const std::map<K, T> &Values) {
    Json Map = Json::object();
    for (const auto &[Key, Value] : Values)
      Map[Twine(Key).str()] = write(Value);
    return Map;
  }
  template <typename T> static Json write(const T &Value) {
    if constexpr (IsJsonScalar<T>) {
      return Value;
    } else {
      Writer Fields;
      describe(Fields, const_cast<T &>(Value));
      return std::move(Fields.Object);
    }
  }
};

} // namespace

/// Names and source text may be in any encoding.
static std::string toText(const Json &Document, int Indent) {
  return Document.dump(Indent, ' ', /*ensure_ascii=*/false,
                       Json::error_handler_t::replace) +
         "\n";
}

std::string encodeExperiment(const Experiment &Run) {
  Json Document = Writer::write(Run);
  for (const char *Name : PotentialNames)
    Document["potential"].emplace(Name, nullptr);
  for (auto [Entry, Loop] : llvm::zip(Document["loops"], Run.Loops))
    Entry["seconds_per_iteration"] =
        Writer::write(Run.secondsPerIteration(Loop));
  Document["loops_by_gain"] = rankByGain(Run);
  return toText(Document, 1);
}

/// What the reports take for granted.
static void checkReferences(const Experiment &Run) {
  JsonReader::require(!Run.Command.empty(), "command");
  JsonReader::require(Run.SampleRate > 0, "sample rate");
  size_t Count = Run.Loops.size();
  for (const auto &[Index, Loop] : llvm::enumerate(Run.Loops))
    JsonReader::require(Loop.Code.Id == Index && Loop.Code.Group < Count &&
                            Loop.Code.Parent.value_or(0) < Count,
                        "loop id");
  for (const Finding &Item : Run.Findings)
    JsonReader::require(!Item.Loop || *Item.Loop < Count, "loop id");
}

Expected<Experiment> decodeExperiment(StringRef Text) {
  auto Damaged = [](StringRef Cause) {
    if (Cause.starts_with("[json.exception"))
      Cause = Cause.split("] ").second.split("; last read").first;
    return failure("is damaged (" + Cause + "); run 'loopsmith analyze' again");
  };
  try {
    Json Document = Json::parse(Text);
    if (!Document.is_object() || Document["format"] != ExperimentFormat)
      return failure("is not an experiment of Loopsmith's");
    auto Version = Document.at("format_version").get<uint64_t>();
    if (Version > ExperimentVersion)
      return failure("has format version " + Twine(Version) +
                     ", but this Loopsmith reads only up to " +
                     Twine(ExperimentVersion) + "; use a newer Loopsmith");
    for (const char *Key : {"result", "samples", "functions", "loops"})
      if (Document[Key].is_null())
        return Damaged(std::string("no ") + Key);
    Experiment Run;
    JsonReader::read(Document, Run);
    checkReferences(Run);
    return Run;
  } catch (const std::exception &Problem) {
    return Damaged(Problem.what());
  }
}

std::string encodeProcess(const Experiment &Run,
                          const SampledProcess &Process) {
  Json Threads = Json::object();
  for (const auto &[Id, Counts] : Process.Threads) {
    Json &Files = Threads[std::to_string(Id)];
    for (const auto &[Place, Count] : Counts)
      Files[Run.Raw.Files[Place.first].Path].push_back({Place.second, Count});
  }
  return toText({{"format", "loopsmith-process"},
                 {"format_version", ExperimentVersion},
                 {"host", Run.Host},
                 {"process", Process.Id},
                 {"program", Process.Name},
                 {"threads", std::move(Threads)}},
                -1);
}

} // namespace loopsmith
