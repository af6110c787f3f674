// Turns plain functions of a loop, a region and so on into metrics.

#ifndef LOOPSMITH_ANALYSIS_RULES_METRICTABLE_H
#define LOOPSMITH_ANALYSIS_RULES_METRICTABLE_H

#include "analysis/rules/Metrics.h"

namespace loopsmith::rules {

template <typename T> struct MetricValue {
  static constexpr Type Kind = std::is_same_v<T, bool>   ? Type::Truth
                               : std::is_arithmetic_v<T> ? Type::Number
                                                         : Type::Text;
  static Value of(const T &Given) {
    if constexpr (Kind == Type::Truth)
      return Given;
    else if constexpr (Kind == Type::Number)
      return static_cast<double>(Given);
    else
      return std::string(Given);
  }
};

template <typename T> struct MetricValue<std::optional<T>> {
  static constexpr Type Kind = MetricValue<T>::Kind;
  static Value of(const std::optional<T> &Given) {
    return Given ? MetricValue<T>::of(*Given) : Value();
  }
};

/// Adds metrics of one scope. \p Item is what its subjects stand for.
template <typename Item> struct MetricTable {
  std::vector<Metric> &All;
  Scope Of;
  const Item &(*Find)(const Subject &);
  Source From = Source::Sampled;

  template <typename Reader>
  Metric &add(std::string Name, std::string Summary, Reader Read,
              std::string Argument = "") {
    auto Call = [Read, Find = Find](const Subject &Asker, StringRef Text) {
      if constexpr (std::is_invocable_v<Reader, const Item &>)
        return std::invoke(Read, Find(Asker));
      else if constexpr (std::is_invocable_v<Reader, const Item &, StringRef>)
        return Read(Find(Asker), Text);
      else if constexpr (std::is_invocable_v<Reader, const Item &,
                                             const Subject &>)
        return Read(Find(Asker), Asker);
      else
        return Read(Find(Asker), *Asker.Run);
    };
    using Result = MetricValue<decltype(Call({}, ""))>;
    All.push_back({std::move(Name), Of, From, Result::Kind, std::move(Summary),
                   [Call](const Subject &Asker, StringRef Text) {
                     return Result::of(Call(Asker, Text));
                   },
                   std::move(Argument)});
    All.back().IsInSource = From == Source::Program;
    return All.back();
  }
};

template <typename Map>
std::optional<typename Map::mapped_type> lookUp(const Map &In, StringRef Key) {
  auto Found = In.find(Key.str());
  return Found == In.end() ? std::nullopt : std::optional(Found->second);
}

/// A figure of each thread that shares in the work.
std::vector<double>
overThreads(const Experiment &Run,
            llvm::function_ref<double(const ThreadTime &)> Read);

/// Each is in the file of its name.
void addLoopMetrics(std::vector<Metric> &All);
void addCodeMetrics(MetricTable<MeasuredLoop> Table);
void addSourceMetrics(MetricTable<MeasuredLoop> Table);
void addBuildMetrics(MetricTable<Experiment> Table);
void addParallelMetrics(std::vector<Metric> &All);

/// As in "'a', 'b' and 'c'", with \p Quote around each. Only the first few are
/// named.
std::string listOf(ArrayRef<std::string> Items, StringRef Quote = "'");

} // namespace loopsmith::rules

#endif
