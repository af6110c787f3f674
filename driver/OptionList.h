// A command's options as plain data, for the man page and the completions.

#ifndef LOOPSMITH_DRIVER_OPTIONLIST_H
#define LOOPSMITH_DRIVER_OPTIONLIST_H

#include "driver/Command.h"

#include <optional>

namespace loopsmith {

struct ListedOption {
  /// As in {"-o", "--output"}. Empty for an argument with no name.
  std::vector<std::string> Names;
  /// Empty for a flag.
  std::string Placeholder;
  std::string Help, Default = {};
  std::vector<std::string> Choices = {};
  bool Repeats = false, IsRequired = false;
};

struct OptionList {
  std::vector<ListedOption> All;
  /// What follows `--`, if anything can.
  std::optional<ListedOption> Trailing;
};

OptionList listOptions(const CommandEntry &Entry);

} // namespace loopsmith

#endif
