#include "assist/optimize/search/Frontier.h"

namespace loopsmith::assist {

double savingOf(const HotNest &Hot, double Gain) {
  return Gain > 1 ? Hot.ElapsedShare * (1 - 1 / Gain) : 0;
}

std::vector<Selection>
frontierOf(ArrayRef<HotNest> Nests,
           const std::map<size_t, std::vector<Candidate *>> &Options) {
  std::vector<Selection> Frontier(1);
  for (const auto &[Nest, Candidates] : Options) {
    std::vector<Selection> All = Frontier;
    for (const Selection &Before : Frontier)
      for (Candidate *Each : Candidates) {
        Selection &Made = All.emplace_back(Before);
        Made.Chosen[Nest] = Each;
        Made.Lines += Each->Lines;
        Made.Saving += savingOf(Nests[Nest], Each->gain());
      }
    llvm::stable_sort(All, [](const Selection &A, const Selection &B) {
      return std::pair(A.Lines, -A.Saving) < std::pair(B.Lines, -B.Saving);
    });
    Frontier.clear();
    for (Selection &Each : All)
      if (Frontier.empty() || Each.Saving > Frontier.back().Saving)
        Frontier.push_back(std::move(Each));
  }
  return Frontier;
}

} // namespace loopsmith::assist
