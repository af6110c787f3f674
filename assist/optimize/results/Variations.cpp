// The range of a few runs underestimates the noise, and a correct candidate is
// run many times, with many noisy values. So the range is widened by a multiple
// of itself, which shrinks as more runs are seen.
//
// Among thousands of values, some show far too small a range by chance, or
// none. They borrow the typical spread of their neighbours in the column. Only
// near neighbours count, since noise often grows in the course of a run.

#include "assist/optimize/results/Variations.h"
#include "analysis/statistics/Spread.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

namespace loopsmith::results {

static double finiteOrNan(double Value) {
  return std::isfinite(Value) ? Value : NAN;
}

Variation Variation::constant(uint64_t Index, double Value, double Step) {
  Value = finiteOrNan(Value);
  return {Index, Value, Value, Value, Step};
}

void Variation::include(double Value, bool SlowClock) {
  Value = finiteOrNan(Value);
  if (SlowClock) {
    Slow = Value;
    return;
  }
  Low = std::fmin(Low, Value);
  High = std::fmax(High, Value);
}

void mergeVariations(std::vector<Variation> &Known, ArrayRef<Variation> New,
                     bool SlowClock) {
  size_t Old = Known.size(), At = 0;
  for (const Variation &Each : New) {
    while (At < Old && Known[At].Index < Each.Index)
      ++At;
    if (At == Old || Known[At].Index != Each.Index) {
      Known.push_back(Each);
      continue;
    }
    Known[At].include(Each.Low, false);
    Known[At].include(Each.High, false);
    if (SlowClock)
      Known[At].Slow = Each.Slow;
    Known[At].Step = std::min(Known[At].Step, Each.Step);
  }
  std::inplace_merge(
      Known.begin(), Known.begin() + Old, Known.end(),
      [](const Variation &A, const Variation &B) { return A.Index < B.Index; });
}

static size_t placeOf(ArrayRef<Variation> Known, uint64_t Index) {
  return llvm::partition_point(
             Known, [&](const Variation &Each) { return Each.Index < Index; }) -
         Known.begin();
}

const Variation *findVariation(ArrayRef<Variation> Known, uint64_t Index) {
  size_t At = placeOf(Known, Index);
  return At < Known.size() && Known[At].Index == Index ? &Known[At] : nullptr;
}

static double wideningAfter(unsigned Runs) {
  return Runs <= 3 ? 16 : Runs == 4 ? 10 : Runs < 8 ? 6 : Runs < 16 ? 4 : 3;
}

template <typename Function>
static double usual(ArrayRef<Variation> Values, Function Measure) {
  WeightedValues Measures;
  for (const Variation &Each : Values)
    Measures.add(Measure(Each));
  return Measures.quantile(0.5);
}

double marginOf(const Variation &Value, ArrayRef<Variation> Column,
                unsigned Runs) {
  constexpr size_t Reach = 8;
  constexpr double MostBorrowed = 20, FewSteps = 100;
  // The rounding noise of single precision, and of a sum that cancels.
  constexpr double RoundingNoise = 1e-6, CancellationNoise = 1e-12;
  double Widening = wideningAfter(Runs), Own = Value.spread();
  if (Column.empty())
    return Widening * Own;
  size_t At = placeOf(Column, Value.Index), First = At - std::min(At, Reach);
  ArrayRef<Variation> Near =
      Column.drop_front(First).take_front(At - First + Reach);
  double Typical =
      usual(Near, [](const Variation &Each) { return Each.spread(); });
  double Relative = usual(Near, [](const Variation &Each) {
    return Each.spread() == 0 ? 0 : Each.spread() / Each.magnitude();
  });
  double Size = Value.magnitude();
  if (Own > 0) {
    double Borrowed = std::max(Typical, Relative * Size);
    return std::max(Value.Step,
                    Widening * std::clamp(Borrowed, Own, MostBorrowed * Own));
  }
  // A value that never varied can hide only as much as rounding does.
  bool IsRounding = Relative <= RoundingNoise ||
                    usual(Near, [](const Variation &Each) {
                      return Each.spread() == 0 ? 0 : Each.spread() / Each.Step;
                    }) <= FewSteps;
  // A small difference of large numbers, such as a residual, has their noise.
  bool IsNoiseItself = Size <= Widening * Typical && Typical <= RoundingNoise;
  if (Near.size() >= Reach &&
      (IsNoiseItself || std::min(Typical, Relative) <= CancellationNoise))
    return std::max(IsRounding ? Value.Step : 0, Widening * Typical);
  if (!IsRounding)
    return 0;
  bool MayBeSingle = std::abs(static_cast<float>(Size) - Size) <= Value.Step;
  double Borrowed = std::max(
      std::min(Relative, MayBeSingle ? RoundingNoise : CancellationNoise) *
          Size,
      std::min(Typical, CancellationNoise * Size));
  return std::max(Value.Step, Widening * Borrowed);
}

double distanceFrom(const Variation &Seen, double Margin, double Value) {
  // A step of one decimal digit is not exact in binary.
  constexpr double Slack = 1.01;
  return std::max(std::max(Seen.lowest() - Value, Value - Seen.highest()) -
                      Slack * Margin,
                  0.0);
}

} // namespace loopsmith::results
