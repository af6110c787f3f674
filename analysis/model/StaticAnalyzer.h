// From a function of a binary to its loops, explained and priced.

#ifndef LOOPSMITH_ANALYSIS_MODEL_STATICANALYZER_H
#define LOOPSMITH_ANALYSIS_MODEL_STATICANALYZER_H

#include "analysis/model/StaticLoop.h"

namespace loopsmith {

struct StaticOptions {
  /// A name that LLVM models. Empty is the host, or a common CPU if the binary
  /// is for another architecture.
  std::string Cpu;
  bool Assembly = false;
  /// Simulate innermost loops, at some milliseconds each.
  bool Simulate = false;
};

/// Const members may be called from several threads.
class StaticAnalyzer {
public:
  /// Fails on an unknown CPU. \p Binary must outlive the analyzer.
  static Expected<std::unique_ptr<StaticAnalyzer>>
  create(const Image &Binary, const StaticOptions &Options);
  ~StaticAnalyzer();

  /// The CPU that is modelled.
  const std::string &cpu() const;

  /// One result for each loop of findLoops(), in its order, with ids from 0.
  /// They have no issues yet, since those come from rules.
  /// \p Samples, by address, weigh each loop's paths. Only loops with at least
  /// \p FewestToSimulate of them are simulated.
  std::vector<StaticLoop>
  analyze(const Function &Code,
          const std::map<uint64_t, uint64_t> &Samples = {},
          double FewestToSimulate = 0) const;

private:
  struct Parts;
  explicit StaticAnalyzer(std::unique_ptr<Parts> Contents);
  std::unique_ptr<Parts> Contents;
};

/// Adds \p Amount to every id in \p Loops, to tell functions' loops apart.
void shiftIds(std::vector<StaticLoop> &Loops, unsigned Amount);

} // namespace loopsmith

#endif
