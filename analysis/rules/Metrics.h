// The named figures of an experiment that rules can ask about.

#ifndef LOOPSMITH_ANALYSIS_RULES_METRICS_H
#define LOOPSMITH_ANALYSIS_RULES_METRICS_H

#include "analysis/experiment/Experiment.h"

#include <variant>

namespace loopsmith::rules {

/// What a rule is evaluated for, once each.
enum class Scope {
  Program,
  Function,
  Loop,
  Region,
  Wait,
  Call,
  File,
  Race,
  Directive
};
inline constexpr const char *ScopeNames[] = {
    "program", "function", "loop", "region",   "wait",
    "call",    "file",     "race", "directive"};

/// Whether a subject of \p Kind has the metrics of \p Outer. Every one has the
/// program's, a loop its function's, and a directive its region's.
bool isWithin(Scope Kind, Scope Outer);

/// The measurement that gives a metric.
enum class Source {
  Static,
  Sampled,
  Traced,
  Variant,
  Mpi,
  OpenMp,
  Io,
  Counters,
  Remarks,
  OtherCompiler,
  /// The program model, which reads the source.
  Program
};
inline constexpr const char *SourceNames[] = {
    "static", "sampled",  "traced",  "variant",        "mpi",   "openmp",
    "io",     "counters", "remarks", "other-compiler", "source"};

enum class Type { Truth, Number, Text };
/// The first stands for unknown.
using Value = std::variant<std::monostate, bool, double, std::string>;

/// What would else take a pass over the experiment for each subject. Each part
/// is filled when it is first needed.
struct Lookups {
  /// The program's metrics, by their spelling.
  std::map<std::string, Value> OfProgram;
  /// Indices of functions, by module and address.
  std::map<std::pair<StringRef, uint64_t>, size_t> FunctionAt;
  /// That of the user's functions, by name.
  std::map<StringRef, double> CoverageByName;
  /// The ids of the loops, by file and line, or without those by group.
  std::map<std::pair<StringRef, unsigned>, std::vector<unsigned>> LoopsAt;
};

/// One function, loop or the like, by its index in the experiment's list.
struct Subject {
  const Experiment *Run = nullptr;
  Scope Kind = Scope::Program;
  size_t Index = 0;
  /// The experiment's figures must not change while this is in use.
  std::shared_ptr<Lookups> Known = std::make_shared<Lookups>();

  /// Another of the same experiment, which shares the lookups.
  Subject other(Scope NewKind, size_t NewIndex) const {
    return {Run, NewKind, NewIndex, Known};
  }
  SourcePlace place() const;
  /// Its share of the time.
  double coverage() const;
  /// The loop, if it is one.
  std::optional<unsigned> loop() const;
  /// For a loop: the ids of all that were made from its source loop.
  ArrayRef<unsigned> copies() const;
  template <typename Reader> double sumOverCopies(Reader Read) const {
    double Sum = 0;
    for (unsigned Id : copies())
      Sum += std::invoke(Read, Run->Loops[Id]);
    return Sum;
  }
  /// Itself, or what it belongs to in the scope \p Outer.
  std::optional<Subject> owner(Scope Outer) const;
  /// It is a loop that was seen only in the source.
  bool isSourceOnly() const {
    return Kind == Scope::Loop && Run->Loops[Index].IsSourceOnly;
  }
};

/// Of loops and functions, only those in the user's code.
std::vector<Subject> subjectsOf(const Experiment &Run, Scope Kind);

struct Metric {
  std::string Name;
  Scope Of;
  Source From;
  Type Gives;
  std::string Summary;
  std::function<Value(const Subject &, StringRef Argument)> Read;
  /// For a metric that takes a text, as `calls("pow")` does: an example.
  std::string Argument = {};
  /// Its value in each thread, if it has such.
  std::function<std::vector<double>(const Subject &)> ByThread = {};

  /// It is known of a loop that was seen only in the source.
  bool IsInSource = false;

  bool isFor(Scope Kind) const { return isWithin(Kind, Of); }
};

/// The addresses of a loop's instructions of \p Kind, for a metric
/// `count.KIND`. Absent if they are not known, or there is no such kind.
std::optional<std::vector<uint64_t>> instructionsOf(const StaticLoop &Loop,
                                                    StringRef Kind);

ArrayRef<Metric> allMetrics();
/// Null if \p Kind has none of this name.
const Metric *findMetric(Scope Kind, StringRef Name);

} // namespace loopsmith::rules

#endif
