// Integer polynomials over loop variables and values that a nest leaves alone.
// Subscripts, bounds and run-time checks are all written in them.

#ifndef LOOPSMITH_ASSIST_PROGRAM_POLYNOMIAL_H
#define LOOPSMITH_ASSIST_PROGRAM_POLYNOMIAL_H

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

namespace loopsmith::assist {

using SymbolId = unsigned;
using SymbolValues = std::map<SymbolId, int64_t>;

class Polynomial {
public:
  /// A sorted product of symbols; empty for the constant term.
  using Monomial = std::vector<SymbolId>;

  Polynomial(int64_t Constant = 0) { add({}, Constant); }
  static Polynomial term(const Monomial &Factors, int64_t Coefficient = 1);
  static Polynomial symbol(SymbolId Id) { return term({Id}); }

  /// False once a coefficient has overflowed or the terms grew too many or too
  /// long. The value then means nothing, nor does any computed from it.
  bool valid() const { return Valid; }
  const std::map<Monomial, int64_t> &terms() const { return Terms; }
  /// Added terms before subtracted ones, high degrees first, the constant last.
  std::vector<std::pair<Monomial, int64_t>> termsAsWritten() const;
  /// The terms with a positive coefficient, apart from the constant.
  Polynomial addedSymbols() const;
  std::optional<int64_t> asConstant() const;
  std::optional<SymbolId> asSymbol() const;
  int64_t constantTerm() const;
  std::set<SymbolId> symbols() const;
  bool mentions(SymbolId Id) const { return symbols().count(Id); }
  /// A term of the highest degree; the same one for any multiple of this.
  std::pair<Monomial, int64_t> leadingTerm() const;

  /// C in `C * Id + rest`. It mentions Id unless this is linear in Id.
  Polynomial coefficient(SymbolId Id) const;
  Polynomial substitute(SymbolId Id, const Polynomial &Value) const;
  Polynomial substitute(const SymbolValues &Values) const;

  friend Polynomial operator+(Polynomial A, const Polynomial &B);
  friend Polynomial operator*(const Polynomial &A, const Polynomial &B);
  friend Polynomial operator-(const Polynomial &A) { return A * -1; }
  friend Polynomial operator-(const Polynomial &A, const Polynomial &B) {
    return A + -B;
  }
  friend bool operator==(const Polynomial &A, const Polynomial &B) {
    return A.Valid && B.Valid && A.Terms == B.Terms;
  }

private:
  void add(const Monomial &Factors, int64_t Coefficient);

  std::map<Monomial, int64_t> Terms;
  bool Valid = true;
};

} // namespace loopsmith::assist

#endif
