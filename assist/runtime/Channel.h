// The runtime's end of the files in Format.h.

#ifndef LOOPSMITH_ASSIST_RUNTIME_CHANNEL_H
#define LOOPSMITH_ASSIST_RUNTIME_CHANNEL_H

#include "assist/runtime/Format.h"

#include <string>

namespace loopsmith::race {

/// Seconds on the monotonic clock.
double now();

/// False if there is no plan, as when the build itself runs the program.
bool readPlan(Plan &Into);

class Channel {
public:
  /// Null if there is no plan.
  static Channel *open();

  void add(Record New);
  void flush();
  /// Flushes and reads the plan again, unless that was done a moment ago. Ends
  /// the process if the plan is gone, since nobody waits for it then.
  void poll(double Now);

  Plan Current;
  Status *Shown = nullptr;

private:
  static constexpr unsigned Capacity = 1024;

  std::string LogPath;
  Record Waiting[Capacity];
  unsigned Count = 0;
  double LastPoll = 0, ClockToEpoch = 0;
};

} // namespace loopsmith::race

#endif
