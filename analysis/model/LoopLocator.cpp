#include "analysis/model/LoopLocator.h"

namespace loopsmith {

void LoopLocator::add(const StaticLoop &Loop) {
  for (AddressRange Range : Loop.Ranges) {
    if (Range.Begin >= Range.End)
      continue;
    Stretches.emplace(Range.End, innermostAt(Range.End));
    Stretches.erase(Stretches.lower_bound(Range.Begin),
                    Stretches.find(Range.End));
    Stretches.emplace(Range.Begin, Loop.Id);
  }
}

std::optional<unsigned> LoopLocator::innermostAt(uint64_t Address) const {
  auto Next = Stretches.upper_bound(Address);
  return Next == Stretches.begin() ? std::nullopt : std::prev(Next)->second;
}

} // namespace loopsmith
