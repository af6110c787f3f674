// Measures OpenMP regions through OMPT.
//
// Barriers cut a region's instance into phases. In each, every thread notes how
// long it was busy. When the barrier is over, the team's first thread sums the
// phase up:
//
//   imbalance = longest busy time - mean busy time
//   overhead  = the phase's length - longest busy time
//
// It has done so before it reaches the next barrier, so two sets of notes, used
// in turn, need no lock. A worker learns that a region's last barrier is over
// only when its next region starts, and then no longer touches the team.

#include "postlink/agent/Sites.h"

#include <algorithm>
#include <cstdlib>
#include <omp-tools.h>
#include <utility>

namespace loopsmith::agent {
namespace {

constexpr unsigned MostLoops = 14, DeepestNesting = 4;

struct LoopNote {
  Site *Place;
  uint64_t Time, Instances;
};

struct alignas(64) PhaseNote {
  uint64_t Began, Busy, Locked;
  unsigned LoopCount;
  LoopNote Loops[MostLoops];
};

struct alignas(64) Team {
  Site *Region;
  uint64_t PhaseBegan;
  unsigned Size, Phase;
  /// The workers read only this, so it has a cache line that never changes.
  alignas(64) unsigned Capacity;

  PhaseNote &note(unsigned Member, unsigned Of) {
    return reinterpret_cast<PhaseNote *>(this + 1)[2 * Member + Of % 2];
  }
  static size_t bytes(unsigned Capacity) {
    return sizeof(Team) + 2 * Capacity * sizeof(PhaseNote);
  }
};

/// A thread's part in one region.
struct Membership {
  Team *In;
  unsigned Index, Phase;
  /// 0 while it waits.
  uint64_t BusySince;
  uint64_t LoopBegan, LockWanted;
  Site *Loop;
  bool AtLastBarrier;

