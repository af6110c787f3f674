// Chooses the instances to look at closely, and records what they do.
//
// The first 128 instances are all sampled. From then on the random interval
// grows with their number, so that the cost grows with its logarithm. A sample
// is timed, or else runs in the watched copy, which reports each block and
// address. Watching is slow, so it has a budget of events; where that runs out,
// the rest of the instance is timed.

#include "postlink/runtime/Probes.h"
#include "postlink/runtime/System.h"

#include <ctime>
#include <sys/uio.h>

namespace loopsmith::runtime {

constexpr int64_t EventsPerWatch = 1 << 13, EventsPerSample = 64;

template <typename T>
static T *appendSample(const Visit &Now, record::Kind What,
                       uint32_t Size = sizeof(T)) {
  auto *New = static_cast<T *>(append(Now.Self, What, Size, Now.Subject.Index));
  if (New) {
    New->Instance = Now.Own.Instance;
    New->Weight = Now.Own.Weight;
  }
  return New;
}

uint64_t randomBelow(Thread &Self, uint64_t Bound) {
  // Knuth's linear congruential generator for MMIX.
  Self.Random = Self.Random * 6364136223846793005 + 1442695040888963407;
  return __uint128_t(Self.Random) * Bound >> 64;
}

void rearm(Row &Own, uint64_t Skipped) {
  Own.Armed += Skipped - Own.Countdown;
  Own.Countdown = Skipped;
}

/// Ticks run at a fixed rate, and the core's cycles do not.
static void calibrate(Thread &Self) {
  constexpr uint64_t Period = 1 << 25, Tries = 3, AddsPerPass = 64;
  if (Self.LastCalibration && readTicks() - Self.LastCalibration < Period)
    return;
  auto *Clock = static_cast<record::Clock *>(
      append(Self, record::Kind::Clock, sizeof(record::Clock), 0));
  if (!Clock)
    return;
  for (unsigned Try = 0; Try < Tries; ++Try) {
    uint64_t Empty = 0, Sum = 0, One = 1;
    for (unsigned Probe = 0; Probe < record::ProbeTries; ++Probe) {
      uint64_t Began = readTicks();
      Empty += readTicks() - Began;
    }
    uint64_t Began = readTicks();
    for (unsigned Pass = 0; Pass < record::ChainCycles / AddsPerPass; ++Pass)
      asm volatile(".rept %c2; add %1, %0; .endr"
                   : "+r"(Sum)
                   : "r"(One), "i"(AddsPerPass));
    uint64_t Chain = readTicks() - Began;
    if (!Try || Empty < Clock->ProbeTicks)
      Clock->ProbeTicks = Empty;
    if (!Try || Chain < Clock->ChainTicks)
      Clock->ChainTicks = Chain;
  }
  timespec Now = {};
  systemCall(SYS_clock_gettime, CLOCK_MONOTONIC, &Now);
  Clock->Nanoseconds = Now.tv_sec * 1000000000 + Now.tv_nsec;
  Self.LastCalibration = Clock->Ticks = readTicks();
}

static uint64_t findCaller(const Visit &Now) {
  constexpr uint64_t LargestFrame = 1 << 26;
  const probe::Subject &Loop = Now.Subject;
  uint64_t Slot = Now.State.valueOf(Loop.FrameRegister) + Loop.FrameOffset;
  if (Loop.FrameRegister == probe::None ||
      Slot - Now.State.Registers[StackPointer] > LargestFrame)
    return 0;
  return *reinterpret_cast<const uint64_t *>(Slot) -
         reinterpret_cast<uint64_t>(probe::follow(Loop.ToModule));
}

void beginSample(const Visit &Now) {
  Row &Own = Now.Own;
  uint64_t Entered = Own.Armed - Own.Countdown;
  Own.Weight = Entered - Own.Instance;
  Own.Instance = Entered;
  Own.Caller = findCaller(Now);
  Own.SkippedTrips = 0;
  ++Own.Samples;
}

/// Returns the mean interval.
static uint64_t scheduleNext(const Visit &Now) {
  constexpr uint64_t SamplesPerStep = 128, Never = uint64_t(1) << 62;
  uint64_t Interval = 1 + Now.Own.Instance / SamplesPerStep;
  rearm(Now.Own, processState().Folder[0]
                     ? randomBelow(Now.Self, 2 * Interval - 1)
                     : Never);
  return Interval;
}

static bool beginWatch(const Visit &Now) {
  constexpr uint64_t SamplesPerWatch = 8;
  Row &Own = Now.Own;
  Own.WatchEvents -= EventsPerSample;
  if (!Now.Subject.IsWatched || Own.WatchEvents > 0 ||
      (Own.Samples > 1 && randomBelow(Now.Self, SamplesPerWatch)))
    return false;
  Own.Watch = appendSample<record::Watch>(
      Now, record::Kind::Watch,
      sizeof(record::Watch) +
          Now.Subject.Streams * sizeof(record::WatchedStream));
  Own.WatchEvents = Own.Path = 0;
  return Own.Watch;
}

unsigned sampleInstance(const Visit &Now) {
  constexpr uint64_t RehearsedInterval = 8;
  Row &Own = Now.Own;
  Own.Watch = nullptr;
  calibrate(Now.Self);
  if (Own.Rehearsals) {
    --Own.Rehearsals;
    rearm(Own, 0);
    return probe::Stamped;
  }
  beginSample(Now);
  Own.Rehearsals = scheduleNext(Now) >= RehearsedInterval ? 2 : 0;
  Own.Doing = beginWatch(Now) ? Row::Watching : Row::Timing;
  return Own.Watch ? probe::Watched : probe::Stamped;
}

static void endPath(Row &Own) {
  for (auto &Path : Own.Watch->Paths)
    if (Own.Path && (!Path.Count || Path.Blocks == Own.Path)) {
      Path.Blocks = Own.Path;
      ++Path.Count;
      break;
    }
  Own.Path = 0;
}

/// The stride is found by Boyer and Moore's majority vote.
static void noteAccess(record::WatchedStream &Stream, uint64_t Address) {
  int64_t Step = Address - Stream.Last;
  Stream.Last = Address;
  if (!Stream.Accesses || Address < Stream.Lowest)
    Stream.Lowest = Address;
  if (Address > Stream.Highest)
    Stream.Highest = Address;
  if (!Stream.Accesses++)
    return;
  if (!Stream.Lead && Step != Stream.Stride) {
    Stream.Stride = Step;
    Stream.Regular = 0;
  }
  Stream.Regular += Step == Stream.Stride;
  Stream.Lead += Step == Stream.Stride ? 1 : -1;
}

unsigned watchEvent(const Visit &Now) {
  Row &Own = Now.Own;
  const probe::Site &Site = Now.Site;
  if (Own.Doing != Row::Watching)
    return Site.What == probe::Event::Pass ? probe::Stamped : probe::Plain;
  ++Own.WatchEvents;
  if (Site.What == probe::Event::Access) {
    noteAccess(
        reinterpret_cast<record::WatchedStream *>(Own.Watch + 1)[Site.Number],
        Now.State.valueOf(Site.Base) +
            Now.State.valueOf(Site.Index) * Site.Scale + Site.Offset);
    return probe::Plain;
  }
  if (Site.What == probe::Event::Pass) {
    endPath(Own);
    if (Own.WatchEvents > EventsPerWatch) {
      Own.SkippedTrips = Own.Watch->Passes;
      Own.Doing = Row::Timing;
      return probe::Stamped;
    }
    ++Own.Watch->Passes;
  }
  Own.Path |= uint64_t(1) << Site.Number;
  return probe::Plain;
}

void saveTiming(const Visit &Now, uint16_t Variant, uint64_t Trips,
                record::Outcome Result) {
  uint32_t PageFaults =
      Now.Subject.CountsPageFaults && Variant == record::Original
          ? countPageFaults() - Now.Own.EarlierPageFaults
          : 0;
  calibrate(Now.Self);
  auto *New = appendSample<record::Timing>(Now, record::Kind::Timing);
  if (!New)
    return;
  New->Began = Now.Own.Began;
  New->Ticks = Now.Own.Ended - Now.Own.Began;
  New->Trips = Trips;
  New->SkippedTrips = Now.Own.SkippedTrips;
  New->Caller = Now.Own.Caller;
  New->Variant = Variant;
  New->Result = Result;
  New->PageFaults = PageFaults;
}

void endSample(const Visit &Now, uint64_t Trips) {
  Row &Own = Now.Own;
  if (Own.Watch) {
    if (Own.Watch->Passes <= Trips)
      endPath(Own);
    Own.Watch->Trips = Trips;
  }
  if (Own.Doing != Row::Watching)
    saveTiming(Now,
               Own.Doing == Row::Timing ? record::Original : record::Untimed,
               Trips);
}

/// The kernel reads what an argument points to, as it may point nowhere.
void sampleArguments(const Visit &Now) {
  beginSample(Now);
  scheduleNext(Now);
  auto *New = appendSample<record::Arguments>(Now, record::Kind::Arguments);
  for (unsigned Index = 0; New && Index < record::MaxArguments; ++Index) {
    uint64_t Value = Now.State.valueOf(Now.Subject.ArgumentRegisters[Index]);
    size_t Bytes = Now.Subject.ArgumentBytes[Index];
    iovec To = {&New->Values[Index], Bytes},
          From = {reinterpret_cast<void *>(Value), Bytes};
    if (!Bytes)
      New->Values[Index] = Value;
    else if (systemCall(SYS_process_vm_readv, systemCall(SYS_getpid), &To, 1,
                        &From, 1, 0) != long(Bytes))
      continue;
    New->Known |= 1 << Index;
  }
}

} // namespace loopsmith::runtime
