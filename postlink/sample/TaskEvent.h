// What the kernel tells about a running program, free of its wire format.

#ifndef LOOPSMITH_POSTLINK_SAMPLE_TASKEVENT_H
#define LOOPSMITH_POSTLINK_SAMPLE_TASKEVENT_H

#include <cstdint>
#include <string>

namespace loopsmith {

struct TaskEvent {
  enum { Sample, Map, Fork, Exec, Lost } Kind = Sample;
  uint64_t Time = 0;
  int Process = 0, Thread = 0;
  /// Fork: the process that forked.
  int Parent = 0;
  /// Sample: the instruction. Map: the region's start.
  uint64_t Address = 0;
  /// Map: the region's bytes. Lost: the number of records.
  uint64_t Size = 0;
  /// Map: the region's place in the file.
  uint64_t Offset = 0;
  /// Map: as in MappedFile.
  uint64_t Modified = 0;
  /// Map: the file. Exec: the program.
  std::string Name;
};

} // namespace loopsmith

#endif
