// Runs variants of a loop just before the loop itself. A variant changes no
// byte of the program's memory, so it is enough to put the registers back.
//
//   entry: save -> [guard -> restore] -> variant -> restore -> the loop
//
// A variant that loads warms the caches for whatever runs next. So each gets an
// instance of its own, in shuffled rounds, unless instances are too few.

#include "postlink/runtime/Faults.h"
#include "postlink/runtime/LoadedModule.h"
#include "postlink/runtime/Probes.h"
#include "postlink/runtime/System.h"

#include <asm/prctl.h>
#include <cerrno>
#include <initializer_list>
#include <utility>

namespace loopsmith::runtime {

using record::Outcome;

struct Trial {
  probe::Scratch Memory;
  /// Null between trials.
  const probe::Site *Entry;
  Frame Saved;
  uint64_t SavedSegment;
  /// A math function may set it.
  int Errno;
  uint16_t Queue[probe::MaxVariants + 1], Waiting, Running;
  bool IsGuarding, IsWarming, IsRehearsal, TimesOriginal;
  /// For xsave: up to AVX-512's registers.
  alignas(64) uint8_t Vectors[2688];
  Catcher Signals;
};

constexpr uint32_t VectorState = 0xe7;
constexpr uint64_t PassesPerCheck = 4096;

static void restoreState(const Visit &Now, const Trial &Current) {
  Now.State = Current.Saved;
  errno = Current.Errno;
  asm volatile("xrstor64 %0" ::"m"(Current.Vectors), "a"(VectorState), "d"(0));
}

/// A waiting signal's handler may run probes, and may never return.
static void endTrial(const Visit &Now, Trial &Current) {
  Now.Own.Doing = Current.IsRehearsal     ? Row::Nothing
                  : Current.TimesOriginal ? Row::Timing
                                          : Row::Following;
  if (Now.Subject.CountsPageFaults)
    Now.Own.EarlierPageFaults = countPageFaults();
  Now.State.Return =
      wayFrom(*std::exchange(Current.Entry, nullptr), probe::Stamped);
  systemCall(SYS_arch_prctl, ARCH_SET_GS, Current.SavedSegment);
  Now.Self.IsBusy = false;
  stopCatching(Current.Signals);
}

/// Whether a file other than the C library's defines one of the loop's math
/// functions. Only the C library's are known to be pure.
static bool hasReplacedCallee(const probe::Subject &Loop) {
  const char *Names = probe::follow(Loop.ToCallees);
  bool IsReplaced = false;
  if (*Names)
    forEachModule([&](LoadedModule Module) {
      if (const Elf64_Dyn *Own = Module.entry(DT_SONAME))
        for (const char *Known : {"libm.so.6", "libmvec.so.1", "libc.so.6"})
          if (!strcmp(Module.table<char>(DT_STRTAB) + Own->d_un.d_val, Known))
            return;
      for (const char *Name = Names; *Name; Name += strlen(Name) + 1)
        IsReplaced |= Module.definition(Name) != nullptr;
    });
  return IsReplaced;
}

static void maskFloatExceptions(bool Flushes) {
  constexpr uint32_t AllMasked = 0x1f80, FlushToZero = 0x8040;
  uint32_t Control = 0;
  asm volatile("stmxcsr %0" : "=m"(Control));
  Control |= AllMasked | (Flushes ? FlushToZero : 0);
  asm volatile("ldmxcsr %0" ::"m"(Control));
}

static void runNext(const Visit &Now, Trial &Current) {
  // About 1.23 as a double, and 1.9 as two floats.
  constexpr uint64_t Ordinary = 0x3ff3c0ca3ff3c0ca;
  if (!Current.Waiting)
    return endTrial(Now, Current);
  for (uint64_t &Word : Current.Memory.Loaded)
    Word = Ordinary;
  for (uint64_t &Word : Current.Memory.Stored)
    Word = Ordinary;
  Current.Running = Current.Queue[--Current.Waiting];
  maskFloatExceptions(Now.Subject.Flushing >> Current.Running & 1);
  Now.State.Return =
      wayFrom(*Current.Entry, probe::FirstVariant + Current.Running);
}

static void runGuard(const Visit &Now, Trial &Current) {
  for (auto &Bounds : Current.Memory.Bounds)
    Bounds = {~uint64_t(0), 0};
  Current.Memory.Fuel = PassesPerCheck;
  maskFloatExceptions(false);
  Now.goOn(probe::Guarded);
}

static bool regionsOverlap(const probe::Subject &Loop, const Trial &Current) {
  const auto *Regions = reinterpret_cast<const probe::Region *>(&Loop + 1);
  for (unsigned A = 0; A < Loop.Regions; ++A)
    for (unsigned B = 0; Regions[A].Steers && B < Loop.Regions; ++B)
      if (Regions[B].Stores && Regions[A].Group != Regions[B].Group &&
          Current.Memory.Bounds[A].Lowest <
              Current.Memory.Bounds[B].Highest + Regions[B].Bytes &&
          Current.Memory.Bounds[B].Lowest <
              Current.Memory.Bounds[A].Highest + Regions[A].Bytes)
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
static void chooseVariants(const Visit &Now, Trial &Current) {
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

/// Takes the variants that have a bit in \p Which out of the queue.
static void dropVariants(const Visit &Now, Trial &Current, uint32_t Which,
                         Outcome Result) {
  unsigned Kept = 0;
  for (unsigned Index = 0; Index < Current.Waiting; ++Index) {
    uint16_t Variant = Current.Queue[Index];
    if (!(Which >> Variant & 1))
      Current.Queue[Kept++] = Variant;
    else if (!Current.IsRehearsal)
      saveTiming(Now, Variant, record::UnknownTrips, Result);
  }
  Current.Waiting = Kept;
  Current.IsWarming = Current.IsWarming && !(Which >> Now.Subject.WarmUp & 1);
}

void beginTrial(const Visit &Now) {
  if (!Now.Self.Sandbox)
    Now.Self.Sandbox = reinterpret_cast<Trial *>(mapMemory(sizeof(Trial)));
  // The handler of a fault that was sent may have interrupted a variant.
  if (!Now.Self.Sandbox || Now.Self.Sandbox->Entry)
    return;
  Trial &Current = *Now.Self.Sandbox;
  const probe::Subject &Loop = Now.Subject;
  Current.Signals.Begin = probe::follow(Loop.ToVariants);
  Current.Signals.Rescue = probe::follow(Loop.ToBail);
  Current.Signals.StackPointer = Now.State.Registers[StackPointer];
  if (!startCatching(Current.Signals))
    return;
  if (systemCall(SYS_arch_prctl, ARCH_GET_GS, &Current.SavedSegment) != 0 ||
      systemCall(SYS_arch_prctl, ARCH_SET_GS, &Current.Memory) != 0)
    return stopCatching(Current.Signals);
  chooseVariants(Now, Current);
  Current.Entry = &Now.Site;
  Current.Saved = Now.State;
  Current.Errno = errno;
  asm volatile("xsave64 %0" : "+m"(Current.Vectors) : "a"(VectorState), "d"(0));
  Now.Own.Doing = Row::Trying;
  if (hasReplacedCallee(Loop))
    dropVariants(Now, Current, UINT32_MAX, Outcome::Replaced);
  restoreState(Now, Current);
  Current.IsGuarding = false;
  for (unsigned Index = 0; Index < Current.Waiting; ++Index)
    Current.IsGuarding |= Loop.Guarded >> Current.Queue[Index] & 1;
  if (Current.IsGuarding)
    runGuard(Now, Current);
  else
    runNext(Now, Current);
}

void continueTrial(const Visit &Now) {
  Trial &Current = *Now.Self.Sandbox;
  Outcome Result = std::exchange(Current.Signals.Caught, Outcome::Done);
  if (Now.Site.What == probe::Event::Bail && Result == Outcome::Done)
    Result = Outcome::Call;
  if (Current.IsGuarding && regionsOverlap(Now.Subject, Current))
    Result = Outcome::Overlap;
  if (Now.Site.What == probe::Event::Check && Result == Outcome::Done) {
    Current.Memory.Fuel = PassesPerCheck;
    return;
  }
  bool HasTrips = Result == Outcome::Done && Now.Subject.Counter != probe::None;
  if (Current.IsGuarding && Result != Outcome::Done)
    dropVariants(Now, Current, Now.Subject.Guarded, Result);
  else if (!Current.IsGuarding && Current.IsWarming)
    Current.IsWarming = false;
  else if (!Current.IsGuarding && !Current.IsRehearsal)
    saveTiming(Now, Current.Running,
               HasTrips ? tripsAtExit(Now) : record::UnknownTrips, Result);
  if (Result == Outcome::Signal)
    dropVariants(Now, Current, UINT32_MAX, Result);
  Current.IsGuarding = false;
  restoreState(Now, Current);
  runNext(Now, Current);
}

} // namespace loopsmith::runtime
