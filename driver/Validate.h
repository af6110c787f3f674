// loopsmith optimize --validate: checks an earlier result again.

#ifndef LOOPSMITH_DRIVER_VALIDATE_H
#define LOOPSMITH_DRIVER_VALIDATE_H

#include "assist/optimize/evaluate/OptimizeOptions.h"
#include "driver/Command.h"

namespace loopsmith {

/// What \p Settings leave open is taken from the search in \p Earlier.
Expected<ExitStatus> validateResult(const std::string &Earlier,
                                    assist::OptimizeOptions Settings,
                                    double LeastGain);

} // namespace loopsmith

#endif
