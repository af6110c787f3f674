// loopsmith.yaml: one mapping of long option names to values per command.

#ifndef LOOPSMITH_DRIVER_CONFIGFILE_H
#define LOOPSMITH_DRIVER_CONFIGFILE_H

#include "support/Error.h"

#include <string>
#include <vector>

namespace loopsmith {

struct ConfigSetting {
  std::string Key;
  std::vector<std::string> Values;
  /// "file:line:column" of the key.
  std::string Position;
};

/// The settings for \p CommandName. An empty \p Path means ./loopsmith.yaml,
/// which need not exist.
Expected<std::vector<ConfigSetting>> readConfigFile(StringRef Path,
                                                    StringRef CommandName);

} // namespace loopsmith

#endif
