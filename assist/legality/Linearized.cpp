#include "assist/legality/Linearized.h"

#include <numeric>

namespace loopsmith::assist {

/// \p Value divided by the integer that makes it smallest and positive.
static std::pair<Polynomial, int64_t> primitivePart(const Polynomial &Value) {
  int64_t Factor = 0;
  for (const auto &[Factors, Coefficient] : Value.terms())
    Factor = std::gcd(Factor, Coefficient);
  if (Value.leadingTerm().second < 0)
    Factor = -Factor;
  Polynomial Part;
  for (const auto &[Factors, Coefficient] : Value.terms())
    Part = Part + Polynomial::term(Factors, Coefficient / Factor);
  return {Part, Factor};
}

std::vector<Polynomial> stridesOf(ArrayRef<Site> Sites, size_t Dimension) {
  std::vector<Polynomial> Strides;
  for (const Site &Each : Sites)
    for (const LoopBounds &Loop : Each.Where.Loops) {
      Polynomial Stride =
          Each.What.Subscripts[Dimension]->coefficient(Loop.Counter);
      if (!Stride.asConstant() &&
          !llvm::is_contained(Strides, primitivePart(Stride).first))
        Strides.push_back(primitivePart(Stride).first);
    }
  llvm::stable_sort(Strides, [](const Polynomial &X, const Polynomial &Y) {
    return X.leadingTerm().first.size() > Y.leadingTerm().first.size();
  });
  return Strides;
}

Polynomial takeMultiples(const Region &Source, Polynomial &Rest,
                         const Polynomial &Stride) {
  Polynomial Count;
  for (SymbolId Id : Rest.symbols())
    if (auto [Part, Factor] = primitivePart(Rest.coefficient(Id));
        Source.isCounter(Id) && Part == Stride)
      Count = Count + Polynomial::symbol(Id) * Factor;
  auto [Lead, LeadCoefficient] = Stride.leadingTerm();
  for (const auto &[Factors, Coefficient] : Rest.terms()) {
    Polynomial::Monomial Others;
    std::set_difference(Factors.begin(), Factors.end(), Lead.begin(),
                        Lead.end(), std::back_inserter(Others));
    if (Others.size() + Lead.size() == Factors.size() &&
        Source.isInvariant(Polynomial::term(Factors)))
      Count = Count + Polynomial::term(Others, Coefficient / LeadCoefficient);
  }
  Rest = Rest - Count * Stride;
  return Count;
}

} // namespace loopsmith::assist
