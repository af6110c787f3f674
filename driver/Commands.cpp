#include "driver/Command.h"

namespace loopsmith {

// Each is defined in the file of its name.

ArrayRef<CommandEntry> allCommands() {
  static const std::vector<CommandEntry> Entries = {};
  return Entries;
}

} // namespace loopsmith
