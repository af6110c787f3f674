#include "assist/optimize/validate/BranchCounts.h"

namespace loopsmith::assist {

Expected<BranchCounts> countBranches(InPlace &Timers, const Winners &Rewrites,
                                     double MostSeconds) {
  std::vector<HarnessOrder> Orders;
  for (auto [Nest, Own] : Rewrites) {
    HarnessOrder &Order = Orders.emplace_back(HarnessOrder{Nest, {Own}});
    Order.Is = Harness::Tallying;
  }
  BranchCounts Made;
  std::optional<HarnessBuild> Built =
      Orders.empty() ? std::nullopt
                     : llvm::expectedToOptional(Timers.Maker.build(Orders));
  if (!Built)
    return Made;
  // By process, region and branch.
  std::map<std::tuple<unsigned, size_t, size_t>, uint64_t> Latest;
  race::Plan Wanted;
  double End = monotonicSeconds() + MostSeconds;
  Expected<std::string> Failure = Timers.Folder.run(
      Timers.Runner, Built->Built, 0, 0, Wanted,
      [&](unsigned Process, const race::Record &Each) {
        if (Each.Is == race::Record::Branch)
          Latest[{Process, Each.Region, Each.Version}] = Each.Number;
      },
      [&] {
        Made.SawEnd = monotonicSeconds() < End;
        return !Made.SawEnd;
      });
  if (!Failure)
    return Failure.takeError();
  if (!Failure->empty())
    return Made;
  for (const HarnessOrder &Each : Orders)
    Made.Counts[Each.Nest].resize(
        Each.Versions[0]->Finished->versions().size() + 1);
  for (auto [Key, Count] : Latest)
    if (auto [Process, Region, Branch] = Key; Region < Orders.size())
      if (std::vector<uint64_t> &Own = Made.Counts[Orders[Region].Nest];
          Branch < Own.size())
        Own[Branch] += Count;
  return Made;
}

} // namespace loopsmith::assist
