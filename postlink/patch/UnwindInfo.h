// Unwind tables for the code of a patch, so that an exception or a thread's
// cancellation can start there, as from a signal handler.

#ifndef LOOPSMITH_POSTLINK_PATCH_UNWINDINFO_H
#define LOOPSMITH_POSTLINK_PATCH_UNWINDINFO_H

#include "postlink/runtime/PlanFormat.h"

#include "llvm/ADT/ArrayRef.h"

#include <optional>
#include <vector>

namespace loopsmith {

/// What the code from Offset on stands for.
struct UnwindRow {
  /// As Origin: code that no signal interrupts, and code that was just called.
  static constexpr uint64_t Nowhere = 0, Caller = UINT64_MAX;

  uint32_t Offset;
  /// The module's instruction that the program would be about to run.
  uint64_t Origin;
  /// How far the stack pointer is below the program's.
  uint32_t Depth;
};

/// The addresses of some code and of its entry in the unwind tables.
using FrameEntry = std::pair<uint64_t, uint64_t>;

/// Appends the entry for the code from the first of \p Rows to the end of
/// \p Bytes, which will be loaded at a multiple of 64.
FrameEntry appendUnwindEntry(llvm::ArrayRef<UnwindRow> Rows,
                             std::vector<uint8_t> &Bytes,
                             std::vector<plan::Fixup> &Fixups);

/// The contents of `.eh_frame_hdr`, in which unwinders look up an address.
struct FrameIndex {
  /// Empty unless it has the form that linkers write.
  static std::optional<FrameIndex> read(llvm::ArrayRef<uint8_t> Bytes,
                                        uint64_t Address);
  /// Takes in \p More, whose addresses count from \p Base.
  void add(llvm::ArrayRef<FrameEntry> More, uint64_t Base);
  /// Appends it to \p Bytes, which start at \p Base. Returns its offset there,
  /// or nothing if an entry is out of reach.
  std::optional<uint32_t> append(std::vector<uint8_t> &Bytes,
                                 uint64_t Base) const;

  /// The address of `.eh_frame`, if there is one.
  std::optional<uint64_t> Table;
  std::vector<FrameEntry> Entries;
};

} // namespace loopsmith

#endif
