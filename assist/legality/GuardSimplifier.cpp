// Each check adds to a guard what it needs, so a later test often implies an
// earlier one: `n > 0 && n >= 64`. The earlier one may still be what makes a
// test between the two safe to evaluate, and then it stays.

#include "assist/legality/Guard.h"

#include "assist/legality/Overflow.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

Guard Guard::prefix(size_t Count, size_t Skipped) const {
  Guard Made(*Source);
  for (size_t Index = 0; Index < Count; ++Index)
    if (Index != Skipped)
      Made.Tests.push_back(Tests[Index]);
  return Made;
}

/// Whether these tests make it safe to read the operands of \p Value, and to
/// compute \p Sums.
bool Guard::canEvaluate(const Polynomial &Value,
                        ArrayRef<Polynomial> Sums) const {
  return OperandRanges(*Source, Tests).boundsFor(Sums) ==
             std::vector<Polynomial>() &&
         llvm::all_of(Value.symbols(), [&](SymbolId Id) {
           const Symbol &Operand = Source->Symbols[Id];
           return Operand.SafeIf &&
                  llvm::all_of(*Operand.SafeIf,
                               [&](auto &Each) { return implies(Each); }) &&
                  !(Operand.Unsigned && Operand.Bits == 64);
         });
}

bool Guard::isRedundant(size_t Index) const {
  const Polynomial &Own = Tests[Index].Value;
  if (Tests[Index].Is == Test::Zero ||
      !prefix(Tests.size(), Index).implies(Own))
    return false;
  for (size_t Later = Index + 1; Later < Tests.size(); ++Later) {
    Guard Before = prefix(Later, Index);
    if (Before.implies(Own))
      return true;
    const Polynomial &Value = Tests[Later].Value;
    if (llvm::any_of(Scans, [&](auto &Each) { return Each.After == Later; }) ||
        !Before.canEvaluate(Value, sidesOfTest(Value)))
      return false;
  }
  return true;
}

bool Guard::contains(const ElementRange &Outer,
                     const ElementRange &Inner) const {
  return Outer.Target == Inner.Target && !Outer.Rows && !Inner.Rows &&
         implies(Inner.Elements.Begin - Outer.Elements.Begin) &&
         implies(Outer.Elements.End - Inner.Elements.End);
}

/// A scan takes time, which a test that needs nothing of it may save.
void Guard::delayScans() {
  if (Scans.empty())
    return;
  for (size_t Index = Scans[0].After; Index < Tests.size(); ++Index) {
    size_t Front = Scans[0].After;
    const Polynomial &Value = Tests[Index].Value;
    if (!llvm::all_of(Value.symbols(),
                      [&](SymbolId Id) {
                        const Symbol &Operand = Source->Symbols[Id];
                        return Operand.Kind == Symbol::Integer ||
                               Operand.Value->Is == Expr::Literal;
                      }) ||
        !prefix(Front, Index).canEvaluate(Value, sidesOfTest(Value)))
      continue;
    std::rotate(Tests.begin() + Front, Tests.begin() + Index,
                Tests.begin() + Index + 1);
    for (ScanStep &Each : Scans)
      Each.After += Each.After <= Index;
  }
}

void Guard::simplify() {
  for (Test &Each : Tests) {
    int64_t Bound = Each.Value.constantTerm();
    Polynomial Rounded = Each.Value - Bound + LeastOverflowBound;
    std::optional<int64_t> InThisBuild =
        Rounded.substitute(Source->knownValues()).asConstant();
    if (Each.Is == Test::NonNegative && Each.Value.terms().size() == 2 &&
        Bound > LeastOverflowBound && Bound <= INT32_MAX &&
        InThisBuild.value_or(0) >= 0 && !implies(-Rounded - 1))
      Each.Value = Rounded;
  }
  delayScans();
  for (size_t Index = Tests.size(); Index-- > 0;) {
    if (!isRedundant(Index))
      continue;
    Tests.erase(Tests.begin() + Index);
    for (ScanStep &Each : Scans)
      Each.After -= Each.After > Index;
  }
  for (size_t Index = Disjoint.size(); Index-- > 0;) {
    const auto &Own = Disjoint[Index];
    if (llvm::any_of(Disjoint, [&](const auto &Other) {
          return &Other != &Own && ((contains(Other.first, Own.first) &&
                                     contains(Other.second, Own.second)) ||
                                    (contains(Other.first, Own.second) &&
                                     contains(Other.second, Own.first)));
        }))
      Disjoint.erase(Disjoint.begin() + Index);
  }
}

} // namespace loopsmith::assist
