// The functions that harnesses call; see Frame.h. They settle which threads
// take part in an instance, and leave the rest to its RegionRunner.

#include "assist/runtime/Frame.h"
#include "assist/runtime/RegionRunner.h"
#include "assist/runtime/Threads.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <pthread.h>
#include <unistd.h>
#include <utility>

namespace loopsmith::race {

namespace {

enum Role {
  Undecided,
  /// It runs version 0, and that is all.
  Bystander,
  /// It runs the instance alone, or as one of a team.
  Alone,
  Member
};

struct Region {
  Region(Process &Shared, unsigned Number)
      : Runner(Shared, Number),
        IsShared(Shared.Link.Current.Regions[Number].IsShared) {}

  RegionRunner Runner;
  const bool IsShared;
  Barrier Gate;
  /// An instance is under way, and its thread holds the Runtime.
  bool IsEntered = false;
  long Action = Done;
};

/// Where a Fortran compiler describes an array, up to its last dimension. This
/// much of ISO_Fortran_binding.h is the same for gfortran and flang.
struct Descriptor {
  char *Base;
  size_t ElementBytes;
  int Version;
  unsigned char Rank;
  struct {
    ptrdiff_t Lower, Extent, StrideBytes;
  } Dimensions[15];
};

struct Runtime {
  explicit Runtime(Channel &Link) : Shared{Link} {
    constexpr int Trials = 200;
    Shared.ClockCost = 1;
    for (int Trial = 0; Trial < Trials; ++Trial) {
      double Start = now();
      Shared.ClockCost = std::min(Shared.ClockCost, now() - Start);
    }
    for (unsigned Number = 0; Number < MostRegions; ++Number)
      Regions[Number].emplace(Shared, Number);
  }

  /// A region may call another, so a thread can hold it several times.
  bool claim() {
    pthread_t Free = {}, Own = pthread_self();
    if (Holder != Own && !Holder.compare_exchange_strong(Free, Own))
      return false;
    ++Depth;
    return true;
  }
  void release() {
    if (!--Depth)
      Holder = pthread_t();
  }

  Process Shared;
  std::array<std::optional<Region>, MostRegions> Regions;
  std::atomic<pthread_t> Holder = {};
  unsigned Depth = 0;
};

} // namespace

/// Null without a plan, and in a child that was forked after the first region.
static Runtime *Started;

static void start() {
  static pthread_once_t Once = PTHREAD_ONCE_INIT;
  pthread_once(&Once, [] {
    if (Channel *Link = Channel::open())
      Started = new Runtime(*Link);
    pthread_atfork(nullptr, nullptr, [] { Started = nullptr; });
  });
}

/// Returns the next instance to log. They are the same in every run.
static uint64_t logCount(uint64_t Instance) {
  constexpr uint64_t Growth = 16;
  int Saved = errno;
  start();
  bool Logs = Started && gettid() == getpid();
  if (Logs) {
    Started->Shared.Link.add({Record::Count, 0, 0, 0, int64_t(Instance)});
    Started->Shared.Link.poll(now());
  }
  errno = Saved;
  return Logs ? Instance + Instance / Growth + 1 : UINT64_MAX;
}

/// By region. The first of each counts its instances.
static std::atomic<uint64_t> Branches[MostRegions][MostVersions];

static void logBranches(uint16_t Region) {
  for (uint16_t Branch = 0; Branch < MostVersions; ++Branch)
    if (uint64_t Count = Branches[Region][Branch])
      Started->Shared.Link.add(
          {Record::Branch, Region, Branch, 0, int64_t(Count)});
}

/// A run may be stopped at any time, so the counts are logged as they grow.
static void countBranch(uint16_t Region, long Branch) {
  constexpr uint64_t Growth = 16;
  static std::atomic<uint64_t> Next[MostRegions];
  if (teamPlace().Thread != 0)
    return;
  if (uint64_t Count = Branches[Region][0]; !Branch && Count >= Next[Region]) {
    start();
    Next[Region] = Count + Count / Growth + 1;
    if (Started && Started->claim()) {
      logBranches(Region);
      Started->Shared.Link.poll(now());
      Started->release();
    }
  }
  ++Branches[Region][Branch];
}

__attribute__((destructor)) static void finish() {
  if (!Started || !Started->claim())
    return;
  for (uint16_t Region = 0; Region < MostRegions; ++Region)
    logBranches(Region);
  for (std::optional<Region> &Each : Started->Regions)
    Each->Runner.tally(/*IsInside=*/false);
  Started->Shared.Link.flush();
}

static Role chooseRole(long *Frame) {
  start();
  TeamPlace Place = teamPlace();
  if (!Started || Place.IsNested)
    return Bystander;
  Region &Own = *Started->Regions[Frame[RegionSlot]];
  Frame[ThreadSlot] = Place.Thread;
  Frame[TeamSlot] = Place.Size;
  if (Own.IsShared && Place.Size > 1)
    return Member;
  if (Place.Thread == 0 && Started->claim()) {
    if (!Own.IsEntered)
      return Alone;
    Started->release();
  } else if (!Own.Runner.IsConcurrent) {
    Own.Runner.IsConcurrent = true;
  }
  return Bystander;
}

/// On the thread that leads the instance.
static void decide(Region &Own, const long *Frame, bool IsFirst) {
  static __thread bool IsMain __attribute__((tls_model("initial-exec")));
  bool IsMember = Frame[RoleSlot] == Member;
  if (IsFirst)
    Own.IsEntered = !IsMember || Started->claim();
  if (!Own.IsEntered) {
    Own.Runner.First = Frame[FirstSlot];
    Own.Runner.Last = Frame[LastSlot];
    Own.Action = IsFirst ? 0 : Done;
  } else if (IsFirst) {
    IsMain = IsMain || gettid() == getpid();
    Own.Action = Own.Runner.enter(
        {Frame[FirstSlot], Frame[LastSlot]}, IsMember ? Frame[TeamSlot] : 1,
        !IsMember && (Frame[TeamSlot] > 1 || !IsMain));
  } else {
    Own.Action = Own.Runner.resume();
  }
}

static void step(long *Frame) {
  bool IsFirst = Frame[RoleSlot] == Undecided;
  if (IsFirst)
    Frame[RoleSlot] = chooseRole(Frame);
  if (Frame[RoleSlot] == Bystander || !Started) {
    Frame[ActionSlot] = IsFirst ? 0 : Done;
    return;
  }
  Region &Own = *Started->Regions[Frame[RegionSlot]];
  bool IsMember = Frame[RoleSlot] == Member, Leads = Frame[ThreadSlot] == 0;
  if (Frame[ActionSlot] == ShowState && !Frame[CompleteSlot])
    Started->Shared.State.markIncomplete();
  if (IsMember)
    Own.Gate.wait(Frame[TeamSlot]);
  if (Leads)
    decide(Own, Frame, IsFirst);
  if (IsMember)
    Own.Gate.wait(Frame[TeamSlot]);
  Frame[ActionSlot] = Own.Action;
  Frame[FirstSlot] = Own.Runner.First;
  Frame[LastSlot] = Own.Runner.Last;
  Frame[CompleteSlot] = Frame[OrdinalSlot] = 0;
  Frame[BeginSlot] = Frame[EndSlot] = 0;
  if (Leads && Own.Action == Done && std::exchange(Own.IsEntered, false))
    Started->release();
}

static void show(long *Frame, Span Object, long Part, long Traits) {
  // The callers' frames lie above this one, and no heap lies that near.
  constexpr uintptr_t DeepestStack = uintptr_t(1) << 30;
  bool IsOnStack = reinterpret_cast<uintptr_t>(Object.Begin) -
                       reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) <
                   DeepestStack;
  Frame[ChangedSlot] = Started->Shared.State.show(
      Frame[ThreadSlot], Frame[OrdinalSlot]++, Object, Part, Traits, IsOnStack);
  Frame[BeginSlot] = Frame[EndSlot] = 0;
}

