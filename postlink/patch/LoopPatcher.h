// Plans how to make a loop of an x86-64 binary count its trips.

#ifndef LOOPSMITH_POSTLINK_PATCH_LOOPPATCHER_H
#define LOOPSMITH_POSTLINK_PATCH_LOOPPATCHER_H

#include "postlink/loops/LoopForest.h"
#include "postlink/runtime/PlanFormat.h"

namespace loopsmith {

/// It holds for any load address.
struct LoopPatch {
  /// The loop's copy, with its probes.
  std::vector<uint8_t> Code;
  std::vector<plan::Fixup> Fixups;
  /// In order of address.
  std::vector<plan::Jump> Jumps;
  /// The original loop, of which only Jumps run once the patch is applied.
  std::vector<AddressRange> Replaced;
};

class LoopPatcher {
public:
  /// Reads all the code of \p Binary once.
  explicit LoopPatcher(const Image &Binary);

  /// Patches the innermost loop of \p Code whose header is at \p Header, to
  /// count under \p Index. An error says why that would not be safe.
  Expected<LoopPatch> patch(const Function &Code, uint64_t Header,
                            uint32_t Index) const;

private:
  bool isEnteredFromOutside(const Function &Code,
                            ArrayRef<Instruction> Block) const;

  const Image &Binary;
  /// In order: where functions may jump to, outside of themselves.
  std::vector<uint64_t> ForeignTargets;
};

} // namespace loopsmith

#endif
