// The studies as JSON, which is only ever written.

#include "report/studies/StudyReports.h"
#include "support/JsonFields.h"

namespace loopsmith {

using Json = nlohmann::ordered_json;

constexpr unsigned StudyVersion = 1;

template <typename T>
static void describePlace(JsonWriter &Fields, const T &Part) {
  Fields.field("function", Part.Function);
  Fields.field("category", Part.Category);
  Fields.ifKnown("file", Part.File);
  Fields.ifKnown("line", Part.Line);
}

static void describeSeries(JsonWriter &Fields, const Series &Done) {
  Fields.field("launcher", Done.Launcher);
  Fields.field("command", Done.Command);
  Fields.field("planned_runs", Done.Planned);
  Fields.field("finished_runs", Done.Runs.size());
}

static void describe(JsonWriter &Fields, const Distribution &Spread) {
  Fields.field("min", Spread.Min);
  Fields.field("mean", Spread.Mean);
  Fields.field("median", Spread.Median);
  Fields.field("max", Spread.Max);
  Fields.field("deviation", Spread.Deviation);
  Fields.field("deciles", Spread.Deciles);
}

static void describe(JsonWriter &Fields, const HistogramBin &Bin) {
  Fields.field("from", Bin.From);
  Fields.field("to", Bin.To);
  Fields.field("count", Bin.Count);
}

static void describe(JsonWriter &Fields, const Variation &Shape) {
  Fields.field("kind", Shape.Kind);
  Fields.ifKnown("from", Shape.From);
  Fields.ifKnown("to", Shape.To);
  Fields.field("runs", Shape.Members);
}

static void describe(JsonWriter &Fields, const VaryingPart &Part) {
  describePlace(Fields, Part);
  Fields.field("variance_share", Part.VarianceShare);
  Fields.field("quality", std::string(sampleQuality(Part.Samples)));
  describe(Fields, Part.Spread);
  Fields.field("seconds", Part.Seconds);
}

static void describe(JsonWriter &Fields, const StabilityStudy &Study) {
  describeSeries(Fields, Study.Done);
  Fields.field("warnings", Study.Warnings);
  Fields.field("seconds", Study.Seconds);
  Fields.field("total", Study.Spread);
  Fields.field("histogram", Study.Histogram);
  Fields.field("variation", Study.Shape);
  Json Causes = Json::array();
  for (const VaryingPart &Part :
       ArrayRef(Study.Functions).take_front(Study.Causes))
    Causes.push_back(Part.Function);
  Fields.derived("causes", std::move(Causes));
  Fields.field("varies_in_step", Study.VariesInStep);
  Fields.field("functions", Study.Functions);
  Fields.field("loops", Study.Loops);
}

static void describe(JsonWriter &Fields, const ScalingPoint &Point) {
  Fields.ifKnown("threads", Point.Threads);
  Fields.ifKnown("ranks", Point.Ranks);
  Fields.ifKnown("data", Point.Data);
  Fields.field("seconds", Point.Seconds);
  Fields.field("all_seconds", Point.AllSeconds);
  Fields.field("median_run", Point.Run);
  Fields.field("speedup", Point.Gain);
  Fields.field("efficiency", Point.Efficiency);
  Fields.field("gap", Point.Gap);
  Fields.field("crowded", Point.IsCrowded);
  Fields.field("categories", Point.Categories);
}

static void describe(JsonWriter &Fields, const ScalingPart &Part) {
  describePlace(Fields, Part);
  Fields.field("lost_seconds", Part.LostSeconds);
  Fields.field("efficiency", Part.Efficiency);
  Fields.field("stops_scaling", Part.StopsScaling);
  Fields.field("runtime_seconds", Part.RuntimeSeconds);
  Fields.field("quality", std::string(sampleQuality(Part.Samples)));
  Fields.field("seconds", Part.Seconds);
}

static void describe(JsonWriter &Fields, const OpenMpWait &Own) {
  Fields.ifKnown("function", Own.Function);
  Fields.ifKnown("file", Own.File);
  Fields.ifKnown("line", Own.Line);
  Fields.field("seconds", Own.Seconds);
}

static void describe(JsonWriter &Fields, const SerialLoop &Own) {
  Fields.field("function", Own.Function);
  Fields.field("file", Own.File);
  Fields.field("line", Own.Line);
  Fields.field("seconds", Own.Seconds);
  Fields.ifKnown("directive", Own.Directive);
  Fields.ifKnown("obstacle", Own.Obstacle);
  Fields.ifKnown("command", Own.Command);
}

static void describe(JsonWriter &Fields, const Sweep &Own) {
  Fields.field("over_data", Own.IsOverData);
  Fields.field("points", Own.Points);
  Fields.field("judged_point", Own.Judged);
  Fields.field("serial_fraction", Own.SerialFraction);
  Fields.field("amdahl_limit", Own.Limit);
  Fields.field("exponent", Own.Exponent);
  Fields.field("lost_seconds", Own.LostSeconds);
  Fields.field("functions", Own.Functions);
  Fields.field("loops", Own.Loops);
  Fields.field("openmp_waits", Own.Waits);
  Fields.field("serial_loops", Own.Serial);
}

static void describe(JsonWriter &Fields, const ScalingStudy &Study) {
  describeSeries(Fields, Study.Done);
  Fields.field("kind", Study.Done.Kind);
  Fields.field("warnings", Study.Warnings);
  Fields.field("sweeps", Study.Sweeps);
}

static void describe(JsonWriter &Fields, const ComparedRun &Own) {
  Fields.field("name", Own.Name);
  Fields.field("command", Own.Run.Command);
  Fields.ifKnown("producer", Own.Unit.Producer);
  Fields.ifKnown("flags", Own.Unit.Flags);
  Fields.field("seconds", Own.MedianSeconds);
  Fields.field("all_seconds", Own.Seconds);
  Fields.field("speedup", Own.Gain);
  Fields.field("verdict", std::string(Own.verdict()));
  Fields.field("matched_share", Own.MatchedShare);
  Fields.field("directly_matched_share", Own.DirectlyMatchedShare);
  Fields.field("vectorization_ratio", Own.Vectorization);
  Fields.ifKnown("categories", Own.Run.Categories);
}

static void describe(JsonWriter &Fields, const LoopDifference &Own) {
  Fields.field("loop", Own.Loop);
  Fields.field("has", Own.Has);
  Fields.field("lacks", Own.Lacks);
  Fields.field("kind", Own.Kind);
  Fields.field("message", Own.Message);
  Fields.field("speedup", Own.Speedup);
  Fields.field("speedup_is_measured", Own.IsMeasured);
  Fields.ifKnown("directive", Own.Directive);
  Fields.ifKnown("flags", Own.Flags);
  Fields.ifKnown("file", Own.File);
  Fields.ifKnown("line", Own.Line);
}

static void describe(JsonWriter &Fields, const IssueCount &Count) {
  Fields.field("rule", Count.Rule);
  Fields.field("by_run", Count.ByRun);
  Fields.field("in_all", Count.InAll);
  Fields.field("in_some", Count.InSome);
}

static void describeIn(JsonWriter &Fields, const FunctionInRun &Own,
                       const Experiment &) {
  Fields.field("only_inlined", Own.IsInlined);
  Fields.field("loops", Own.Loops);
}

static void describeIn(JsonWriter &Fields, const LoopInRun &Own,
                       const Experiment &Run) {
  const StaticLoop &Code = Run.Loops[Own.Parts[0]].Code;
  Fields.field("ids", Own.Parts);
  Fields.field("unrolled_ids", Own.Absorbed);
  Fields.ifKnown("line", Code.Line);
  Fields.field("vectorization_ratio", Code.Work.VectorizationRatio);
  Fields.field("vector_length_use", Code.Work.VectorLengthUse);
  Fields.field("unroll", Code.Unroll);
  Fields.field("cycles_per_source_iteration", cyclesPerSourceIteration(Code));
  Json Rules = Json::array();
  for (const LoopIssue &Issue : Code.Issues)
    Rules.push_back(Issue.Rule);
  Fields.derived("issues", std::move(Rules));
}

template <typename T>
static Json listMatched(const Comparison &Result,
                        const std::vector<Matched<T>> &Rows) {
  Json List = Json::array();
  for (const Matched<T> &Row : Rows) {
    JsonWriter Fields;
    describePlace(Fields, Row);
    for (auto [Own, Compared] : llvm::zip(Row.Runs, Result.Runs)) {
      JsonWriter InRun;
      auto IfTimed = [&](auto Value) {
        return Result.isTimed() ? Json(Value) : Json();
      };
      if (Own) {
        InRun.derived("seconds", IfTimed(Own->Seconds));
        InRun.derived("coverage", IfTimed(Own->Coverage));
        InRun.derived("samples", IfTimed(Own->Samples));
        describeIn(InRun, *Own, Compared.Run);
      }
      Fields.Object["runs"].push_back(Own ? std::move(InRun.Object) : Json());
    }
    List.push_back(std::move(Fields.Object));
  }
  return List;
}

static void describe(JsonWriter &Fields, const Comparison &Result) {
  Fields.field("runs", Result.Runs);
  Fields.field("warnings", Result.Warnings);
  Fields.derived("functions", listMatched(Result, Result.Functions));
  Fields.derived("loops", listMatched(Result, Result.Loops));
  Fields.field("differences", Result.Differences);
  Fields.field("issues", Result.Issues);
}

std::string renderJson(const Comparison &Result) {
  return writeDocument("loopsmith-comparison", StudyVersion, Result);
}

std::string renderJson(const ScalingStudy &Study) {
  return writeDocument("loopsmith-scaling", StudyVersion, Study);
}

std::string renderJson(const StabilityStudy &Study) {
  return writeDocument("loopsmith-stability", StudyVersion, Study);
}

} // namespace loopsmith
