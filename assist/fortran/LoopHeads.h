// Reads the heads of counted DO loops, and of DO CONCURRENT.

#ifndef LOOPSMITH_ASSIST_FORTRAN_LOOPHEADS_H
#define LOOPSMITH_ASSIST_FORTRAN_LOOPHEADS_H

#include "assist/fortran/Dialect.h"
#include "assist/fortran/Effects.h"

namespace loopsmith::assist::fortran {

/// Adds the variables that \p Code names outside the loops on them.
void findStrayUses(const Tree &Code, std::set<const Entity *> Counting,
                   std::set<const Entity *> &Stray);

/// A head is a variable, a start, an end and perhaps a step.
class LoopHeads {
public:
  LoopHeads(EffectState &State, const Dialect &Style);

  /// Fails with the reason, to follow "the loop on line 9 ".
  Expected<std::vector<const Tree *>> headsOf(const Tree &Code);
  /// Makes \p Made a loop with an empty body, and binds its variable.
  void read(const Tree &Bounds, Node &Made);

private:
  std::vector<Polynomial> limitsOf(const Tree &Limit, StringRef Extreme);
  std::string whyUncounted(const Tree &Bounds);
  int64_t stepOf(const Tree &Bounds);
  bool hidesVariable(const Tree &Bounds) const;

  EffectState &State;
  Values &Model;
  const SourceLines &Source;
  const Dialect &Style;
  std::set<const Entity *> Stray;
};

} // namespace loopsmith::assist::fortran

#endif
