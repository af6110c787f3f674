// The OpenSHMEM functions that the agent stands in for: remote accesses, which
// are counted by size, and synchronization, which is traced like MPI's.

#include "postlink/agent/Table.h"
#include "postlink/agent/Trace.h"
#include "postlink/agent/Wrappers.h"

namespace loopsmith::agent {

static bool isMeasured() { return !Self.InRuntime && wants(Pgas) && ownSlot(); }

/// Runs \p Real, and then \p After on its RuntimeCall.
template <typename Body, typename Epilogue>
static auto timeCall(Site &Place, bool IsBrief, Body Real, Epilogue After) {
  struct Ending {
    RuntimeCall Timed;
    Epilogue &After;
    ~Ending() {
      Timed.stop();
      After(Timed);
    }
  } End = {RuntimeCall(Place, IsBrief), After};
  return Real();
}

template <typename Body>
static auto access(const char *Name, uintptr_t Caller, uint64_t Bytes,
                   Body Real) {
  constexpr uint64_t AlwaysTimedCalls = 1000;
  if (!isMeasured())
    return Real();
  Site &Place = siteAt(Caller, Name, Pgas, SiteKind::RemoteAccess);
  addBytes(Place, Bytes);
  return timeCall(Place,
                  Place.SmallCalls.load(Relaxed) > AlwaysTimedCalls &&
                      Bytes <= SmallAccessBytes,
                  Real, [](RuntimeCall &) {});
}

namespace {

enum class Does { Timed, Init, Finalize, Barrier, Reduce, Broadcast };

/// The processing elements that take part; all of them if Size is 0.
struct ActiveSet {
  int Start = 0, LogStride = 0, Size = 0, Root = 0;
};

} // namespace

static void trace(const RuntimeCall &Timed, Does What, ActiveSet Set) {
  static std::atomic<void *> OwnRank, RankCount;
  static int Rank, Size;
  if (What == Does::Timed)
    return;
  TraceWriter Trace(Timed);
  if (What == Does::Finalize)
    return Trace.leaveJob();
  if (!Size) {
    Rank = hidden<int()>(OwnRank, "shmem_my_pe")();
    Size = hidden<int()>(RankCount, "shmem_n_pes")();
  }
  if (What == Does::Init)
    return Trace.joinJob(Rank, Size);
  if (!Set.Size)
    Set.Size = Size;
  uint64_t Name = mix(mix(mix(3, Set.Start), Set.LogStride), Set.Size);
  Trace.complete(Trace.begin({What == Does::Broadcast ? EventKind::FromRoot
                              : What == Does::Reduce  ? EventKind::AllToAll
                                                      : EventKind::PgasBarrier,
                              Name, (Rank - Set.Start) >> Set.LogStride,
                              Set.Root, Set.Size}));
}

template <typename Body>
static auto synchronize(const char *Name, uintptr_t Caller, Does What,
                        ActiveSet Set, Body Real) {
  if (!isMeasured())
    return Real();
  return timeCall(siteAt(Caller, Name, Pgas, SiteKind::Call), false, Real,
                  [&](RuntimeCall &Timed) { trace(Timed, What, Set); });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists.
#define LIST(...) __VA_ARGS__
#define REAL(Name, Arguments)                                                  \
  [&] {                                                                        \
    return reinterpret_cast<decltype(&Name)>(WRAPPED(Name))(LIST Arguments);   \
  }

#define ACCESS_ENTRY(Result, Name, Parameters, Arguments, Bytes)               \
  WRAPPER(Pgas, Result, Name, LIST Parameters) {                               \
    return access(#Name, CALLER, Bytes, REAL(Name, Arguments));                \
  }
/// An access, and its form that takes a context.
#define ACCESS(Result, Name, Parameters, Arguments, Bytes)                     \
  ACCESS_ENTRY(Result, shmem_##Name, Parameters, Arguments, Bytes)             \
  ACCESS_ENTRY(Result, shmem_ctx_##Name, (Word Context, LIST Parameters),      \
               (Context, LIST Arguments), Bytes)

#define BLOCK(Name, Size)                                                      \
  ACCESS(void, Name, (Word To, Word From, size_t Count, int Peer),             \
         (To, From, Count, Peer), Count *Size)
#define STRIDED(Name, Size)                                                    \
  ACCESS(void, Name,                                                           \
         (Word To, Word From, Word ToStep, Word FromStep, size_t Count,        \
          int Peer),                                                           \
         (To, From, ToStep, FromStep, Count, Peer), Count *Size)
#define READ(Result, Name, Type)                                               \
  ACCESS(Result, Name, (Word At, int Peer), (At, Peer), sizeof(Type))
#define WRITE(Result, Name, Type)                                              \
  ACCESS(Result, Name, (Word At, Type Value, int Peer), (At, Value, Peer),     \
         sizeof(Type))

#define SIZED(Suffix, Size)                                                    \
  BLOCK(put##Suffix, Size)                                                     \
  BLOCK(get##Suffix, Size)                                                     \
  BLOCK(put##Suffix##_nbi, Size)                                               \
  BLOCK(get##Suffix##_nbi, Size)
#define TYPED(Name, Type)                                                      \
  BLOCK(Name##_put, sizeof(Type))                                              \
  BLOCK(Name##_get, sizeof(Type))                                              \
  BLOCK(Name##_put_nbi, sizeof(Type))                                          \
  BLOCK(Name##_get_nbi, sizeof(Type))                                          \
  STRIDED(Name##_iput, sizeof(Type))                                           \
  STRIDED(Name##_iget, sizeof(Type))                                           \
  READ(Type, Name##_g, Type)                                                   \
  WRITE(void, Name##_p, Type)
#define ATOMIC(Name, Type)                                                     \
  WRITE(void, Name##_atomic_add, Type)                                         \
  WRITE(Type, Name##_atomic_fetch_add, Type)                                   \
  READ(void, Name##_atomic_inc, Type)                                          \
  READ(Type, Name##_atomic_fetch_inc, Type)                                    \
  READ(Type, Name##_atomic_fetch, Type)                                        \
  WRITE(void, Name##_atomic_set, Type)                                         \
  WRITE(Type, Name##_atomic_swap, Type)

/// For functions whose arguments are at most eight integers or pointers.
#define CALL(Name, What, ...)                                                  \
  WRAPPER(Pgas, Word, Name, Word A, Word B, Word C, Word D, Word E, Word F,    \
          Word G, Word H) {                                                    \
    return synchronize(#Name, CALLER, Does::What, {__VA_ARGS__},               \
                       REAL(Name, (A, B, C, D, E, F, G, H)));                  \
  }
#define REDUCE(Name) CALL(shmem_##Name, Reduce, int(D), int(E), int(F))
#define REDUCTIONS(Type)                                                       \
  REDUCE(Type##_sum_to_all)                                                    \
  REDUCE(Type##_prod_to_all)                                                   \
  REDUCE(Type##_min_to_all)                                                    \
  REDUCE(Type##_max_to_all)
#define COLLECTIVES(Bits)                                                      \
  REDUCE(collect##Bits)                                                        \
  REDUCE(fcollect##Bits)                                                       \
  REDUCE(alltoall##Bits)                                                       \
  CALL(shmem_broadcast##Bits, Broadcast, int(E), int(F), int(G), int(D))
// NOLINTEND(bugprone-macro-parentheses)

#include "postlink/agent/ShmemCalls.def"

} // namespace loopsmith::agent
