// What the code of a patch tells the runtime. A probe does the common case
// itself. For the rest it steps over the red zone and calls the handler; the
// call is followed by a Site, and by the distances to the places where the
// program may go on.

#ifndef LOOPSMITH_POSTLINK_RUNTIME_PROBEFORMAT_H
#define LOOPSMITH_POSTLINK_RUNTIME_PROBEFORMAT_H

#include "postlink/runtime/RecordFormat.h"

#include <cstddef>

namespace loopsmith::probe {

/// A probe keeps three words below the red zone, and Counts::Open is the stack
/// pointer while it does.
inline constexpr int RedZone = 128, FrameBytes = RedZone + 24;
inline constexpr uint8_t None = 255;
/// Where a thread's table has its first pointer to record::Counts.
inline constexpr int FirstRow = 128;

enum class Event : uint8_t {
  /// Goes on at a Way.
  Enter,
  /// An entry at another block than the header.
  EnterAside,
  /// The distance covered is Base + Offset - Counts::Start.
  Leave,
  /// In the watched copy: the header, which goes on at Plain, or at Stamped to
  /// stop watching; block Number; and an access of stream Number.
  Pass,
  Block,
  Access,
  /// A function's entry.
  Call,
  /// The guard has run for a while.
  Check,
  /// A variant has come to a call, or has faulted.
  Bail
};

enum Way : unsigned { Plain, Stamped, Watched, Guarded, FirstVariant };

/// All distances count from the end of their field.
inline const char *follow(const int32_t &Distance) {
  return reinterpret_cast<const char *>(&Distance + 1) + Distance;
}

/// The memory that some of a loop's accesses cover. A steering load must not
/// meet a store of another group.
struct Region {
  uint16_t Group, Bytes;
  bool Steers, Stores;
};

inline constexpr unsigned MaxVariants = 24;

/// Its Regions follow.
struct Subject {
  uint32_t Index;
  int32_t ToModule;
  /// The register that counts the trips, or None; and its step.
  uint8_t Counter;
  bool IsNarrow, MovesStack, IsWatched;
  int32_t Step;
  /// The return address is at this register plus this offset.
  uint8_t FrameRegister;
  int32_t FrameOffset;
  uint16_t Streams, Variants, Regions;

  /// All variants run on one instance, not each on its own.
  bool Together;
  /// Then this one, or None, runs first, so that all find the caches alike.
  uint8_t WarmUp;
  bool CountsPageFaults;
  /// The mean number of instances from one trial to the next, and the most
  /// times that each variant runs.
  uint32_t Interval, Rounds;
  /// A bit for each variant that needs the guard, and for each that may flush
  /// tiny numbers to zero.
  uint32_t Guarded, Flushing;
  /// The variants' code ends at the Bail site.
  int32_t ToVariants, ToBail;
  /// The names of the math functions that they call, up to an empty one.
  int32_t ToCallees;

  /// Of a function: each argument's register, and the size of what it points
  /// to, or 0.
  uint8_t ArgumentRegisters[record::MaxArguments];
  uint8_t ArgumentBytes[record::MaxArguments];
};

struct Site {
  Event What;
  uint8_t Base, Index, Scale;
  uint32_t Number;
  int32_t Offset, ToSubject;
};

/// It is aligned, after the call's return address.
inline constexpr unsigned SiteAlignment = alignof(Site);

inline constexpr unsigned MaxRegions = 124;

/// Each thread's memory for variants. While one runs, gs points to it.
struct alignas(64) Scratch {
  /// They stand in for arrays, and start as ordinary numbers.
  uint64_t Loaded[128], Stored[128];
  /// The variants' own copies of the fixed places that a loop writes.
  uint8_t Slots[4096];
  struct {
    uint64_t Lowest, Highest;
  } Bounds[MaxRegions];
  uint64_t SavedRax, SavedRcx;
  /// Passes until the guard's next Check.
  uint64_t Fuel;
};

/// What `instrument` writes into its copy of the runtime. The distances count
/// from its start.
struct Embedding {
  int64_t ToState, ToDescription;
  uint64_t DescriptionSize, Id, ProbeCount;
};

/// The zeroed memory that the runtime needs, before the empty table.
inline constexpr size_t StateBytes = 72 * 1024;

constexpr size_t tableBytes(size_t ProbeCount) {
  return FirstRow + 8 * ProbeCount;
}

} // namespace loopsmith::probe

#endif
