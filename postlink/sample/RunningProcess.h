// What /proc tells of a process that Loopsmith has not started.

#ifndef LOOPSMITH_POSTLINK_SAMPLE_RUNNINGPROCESS_H
#define LOOPSMITH_POSTLINK_SAMPLE_RUNNINGPROCESS_H

#include "postlink/sample/TaskEvent.h"

#include <vector>

namespace loopsmith {

/// In rising order; empty if there is no such process.
std::vector<int> listThreads(int Process);

class RunningProcess {
public:
  /// Fails, with the cause, unless this user may sample that process.
  static Expected<RunningProcess> find(int Id);

  int id() const { return Id; }
  std::vector<std::string> command() const;
  /// Empty if unknown.
  std::string directory() const;
  bool hasEnded() const;
  /// The events that would have told of its program and the code that it has
  /// mapped, all at \p Time.
  void replayStart(uint64_t Time, EventSink Receive) const;
  /// A path under which we find the file that it knows as \p Path. They differ
  /// if it runs in a container.
  std::string reach(const std::string &Path) const;

private:
  explicit RunningProcess(int Id) : Id(Id) {}
  /// Empty if it cannot be read.
  std::string read(const Twine &File) const;
  /// The fields of its `stat` file, from the state on.
  std::vector<std::string> state() const;
  /// The first thread may have ended before the others, and then shows neither
  /// memory nor folders.
  std::string folderOfLiveThread() const;

  int Id;
  /// It tells this process from a later one with the same id.
  std::string StartTime;
};

} // namespace loopsmith

#endif
