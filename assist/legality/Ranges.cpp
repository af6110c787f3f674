// Loop variables are replaced by their limits from the innermost out. For
//
//   for i in 0..n-1, for j in 0..i:  a[i * ld + j]
//
// the upper limit goes from i*ld + j to i*(ld + 1), then to (n - 1)*(ld + 1)
// provided that ld + 1 >= 0. The result holds for every iteration that runs; it
// says nothing when none does, and needs to say nothing.

#include "assist/legality/Ranges.h"

#include "assist/legality/Overflow.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace loopsmith::assist {

/// The limits of the variable of Loops[Depth] on one side: the loop's own, then
/// those that conditions give in terms of outer loops.
static std::vector<Polynomial>
limitsOf(const Region &Source, const Domain &Where, size_t Depth, bool Upper) {
  const LoopBounds &Loop = Where.Loops[Depth];
  std::vector<Polynomial> Limits = Upper ? Loop.Upper : Loop.Lower;
  auto Unusable = [&](SymbolId Id) {
    // A wide operand may be a stand-in for "no limit", which would overflow.
    if (!Source.isCounter(Id))
      return Source.Symbols[Id].Bits > 32 || Source.Symbols[Id].isDefined();
    return llvm::any_of(
        llvm::drop_begin(Where.Loops, Depth),
        [&](const LoopBounds &Inner) { return Inner.Counter == Id; });
  };
  for (const Polynomial &Fact : Where.Holds) {
    if (Fact.coefficient(Loop.Counter).asConstant() != (Upper ? -1 : 1))
      continue;
    Polynomial Rest = Fact.substitute(Loop.Counter, 0);
    if (llvm::any_of(Rest.symbols(), Unusable))
      continue;
    Polynomial Limit = Upper ? Rest : -Rest;
    for (Polynomial &Other : Limits)
      if (((Other - Limit) * (Upper ? 1 : -1)).asConstant() > 0)
        Other = Limit;
    Limits.push_back(Limit);
  }
  return Limits;
}

/// A product of sizes is tested factor by factor, which reads better.
static Error requireStrideSign(Guard &When, const Polynomial &Stride) {
  if (Stride.terms().size() != 1)
    return When.requireNonNegative(Stride);
  for (SymbolId Id : Stride.symbols())
    if (Error Failed = When.requireNonNegative(Polynomial::symbol(Id)))
      return Failed;
  return Error::success();
}

/// The greatest value of a quotient or a remainder, or with \p Upper false the
/// least.
static Expected<Polynomial> limitOfDivision(Proof &In, const Symbol &Defined,
                                            bool Upper, const Domain &Where) {
  const Region &Source = *In.Source;
  const Polynomial &Dividend = Defined.Operands[0],
                   &Divisor = Defined.Operands[1];
  if (Error Failed = In.When.requireNonNegative(Divisor - 1))
    return Failed;
  if (Defined.Kind == Symbol::Remainder) {
    if (!Upper)
      if (Error Failed = requireThroughout(In, Dividend, Where))
        return Failed;
    return Upper ? Divisor - 1 : 0;
  }
  Expected<Polynomial> Limit =
      Upper ? upperLimit(In, Dividend, Where) : lowerLimit(In, Dividend, Where);
  if (!Limit)
    return Limit;
  if (Limit->asConstant() && Divisor.asConstant())
    return *Limit->asConstant() / *Divisor.asConstant();
  for (const Polynomial &Each : {*Limit, Divisor})
    if (Error Failed = requireNoOverflow(In, Each, 64, {}))
      return Failed;
  std::set<SymbolId> Parts = Limit->symbols();
  Parts.merge(Divisor.symbols());
  ExprPtr Value =
      makeOperation(Op::Divide, {Source.Language.sum(Source, *Limit, 64),
                                 Source.Language.sum(Source, Divisor, 64)});
  SymbolId Id = Source.derive(Value, Parts);
  if (std::optional<std::vector<Polynomial>> &Safe = Source.Symbols[Id].SafeIf;
      Safe && !llvm::is_contained(*Safe, Divisor - 1))
    Safe->push_back(Divisor - 1);
  return Polynomial::symbol(Id);
}

/// \p Value with each quotient and remainder at the end that makes it greatest.
static Expected<Polynomial> withoutDivisions(Proof &In, Polynomial Value,
                                             const Domain &Where) {
  for (SymbolId Id : Value.symbols()) {
    const Symbol &Defined = In.Source->Symbols[Id];
    if (!Defined.isDefined())
      continue;
    Polynomial Stride = Value.coefficient(Id);
    bool Grows = Stride.leadingTerm().second > 0;
    if (Defined.Kind == Symbol::Index || !In.Source->isInvariant(Stride))
      return refuse(Rule::UnknownRange,
                    "the range of '" + Defined.Name +
                        "' is not known before the loop starts");
    if (Error Failed = requireStrideSign(In.When, Grows ? Stride : -Stride))
      return Failed;
    Expected<Polynomial> Limit = limitOfDivision(In, Defined, Grows, Where);
    if (!Limit)
      return Limit;
    Value = Value.substitute(Id, *Limit);
  }
  return Value;
}

