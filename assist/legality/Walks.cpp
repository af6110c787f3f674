// In `a(i,j)`, the subscript `i` must be proved or tested to stay in its column
// if `j` does not move in the region, since that is how a walk is written. If
// `j` moves too, the language's rule is trusted unless the limits of `i` are
// seen to break it.

#include "assist/legality/Walks.h"

#include "assist/legality/Ranges.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace loopsmith::assist {

bool looksLikeWalk(const Region &Source, const SubscriptList &Subscripts,
                   unsigned Index) {
  const std::optional<Polynomial> &Own = Subscripts[Index],
                                  &Slower = Subscripts[Index - 1];
  return Slower && Source.isInvariant(*Slower) && !(Own && Own->asConstant());
}

/// For the values that macros and named constants have in this build.
static bool holdsThroughout(const Proof &In, const Domain &Where,
                            const Polynomial &NonNegative) {
  SymbolValues Known = In.Source->knownValues();
  if (std::optional<int64_t> Constant =
          NonNegative.substitute(Known).asConstant())
    return *Constant >= 0;
  IntegerSystem Violated = In.When.facts();
  Where.constrain(Violated, IntegerSystem::First);
  for (auto [Id, Value] : Known)
    Violated.addEqual(Polynomial::symbol(Id), Value);
  Violated.addNonNegative(-NonNegative.substitute(Known) - 1);
  return Violated.isEmpty();
}

/// How far \p Value is inside the bound on one side. \p Side is 1 for the lower
/// one and -1 for the upper.
static Polynomial marginOf(const Polynomial &Value, const Polynomial &Bound,
                           int Side) {
  return (Value - Bound) * Side;
}

static bool isProved(const Proof &In, const Site &At, const Polynomial &Value,
                     const Dimension::Bound &Edge, int Side) {
  auto IsInside = [&](const Polynomial &Bound) {
    return holdsThroughout(In, At.Where, marginOf(Value, Bound, Side));
  };
  return (Edge.Known && IsInside(*Edge.Known)) ||
         llvm::any_of(Edge.Names, IsInside);
}

static bool isSeenOutside(Proof &In, const Site &At, const Polynomial &Value,
                          const Dimension::Bound &Edge, int Side) {
  auto IsOutside = [&](const Polynomial &Bound) {
    llvm::SaveAndRestore Unchanged(In.When);
    std::optional<Polynomial> Least = llvm::expectedToOptional(
        lowerLimit(In, marginOf(Value, Bound, Side), At.Where));
    return Least && Least->substitute(In.Source->knownValues())
                            .asConstant()
                            .value_or(0) < 0;
  };
  return Edge.Known ? IsOutside(*Edge.Known)
                    : llvm::any_of(Edge.Names, IsOutside);
}

static bool mayLeave(Proof &In, const Site &At, const Dimension &Of) {
  const std::optional<Polynomial> &Value = At.What.subscript(Of.Index);
  if (!Value && Of.NeedsProof)
    return true;
  for (auto [Edge, Side] : {std::pair(&Of.Lower, 1), {&Of.Upper, -1}})
    if (Value &&
        (Of.NeedsProof || isSeenOutside(In, At, *Value, *Edge, Side)) &&
        !isProved(In, At, *Value, *Edge, Side))
      return true;
  return false;
}

/// Two walks from the same place meet only where their subscripts are equal,
/// and two that go equally far meet only if they start from the same place.
static bool cancelsOut(const Region &Source, const Access &A, const Access &B,
                       const Dimension &Of) {
  auto Slower = [&](const Access &What) {
    return ArrayRef(What.Subscripts).take_front(Of.Index);
  };
  const std::optional<Polynomial> &Own = A.Subscripts[Of.Index];
  return Of.Index >= B.Subscripts.size() ||
         (Of.NeedsProof && Slower(A) == Slower(B)) ||
         (Own && Source.isInvariant(*Own) && Own == B.Subscripts[Of.Index]);
}

std::vector<Dimension> findWalks(Proof &In, const Site &At,
                                 const Site *Beside) {
  std::vector<Dimension> Walks;
  for (const Dimension &Each : At.What.Dimensions)
    if (Each.Index < At.What.Subscripts.size() &&
        !(Beside && cancelsOut(*In.Source, At.What, Beside->What, Each)) &&
        mayLeave(In, At, Each))
      Walks.push_back(Each);
  return Walks;
}

Site withoutWalks(const Region &Source, Site At, ArrayRef<Dimension> Walks) {
  SubscriptList &Subscripts = At.What.Subscripts;
  for (const Dimension &Each : Walks) {
    // It goes on through the dimensions whose subscripts stand still.
    unsigned First = Each.Index - 1;
    while (First > Each.Slowest && Subscripts[First - 1] &&
           Source.isInvariant(*Subscripts[First - 1]))
      --First;
    std::fill(&Subscripts[First], &Subscripts[Each.Index] + 1, std::nullopt);
    At.What.Indirect.clear();
  }
  return At;
}

static Error requireSide(Proof &In, const Site &At, const Polynomial &Value,
                         const Dimension::Bound &Edge, int Side) {
  if (isProved(In, At, Value, Edge, Side))
    return Error::success();
  if (Edge.Names.empty() || isSeenOutside(In, At, Value, Edge, Side))
    return failure("the subscript passes its bound, or that has no name");
  Expected<Polynomial> Least =
      lowerLimit(In, marginOf(Value, Edge.Names.front(), Side), At.Where);
  return Least ? In.When.requireNonNegative(*Least) : Least.takeError();
}

Error requireInside(Proof &In, const Site &At, ArrayRef<Dimension> Walks) {
  for (const Dimension &Each : Walks) {
    const std::optional<Polynomial> &Value = At.What.subscript(Each.Index);
    if (!Value)
      return failure("the subscript is not known");
    if (Error Failed = requireSide(In, At, *Value, Each.Lower, 1))
      return Failed;
    if (Error Failed = requireSide(In, At, *Value, Each.Upper, -1))
      return Failed;
  }
  return Error::success();
}

} // namespace loopsmith::assist
