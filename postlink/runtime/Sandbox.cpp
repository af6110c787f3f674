// Runs variants of a loop just before the loop itself. A variant changes no
// byte of the program's memory, so it is enough to put the registers back.
//
//   entry: save -> [guard -> restore] -> variant -> restore -> the loop
//
// A variant that loads warms the caches for whatever runs next. So each gets an
// instance of its own, in shuffled rounds, unless instances are too few.

#include "postlink/runtime/Faults.h"
#include "postlink/runtime/Probes.h"
#include "postlink/runtime/System.h"

#include <cerrno>

namespace loopsmith::runtime {

using record::Outcome;

namespace {

struct Trial {
  /// Null between trials.
  const probe::Site *Entry;
  Frame Saved;
  /// A math function may set it.
  int Errno;
  uint16_t Queue[probe::MaxVariants + 1], Waiting, Running;
  bool IsGuarding, IsWarming, IsRehearsal, TimesOriginal;
  /// For xsave: up to AVX-512's registers.
  alignas(64) uint8_t Vectors[2688];
};

} // namespace

[[gnu::tls_model("initial-exec")]] static thread_local probe::Scratch Memory;
[[gnu::tls_model("initial-exec")]] static thread_local Trial Current;

constexpr uint32_t VectorState = 0xe7;
constexpr uint64_t PassesPerCheck = 4096;

int32_t scratchOffset() {
  return reinterpret_cast<intptr_t>(&Memory) -
         reinterpret_cast<intptr_t>(__builtin_thread_pointer());
}

static void maskFloatExceptions(bool Flushes) {
  constexpr uint32_t AllMasked = 0x1f80, FlushToZero = 0x8040;
  uint32_t Control = 0;
  asm volatile("stmxcsr %0" : "=m"(Control));
  Control |= AllMasked | (Flushes ? FlushToZero : 0);
  asm volatile("ldmxcsr %0" ::"m"(Control));
}

static void runNext(const Visit &Now) {
  // About 1.23 as a double, and 1.9 as two floats.
  constexpr uint64_t Ordinary = 0x3ff3c0ca3ff3c0ca;
  const probe::Site &Entry = *Current.Entry;
  if (!Current.Waiting) {
    stopCatching();
    Current.Entry = nullptr;
    Now.Own.Doing = Current.IsRehearsal     ? Row::Nothing
                    : Current.TimesOriginal ? Row::Timing
                                            : Row::Following;
    if (Now.Subject.CountsPageFaults)
      Now.Own.EarlierPageFaults = countPageFaults();
    Now.State.Return = wayFrom(Entry, probe::Stamped);
    return;
  }
  for (uint64_t &Word : Memory.Loaded)
    Word = Ordinary;
  for (uint64_t &Word : Memory.Stored)
    Word = Ordinary;
  Current.Running = Current.Queue[--Current.Waiting];
  maskFloatExceptions(Now.Subject.Flushing >> Current.Running & 1);
  Now.State.Return = wayFrom(Entry, probe::FirstVariant + Current.Running);
}

static void runGuard(const Visit &Now) {
  for (auto &Bounds : Memory.Bounds)
    Bounds = {~uint64_t(0), 0};
  Memory.Fuel = PassesPerCheck;
  maskFloatExceptions(false);
  Now.goOn(probe::Guarded);
}

static bool regionsOverlap(const probe::Subject &Loop) {
  const auto *Regions = reinterpret_cast<const probe::Region *>(&Loop + 1);
  for (unsigned A = 0; A < Loop.Regions; ++A)
    for (unsigned B = 0; Regions[A].Steers && B < Loop.Regions; ++B)
      if (Regions[B].Stores && Regions[A].Group != Regions[B].Group &&
          Memory.Bounds[A].Lowest <
              Memory.Bounds[B].Highest + Regions[B].Bytes &&
          Memory.Bounds[B].Lowest < Memory.Bounds[A].Highest + Regions[A].Bytes)
        return true;
  return false;
}

/// The original comes once for every four variants, to be near each of them.
static void shuffleRound(const Visit &Now) {
  Row &Own = Now.Own;
  unsigned Variants = Now.Subject.Variants;
  Own.Waiting = Now.Subject.Together ? 1 : Variants + 1 + Variants / 4;
  for (unsigned Index = 0; Index < Own.Waiting; ++Index) {
    unsigned Other = randomBelow(Now.Self, Index + 1);
    Own.Order[Index] = Own.Order[Other];
    Own.Order[Other] = Index < Variants ? Index : record::Original;
  }
  ++Own.Round;
}

/// Fills the queue, and says when the next trial is.
static void chooseVariants(const Visit &Now) {
  constexpr uint64_t RehearsedInterval = 8, Never = uint64_t(1) << 62;
  const probe::Subject &Loop = Now.Subject;
  Row &Own = Now.Own;
  if (!Own.Waiting)
    shuffleRound(Now);
  uint16_t Chosen = Own.Order[Own.Waiting - 1];
  Current.TimesOriginal = Loop.Together || Chosen == record::Original;
  Current.Waiting = 0;
  for (uint16_t Variant = Loop.Variants; Variant--;)
    if (Loop.Together || Variant == Chosen)
      Current.Queue[Current.Waiting++] = Variant;
  Current.IsWarming = Loop.WarmUp != probe::None;
  if (Current.IsWarming)
    Current.Queue[Current.Waiting++] = Loop.WarmUp;

  Current.IsRehearsal = Own.Rehearsals;
  if (Current.IsRehearsal) {
    --Own.Rehearsals;
    return rearm(Own, 0);
  }
  beginSample(Now);
  Own.Rehearsals = Loop.Interval >= RehearsedInterval && !Loop.Together ? 2 : 0;
  bool IsLast = --Own.Waiting == 0 && Own.Round >= Loop.Rounds;
  rearm(Own,
        IsLast ? Never
               : randomBelow(Now.Self,
                             2 * uint64_t(Loop.Interval - Own.Rehearsals) - 1));
}

void beginTrial(const Visit &Now) {
  // A signal handler has interrupted a variant.
  if (Current.Entry)
    return;
  const probe::Subject &Loop = Now.Subject;
  chooseVariants(Now);
  Current.Entry = &Now.Site;
  Current.Saved = Now.State;
  Current.Errno = errno;
  asm volatile("xsave64 %0" : "+m"(Current.Vectors) : "a"(VectorState), "d"(0));
  Now.Own.Doing = Row::Trying;
  startCatching(probe::follow(Loop.ToVariants), probe::follow(Loop.ToBail));
  Current.IsGuarding = false;
  for (unsigned Index = 0; Index < Current.Waiting; ++Index)
    Current.IsGuarding |= Loop.Guarded >> Current.Queue[Index] & 1;
  if (Current.IsGuarding)
    runGuard(Now);
  else
    runNext(Now);
}

static void dropGuarded(const Visit &Now, Outcome Result) {
  unsigned Kept = 0;
  for (unsigned Index = 0; Index < Current.Waiting; ++Index) {
    uint16_t Variant = Current.Queue[Index];
    if (!(Now.Subject.Guarded >> Variant & 1))
      Current.Queue[Kept++] = Variant;
    else if (!Current.IsRehearsal)
      saveTiming(Now, Variant, record::UnknownTrips, Result);
  }
  Current.Waiting = Kept;
  Current.IsWarming =
      Current.IsWarming && !(Now.Subject.Guarded >> Now.Subject.WarmUp & 1);
}

void continueTrial(const Visit &Now) {
  Outcome Result = Outcome::Done;
  if (Now.Site.What == probe::Event::Bail)
    Result = takeFault() ? Outcome::Fault : Outcome::Call;
  if (Current.IsGuarding && regionsOverlap(Now.Subject))
    Result = Outcome::Overlap;
  if (Now.Site.What == probe::Event::Check && Result == Outcome::Done) {
    Memory.Fuel = PassesPerCheck;
    return;
  }
  bool HasTrips = Result == Outcome::Done && Now.Subject.Counter != probe::None;
  if (Current.IsGuarding && Result != Outcome::Done)
    dropGuarded(Now, Result);
  else if (!Current.IsGuarding && Current.IsWarming)
    Current.IsWarming = false;
  else if (!Current.IsGuarding && !Current.IsRehearsal)
    saveTiming(Now, Current.Running,
               HasTrips ? tripsAtExit(Now) : record::UnknownTrips, Result);
  Current.IsGuarding = false;
  Now.State = Current.Saved;
  errno = Current.Errno;
  asm volatile("xrstor64 %0" ::"m"(Current.Vectors), "a"(VectorState), "d"(0));
  runNext(Now);
}

} // namespace loopsmith::runtime
