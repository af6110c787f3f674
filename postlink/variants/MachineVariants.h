// The variants of an x86-64 loop that can be run in the program, just before
// the loop itself. docs/variants.md defines them.

#ifndef LOOPSMITH_POSTLINK_VARIANTS_MACHINEVARIANTS_H
#define LOOPSMITH_POSTLINK_VARIANTS_MACHINEVARIANTS_H

#include "postlink/variants/LoopSlices.h"

namespace loopsmith {

struct MachineVariant {
  /// As in JSON; and that of the variant which it differs from in one thing.
  std::string Key, Baseline;
  /// For "array", the index of the one that is moved to L1.
  std::optional<unsigned> Array;
  /// If this is set, the rest is not.
  std::string Refusal;

  /// In these, fs stands for the thread's probe::Scratch.
  std::vector<Instruction> Setup;
  /// What takes the place of each instruction, by its position in the body.
  /// Jumps are left out.
  std::map<unsigned, std::vector<Instruction>> Code;
  bool NeedsGuard = false;
  /// It makes up values, and no path depends on them.
  bool MayFlush = false;
};

/// \p Arrays are the addresses of the instructions that use each array.
std::vector<MachineVariant>
makeMachineVariants(const LoopSlices &Loop,
                    ArrayRef<std::vector<uint64_t>> Arrays);

/// It takes the loop's paths and computes its addresses.
MachineVariant makeGuard(const LoopSlices &Loop);

} // namespace loopsmith

#endif
