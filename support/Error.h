// Errors whose message is written for the user.

#ifndef LOOPSMITH_SUPPORT_ERROR_H
#define LOOPSMITH_SUPPORT_ERROR_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

namespace loopsmith {

using llvm::ArrayRef;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;
using llvm::Twine;

/// The message starts in lower case and names the cause, then the next step.
inline Error failure(const Twine &Message) {
  return llvm::createStringError(llvm::inconvertibleErrorCode(), Message);
}

} // namespace loopsmith

#endif
