#include "postlink/patch/JumpPlacer.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith {

using plan::NearJumpSize;
using plan::ShortJumpSize;

JumpPlacer::JumpPlacer(ArrayRef<AddressRange> Unused) {
  for (AddressRange Range : Unused)
    for (uint64_t Address = Range.Begin; Address < Range.End; ++Address)
      Free.insert(Address);
}

bool JumpPlacer::take(uint64_t Address, unsigned Size) {
  auto Begin = Free.lower_bound(Address),
       End = Free.lower_bound(Address + Size);
  if (std::distance(Begin, End) != Size)
    return false;
  Free.erase(Begin, End);
  return true;
}

std::vector<plan::Jump>
JumpPlacer::place(const std::map<uint64_t, uint64_t> &Targets) {
  std::vector<plan::Jump> Jumps;
  std::map<uint64_t, uint64_t> Cramped;
  for (const auto &[Address, Target] : Targets) {
    if (take(Address + ShortJumpSize, NearJumpSize - ShortJumpSize))
      Jumps.push_back({Address, Target, NearJumpSize, {}});
    else
      Cramped[Address] = Target;
  }
  for (const auto &[Address, Target] : Cramped) {
    uint64_t From = Address + ShortJumpSize;
    int Distance = INT8_MIN;
    while (Distance <= INT8_MAX && !take(From + Distance, NearJumpSize))
      ++Distance;
    if (Distance > INT8_MAX)
      return {};
    Jumps.push_back({Address, From + Distance, ShortJumpSize, {}});
    Jumps.push_back({From + Distance, Target, NearJumpSize, {}});
  }
  llvm::sort(Jumps, [](const plan::Jump &A, const plan::Jump &B) {
    return A.Address < B.Address;
  });
  return Jumps;
}

} // namespace loopsmith
