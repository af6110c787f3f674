// Hands out the comments and directives between the statements of a nest, in
// order.

#ifndef LOOPSMITH_ASSIST_FORTRAN_TRIVIA_H
#define LOOPSMITH_ASSIST_FORTRAN_TRIVIA_H

#include "assist/fortran/SourceLines.h"

namespace loopsmith::assist::fortran {

class Trivia {
public:
  /// What cannot be written again goes to \p Hazards.
  Trivia(const SourceLines &Source, LineRange Lines,
         std::vector<Hazard> &Hazards)
      : Source(Source), Next(Lines.First), Hazards(Hazards) {}

  struct Taken {
    /// As Node::Before has it: a line break, then whole lines.
    std::string Lines;
    /// The comment that ends the statement's last line.
    std::string Remark;
    /// The last directive for the compiler among the lines, if there is one.
    std::string Hint;
    /// One of ours is among them.
    bool IsAskedFor = false;
  };

  /// All that stands before the end of \p Statement and was not yet taken.
  Taken take(Span Statement);

private:
  const SourceLines &Source;
  unsigned Next;
  std::vector<Hazard> &Hazards;
};

} // namespace loopsmith::assist::fortran

#endif
