// The runtime's inner interfaces. It is built twice: to be preloaded (Loader,
// Sandbox) and to be copied into a file (Embedded).
//
// All but Loader.cpp is compiled for general registers only, and calls a
// library only between a variant's save and restore. So a probe need not save
// vector state.

#ifndef LOOPSMITH_POSTLINK_RUNTIME_PROBES_H
#define LOOPSMITH_POSTLINK_RUNTIME_PROBES_H

#include "postlink/runtime/ProbeFormat.h"

#pragma GCC visibility push(hidden)

namespace loopsmith::runtime {

/// The program's state at a site, as the handler's stub pushed it.
struct Frame {
  uint64_t Registers[16], Flags;
  const char *Return;

  uint64_t valueOf(uint8_t Register) const {
    return Register == probe::None ? 0 : Registers[Register];
  }
};
inline constexpr uint8_t StackPointer = 4;

/// An instance that waits for a recursive one.
struct Suspended {
  uint64_t Open, Start;
};

struct Row : record::Counts {
  Suspended *Stack;
  uint32_t Depth;
  /// What is being done with the outermost open instance.
  enum : uint8_t { Nothing, Watching, Trying, Timing, Following } Doing;
  /// Further instances that go the sample's way before one is kept, so that
  /// the probes' own branches are predicted.
  uint8_t Rehearsals;
  uint64_t Samples, Instance, Weight, Caller, SkippedTrips, EarlierPageFaults;

  record::Watch *Watch;
  uint64_t Path;
  int64_t WatchEvents;

  /// The variants of this round, and how many of them are still to run.
  uint16_t Order[2 * probe::MaxVariants], Waiting, Round;
};

struct Trial;

/// A child process finds it zeroed.
struct Thread {
  char *Next, *End;
  uint64_t Born, Random, LastCalibration;
  /// Null until it runs a variant. Thread-local storage would be taken from
  /// every thread's stack.
  Trial *Sandbox;
  uint32_t Chunks;
  /// The handler is running, so a signal has brought us here.
  bool IsBusy;
  alignas(probe::FirstRow) Row *Rows[1];
};

inline constexpr unsigned ThreadSlots = 4096;

struct Process {
  /// A hash table from thread pointers to their tables.
  uint64_t Keys[ThreadSlots];
  Thread *Threads[ThreadSlots];
  uint32_t HasThreadPointer, ThreadCount, IsConfigured, IsLost;
  /// Empty if nothing is to be recorded.
  char Folder[3800];
};

/// One visit to the handler.
struct Visit {
  Frame &State;
  const probe::Site &Site;
  const probe::Subject &Subject;
  Thread &Self;
  Row &Own;

  void goOn(unsigned Way) const;
};

// Probes.cpp

/// Not a function: it is called as ProbeFormat.h says.
extern "C" void loopsmithHandler();
const char *wayFrom(const probe::Site &Site, unsigned Way);
/// The trips of the instance that leaves.
uint64_t tripsAtExit(const Visit &Now);

// Store.cpp

/// Null if the thread cannot have a table.
Thread *ownThread();
/// Zeroed but for its header; null if there is no memory.
record::Record *append(Thread &Self, record::Kind What, uint32_t Size,
                       uint64_t Probe);
/// Leaves word that the records are incomplete.
void markLost();

// Observe.cpp

uint64_t randomBelow(Thread &Self, uint64_t Bound);
/// Has the runtime see an entry again after \p Skipped others.
void rearm(Row &Own, uint64_t Skipped);
/// Notes the instance's number and caller.
void beginSample(const Visit &Now);
void saveTiming(const Visit &Now, uint16_t Variant, uint64_t Trips,
                record::Outcome Result = record::Outcome::Done);
/// These two return a probe::Way.
unsigned sampleInstance(const Visit &Now);
unsigned watchEvent(const Visit &Now);
void endSample(const Visit &Now, uint64_t Trips);
void sampleArguments(const Visit &Now);

// Loader.cpp and Sandbox.cpp, or else Embedded.cpp

Process &processState();
/// In the preloaded runtime, only its Id and ProbeCount mean anything.
const probe::Embedding &embedding();
void rememberThread(Thread &Self);
/// Both choose where the program goes on.
void beginTrial(const Visit &Now);
void continueTrial(const Visit &Now);

} // namespace loopsmith::runtime

#pragma GCC visibility pop

#endif
