// What is to be measured in a binary, and what came of planning it.

#ifndef LOOPSMITH_POSTLINK_PATCH_PROBE_H
#define LOOPSMITH_POSTLINK_PATCH_PROBE_H

#include "postlink/image/Image.h"

namespace loopsmith {

struct VariantOrder {
  /// The addresses of the instructions that use each array.
  std::vector<std::vector<uint64_t>> Arrays;
  /// What an earlier run saw: a thread's instances, and the time of each.
  uint64_t Instances = 0;
  double Seconds = 0;
};

/// As in MachineVariant.
struct PlannedVariant {
  std::string Key, Baseline;
  std::optional<unsigned> Array;
  std::string Refusal;
  /// Its number in the records, unless it was refused.
  std::optional<uint16_t> Number;
  std::vector<std::string> Assembly;
};

struct Probe {
  /// Its number in the records. The probes of one run differ in it.
  uint32_t Index = 0;
  /// The entry of its function.
  uint64_t Function = 0;
  /// Of a loop's header, or of a function's entry if there are Arguments.
  uint64_t Address = 0;
  std::vector<IntegerArgument> Arguments;
  /// For an innermost loop: an instruction of each stream to watch.
  std::vector<uint64_t> Streams;
  std::optional<VariantOrder> Order;

  /// The rest is filled in when the patch is made.
  std::string Refusal, VariantRefusal;
  /// The addresses that the bits of a watched path stand for.
  std::vector<uint64_t> Blocks;
  std::vector<PlannedVariant> Variants;
  /// All variants run on one instance.
  bool AreTogether = false;
  /// They include the functions that the loop calls.
  bool VariesCallees = false;
  /// The original loop, of which only the patch's jumps may run.
  std::vector<AddressRange> Replaced;
};

} // namespace loopsmith

#endif
