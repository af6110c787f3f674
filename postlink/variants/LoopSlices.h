// What a runnable variant of an x86-64 loop must keep, so that it takes the
// loop's own paths and, if it is to, visits the loop's own addresses.

#ifndef LOOPSMITH_POSTLINK_VARIANTS_LOOPSLICES_H
#define LOOPSMITH_POSTLINK_VARIANTS_LOOPSLICES_H

#include "postlink/loops/DecodedFunction.h"
#include "postlink/variants/Purpose.h"

#include <map>

namespace loopsmith {

/// An address that is certain to move by Step in each pass.
struct AffineAddress {
  /// Addresses of one family differ only in their offsets.
  unsigned Family;
  int64_t Offset, Step;
};

/// Bytes at a fixed address that the loop writes. Variants use a copy.
struct Slot {
  unsigned Family;
  int64_t Begin, End;
  /// Where they are when the loop is entered.
  MemoryOperand Home;
  bool IsRelative;
  /// Where Begin is in the copies.
  uint32_t Offset = 0;
};

struct Slice {
  /// Both are by position in the body.
  std::vector<bool> Needed;
  std::vector<RegisterSet> LiveAfter;
  /// All that the needed instructions read or write.
  RegisterSet Used;
  /// It loads what a store of the loop might have changed.
  bool NeedsGuard = false;
  /// Why it cannot run without the loop's stores, if it cannot.
  std::string Refusal;
};

class LoopSlices {
public:
  /// \p AtExits are the registers that the exits' probes read. An error says
  /// why no variant can be run.
  static Expected<std::unique_ptr<LoopSlices>>
  create(DecodedFunction Code, unsigned Loop, RegisterSet AtExits);

  /// The positions in Body of what variants run.
  std::vector<unsigned> Positions;
  LoopBody Body;
  /// It includes the work of functions that the loop calls.
  bool HasCallees = false;
  std::vector<Usage> Uses;
  /// The blocks that they run. At any other, a variant gives up.
  std::vector<unsigned> Blocks;
  /// The jumps to a root's errno call, by address, and where to go instead.
  std::map<uint64_t, uint64_t> Bypasses;
  /// Both are by position.
  std::vector<std::optional<AffineAddress>> Addresses;
  std::vector<std::optional<unsigned>> SlotOf;
  std::vector<Slot> Slots;
  /// For the paths; and for the addresses too.
  Slice Control, Full;

private:
  LoopSlices() = default;
  Error findBlocks(const DecodedFunction &Code);
  void findAddresses(const DecodedFunction &Code, unsigned Loop);
  Error findSlots();
  Slice slice(RegisterSet AtExits, bool WithAddresses) const;
  bool onlyWaits() const;
  void checkStores(Slice &Kept) const;

  /// By index in Body.Blocks.
  std::vector<bool> Runs;
};

} // namespace loopsmith

#endif
