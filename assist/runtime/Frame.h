// How a harness in the user's source talks to the runtime.
//
// A harness takes the place of a region. It asks the runtime what to do until
// that says Done, and keeps the answers in an array of 64-bit integers, its
// frame:
//
//   long frame[FrameSlots] = {the region's number};
//   for (;;) {
//     loopsmith_step(frame);
//     switch (frame[ActionSlot]) {
//     case Done:       leave the loop
//     case 0, 1, ...:  that version of the region
//     case ShowValues: loopsmith_value(frame, n) for each integer
//     case ShowState:  loopsmith_keep(frame, a, ...) for all that it writes
//     }
//   }
//
// A harness that only counts calls loopsmith_count, which ignores its argument.
// One that counts branches calls loopsmith_branch(frame, region, branch).
//
// The runtime changes the program's memory only in a call that is passed that
// memory, so no compiler can assume that it stays the same.

#ifndef LOOPSMITH_ASSIST_RUNTIME_FRAME_H
#define LOOPSMITH_ASSIST_RUNTIME_FRAME_H

namespace loopsmith::race {

enum Slot {
  RegionSlot,
  ActionSlot,
  /// Of a sliced region: the first and the last value of its outer counter. The
  /// harness gives those of the whole loop, and gets those of each slice.
  FirstSlot,
  LastSlot,
  /// Set if the last `loopsmith_keep` has changed what it was passed.
  ChangedSlot,
  /// The harness sets it when it has shown all of the state.
  CompleteSlot,

  // The rest is the runtime's own.
  BeginSlot,
  EndSlot,
  RoleSlot,
  ThreadSlot,
  TeamSlot,
  OrdinalSlot,
  FrameSlots
};

/// A number from 0 up is a version to run.
enum Action { Done = -1, ShowState = -2, ShowValues = -3 };

/// What `loopsmith_keep` is told of a piece of memory.
enum Trait {
  /// All that is written there has 32 bits, or 64, and is floating-point.
  Floats = 1,
  Doubles = 2,
  /// Threads add to it in the order of their arrival.
  Unordered = 4,
  /// No later code reads it, so versions may leave different values there.
  Unread = 8,
  /// It is a copy of a scalar, whose own address would slow the versions down.
  Copy = 16,
  /// Each thread of a team has its own.
  Private = 32,
  /// Which elements are written is not known, so all of its array or its heap
  /// block is kept. Otherwise `loopsmith_cover` has named the elements.
  Whole = 64
};

} // namespace loopsmith::race

#endif
