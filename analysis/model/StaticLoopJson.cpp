#include "analysis/model/StaticLoop.h"
#include "support/JsonFields.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>
#include <cmath>

namespace loopsmith {

using Json = nlohmann::ordered_json;

template <typename IO> static void describe(IO &Fields, AddressRange &Range) {
  Fields.field("begin", Range.Begin);
  Fields.field("end", Range.End);
}

template <typename IO> static void describe(IO &Fields, SourceFrame &Frame) {
  Fields.ifKnown("function", Frame.Function);
  Fields.ifKnown("file", Frame.File);
  Fields.ifKnown("line", Frame.Line);
  Fields.ifKnown("column", Frame.Column);
}

template <typename IO> static void describe(IO &Fields, AssemblyLine &Line) {
  Fields.field("address", Line.Address);
  Fields.field("text", Line.Text);
  Fields.ifKnown("file", Line.File);
  Fields.ifKnown("line", Line.Line);
}

template <typename IO> static void describe(IO &Fields, LoopRemark &Remark) {
  Fields.field("pass", Remark.Pass);
  Fields.field("kind", Remark.Kind);
  Fields.field("message", Remark.Message);
}

template <typename IO> static void describe(IO &Fields, LoopIssue &Issue) {
  Fields.field("rule", Issue.Rule);
  Fields.field("penalty", Issue.Penalty);
  Fields.field("categories", Issue.Categories);
  Fields.field("message", Issue.Message);
  Fields.field("advice", Issue.Advice);
  Fields.ifKnown("remark", Issue.Remark);
  Fields.ifKnown("what_if", Issue.WhatIf);
  Fields.field("instructions", Issue.Instructions);
}

template <typename IO> static void describe(IO &Fields, LoopTraits &Traits) {
  Fields.field("instructions", Traits.Instructions);
  Fields.field("vector_bits", Traits.VectorBits);
  Fields.field("inner_loops", Traits.InnerLoops);
  Fields.field("reduction", Traits.IsReduction);
  Fields.field("cpu_vector_bits", Traits.CpuVectorBits);
  Fields.field("cpu_micro_ops", Traits.CpuMicroOps);
  Fields.field("cpu_has_fma", Traits.CpuHasFma);
}

template <typename IO> static void describe(IO &Fields, StrideCounts &Counts) {
  Fields.field("zero", Counts.Zero);
  Fields.field("unit", Counts.Unit);
  Fields.field("constant", Counts.Constant);
  Fields.field("unknown", Counts.Unknown);
  Fields.field("indirect", Counts.Indirect);
}

template <typename IO> static void describe(IO &Fields, StreamSummary &Walk) {
  Fields.field("stride", Walk.Stride);
  Fields.field("step_bytes", Walk.StepBytes);
  Fields.ifKnown("array", Walk.Array);
  Fields.field("loads", Walk.Loads);
  Fields.field("stores", Walk.Stores);
  Fields.field("instructions", Walk.Instructions);
}

template <typename IO> static void describe(IO &Fields, ClassUse &Class) {
  Fields.field("instructions", Class.Instructions);
  Fields.field("vectorization_ratio", Class.VectorizationRatio);
  Fields.field("vector_length_use", Class.VectorLengthUse);
}

template <typename IO> static void describe(IO &Fields, Timing &Time) {
  Fields.field("cycles", Time.Cycles);
  Fields.field("bound", Time.Bound);
  Fields.field("simulated", Time.Simulated);
  Fields.field("micro_ops", Time.MicroOps);
  Fields.field("front_end", Time.FrontEnd);
  Fields.field("recurrence", Time.Recurrence);
  Fields.field("ports", Time.Ports);
  Fields.field("bottleneck", Time.Bottleneck);
  Fields.ifKnown("bottleneck_work", Time.BottleneckWork);
  Fields.field("bottleneck_gain", Time.BottleneckGain);
  Fields.field("recurrence_instructions", Time.RecurrenceInstructions);
  Fields.field("recurrence_through_memory", Time.RecurrenceThroughMemory);
}

static std::optional<double> ratio(double Part, double Whole) {
  return Whole > 0 ? std::optional(Part / Whole) : std::nullopt;
}

/// A loop and a path both hold these directly.
template <typename IO>
static void describePrice(IO &Fields, Workload &Work,
                          std::optional<Timing> &Time) {
  Fields.field("vectorization_ratio", Work.VectorizationRatio);
  Fields.field("vector_length_use", Work.VectorLengthUse);
  Fields.field("flops_per_iteration", Work.Flops);
  Fields.derived("cycles_per_iteration",
                 Time ? std::optional(Time->Cycles) : std::nullopt);
  Fields.field("single_precision_flops", Work.SingleFlops);
  Fields.field("flop_lanes", Work.FlopLanes);
  Fields.field("instructions", Work.Instructions);
  Fields.field("loads", Work.Loads);
  Fields.field("stores", Work.Stores);
  Fields.field("bytes_loaded", Work.BytesLoaded);
  Fields.field("bytes_stored", Work.BytesStored);
  Fields.field("stack_loads", Work.StackLoads);
  Fields.field("stack_stores", Work.StackStores);
  Fields.derived("arithmetic_intensity",
                 ratio(Work.Flops, Work.Loads + Work.Stores));
  Fields.derived("operational_intensity",
                 ratio(Work.Flops, Work.BytesLoaded + Work.BytesStored));
  Fields.field("mix", Work.Mix);
  Fields.field("classes", Work.Classes);
  Fields.field("model", Time);
}

template <typename IO> static void describe(IO &Fields, PathSummary &Path) {
  Fields.field("blocks", Path.Blocks);
  describePrice(Fields, Path.Work, Path.Time);
}

template <typename IO> static void describe(IO &Fields, StaticLoop &Loop) {
  Fields.field("id", Loop.Id);
  Fields.field("module", Loop.Module);
  Fields.field("function", Loop.Function);
  Fields.ifKnown("file", Loop.File);
  Fields.ifKnown("line", Loop.Line);
  Fields.ifKnown("end_line", Loop.EndLine);
  Fields.field("depth", Loop.Depth);
  Fields.field("kind", Loop.Kind);
  Fields.field("role", Loop.Role);
  Fields.field("unroll", Loop.Unroll);
  Fields.field("source_iterations", Loop.SourceIterations);
  Fields.field("static_trip_count", Loop.StaticTripCount);
  Fields.field("paths", Loop.Paths);
  Fields.field("parent", Loop.Parent);
  Fields.field("group", Loop.Group);
  Fields.field("irreducible", Loop.Irreducible);
  Fields.field("function_address", Loop.FunctionAddress);
  Fields.field("header", Loop.Header);
  Fields.field("ranges", Loop.Ranges);
  Fields.field("inline_chain", Loop.InlineChain);
  Fields.ifKnown("language", Loop.SourceLanguage);
  Fields.ifKnown("compiler", Loop.Compiler);
  describePrice(Fields, Loop.Work, Loop.Time);
  Fields.ifKnown("unknown_because", Loop.UnknownBecause);
  Fields.field("instruction_sets", Loop.InstructionSets);
  Fields.field("calls", Loop.Calls);
  Fields.field("strides", Loop.Strides);
  Fields.field("streams", Loop.Streams);
  Fields.field("what_ifs", Loop.WhatIfs);
  Fields.field("traits", Loop.Traits);
  Fields.field("issues", Loop.Issues);
  Fields.field("remarks", Loop.Remarks);
  Fields.field("path_details", Loop.PathDetails);
  Fields.field("assembly", Loop.Assembly);
}

namespace {

/// The counterpart of JsonReader. It appends text directly: a large library has
/// millions of values, and building a tree of them first takes longer than
/// finding them.
class Writer {
public:
  explicit Writer(std::string &Text) : Text(Text) {}

