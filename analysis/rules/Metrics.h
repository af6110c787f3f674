// The named figures of an experiment that rules can ask about.

#ifndef LOOPSMITH_ANALYSIS_RULES_METRICS_H
#define LOOPSMITH_ANALYSIS_RULES_METRICS_H

#include "analysis/experiment/Experiment.h"

#include <variant>

namespace loopsmith::rules {

/// What a rule is evaluated for, once each.
enum class Scope { Program, Function, Loop, Region, Wait, Call, File };
inline constexpr const char *ScopeNames[] = {
    "program", "function", "loop", "region", "wait", "call", "file"};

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
  OtherCompiler
};
inline constexpr const char *SourceNames[] = {
    "static", "sampled", "traced",   "variant", "mpi",
    "openmp", "io",      "counters", "remarks", "other-compiler"};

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
  /// A loop's function, or else itself.
  std::optional<Subject> function() const;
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

  /// Every scope has the program's metrics too, and a loop its function's.
  bool isFor(Scope Kind) const;
  /// \p Asker or what it belongs to, whichever is in this metric's scope.
  std::optional<Subject> subjectFor(const Subject &Asker) const;
};

ArrayRef<Metric> allMetrics();
/// Null if \p Kind has none of this name.
const Metric *findMetric(Scope Kind, StringRef Name);

} // namespace loopsmith::rules

#endif
