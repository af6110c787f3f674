// Decides which tokens of the original's text are left out, and which are
// noisy.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_TEXTROLES_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_TEXTROLES_H

#include "assist/optimize/results/TextModel.h"

namespace loopsmith::results {

class TextRoles {
public:
  explicit TextRoles(const TextModel &Model);

  /// It is a timing, a date or another circumstance of the run.
  bool isLeftOut(uint64_t Place) const { return LeftOut.contains(Place); }
  bool leavesOutPartOf(size_t Line) const { return Touched.contains(Line); }

  /// The results that vary in the column of the token at \p Index.
  struct Column {
    std::vector<Variation> Noisy;
    /// The finest digit and the most digits that are printed. With %g, a round
    /// value shows fewer.
    double FinestStep = HUGE_VAL;
    unsigned MostDigits = 0;
  };
  const Column *columnOf(const TextModel &Model, size_t Line,
                         ArrayRef<Token> Parts, size_t Index) const;

private:
  class Builder;
  llvm::DenseSet<uint64_t> LeftOut;
  llvm::DenseSet<size_t> Touched;
  llvm::DenseMap<uint64_t, Column> Columns;
};

} // namespace loopsmith::results

#endif
