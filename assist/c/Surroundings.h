// Reads a nest together with its place in the file.

#ifndef LOOPSMITH_ASSIST_C_SURROUNDINGS_H
#define LOOPSMITH_ASSIST_C_SURROUNDINGS_H

#include "assist/c/CNest.h"
#include "assist/c/ValueModel.h"

namespace loopsmith::assist {

Expected<std::unique_ptr<CNest>> readNest(const NestContext &Context);

} // namespace loopsmith::assist

#endif