Expected<Polynomial> upperLimit(Proof &In, Polynomial Value,
                                const Domain &Where) {
  const Region &Source = *In.Source;
  if (Error Failed = withoutDivisions(In, Value, Where).moveInto(Value))
    return Failed;
  auto Counters = [&](const Polynomial &Of) {
    return llvm::count_if(Of.symbols(),
                          [&](SymbolId Id) { return Source.isCounter(Id); });
  };
  for (size_t Depth = Where.Loops.size(); Depth-- > 0;) {
    SymbolId Counter = Where.Loops[Depth].Counter;
    if (!Value.mentions(Counter))
      continue;
    Polynomial Stride = Value.coefficient(Counter);
    bool Grows = Stride.leadingTerm().second > 0;
    std::vector<Polynomial> Options = limitsOf(Source, Where, Depth, Grows);
    if (Options.empty() || !Source.isInvariant(Stride))
      return refuse(Rule::UnknownRange,
                    "the range of values over the loop on '" +
                        Source.Symbols[Counter].Name +
                        "' is not known before the loop starts");
    if (Error Failed = requireStrideSign(In.When, Grows ? Stride : -Stride))
      return Failed;
    for (Polynomial &Option : Options)
      Option = Value.substitute(Counter, Option);
    Value = *llvm::min_element(
        Options, [&](auto &A, auto &B) { return Counters(A) < Counters(B); });
  }
  return Value;
}

Expected<Polynomial> lowerLimit(Proof &In, const Polynomial &Value,
                                const Domain &Where) {
  Expected<Polynomial> Limit = upperLimit(In, -Value, Where);
  if (Limit)
    *Limit = -*Limit;
  return Limit;
}

bool holdsThroughout(const Proof &In, const Polynomial &NonNegative,
                     const Domain &Where) {
  IntegerSystem Violated = In.When.facts();
  Where.constrain(Violated, IntegerSystem::First);
  Violated.addNonNegative(-NonNegative - 1);
  return Violated.isEmpty();
}

Error requireThroughout(Proof &In, const Polynomial &NonNegative,
                        const Domain &Where) {
  Polynomial Value = NonNegative.substitute(In.When.values());
  if (holdsThroughout(In, Value, Where))
    return Error::success();
  Expected<Polynomial> Least = lowerLimit(In, Value, Where);
  return Least ? In.When.requireNonNegative(*Least) : Least.takeError();
}

Error requireAssumptions(Proof &In, const Node &Top) {
  std::optional<unsigned> FailedAt;
  unsigned Line = 0;
  auto Require = [&](ArrayRef<Polynomial> Assumed, const Domain &Where) {
    for (const Polynomial &Value : Assumed)
      if (!FailedAt && llvm::errorToBool(requireThroughout(In, Value, Where)))
        FailedAt = Line;
  };
  forEachDomain(
      In, Top,
      [&](const Node &Each, const Domain &Where) {
        Line = Each.Line;
        Require(Each.Assumes, Where);
      },
      [&](const NodeBlock &Each, const Domain &Where) {
        Require(Each.Assumes, Where);
      });
  if (!FailedAt)
    return Error::success();
  return refuse(Rule::IntegerWrap,
                "an unsigned or narrowed integer on line " + Twine(*FailedAt) +
                    " may wrap around; use a signed type that "
                    "is wide enough");
}

/// The compiler would see a constant overflow, so macros and named constants
/// can be taken at their values in this build.
static Domain withValues(Domain Where, const SymbolValues &Values) {
  for (LoopBounds &Loop : Where.Loops)
    Loop.substitute(Values);
  for (Polynomial &Fact : Where.Holds)
    Fact = Fact.substitute(Values);
  return Where;
}

Error requireWithinType(Proof &In, const Polynomial &Value, unsigned Bits,
                        int Sign, const Domain &Where) {
  auto StaysWithin = [&](const Polynomial &Tested) {
    return OperandRanges(*In.Source, In.When.tests())
        .staysWithin(Tested, Bits, Sign);
  };
  if (StaysWithin(Value))
    return Error::success();
  SymbolValues Known = In.Source->knownValues();
  Known.insert(In.When.values().begin(), In.When.values().end());
  Domain Actual = withValues(Where, Known);
  Polynomial Outwards = Value.substitute(Known) * Sign;
  // With 64 bits, some room is left for the constant of the test itself.
  int64_t End = Bits < 64 ? llvm::maxIntN(Bits) : 9'000'000'000'000'000'000;
  if (holdsThroughout(In, End - Outwards, Actual))
    return Error::success();
  Expected<Polynomial> Most = upperLimit(In, Outwards, Actual);
  if (Most && StaysWithin(*Most * Sign))
    return Error::success();
  if (llvm::errorToBool(Most ? In.When.requireNonNegative(End - *Most)
                             : Most.takeError()))
    return refuse(Rule::IntegerWrap,
                  "a new limit or subscript might overflow, and that cannot be "
                  "tested before the loop; copy the limits to local variables");
  return Error::success();
}

Error requireNoOverflow(Proof &In, const Polynomial &Sum, unsigned Bits,
                        const Domain &Where) {
  std::vector<Polynomial> Values = partialResults(Sum);
  Values.push_back(Sum);
  for (const Polynomial &Value : Values)
    for (int Sign : {-1, 1})
      if (Error Failed = requireWithinType(In, Value, Bits, Sign, Where))
        return Failed;
  return Error::success();
}

Error requireNonEmpty(Proof &In, const Node &Loop) {
  for (const Polynomial &Lower : Loop.Bounds.Lower)
    for (const Polynomial &Upper : Loop.Bounds.Upper)
      if (Error Failed = In.When.requireNonNegative(Upper - Lower))
        return Failed;
  return Error::success();
}

} // namespace loopsmith::assist
