// Proves inequalities between the integers of a procedure.

#ifndef LOOPSMITH_ASSIST_LEGALITY_RANGEPROOF_H
#define LOOPSMITH_ASSIST_LEGALITY_RANGEPROOF_H

#include "assist/legality/IntegerSystem.h"

namespace loopsmith::assist {

/// It holds if, in one of its cases, all polynomials are non-negative.
struct Fact {
  std::vector<std::vector<Polynomial>> Cases = {{}};

  static Fact atMost(const Polynomial &Low, const Polynomial &High) {
    return {{{High - Low}}};
  }
  static Fact equal(const Polynomial &A, const Polynomial &B) {
    return {{{A - B, B - A}}};
  }
  static Fact unequal(const Polynomial &A, const Polynomial &B) {
    return {{{A - B - 1}, {B - A - 1}}};
  }
  /// A result with too many cases gives way to a weaker one.
  friend Fact operator&(const Fact &A, const Fact &B);
  friend Fact operator|(Fact A, const Fact &B);
};

/// Each symbol is a value, not a variable: it never changes.
class RangeProof {
public:
  Polynomial unknown();
  Polynomial between(std::optional<int64_t> Least, std::optional<int64_t> Most);
  /// One of \p IfFirst and \p IfSecond must hold.
  Polynomial either(const Fact &IfFirst, const Polynomial &First,
                    const Fact &IfSecond, const Polynomial &Second);
  Polynomial smaller(const Polynomial &A, const Polynomial &B);
  Polynomial larger(const Polynomial &A, const Polynomial &B);
  /// Both round towards zero.
  Polynomial quotient(const Polynomial &Value, const Polynomial &Divisor);
  Polynomial remainder(const Polynomial &Value, const Polynomial &Divisor);

  bool proves(const Polynomial &NonNegative, ArrayRef<Fact> Given) const;
  /// That a subscript which is used lies within its bounds. A dimension whose
  /// extent is not known is taken to have two elements or more.
  bool provesInside(const Polynomial &Value, const Polynomial &Lower,
                    const Polynomial &Upper, std::vector<Fact> Given) const;

private:
  Polynomial defined(llvm::function_ref<Fact(const Polynomial &)> Describe);
  std::vector<const Fact *> factsAbout(const Polynomial &Goal,
                                       ArrayRef<Fact> Given) const;

  std::deque<Symbol> Integers;
  /// By symbol. Each can be met whatever the earlier symbols are.
  std::vector<Fact> Definitions;
};

} // namespace loopsmith::assist

#endif
