// Every instruction that runs is taken to be equally likely to be sampled. Then
// a block's samples belong to the paths through it in proportion to their
// weights, and a path's weight is its samples over its length. Repeating these
// two steps (expectation maximization) finds the likeliest weights.

#include "analysis/model/PathWeights.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace loopsmith {

constexpr uint64_t FewestSamples = 100;
constexpr unsigned Rounds = 200;

std::vector<double> weighPaths(ArrayRef<std::vector<unsigned>> Paths,
                               ArrayRef<SampledBlock> Blocks) {
  std::vector<double> Weights(Paths.size(), 1.0 / Paths.size());
  uint64_t Samples = 0;
  for (const auto &[Index, Block] : enumerate(Blocks))
    if (Block.Samples && any_of(Paths, [Own = Index](const auto &Path) {
          return is_contained(Path, Own);
        }))
      Samples += Block.Samples;
  if (Paths.size() < 2 || Samples < FewestSamples)
    return Weights;

  for (unsigned Round = 0; Round < Rounds; ++Round) {
    std::vector<double> Visits(Blocks.size());
    for (auto [Path, Weight] : zip(Paths, Weights))
      for (unsigned Index : Path)
        Visits[Index] += Weight;
    double Total = 0;
    for (auto [Path, Weight] : zip(Paths, Weights)) {
      double Own = 0, Length = 0;
      for (unsigned Index : Path) {
        Own += Weight ? Blocks[Index].Samples * Weight / Visits[Index] : 0;
        Length += Blocks[Index].Instructions;
      }
      Weight = Own / std::max(Length, 1.0);
      Total += Weight;
    }
    for (double &Weight : Weights)
      Weight /= Total;
  }
  return Weights;
}

} // namespace loopsmith
