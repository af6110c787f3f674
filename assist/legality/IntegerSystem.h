// Systems of integer constraints, solved exactly by isl.

#ifndef LOOPSMITH_ASSIST_LEGALITY_INTEGERSYSTEM_H
#define LOOPSMITH_ASSIST_LEGALITY_INTEGERSYSTEM_H

#include "assist/legality/Access.h"

#include <deque>

namespace loopsmith::assist {

/// Speaks of up to two iterations of a region, which share its invariants. What
/// is not affine is left out, so "no solution" is always a proof.
class IntegerSystem {
public:
  enum Iteration { First, Second };
  /// A loop variable in the first iteration and in the second, with the
  /// direction in which it moves.
  struct Level {
    SymbolId Counter;
    bool Ascending;
  };
  /// Either end is absent if there is none, or if isl gave up.
  struct Interval {
    std::optional<long> Least, Most;
  };

  explicit IntegerSystem(const std::deque<Symbol> &Symbols)
      : Symbols(&Symbols) {}

  void addNonNegative(const Polynomial &Value, Iteration In = First);
  /// At least one of \p Values is not negative. Returns false, and adds
  /// nothing, if one is not affine.
  bool addSome(ArrayRef<Polynomial> Values);
  void addMultiple(const Polynomial &Value, int64_t Of, Iteration In);
  /// \p Left in the first iteration equals \p Right in the second. Returns
  /// false if this is not affine.
  bool addEqual(const Polynomial &Left, const Polynomial &Right);
  /// Loops nested as \p Levels run iteration \p Earlier before the other.
  void addOrder(ArrayRef<Level> Levels, Iteration Earlier);
  /// \p Counter differs by at most \p Distance between the two iterations.
  void addNear(SymbolId Counter, int64_t Distance);
  /// Two elements of an index array, one in each iteration, are equal only if
  /// their subscripts are.
  void addInjective(SymbolId InFirst, SymbolId InSecond);

  bool isEmpty() const;
  /// For one solution, how far each of \p Counters moves from the first
  /// iteration to the second. The list is empty if isl gave up.
  std::optional<std::vector<long>> solve(ArrayRef<SymbolId> Counters) const;
  /// The same over all solutions.
  std::vector<Interval> distances(ArrayRef<SymbolId> Counters) const;

  /// The values that \p InFirst, in the first iteration, less \p InSecond
  /// takes.
  Interval excess(const Polynomial &InFirst, const Polynomial &InSecond) const;

  /// A sum of multiples of the unknowns. That with the number 0 is 1.
  using Row = std::map<unsigned, int64_t>;
  struct Constraint {
    Row Value;
    /// If not, it is not negative.
    bool IsZero = false;
  };
  using Case = std::vector<Constraint>;

private:
  std::optional<Row> rowOf(const Polynomial &Value, Iteration In);
  unsigned unknownFor(const Polynomial::Monomial &Factors, Iteration In);
  void defineDivision(SymbolId Id, Iteration In, unsigned Own);
  /// Makes the first unknowns the distances of \p Counters.
  IntegerSystem withDistances(ArrayRef<SymbolId> Counters,
                              std::vector<unsigned> &Places) const;

  std::vector<Interval> rangesOf(ArrayRef<unsigned> Places) const;

  /// The unknowns for `Dividend = Multiple + Remainder`, where Multiple is
  /// Quotient times the divisor.
  struct Division {
    Row Dividend, Divisor;
    unsigned Quotient, Multiple, Remainder;
  };

  const std::deque<Symbol> *Symbols;
  std::map<std::pair<Polynomial::Monomial, Iteration>, unsigned> Unknowns;
  unsigned Count = 1;
  Case Constraints;
  /// Of each, one case holds.
  std::vector<std::vector<Case>> Choices;
  std::vector<Division> Divisions;

  friend class IslSet;
};

} // namespace loopsmith::assist

#endif
