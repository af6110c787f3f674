// The option --rules.

#ifndef LOOPSMITH_DRIVER_RULEOPTIONS_H
#define LOOPSMITH_DRIVER_RULEOPTIONS_H

#include "analysis/rules/RuleBase.h"
#include "driver/Command.h"

namespace loopsmith {

struct RuleOptions {
  std::vector<std::string> Paths;
  rules::RuleBase Base;

  void declare(Options &Options);
  /// Prints what is wrong, and then returns false.
  bool load();
};

} // namespace loopsmith

#endif
