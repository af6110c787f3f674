// Which line of a run stands for which line of the original.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_ALIGNMENT_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_ALIGNMENT_H

#include "support/Error.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

#include <vector>

namespace loopsmith::results {

/// What runs of the original showed about lines of one shape; see shapeOf().
struct LineHabits {
  /// The number of such lines varies.
  llvm::DenseSet<uint64_t> Elastic;
  /// They change places with other lines.
  llvm::DenseSet<uint64_t> Floating;
  /// They change places with each other, and are sorted by these tokens.
  llvm::DenseMap<uint64_t, std::vector<size_t>> SortKeys;
};

struct Alignment {
  static constexpr size_t None = -1;
  /// For each line of one text, the index of its partner in the other, or None.
  std::vector<size_t> OfMine, OfTheirs;

  void pair(size_t Mine, size_t Theirs) {
    OfMine[Mine] = Theirs;
    OfTheirs[Theirs] = Mine;
  }
};

/// Pairs lines of the same shape. With \p NewKeys, lines whose values have only
/// changed places are recognized, and their sort keys are added there.
Alignment align(ArrayRef<StringRef> Mine, ArrayRef<uint64_t> MyShapes,
                ArrayRef<StringRef> Theirs, const LineHabits &Habits,
                LineHabits *NewKeys = nullptr);

/// Pairs lines that are left over at the same place, if \p Fits agrees.
void alignRest(Alignment &Pairs,
               llvm::function_ref<bool(size_t Mine, size_t Theirs)> Fits);

} // namespace loopsmith::results

#endif
