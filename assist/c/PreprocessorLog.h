// What the preprocessor saw in the user's files that the syntax tree lacks.

#ifndef LOOPSMITH_ASSIST_C_PREPROCESSORLOG_H
#define LOOPSMITH_ASSIST_C_PREPROCESSORLOG_H

#include "clang/Basic/SourceLocation.h"

#include <map>
#include <string>
#include <vector>

namespace clang {
class Preprocessor;
} // namespace clang

namespace loopsmith::assist {

/// What a macro makes has the offset of the macro's use. Each list is in order.
struct FileLog {
  /// A `_Pragma`, or a `#pragma` that ends an included file.
  struct IndirectPragma {
    /// Subject is that of the next token for the parser.
    size_t Offset = 0, Subject = 0;
    std::vector<std::string> Tokens = {};
    std::string Words = {};
  };
  /// Also one that Clang does not know.
  struct Attribute {
    size_t Offset = 0;
    /// Without surrounding underscores, `gnu::` or `clang::`.
    std::string Name;
    std::vector<std::string> Arguments = {};
  };
  /// The tokens that reached the parser.
  std::vector<size_t> Code;
  std::vector<IndirectPragma> Pragmas;
  std::vector<Attribute> Attributes;
  /// Each expansion, also of a macro in a macro.
  std::vector<std::pair<size_t, llvm::StringRef>> Macros;
};

using PreprocessorLog = std::map<clang::FileID, FileLog>;

/// Call before the main file is entered.
void keepLog(clang::Preprocessor &Source, PreprocessorLog &Into);

} // namespace loopsmith::assist

#endif
