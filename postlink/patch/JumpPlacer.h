// Fits jumps into bytes that no longer run. A jump to the new code takes five
// bytes; where there are only two, a short jump leads to five others nearby.

#ifndef LOOPSMITH_POSTLINK_PATCH_JUMPPLACER_H
#define LOOPSMITH_POSTLINK_PATCH_JUMPPLACER_H

#include "postlink/image/Image.h"
#include "postlink/runtime/PlanFormat.h"

#include <map>
#include <set>

namespace loopsmith {

class JumpPlacer {
public:
  explicit JumpPlacer(ArrayRef<AddressRange> Unused);

  /// Claims room for a short jump, if it is free.
  bool reserve(uint64_t Address) { return take(Address, plan::ShortJumpSize); }

  /// The jumps that lead from each reserved address to its offset in the new
  /// code, in order of address. Empty if they do not fit.
  std::vector<plan::Jump> place(const std::map<uint64_t, uint64_t> &Targets);

private:
  bool take(uint64_t Address, unsigned Size);

  std::set<uint64_t> Free;
};

} // namespace loopsmith

#endif
