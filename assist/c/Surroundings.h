// Reads a nest together with its place in the file.

#ifndef LOOPSMITH_ASSIST_C_SURROUNDINGS_H
#define LOOPSMITH_ASSIST_C_SURROUNDINGS_H

#include "assist/c/CNest.h"
#include "assist/c/ValueModel.h"

namespace loopsmith::assist {

/// Its MPI calls go to \p Calls.
Expected<std::unique_ptr<CNest>> readNest(const NestContext &Context,
                                          Exchange *Calls = nullptr);

} // namespace loopsmith::assist

#endif
