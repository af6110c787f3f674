// Gives a second run of a program the standard input that the first one had.

#ifndef LOOPSMITH_POSTLINK_SAMPLE_INPUTRECORDER_H
#define LOOPSMITH_POSTLINK_SAMPLE_INPUTRECORDER_H

#include "support/Process.h"

#include <atomic>
#include <thread>

namespace loopsmith {

/// A file is rewound. A pipe or a terminal is copied while the first run reads
/// it, so an input that never ends or never comes holds nothing up.
class InputRecorder {
public:
  /// Prepares the first run. The copy, if one is needed, goes to \p CopyPath.
  InputRecorder(ProcessSpec &First, std::string CopyPath);
  InputRecorder(const InputRecorder &) = delete;
  InputRecorder &operator=(const InputRecorder &) = delete;
  ~InputRecorder();

  /// Prepares a later run, after the first has ended.
  Error replay(ProcessSpec &Next);

private:
  void relay();
  bool waitFor(int Descriptor, short Event) const;
  void stop();

  std::string CopyPath;
  /// Where our own standard input stood, if it is a file.
  long StartOffset = -1;
  int Copy = -1, Pipe[2] = {-1, -1};
  /// The errno that spoilt the copy.
  int Problem = 0;
  std::atomic<bool> Stopping = false;
  std::thread Relay;
};

} // namespace loopsmith

#endif
