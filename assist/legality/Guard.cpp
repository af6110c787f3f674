#include "assist/legality/Guard.h"

#include "assist/legality/Overflow.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

/// More overlap tests than this would cost more than a rewrite gains. Beside
/// the scan of an index array, they hardly count.
constexpr size_t MostDisjointRanges = 96, MostBesideScans = 512;

IntegerSystem Guard::facts() const {
  IntegerSystem System(Source->Symbols);
  for (const Test &Passed : Tests) {
    System.addNonNegative(Passed.Value);
    if (Passed.Is == Test::Zero)
      System.addNonNegative(-Passed.Value);
  }
  return System;
}

bool Guard::implies(const Polynomial &NonNegative) const {
  Polynomial Value = NonNegative.substitute(Values);
  if (std::optional<int64_t> Constant = Value.asConstant())
    return *Constant >= 0;
  IntegerSystem Violated = facts();
  Violated.addNonNegative(-Value - 1);
  if (Violated.isEmpty())
    return true;
  // isl does not multiply, but a sum of products of non-negatives is one.
  return Value.valid() && Value.leadingTerm().first.size() > 1 &&
         llvm::all_of(Value.terms(), [](auto &T) { return T.second > 0; }) &&
         llvm::all_of(Value.symbols(), [&](SymbolId Id) {
           return implies(Polynomial::symbol(Id));
         });
}

std::optional<bool> Guard::decide(const Condition &Test,
                                  const std::set<SymbolId> &Steady) const {
  auto Proves = [&](const Polynomial &Value) {
    return llvm::all_of(Value.substitute(Values).symbols(),
                        [&](SymbolId Id) { return Steady.count(Id); }) &&
           implies(Value);
  };
  if (Test.Is == Condition::Unknown || !llvm::all_of(Test.Assumes, Proves))
    return std::nullopt;
  if (Test.Is == Condition::NonNegative || Test.Is == Condition::Zero) {
    bool IsZero = Test.Is == Condition::Zero;
    if (Proves(-Test.Value - 1) || (IsZero && Proves(Test.Value - 1)))
      return false;
    if (Proves(Test.Value) && (!IsZero || Proves(-Test.Value)))
      return true;
    return std::nullopt;
  }
  bool Decisive = Test.Is == Condition::Any, Open = false;
  for (const Condition &Part : Test.Parts) {
    std::optional<bool> Outcome = decide(Part, Steady);
    if (Outcome && Test.Is == Condition::Not)
      return !*Outcome;
    if (Outcome == Decisive)
      return Decisive;
    Open |= !Outcome;
  }
  return Open ? std::nullopt : std::optional(!Decisive);
}

Error Guard::add(const Test &New) {
  Guard Extended = *this;
  Extended.Tests.push_back(New);
  IntegerSystem InThisBuild = Extended.facts();
  SymbolValues Known = Source->knownValues();
  for (const Test &Each : Extended.Tests) {
    Polynomial Value = Each.Value.substitute(Known);
    InThisBuild.addNonNegative(Value);
    if (Each.Is == Test::Zero)
      InThisBuild.addNonNegative(-Value);
  }
  if (InThisBuild.isEmpty())
    return refuse(Rule::ImpossibleGuard,
                  "the run-time test that it needs could never pass");
  // A stronger form of an earlier test takes that one's place, unless it needs
  // the later ones to keep from overflowing.
  auto Weaker = llvm::find_if(Tests, [&](const Test &Old) {
    return Old.Is == Test::NonNegative && (Old.Value - New.Value).asConstant();
  });
  OperandRanges Before(*Source,
                       ArrayRef(Tests).take_front(Weaker - Tests.begin()));
  if (Weaker == Tests.end() ||
      Before.boundsFor(sidesOfTest(New.Value)) != std::vector<Polynomial>())
    Tests.push_back(New);
  else
    *Weaker = New;
  return Error::success();
}

static Error
requireSafe(Guard &When, StringRef Name,
            const std::optional<std::vector<Polynomial>> &Conditions) {
  if (!Conditions)
    return refuse(Rule::UnsafeGuard,
                  "'" + Name +
                      "' would be read before the loop, but the loop reads it "
                      "only under a condition; copy it to a variable first");
  for (const Polynomial &Value : *Conditions)
    if (Error Failed = When.requireNonNegative(Value))
      return Failed;
  return Error::success();
}

Error Guard::requireReadable(SymbolId Id) {
  const Symbol &Operand = Source->Symbols[Id];
  if (Error Failed = requireSafe(*this, Operand.Name, Operand.SafeIf))
    return Failed;
  return Operand.Scan ? add(*Operand.Scan) : Error::success();
}

