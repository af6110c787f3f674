// What the runtime needs of the program's threads.

#ifndef LOOPSMITH_ASSIST_RUNTIME_THREADS_H
#define LOOPSMITH_ASSIST_RUNTIME_THREADS_H

#include <atomic>

namespace loopsmith::race {

/// Where the calling thread stands in OpenMP, if the program uses that.
struct TeamPlace {
  int Thread = 0, Size = 1;
  /// It is in a team within a team.
  bool IsNested = false;
};

TeamPlace teamPlace();

/// A barrier of our own, so that a harness needs no OpenMP directive.
class Barrier {
public:
  void wait(int Threads);

private:
  std::atomic<int> Arrived = 0, Generation = 0;
};

/// Holds all other threads of the process in a signal handler. Their elements
/// may lie between those of this thread, and must not be saved or restored
/// while they change.
void pauseOtherThreads();
void resumeOtherThreads();

} // namespace loopsmith::race

#endif
