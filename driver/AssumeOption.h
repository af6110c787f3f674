// The option --assume, of `rewrite` and `optimize`.

#ifndef LOOPSMITH_DRIVER_ASSUMEOPTION_H
#define LOOPSMITH_DRIVER_ASSUMEOPTION_H

#include "driver/Command.h"

namespace loopsmith {

class AssumeOption {
public:
  void declare(Options &Options) {
    Options.choice("--assume", Word, {"nothing", "no-alias"},
                   "With no-alias, take different arrays never to overlap, and "
                   "write no test for that; the patch says so");
  }
  bool noAlias() const { return Word == "no-alias"; }

private:
  std::string Word = "nothing";
};

} // namespace loopsmith

#endif