static void cover(long *Frame, long Begin, long End) {
  if (Begin >= End)
    return;
  bool IsFirst = Frame[BeginSlot] == Frame[EndSlot];
  Frame[BeginSlot] = IsFirst ? Begin : std::min(Frame[BeginSlot], Begin);
  Frame[EndSlot] = IsFirst ? End : std::max(Frame[EndSlot], End);
}

static void keep(long *Frame, char *Base, long ElementBytes, long Part,
                 long Traits) {
  Span Object = {Base + Frame[BeginSlot] * ElementBytes,
                 size_t(Frame[EndSlot] - Frame[BeginSlot]) * ElementBytes};
  if (Traits & Whole)
    Object = heapBlockAround(Base);
  if ((Traits & Whole) && Base && !Object.Size)
    Started->Shared.State.markIncomplete();
  show(Frame, Object, Part, Traits);
}

/// What was covered counts along the last dimension, from its lower bound.
static void keepArray(long *Frame, const Descriptor &Array, long Part,
                      long Traits) {
  ptrdiff_t Low = 0, High = Array.ElementBytes;
  bool IsEmpty = !Array.Base;
  for (unsigned Index = 0; Index < Array.Rank; ++Index) {
    auto [Lower, Extent, Stride] = Array.Dimensions[Index];
    ptrdiff_t Begin = 0, End = Extent;
    if (Index + 1 == Array.Rank && !(Traits & Whole)) {
      // Old code declares `a(1)` for `a(*)`, whose extent is -1.
      bool HasEnd = Extent != 1 && Extent != -1;
      Begin = std::max(Frame[BeginSlot], 0L);
      End = HasEnd ? std::min(Frame[EndSlot], Extent) : Frame[EndSlot];
    } else if (Extent < 0) {
      Started->Shared.State.markIncomplete();
    }
    IsEmpty |= Begin >= End;
    Low += std::min(Begin * Stride, (End - 1) * Stride);
    High += std::max(Begin * Stride, (End - 1) * Stride);
  }
  show(Frame, IsEmpty ? Span() : Span{Array.Base + Low, size_t(High - Low)},
       Part, Traits);
}

} // namespace loopsmith::race

using namespace loopsmith::race;

// The harnesses spell these names.
// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

void loopsmith_step(long *Frame) {
  int Saved = errno;
  step(Frame);
  errno = Saved;
}

void loopsmith_count(long *) {
  static __thread uint64_t Instance __attribute__((tls_model("initial-exec"))),
      Next __attribute__((tls_model("initial-exec")));
  if (++Instance >= Next)
    Next = logCount(Instance);
}

void loopsmith_branch(long *, long Region, long Branch) {
  int Saved = errno;
  countBranch(Region, Branch);
  errno = Saved;
}

void loopsmith_value(long *Frame, long Value) {
  if (Frame[ThreadSlot] == 0)
    Started->Regions[Frame[RegionSlot]]->Runner.addValue(Value);
}

void loopsmith_cover(long *Frame, long Begin, long End) {
  cover(Frame, Begin, End);
}

void loopsmith_keep(long *Frame, void *Base, long ElementBytes, long Part,
                    long Traits) {
  keep(Frame, static_cast<char *>(Base), ElementBytes, Part, Traits);
}

void loopsmith_keep_array(long *Frame, const void *Array, long Part,
                          long Traits) {
  keepArray(Frame, *static_cast<const Descriptor *>(Array), Part, Traits);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
