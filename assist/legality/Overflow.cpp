#include "assist/legality/Overflow.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace loopsmith::assist {

std::vector<Polynomial> partialResults(const Polynomial &Sum) {
  std::vector<Polynomial> Results;
  auto Add = [&](const Polynomial &Value) {
    if (!Value.asSymbol() && !llvm::is_contained(Results, Value))
      Results.push_back(Value);
  };
  Polynomial SoFar;
  for (const auto &[Factors, Coefficient] : Sum.termsAsWritten()) {
    Add(Polynomial::term(Factors, std::abs(Coefficient)));
    SoFar = SoFar + Polynomial::term(Factors, Coefficient);
    Add(SoFar);
  }
  return Results;
}

std::vector<Polynomial> sidesOfTest(const Polynomial &Value) {
  Polynomial Left = Value.addedSymbols(), Right = Left - Value;
  // The constant then stands alone, or makes the comparison strict.
  if (Left == 0 || Value.constantTerm() == -1)
    Right = Right - Right.constantTerm();
  return {Left, Right};
}

OperandRanges::OperandRanges(const Region &Source,
                             ArrayRef<Guard::Test> Passed) {
  for (const Symbol &Each : Source.Symbols) {
    // New code converts the widest unsigned integers to signed ones.
    unsigned Bits = std::clamp(Each.Bits, 1U, 64U);
    int64_t Least = llvm::minIntN(Bits), Most = llvm::maxIntN(Bits);
    if (Each.Unsigned && Bits < 64)
      Most -= std::exchange(Least, 0);
    Ranges.push_back({static_cast<long double>(Each.Known.value_or(Least)),
                      static_cast<long double>(Each.Known.value_or(Most))});
  }
  for (const Guard::Test &Each : Passed) {
    learn(Each.Value);
    if (Each.Is == Guard::Test::Zero)
      learn(-Each.Value);
  }
}

void OperandRanges::learn(const Polynomial &NonNegative) {
  int64_t Constant = NonNegative.constantTerm();
  if (std::optional<SymbolId> Id = (NonNegative - Constant).asSymbol())
    Ranges[*Id].Least = std::max<long double>(Ranges[*Id].Least, -Constant);
  if (std::optional<SymbolId> Id = (Constant - NonNegative).asSymbol())
    Ranges[*Id].Most = std::min<long double>(Ranges[*Id].Most, Constant);
}

OperandRanges::Range OperandRanges::rangeOf(const Polynomial &Value) const {
  Range Sum{0, 0};
  for (const auto &[Factors, Coefficient] : Value.terms()) {
    auto Scale = static_cast<long double>(Coefficient);
    Range Term{Scale, Scale};
    for (SymbolId Id : Factors) {
      const Range &Factor = Ranges[Id];
      std::tie(Term.Least, Term.Most) =
          std::minmax({Term.Least * Factor.Least, Term.Least * Factor.Most,
                       Term.Most * Factor.Least, Term.Most * Factor.Most});
    }
    Sum = {Sum.Least + Term.Least, Sum.Most + Term.Most};
  }
  return Sum;
}

bool OperandRanges::staysWithin(const Polynomial &Value, unsigned Bits,
                                int Sign) const {
  Range Found = rangeOf(Value);
  return Value.valid() && (Sign > 0 ? Found.Most <= llvm::maxIntN(Bits)
                                    : Found.Least >= llvm::minIntN(Bits));
}

bool OperandRanges::canCompute(ArrayRef<Polynomial> Sums,
                               ArrayRef<Polynomial> Bounds) const {
  OperandRanges Narrowed = *this;
  for (const Polynomial &Each : Bounds)
    Narrowed.learn(Each);
  return llvm::all_of(Sums, [&](const Polynomial &Sum) {
    return llvm::all_of(partialResults(Sum), [&](const Polynomial &Value) {
      return Narrowed.staysWithin(Value, 64, 1) &&
             Narrowed.staysWithin(Value, 64, -1);
    });
  });
}

/// Takes the largest round number that will do as the bound of all operands,
/// then drops the tests that are not needed.
std::optional<std::vector<Polynomial>>
OperandRanges::boundsFor(ArrayRef<Polynomial> Sums) const {
  if (canCompute(Sums, {}))
    return std::vector<Polynomial>();
  std::set<SymbolId> Ids;
  for (const Polynomial &Sum : Sums)
    Ids.merge(Sum.symbols());
  for (int64_t Power = 1'000'000'000'000'000'000; Power >= 100; Power /= 10)
    for (int64_t Limit : {2 * Power, Power}) {
      std::vector<Polynomial> Bounds;
      for (SymbolId Id : Ids)
        llvm::append_values(Bounds, Limit + Polynomial::symbol(Id),
                            Limit - Polynomial::symbol(Id));
      if (!canCompute(Sums, Bounds))
        continue;
      for (size_t I = Bounds.size(); I-- > 0;) {
        std::vector<Polynomial> Fewer = Bounds;
        Fewer.erase(Fewer.begin() + I);
        if (canCompute(Sums, Fewer))
          Bounds = std::move(Fewer);
      }
      return Bounds;
    }
  return std::nullopt;
}

} // namespace loopsmith::assist
