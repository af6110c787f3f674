// Has Clang parse one file as the build's compiler would read it.

#ifndef LOOPSMITH_ASSIST_C_CLANGRUN_H
#define LOOPSMITH_ASSIST_C_CLANGRUN_H

#include "assist/c/Catalogue.h"
#include "assist/c/Flags.h"

namespace loopsmith::assist {

/// Owns the syntax tree.
class ClangRun {
public:
  virtual ~ClangRun() = default;
  virtual const Catalogue &catalogue() const = 0;
  virtual const ParserSetup &setup() const = 0;
};

/// Writes no file. Fails with a SourceError where Clang gives a position.
Expected<std::unique_ptr<ClangRun>> runClang(const CompileCommand &Command,
                                             const Overlay &Changed);

} // namespace loopsmith::assist

#endif