Error Guard::add(const IndexScan &New) {
  if (llvm::any_of(Scans, [&](auto &Each) { return Each.Scan == &New; }))
    return Error::success();
  // A scan of lists has no ends, and reads only what the region reads.
  ArrayRef<Polynomial> First = ArrayRef(New.First).take_front(New.Last.size());
  for (const Polynomial &End :
       llvm::concat<const Polynomial>(First, New.Last)) {
    if (Error Failed = requireOperands(End))
      return Failed;
    if (Error Failed = requireSigned(End))
      return Failed;
    if (Error Failed = requireComputable({End, End + 1}))
      return Failed;
  }
  Scans.push_back({&New, Tests.size()});
  return Error::success();
}

Error Guard::requireReadable(const Access &What) {
  return requireSafe(*this, What.Text, What.SafeIf);
}

Error requireNameable(const Region &Source, const Polynomial &Value) {
  for (SymbolId Id : Value.symbols())
    if (Source.Symbols[Id].Private)
      return refuse(Rule::UnsafeGuard,
                    "the new code needs '" + Source.Symbols[Id].Name +
                        "', which cannot be named here; add a public function "
                        "that returns it");
  return Error::success();
}

Error Guard::requireOperands(const Polynomial &Value) {
  if (!Source->isInvariant(Value))
    return refuse(Rule::UnsafeGuard, "the run-time test that it needs is too "
                                     "complex to write down");
  for (SymbolId Id : Value.symbols())
    if (Error Failed = requireReadable(Id))
      return Failed;
  return requireNameable(*Source, Value);
}

/// The guard computes in signed 64 bits, which must not change a value.
Error Guard::requireSigned(const Polynomial &Value) {
  for (SymbolId Id : Value.symbols()) {
    const Symbol &Operand = Source->Symbols[Id];
    Polynomial Alone = Polynomial::symbol(Id);
    if (Operand.Unsigned && Operand.Bits == 64 && !implies(Alone))
      if (Error Failed = add({Test::NonNegative, Alone}))
        return Failed;
  }
  return Error::success();
}

/// Nor may its sums and products overflow.
Error Guard::requireComputable(ArrayRef<Polynomial> Sums) {
  std::optional<std::vector<Polynomial>> Bounds =
      OperandRanges(*Source, Tests).boundsFor(Sums);
  if (!Bounds)
    return refuse(Rule::IntegerWrap,
                  "the run-time test that it needs could overflow");
  for (const Polynomial &Bound : *Bounds)
    if (Error Failed = add({Test::NonNegative, Bound}))
      return Failed;
  return Error::success();
}

Error Guard::requireNonNegative(const Polynomial &Given) {
  Polynomial Value = Given.substitute(Values);
  if (implies(Value))
    return Error::success();
  if (Error Failed = requireOperands(Value))
    return Failed;
  if (Error Failed = requireSigned(Value))
    return Failed;
  if (implies(Value))
    return Error::success();
  if (Error Failed = requireComputable(sidesOfTest(Value)))
    return Failed;
  return add({Test::NonNegative, Value});
}

Error Guard::requireValue(SymbolId Id, int64_t Value) {
  if (auto Found = Values.find(Id);
      Found != Values.end() && Found->second == Value)
    return Error::success();
  if (Error Failed = requireOperands(Polynomial::symbol(Id)))
    return Failed;
  if (Error Failed = add({Test::Zero, Polynomial::symbol(Id) - Value}))
    return Failed;
  Values[Id] = Value;
  return Error::success();
}

Error Guard::requireDisjoint(const ElementRange &A, const ElementRange &B) {
  if (llvm::is_contained(Disjoint, std::pair(A, B)) ||
      llvm::is_contained(Disjoint, std::pair(B, A)))
    return Error::success();
  if (size_t Most = Scans.empty() ? MostDisjointRanges : MostBesideScans;
      Disjoint.size() == Most)
    return refuse(Rule::MayAlias, "it needs more than " + Twine(Most) +
                                      " overlap tests; declare the pointers "
                                      "restrict if they never overlap");
  for (const ElementRange *Range : {&A, &B}) {
    if (std::optional<SymbolId> Id = Source->Storages[Range->Target].Pointer)
      if (Error Failed = requireReadable(*Id))
        return Failed;
    Extent Rows = Range->Rows.value_or(Extent());
    for (const Polynomial &Limit :
         {Range->Elements.Begin, Range->Elements.End, Rows.Begin, Rows.End}) {
      if (Error Failed = requireOperands(Limit))
        return Failed;
      if (Error Failed = requireSigned(Limit))
        return Failed;
      if (Error Failed = requireComputable(Limit))
        return Failed;
    }
  }
  Disjoint.emplace_back(A, B);
  return Error::success();
}

} // namespace loopsmith::assist
