// Gives files to Flang's parser, and notes the included files that are missing.

#ifndef LOOPSMITH_ASSIST_FORTRAN_SYNTAXREADER_H
#define LOOPSMITH_ASSIST_FORTRAN_SYNTAXREADER_H

#include "assist/fortran/Flang.h"
#include "assist/fortran/SourceLines.h"

namespace loopsmith::assist::fortran {

/// With the lines that only some builds compile.
FlangOptions widened(FlangOptions Options);

class SyntaxReader {
public:
  SyntaxReader(std::string Scratch, int IntegerKind, int RealKind)
      : Front(Scratch, IntegerKind, RealKind), Scratch(std::move(Scratch)) {}

  FlangSyntax parse(const SourceLines &Source, FlangOptions Options,
                    bool Preprocesses, std::vector<FlangMessage> &Errors);
  /// The number that Front has given the last file.
  size_t lastNumber() const { return Parsed - 1; }

  Flang Front;
  /// An included file that is not there, such as MPI's, was taken as empty.
  bool MissesInclude = false;

private:
  bool standInForInclude(const FlangMessage &Problem);

  std::string Scratch;
  size_t Parsed = 0;
};

} // namespace loopsmith::assist::fortran

#endif