  template <typename T> void field(StringRef Key, const T &Value) {
    separate();
    Text += '"';
    Text.append(Key.data(), Key.size());
    Text += "\":";
    write(Value);
  }
  template <typename T> void derived(StringRef Key, const T &Value) {
    field(Key, Value);
  }
  template <typename T> void ifKnown(StringRef Key, const T &Value) {
    field(Key, Value == T() ? std::nullopt : std::optional(Value));
  }

  template <typename T> void write(const T &Value) {
    if constexpr (std::is_integral_v<T>) {
      char Digits[24];
      Text.append(Digits, std::to_chars(Digits, std::end(Digits), Value).ptr);
    } else {
      Text += '{';
      describe(*this, const_cast<T &>(Value));
      Text += '}';
    }
  }

private:
  void separate() {
    if (Text.back() != '{' && Text.back() != '[')
      Text += ',';
  }
  void write(bool Value) { Text += Value ? "true" : "false"; }
  void write(double Value) {
    if (!std::isfinite(Value)) {
      Text += "null";
      return;
    }
    char Digits[32];
    Text.append(Digits, std::to_chars(Digits, std::end(Digits),
                                      std::round(Value * 1e6) / 1e6)
                            .ptr);
  }
  void write(const std::string &Value) {
    if (llvm::all_of(Value, [](char Letter) {
          return llvm::isPrint(Letter) && Letter != '"' && Letter != '\\';
        }))
      Text.append(1, '"').append(Value).append(1, '"');
    else
      Text += Json(Value).dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  template <typename T> void write(const std::optional<T> &Value) {
    if (Value)
      write(*Value);
    else
      Text += "null";
  }
  template <typename T> void write(const std::vector<T> &Values) {
    Text += '[';
    for (const T &Value : Values) {
      separate();
      write(Value);
    }
    Text += ']';
  }
  template <typename T> void write(const std::map<std::string, T> &Values) {
    Text += '{';
    for (const auto &[Key, Value] : Values) {
      separate();
      write(Key);
      Text += ':';
      write(Value);
    }
    Text += '}';
  }

  std::string &Text;
};

} // namespace

void appendJson(std::string &Text, const StaticLoop &Loop) {
  Writer(Text).write(Loop);
}

void to_json(Json &Object, const StaticLoop &Loop) {
  std::string Text;
  appendJson(Text, Loop);
  Object = parseJson(Text);
}

void from_json(const Json &Object, StaticLoop &Loop) {
  JsonReader::read(Object, Loop = {});
}

} // namespace loopsmith
