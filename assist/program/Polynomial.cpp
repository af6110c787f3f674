#include "assist/program/Polynomial.h"

#include "llvm/ADT/STLExtras.h"
#include <algorithm>
#include <iterator>
#include <tuple>

namespace loopsmith::assist {

constexpr size_t MostTerms = 256, HighestDegree = 32;

void Polynomial::add(const Monomial &Factors, int64_t Coefficient) {
  int64_t &Sum = Terms[Factors];
  // INT64_MIN is left out so that every coefficient can be negated.
  if (__builtin_add_overflow(Sum, Coefficient, &Sum) || Sum == INT64_MIN ||
      Terms.size() > MostTerms || Factors.size() > HighestDegree)
    Valid = false;
  if (Sum == 0 || !Valid)
    Terms.erase(Factors);
}

Polynomial Polynomial::term(const Monomial &Factors, int64_t Coefficient) {
  Polynomial Result;
  Result.add(Factors, Coefficient);
  return Result;
}

std::vector<std::pair<Polynomial::Monomial, int64_t>>
Polynomial::termsAsWritten() const {
  std::vector<std::pair<Monomial, int64_t>> Sorted(Terms.begin(), Terms.end());
  llvm::stable_sort(Sorted, [](const auto &A, const auto &B) {
    return std::tuple(A.first.empty(), A.second < 0, B.first.size()) <
           std::tuple(B.first.empty(), B.second < 0, A.first.size());
  });
  return Sorted;
}

Polynomial Polynomial::addedSymbols() const {
  Polynomial Result;
  for (const auto &[Factors, Coefficient] : Terms)
    if (!Factors.empty() && Coefficient > 0)
      Result.add(Factors, Coefficient);
  return Result;
}

int64_t Polynomial::constantTerm() const {
  auto Found = Terms.find({});
  return Found == Terms.end() ? 0 : Found->second;
}

std::optional<int64_t> Polynomial::asConstant() const {
  if (!Valid || Terms.size() != Terms.count({}))
    return std::nullopt;
  return constantTerm();
}

std::optional<SymbolId> Polynomial::asSymbol() const {
  std::set<SymbolId> Ids = symbols();
  if (Ids.size() == 1 && *this == symbol(*Ids.begin()))
    return *Ids.begin();
  return std::nullopt;
}

std::set<SymbolId> Polynomial::symbols() const {
  std::set<SymbolId> Ids;
  for (const auto &[Factors, Coefficient] : Terms)
    Ids.insert(Factors.begin(), Factors.end());
  return Ids;
}

std::pair<Polynomial::Monomial, int64_t> Polynomial::leadingTerm() const {
  std::pair<Monomial, int64_t> Leading;
  for (const auto &Term : Terms)
    if (Term.first.size() >= Leading.first.size())
      Leading = Term;
  return Leading;
}

Polynomial Polynomial::coefficient(SymbolId Id) const {
  Polynomial Result;
  Result.Valid = Valid;
  for (const auto &[Factors, Coefficient] : Terms) {
    Monomial Others = Factors;
    auto Found = std::find(Others.begin(), Others.end(), Id);
    if (Found == Others.end())
      continue;
    Others.erase(Found);
    Result.add(Others, Coefficient);
  }
  return Result;
}

Polynomial Polynomial::substitute(SymbolId Id, const Polynomial &Value) const {
  Polynomial Result;
  Result.Valid = Valid;
  for (const auto &[Factors, Coefficient] : Terms) {
    Polynomial Product = Coefficient;
    for (SymbolId Factor : Factors)
      Product = Product * (Factor == Id ? Value : symbol(Factor));
    Result = Result + Product;
  }
  return Result;
}

Polynomial Polynomial::substitute(const SymbolValues &Values) const {
  Polynomial Result = *this;
  for (SymbolId Id : symbols())
    if (auto Found = Values.find(Id); Found != Values.end())
      Result = Result.substitute(Id, Found->second);
  return Result;
}

Polynomial operator+(Polynomial A, const Polynomial &B) {
  A.Valid &= B.Valid;
  for (const auto &[Factors, Coefficient] : B.Terms)
    A.add(Factors, Coefficient);
  return A;
}

Polynomial operator*(const Polynomial &A, const Polynomial &B) {
  Polynomial Result;
  Result.Valid = A.Valid && B.Valid;
  for (const auto &[Left, LeftCoefficient] : A.Terms)
    for (const auto &[Right, RightCoefficient] : B.Terms) {
      Polynomial::Monomial Factors;
      std::merge(Left.begin(), Left.end(), Right.begin(), Right.end(),
                 std::back_inserter(Factors));
      int64_t Product = 0;
      if (__builtin_mul_overflow(LeftCoefficient, RightCoefficient, &Product))
        Result.Valid = false;
      Result.add(Factors, Product);
    }
  return Result;
}

} // namespace loopsmith::assist
