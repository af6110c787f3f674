// Each structure lists its fields once, for a visitor that writes or reads.

#include "analysis/StaticLoop.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

namespace loopsmith {
namespace {

using Json = nlohmann::ordered_json;

/// An empty string or a line 0, which stand for "unknown" and become null.
template <typename T> struct OrNull {
  T &Value;
};
template <typename T> OrNull<T> orNull(T &Value) { return {Value}; }

template <typename V> void fields(V &Visit, AddressRange &Range) {
  Visit("begin", Range.Begin);
  Visit("end", Range.End);
}

template <typename V> void fields(V &Visit, SourceFrame &Frame) {
  Visit("function", orNull(Frame.Function));
  Visit("file", orNull(Frame.File));
  Visit("line", orNull(Frame.Line));
  Visit("column", orNull(Frame.Column));
}

template <typename V> void fields(V &Visit, AssemblyLine &Line) {
  Visit("address", Line.Address);
  Visit("text", Line.Text);
  Visit("file", orNull(Line.File));
  Visit("line", orNull(Line.Line));
}

template <typename V> void fields(V &Visit, LoopRemark &Remark) {
  Visit("pass", Remark.Pass);
  Visit("kind", Remark.Kind);
  Visit("message", Remark.Message);
}

template <typename V> void fields(V &Visit, LoopIssue &Issue) {
  Visit("rule", Issue.Rule);
  Visit("penalty", Issue.Penalty);
  Visit("categories", Issue.Categories);
  Visit("message", Issue.Message);
  Visit("advice", Issue.Advice);
  Visit("remark", orNull(Issue.Remark));
  Visit("what_if", orNull(Issue.WhatIf));
  Visit("instructions", Issue.Instructions);
}

template <typename V> void fields(V &Visit, StrideCounts &Counts) {
  Visit("zero", Counts.Zero);
  Visit("unit", Counts.Unit);
  Visit("constant", Counts.Constant);
  Visit("unknown", Counts.Unknown);
  Visit("indirect", Counts.Indirect);
}

template <typename V> void fields(V &Visit, StreamSummary &Walk) {
  Visit("stride", Walk.Stride);
  Visit("step_bytes", Walk.StepBytes);
  Visit("array", orNull(Walk.Array));
  Visit("loads", Walk.Loads);
  Visit("stores", Walk.Stores);
  Visit("instructions", Walk.Instructions);
}

template <typename V> void fields(V &Visit, ClassUse &Class) {
  Visit("instructions", Class.Instructions);
  Visit("vectorization_ratio", Class.VectorizationRatio);
  Visit("vector_length_use", Class.VectorLengthUse);
}

template <typename V> void fields(V &Visit, Timing &Time) {
  Visit("cycles", Time.Cycles);
  Visit("bound", Time.Bound);
  Visit("simulated", Time.Simulated);
  Visit("micro_ops", Time.MicroOps);
  Visit("front_end", Time.FrontEnd);
  Visit("recurrence", Time.Recurrence);
  Visit("ports", Time.Ports);
  Visit("bottleneck", Time.Bottleneck);
  Visit("bottleneck_work", orNull(Time.BottleneckWork));
  Visit("bottleneck_gain", Time.BottleneckGain);
  Visit("recurrence_instructions", Time.RecurrenceInstructions);
  Visit("recurrence_through_memory", Time.RecurrenceThroughMemory);
}

std::optional<double> ratio(double Part, double Whole) {
  return Whole > 0 ? std::optional(Part / Whole) : std::nullopt;
}

/// A loop and a path both hold these directly.
template <typename V>
void pricedFields(V &Visit, Workload &Work, std::optional<Timing> &Time) {
  Visit("vectorization_ratio", Work.VectorizationRatio);
  Visit("vector_length_use", Work.VectorLengthUse);
  Visit("flops_per_iteration", Work.Flops);
  Visit.derived("cycles_per_iteration",
                Time ? std::optional(Time->Cycles) : std::nullopt);
  Visit("instructions", Work.Instructions);
  Visit("loads", Work.Loads);
  Visit("stores", Work.Stores);
  Visit("bytes_loaded", Work.BytesLoaded);
  Visit("bytes_stored", Work.BytesStored);
  Visit("stack_loads", Work.StackLoads);
  Visit("stack_stores", Work.StackStores);
  Visit.derived("arithmetic_intensity",
                ratio(Work.Flops, Work.Loads + Work.Stores));
  Visit.derived("operational_intensity",
                ratio(Work.Flops, Work.BytesLoaded + Work.BytesStored));
  Visit("mix", Work.Mix);
  Visit("classes", Work.Classes);
  Visit("model", Time);
}

template <typename V> void fields(V &Visit, PathSummary &Path) {
  Visit("blocks", Path.Blocks);
  pricedFields(Visit, Path.Work, Path.Time);
}

template <typename V> void fields(V &Visit, StaticLoop &Loop) {
  Visit("id", Loop.Id);
  Visit("module", Loop.Module);
  Visit("function", Loop.Function);
  Visit("file", orNull(Loop.File));
  Visit("line", orNull(Loop.Line));
  Visit("end_line", orNull(Loop.EndLine));
  Visit("depth", Loop.Depth);
  Visit("kind", Loop.Kind);
  Visit("role", Loop.Role);
  Visit("unroll", Loop.Unroll);
  Visit("source_iterations", Loop.SourceIterations);
  Visit("static_trip_count", Loop.StaticTripCount);
  Visit("paths", Loop.Paths);
  Visit("parent", Loop.Parent);
  Visit("group", Loop.Group);
  Visit("irreducible", Loop.Irreducible);
  Visit("function_address", Loop.FunctionAddress);
  Visit("header", Loop.Header);
  Visit("ranges", Loop.Ranges);
  Visit("inline_chain", Loop.InlineChain);
  Visit("language", orNull(Loop.SourceLanguage));
  Visit("compiler", orNull(Loop.Compiler));
  pricedFields(Visit, Loop.Work, Loop.Time);
  Visit("unknown_because", orNull(Loop.UnknownBecause));
  Visit("instruction_sets", Loop.InstructionSets);
  Visit("calls", Loop.Calls);
  Visit("strides", Loop.Strides);
  Visit("streams", Loop.Streams);
  Visit("what_ifs", Loop.WhatIfs);
  Visit("issues", Loop.Issues);
  Visit("remarks", Loop.Remarks);
  Visit("path_details", Loop.PathDetails);
  Visit("assembly", Loop.Assembly);
}

/// Appends text directly: a large library has millions of values, and building
/// a tree of them first takes longer than finding them.
class Writer {
public:
  explicit Writer(std::string &Text) : Text(Text) {}

