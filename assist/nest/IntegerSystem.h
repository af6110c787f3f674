// Systems of integer constraints, solved exactly by isl.

#ifndef LOOPSMITH_ASSIST_NEST_INTEGERSYSTEM_H
#define LOOPSMITH_ASSIST_NEST_INTEGERSYSTEM_H

#include "assist/nest/Nest.h"

namespace loopsmith::assist {

/// Speaks of up to two iterations of a nest, which share its invariants. What
/// is not affine is left out, so "no solution" is always a proof.
class IntegerSystem {
public:
  enum Iteration { First, Second };
  /// A loop variable in the first iteration and in the second, with the sign of
  /// the direction in which it moves.
  struct Level {
    SymbolId Counter;
    bool Ascending;
  };

  explicit IntegerSystem(const Nest &Source) : Source(Source) {}

  void addNonNegative(const Polynomial &Value, Iteration In = First);
  void addMultiple(const Polynomial &Value, int64_t Of, Iteration In);
  /// \p Left in the first iteration equals \p Right in the second. Returns
  /// false if this is not affine.
  bool addEqual(const Polynomial &Left, const Polynomial &Right);
  /// Loops nested as \p Levels run iteration \p Earlier before the other.
  void addOrder(ArrayRef<Level> Levels, Iteration Earlier);

  bool isEmpty() const { return !solve({}); }
  /// For one solution, how far each of \p Counters moves from the first
  /// iteration to the second. The list is empty if isl gave up.
  std::optional<std::vector<long>> solve(ArrayRef<SymbolId> Counters) const;

private:
  std::optional<std::string> spell(const Polynomial &Value, Iteration In);

  const Nest &Source;
  std::set<std::string> Variables;
  std::vector<std::string> Constraints;
};

} // namespace loopsmith::assist

#endif
