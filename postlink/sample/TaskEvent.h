// What is learnt about a running program, free of its source's wire format.

#ifndef LOOPSMITH_POSTLINK_SAMPLE_TASKEVENT_H
#define LOOPSMITH_POSTLINK_SAMPLE_TASKEVENT_H

#include "postlink/image/CallFrames.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <string>

namespace loopsmith {

/// A thread's registers, and its stack from the stack pointer up.
struct StackCopy {
  decltype(FrameState::Registers) Registers;
  std::string Bytes;
  /// The number of the system call that it is blocked in.
  std::optional<long> Call;
};

struct TaskEvent {
  /// Counted is a sample of an event other than time.
  enum { Sample, Counted, Sleep, Map, Fork, Exec, Exit, Lost } Kind = Sample;
  /// In nanoseconds of the monotonic clock.
  uint64_t Time = 0;
  int Process = 0, Thread = 0;
  /// Fork: the process that forked, which is Process itself for a new thread.
  int Parent = 0;
  /// Sample: the CPU. Counted: the index of the event.
  unsigned Index = 0;
  /// Sample: it counts only if the run ends before the rate is lowered.
  bool IsEarly = false;
  /// Sample, Counted: the instruction. Map: the region's start.
  uint64_t Address = 0;
  /// How many samples, events or records it stands for. Sleep: nanoseconds.
  /// Map: the region's bytes.
  uint64_t Size = 1;
  /// Map: the region's place in the file.
  uint64_t Offset = 0;
  /// Map: as in MappedFile.
  uint64_t Modified = 0;
  /// Map: the file. Exec: the program.
  std::string Name;
  /// Sample, Sleep; it may be null.
  std::shared_ptr<const StackCopy> Stack;
};

using EventSink = llvm::function_ref<void(TaskEvent)>;

} // namespace loopsmith

#endif