  template <typename T> void operator()(StringRef Key, const T &Value) {
    separate();
    Text += '"';
    Text.append(Key.data(), Key.size());
    Text += "\":";
    write(Value);
  }
  template <typename T> void derived(StringRef Key, const T &Value) {
    (*this)(Key, Value);
  }

  template <typename T> void write(const T &Value) {
    if constexpr (std::is_integral_v<T>) {
      char Digits[24];
      Text.append(Digits, std::to_chars(Digits, std::end(Digits), Value).ptr);
    } else {
      Text += '{';
      fields(*this, const_cast<T &>(Value));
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
  template <typename T> void write(const OrNull<T> &Field) {
    write(Field.Value == T() ? std::nullopt : std::optional(Field.Value));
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

class Reader {
public:
  explicit Reader(const Json &Object) : Object(Object) {}

  template <typename T> void operator()(const char *Key, T &&Value) {
    if (auto Found = Object.find(Key);
        Found != Object.end() && !Found->is_null())
      read(*Found, Value);
  }
  template <typename T> void derived(const char *, const T &) {}

private:
  template <typename T> static void read(const Json &From, T &Value) {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
      From.get_to(Value);
    } else {
      Reader Inner(From);
      fields(Inner, Value);
    }
  }
  template <typename T> static void read(const Json &From, OrNull<T> &Field) {
    read(From, Field.Value);
  }
  template <typename T>
  static void read(const Json &From, std::optional<T> &Value) {
    read(From, Value.emplace());
  }
  template <typename T>
  static void read(const Json &From, std::vector<T> &Values) {
    for (const Json &Item : From.get_ref<const Json::array_t &>())
      read(Item, Values.emplace_back());
  }
  template <typename T>
  static void read(const Json &From, std::map<std::string, T> &Values) {
    for (const auto &[Key, Item] : From.get_ref<const Json::object_t &>())
      read(Item, Values[Key]);
  }

  const Json &Object;
};

} // namespace

void appendJson(std::string &Text, const StaticLoop &Loop) {
  Writer(Text).write(Loop);
}

void to_json(Json &Object, const StaticLoop &Loop) {
  std::string Text;
  appendJson(Text, Loop);
  Object = Json::parse(Text);
}

void from_json(const Json &Object, StaticLoop &Loop) {
  Reader Visit(Object);
  fields(Visit, Loop = {});
}

} // namespace loopsmith
