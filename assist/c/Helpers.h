// The small functions that a patch defines for its new code.

#ifndef LOOPSMITH_ASSIST_C_HELPERS_H
#define LOOPSMITH_ASSIST_C_HELPERS_H

#include "assist/c/FileText.h"
#include "assist/program/Stmt.h"

namespace loopsmith::assist {

inline constexpr llvm::StringLiteral BlendDoubles = "loopsmith_blend",
                                     BlendFloats = "loopsmith_blendf";

/// The name of the function that does \p Call for each element of an array. May
/// be empty.
std::string arrayFunctionFor(const Expr &Call);

/// The name of the macro for a minimum or a maximum, and the line that defines
/// it.
std::string nameOfExtreme(const FileText &File, bool IsMin);
std::string defineThreadCount(StringRef Name, StringRef Newline);
std::string defineExtreme(StringRef Name, bool IsMin);

/// The definitions of those that \p Code calls, each as whole lines.
std::vector<std::string> helpersFor(const Stmt &Code, StringRef Newline);

} // namespace loopsmith::assist

#endif
