// --confinement, for the commands that run the user's program more than once.

#ifndef LOOPSMITH_DRIVER_CONFINEMENTOPTION_H
#define LOOPSMITH_DRIVER_CONFINEMENTOPTION_H

#include "confine/Sandbox.h"
#include "driver/Command.h"

namespace loopsmith {

class ConfinementOption {
public:
  /// \p Subject says what is confined.
  void declare(Options &Options, StringRef Subject) {
    Options.choice("--confinement", Name, {std::begin(Names), std::end(Names)},
                   "How " + Subject.str() + " are kept from your files");
  }

  confine::Confinement value() const {
    return confine::Confinement(llvm::find(Names, Name) - Names);
  }

private:
  static constexpr auto &Names = confine::ConfinementNames;
  std::string Name = Names[0];
};

} // namespace loopsmith

#endif
