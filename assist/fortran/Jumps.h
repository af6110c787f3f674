// Jumps and labels. A copy of a nest can have no label and no construct name,
// so a jump is kept only if a plain CYCLE or EXIT can stand for it.

#ifndef LOOPSMITH_ASSIST_FORTRAN_JUMPS_H
#define LOOPSMITH_ASSIST_FORTRAN_JUMPS_H

#include "assist/fortran/Dialect.h"
#include "assist/fortran/Effects.h"

namespace loopsmith::assist::fortran {

class Jumps {
public:
  Jumps(EffectState &State, const Dialect &Style)
      : State(State), Style(Style) {}

  void enter(const Tree &Construct);
  /// Returns the line of an EXIT from the loop, or 0.
  unsigned leave();
  /// Whether \p Statement only ends the innermost loop.
  bool isTerminal(const Tree &Statement) const;

  void noteLabel(const Tree &Statement);
  /// Fills in \p Into, apart from its text if that stays, if \p Action jumps.
  bool read(const Tree &Action, Node &Into);
  /// Adds a hazard for each label that is still needed.
  void finish();

private:
  struct OpenLoop {
    std::string Name;
    uint64_t Terminal = 0;
    unsigned ExitLine = 0;
  };

  EffectState &State;
  const Dialect &Style;
  std::vector<OpenLoop> Loops;
  /// By label: its line, and how many jumps to it were rewritten.
  std::map<uint64_t, unsigned> Lines, Rewritten;
  /// The named constructs of the nest.
  std::set<std::string> Names;
};

} // namespace loopsmith::assist::fortran

#endif