  PhaseNote &note() const { return In->note(Index, Phase); }
};

} // namespace

static thread_local unsigned Depth;
static thread_local Membership Memberships[DeepestNesting];
/// The teams that this thread starts, by depth.
static thread_local Team *Teams[DeepestNesting];

static ompt_get_task_info_t GetTaskInfo;

static Membership *current() {
  Membership *Own =
      Depth - 1 < DeepestNesting ? &Memberships[Depth - 1] : nullptr;
  return Own && Own->In && ownSlot() ? Own : nullptr;
}

static void enterRuntime(uint64_t Time) {
  Thread &Own = ownThread();
  Own.InsideOf.store(OpenMp, Relaxed);
  Own.InsideSite.store(0, Relaxed);
  if (!Own.Since.load(Relaxed))
    Own.Since.store(Time, Relaxed);
}

static void leaveRuntime(uint64_t Time) {
  Thread &Own = ownThread();
  if (uint64_t Since = Own.Since.load(Relaxed))
    addAlone(Own.Time[OpenMp], countedPart(Since, Time - Since));
  Own.Since.store(0, Relaxed);
}

static void setBusy(Membership &Own, bool Busy, uint64_t Time) {
  if (Own.BusySince)
    Own.note().Busy += Time - Own.BusySince;
  Own.BusySince = Busy ? Time : 0;
  Busy ? leaveRuntime(Time) : enterRuntime(Time);
}

static void beginPhase(Membership &Own, uint64_t Time) {
  PhaseNote &Note = Own.note();
  Note.Began = Time;
  Note.Busy = Note.Locked = Note.LoopCount = 0;
  setBusy(Own, true, Time);
}

static void charge(Site &Place, const Team &Of, uint64_t Time,
                   uint64_t Imbalance) {
  Place.Time.fetch_add(Time, Relaxed);
  Place.TeamTime.fetch_add(Time * Of.Size, Relaxed);
  Place.Imbalance.fetch_add(Imbalance, Relaxed);
  if (Place.TeamSize.load(Relaxed) < Of.Size)
    Place.TeamSize.store(Of.Size, Relaxed);
}

/// Every thread meets the same loops in the same order.
static void sumLoops(Team &Of, uint64_t Overhead, uint64_t Waited) {
  const PhaseNote &First = Of.note(0, Of.Phase);
  for (unsigned Loop = 0; Loop < First.LoopCount; ++Loop) {
    uint64_t Longest = 0, Sum = 0;
    for (unsigned Member = 0; Member < Of.Size; ++Member) {
      const PhaseNote &Note = Of.note(Member, Of.Phase);
      uint64_t Time = Loop < Note.LoopCount ? Note.Loops[Loop].Time : 0;
      Longest = std::max(Longest, Time);
      Sum += Time;
    }
    Site &Place = *First.Loops[Loop].Place;
    Place.Calls.fetch_add(First.Loops[Loop].Instances, Relaxed);
    Place.Region.store(indexOf(*Of.Region), Relaxed);
    // The barrier is the last loop's.
    bool IsLast = Loop + 1 == First.LoopCount;
    charge(Place, Of, Longest + IsLast * Overhead, Longest - Sum / Of.Size);
    Place.Overhead.fetch_add(IsLast * Overhead, Relaxed);
    Place.BarrierWait.fetch_add(IsLast * Waited, Relaxed);
  }
}

static void sumPhase(Team &Of, uint64_t Time) {
  uint64_t Longest = 0, Sum = 0, Waited = 0, Locked = 0;
  for (unsigned Member = 0; Member < Of.Size; ++Member) {
    const PhaseNote &Note = Of.note(Member, Of.Phase);
    Longest = std::max(Longest, Note.Busy);
    Sum += Note.Busy;
    Locked += Note.Locked;
    Waited += Time - std::min(Time, Note.Began + Note.Busy);
  }
  uint64_t Length = std::max(Time - Of.PhaseBegan, Longest);
  if (countedPart(Of.PhaseBegan, Length) > Length / 2) {
    Site &Region = *Of.Region;
    charge(Region, Of, Length, Longest - Sum / Of.Size);
    Region.Overhead.fetch_add(Length - Longest, Relaxed);
    Region.BarrierWait.fetch_add(Waited, Relaxed);
    Region.LockWait.fetch_add(Locked, Relaxed);
    sumLoops(Of, Length - Longest, Waited);
  }
  Of.PhaseBegan = Time;
  ++Of.Phase;
}

static void onRegionBegin(ompt_data_t *, const ompt_frame_t *,
                          ompt_data_t *Region, unsigned Requested, int Flags,
                          const void *Caller) {
  Region->ptr = nullptr;
  if (Depth >= DeepestNesting || (Flags & ompt_parallel_league) || !ownSlot())
    return;
  Site &Place = siteAt(reinterpret_cast<uintptr_t>(Caller), "parallel", OpenMp,
                       SiteKind::Region);
  // Such is the team that waits for `target nowait`.
  if (Depth == 0 && isInOpenMpRuntime(Place))
    return;
  Team *&Own = Teams[Depth];
  if (!Own || Own->Capacity < Requested) {
    release(Own, Own ? Team::bytes(Own->Capacity) : 0);
    Own = static_cast<Team *>(allocate(Team::bytes(Requested)));
    if (!Own)
      return;
    Own->Capacity = Requested;
  }
  Own->Region = &Place;
  Own->Size = Own->Phase = 0;
  enterRuntime(Own->PhaseBegan = now());
  Region->ptr = Own;
}

static void onRegionEnd(ompt_data_t *Region, ompt_data_t *, int, const void *) {
  auto *Own = static_cast<Team *>(Region->ptr);
  if (!Own || !ownSlot())
    return;
  uint64_t Time = now();
  leaveRuntime(Time);
  if (!Own->Size)
    return;
  sumPhase(*Own, Time);
  Own->Region->Calls.fetch_add(counting(), Relaxed);
}

static void onImplicitTask(ompt_scope_endpoint_t Endpoint, ompt_data_t *Region,
                           ompt_data_t *Task, unsigned Size, unsigned Index,
                           int Flags) {
  if (Flags & ompt_task_initial)
    return;
  if (Endpoint == ompt_scope_end) {
    // A team of one has no barrier.
    if (Membership *Own = current(); Own && !Own->AtLastBarrier)
      setBusy(*Own, false, now());
    Depth -= Depth > 0;
    return;
  }
  if (++Depth > DeepestNesting)
    return;
  auto *In = Region ? static_cast<Team *>(Region->ptr) : nullptr;
  Memberships[Depth - 1] = {};
  if (!In || Size > In->Capacity)
    return;
  Membership &Own = Memberships[Depth - 1];
  Own.In = In;
  Own.Index = Index;
  if (Index == 0)
    In->Size = Size;
  Task->value = false;
  beginPhase(Own, now());
}

/// A task's value says whether it is waiting.
static void markCurrentTask(bool IsWaiting) {
  ompt_data_t *Task = nullptr;
  if (GetTaskInfo(0, nullptr, &Task, nullptr, nullptr, nullptr) == 2 && Task)
    Task->value = IsWaiting;
}

static void onWait(ompt_sync_region_t Kind, ompt_scope_endpoint_t Endpoint,
                   ompt_data_t *Region, ompt_data_t *Task, const void *) {
  Membership *Own = current();
  bool Begins = Endpoint == ompt_scope_begin;
  bool IsLast = Kind == ompt_sync_region_barrier_implicit_parallel;
  // OpenMP 5.0 has one kind for all implicit barriers, and marks the end of a
  // region's last by passing no region.
  if (!Own || (!Begins && (IsLast || !Region)))
    return;
  uint64_t Time = now();
  // For a taskgroup, LLVM's runtime passes a copy of the task's value.
  if (Kind == ompt_sync_region_taskgroup)
    markCurrentTask(Begins);
  else if (Task)
    Task->value = Begins;
  Own->AtLastBarrier |= IsLast;
  if (Begins || Kind == ompt_sync_region_taskwait ||
      Kind == ompt_sync_region_taskgroup || Kind == ompt_sync_region_reduction)
    return setBusy(*Own, !Begins, Time);
  if (Own->Index == 0)
    sumPhase(*Own->In, Time);
  ++Own->Phase;
  beginPhase(*Own, Time);
}

/// `taskwait depend` is reported as a task that begins and ends, not as a wait.
static void waitForDependences(bool Begins) {
  if (Membership *Own = current()) {
    markCurrentTask(Begins);
    setBusy(*Own, !Begins, now());
  }
}

static void onNewTask(ompt_data_t *, const ompt_frame_t *, ompt_data_t *,
                      int Flags, int, const void *) {
  if (Flags & ompt_task_taskwait)
    waitForDependences(true);
}

static void onTaskSwitch(ompt_data_t *, ompt_task_status_t Status,
                         ompt_data_t *Next) {
  if (Status == ompt_taskwait_complete)
    return waitForDependences(false);
  Membership *Own = current();
  if (Own && Next && bool(Own->BusySince) == bool(Next->value))
    setBusy(*Own, !Next->value, now());
}

static bool isSharedWork(ompt_work_t Kind) {
  return Kind == ompt_work_loop || Kind == ompt_work_sections ||
         Kind == ompt_work_workshare ||
         (Kind >= ompt_work_loop_static && Kind <= ompt_work_loop_other);
}

static void onWork(ompt_work_t Kind, ompt_scope_endpoint_t Endpoint,
                   ompt_data_t *, ompt_data_t *, uint64_t, const void *Caller) {
  Membership *Own = current();
  if (!Own || !isSharedWork(Kind))
    return;
  if (Endpoint == ompt_scope_begin) {
    // Under GCC's interface, only some threads learn where the loop is.
    Own->Loop = Caller ? &siteAt(reinterpret_cast<uintptr_t>(Caller), "loop",
                                 OpenMp, SiteKind::Loop)
                       : &siteAt(Own->In->Region->Address, "loop", OpenMp,
                                 SiteKind::Loop);
    Own->LoopBegan = now();
    return;
  }
  Site *Place = std::exchange(Own->Loop, nullptr);
  if (!Place)
    return;
  PhaseNote &Note = Own->note();
  LoopNote *End = Note.Loops + Note.LoopCount;
  LoopNote *Loop = std::find_if(
      Note.Loops, End, [&](LoopNote &Each) { return Each.Place == Place; });
  if (Loop == End) {
    if (Note.LoopCount == MostLoops)
      return;
    Note.Loops[Note.LoopCount++] = {Place, 0, 0};
  }
  Loop->Time += now() - Own->LoopBegan;
  ++Loop->Instances;
}

static void onLockWanted(ompt_mutex_t, unsigned, unsigned, ompt_wait_id_t,
                         const void *) {
  if (Membership *Own = current())
    Own->LockWanted = now();
}

static void onLockTaken(ompt_mutex_t, ompt_wait_id_t, const void *) {
  Membership *Own = current();
  if (!Own || !Own->LockWanted)
    return;
  uint64_t Since = std::exchange(Own->LockWanted, 0), Waited = now() - Since;
  Own->note().Locked += Waited;
  addAlone(ownThread().Time[OpenMp], countedPart(Since, Waited));
}

static void onThreadEnd(ompt_data_t *) {
  if (ownSlot())
    leaveRuntime(now());
}

static int initialize(ompt_function_lookup_t Lookup, int, ompt_data_t *) {
  auto Set = reinterpret_cast<ompt_set_callback_t>(Lookup("ompt_set_callback"));
  GetTaskInfo =
      reinterpret_cast<ompt_get_task_info_t>(Lookup("ompt_get_task_info"));
  auto On = [&](ompt_callbacks_t Event, auto *Handler) {
    Set(Event, reinterpret_cast<ompt_callback_t>(Handler));
  };
  On(ompt_callback_parallel_begin, onRegionBegin);
  On(ompt_callback_parallel_end, onRegionEnd);
  On(ompt_callback_implicit_task, onImplicitTask);
  On(ompt_callback_sync_region_wait, onWait);
  On(ompt_callback_task_create, onNewTask);
  On(ompt_callback_task_schedule, onTaskSwitch);
  On(ompt_callback_work, onWork);
  On(ompt_callback_mutex_acquire, onLockWanted);
  On(ompt_callback_mutex_acquired, onLockTaken);
  On(ompt_callback_thread_end, onThreadEnd);
  ownSlot()->HasOmpt = true;
  return 1;
}

/// A runtime has room for one tool, and the user's own comes first.
// NOLINTNEXTLINE(readability-identifier-naming)
AGENT_EXPORT ompt_start_tool_result_t *ompt_start_tool(unsigned Version,
                                                       const char *Runtime) {
  static ompt_start_tool_result_t Tool = {initialize, [](ompt_data_t *) {}, {}};
  if (void *Other = findHidden("ompt_start_tool"))
    if (auto *Theirs = reinterpret_cast<decltype(&ompt_start_tool)>(Other)(
            Version, Runtime))
      return Theirs;
  connect();
  const char *Listed = getenv("OMP_TOOL_LIBRARIES");
  return wants(OpenMp) && !(Listed && *Listed) && ownSlot() ? &Tool : nullptr;
}

} // namespace loopsmith::agent
