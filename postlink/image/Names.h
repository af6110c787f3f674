// Names that depend on the language of the code that uses them.

#ifndef LOOPSMITH_POSTLINK_IMAGE_NAMES_H
#define LOOPSMITH_POSTLINK_IMAGE_NAMES_H

#include "postlink/image/Image.h"

namespace loopsmith {

/// \p Symbol as the code at \p Address spells it. Fortran compilers append an
/// underscore to external procedures and common blocks.
std::string sourceName(const Image &Binary, uint64_t Address, StringRef Symbol);

/// Like Function::name(), but in the function's own language.
std::string sourceName(const Image &Binary, const Function &Code);

/// A C++ function's name without its parameters and template arguments.
std::string briefFunctionName(StringRef Name);

} // namespace loopsmith

#endif
