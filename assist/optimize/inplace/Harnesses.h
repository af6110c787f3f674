// Builds the program with harnesses in the place of its hot nests.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_HARNESSES_H
#define LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_HARNESSES_H

#include "assist/legality/Harness.h"
#include "assist/optimize/evaluate/BuiltLoops.h"
#include "assist/optimize/evaluate/Evaluator.h"
#include "assist/optimize/inplace/Race.h"

namespace loopsmith::assist {

/// The harness of one nest.
struct HarnessOrder {
  size_t Nest = 0;
  /// Null stands for the original.
  std::vector<const Candidate *> Versions = {nullptr};
  bool HasState = false, IsSliced = false, LogsValues = false;
  Harness::Kind Is = Harness::Switching;
};

struct HarnessBuild {
  Build Built = {};
  /// For each order, with its plan's facts about the source filled in.
  std::vector<Lane> Lanes = {};
  /// For each order, the integers that it logs.
  std::vector<std::vector<SymbolId>> Values = {};
  bool TracksHeap = false;
  /// For each order and each of its versions, the lines of the new code.
  std::vector<std::vector<LinesByFile>> Lines = {};
};

class Harnesses {
public:
  Harnesses(Bench &Runner, ArrayRef<HotNest> Nests, std::string Runtime,
            const Permissions &Granted)
      : Runner(Runner), Nests(Nests), Runtime(std::move(Runtime)),
        Granted(Granted) {}

  /// Fails with the reason if \p Source can have no harness.
  static Error checkPlace(const Region &Source);
  /// Whether the nest can be cut into slices; and whether \p Own can be made of
  /// those.
  bool canSlice(size_t Nest);
  bool canSlice(size_t Nest, const Candidate &Own);
  void forbidSlices(size_t Nest) { Slices[Nest].reset(); }

  /// The sources are the original ones again afterwards, since proofs read
  /// them.
  Expected<HarnessBuild> build(ArrayRef<HarnessOrder> Orders,
                               const Settings &With = {});
  /// After a build that failed: the versions in whose new code the compiler
  /// found errors, by the number of the order and their own.
  std::map<std::pair<size_t, size_t>, std::string> Culprits;
  /// Of the last build that worked.
  double seconds() const { return Seconds; }

private:
  Error add(const HarnessOrder &Order, EditsByFile &Edits, HarnessBuild &Into);

  Bench &Runner;
  ArrayRef<HotNest> Nests;
  std::string Runtime;
  Permissions Granted;
  double Seconds = 0;
  /// These two are empty where a refusal came.
  std::map<size_t, std::optional<SlicedLoop>> Slices;
  std::map<const Candidate *, std::optional<Rewrite>> SlicedRewrites;
};

} // namespace loopsmith::assist

#endif
