// Two accesses depend on each other if there are iterations, in the order asked
// about, in which all their subscripts are equal. isl decides that exactly for
// affine subscripts.
//
// A subscript such as i*n + j is not affine. It is split by its strides into
// (i, j), and the parts are compared one by one. That is right if the j parts
// of the two accesses never differ by n or more, which the guard then tests.

#include "assist/legality/Dependence.h"

#include "assist/legality/Linearized.h"
#include "assist/legality/Ranges.h"
#include "assist/legality/Walks.h"

#include "assist/legality/IndexArrays.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

namespace loopsmith::assist {

/// Each takes isl a fraction of a millisecond.
constexpr size_t MostPairs = 250000;

/// Tests that \p High in its domain never exceeds \p Low in its by \p Stride.
static Error requireWithin(Proof &In, const Polynomial &High,
                           const Domain &HighIn, const Polynomial &Low,
                           const Domain &LowIn, const Polynomial &Stride) {
  Expected<Polynomial> Most = upperLimit(In, High, HighIn);
  if (!Most)
    return Most.takeError();
  Expected<Polynomial> Least = lowerLimit(In, Low, LowIn);
  if (!Least)
    return Least.takeError();
  return In.When.requireNonNegative(Stride - 1 - (*Most - *Least));
}

/// Whether a loop around \p At has the step \p Stride, which is then not zero.
static bool isStep(const Region &Source, const Site &At,
                   const Polynomial &Stride) {
  std::optional<SymbolId> Id = Stride.asSymbol();
  return Id && llvm::any_of(At.Where.Loops, [&](const LoopBounds &Loop) {
           const ExprPtr &Counter = Source.Symbols[Loop.Counter].Value;
           return Counter &&
                  Source.Steps.count(keyOf(*Counter) + " by " +
                                     keyOf(*Source.Symbols[*Id].Value));
         });
}

/// Equates the parts of one subscript, as far as they can be told apart.
static void equateParts(Proof &In, IntegerSystem &System, const Site &A,
                        const Site &B, size_t Dimension) {
  Polynomial RestA = *A.What.Subscripts[Dimension];
  Polynomial RestB = *B.What.Subscripts[Dimension];
  for (const Polynomial &Stride : stridesOf({A, B}, Dimension)) {
    if (!In.Source->isInvariant(Stride))
      return;
    Polynomial CountA = takeMultiples(*In.Source, RestA, Stride);
    Polynomial CountB = takeMultiples(*In.Source, RestB, Stride);
    // A loop's step may have either sign, but is not zero.
    bool IsExact = isStep(*In.Source, A, Stride) && RestA == RestB &&
                   In.Source->isInvariant(RestA);
    if (!IsExact && (llvm::errorToBool(requireWithin(In, RestA, A.Where, RestB,
                                                     B.Where, Stride)) ||
                     llvm::errorToBool(requireWithin(In, RestB, B.Where, RestA,
                                                     A.Where, Stride))))
      return;
    System.addEqual(CountA, CountB);
  }
  System.addEqual(RestA, RestB);
}

std::string Dependence::describe(const Region &Source) const {
  std::string Text = llvm::formatv(
      "'{0}' (line {1}) is {2}, then {3} {4} as '{5}' (line {6})", First.Text,
      First.Line, First.writes() ? "written" : "read", Exact ? "is" : "may be",
      Second.writes() ? "overwritten" : "read", Second.Text, Second.Line);
  std::vector<long> Distances =
      Exact ? Relation.solve(Counters).value_or(std::vector<long>())
            : std::vector<long>();
  std::vector<std::string> Steps;
  for (auto [Counter, Distance] : llvm::zip(Counters, Distances))
    Steps.push_back(Source.Symbols[Counter].Name + (Distance > 0 ? "+" : "") +
                    (Distance ? std::to_string(Distance) : ""));
  if (!Steps.empty())
    Text += " in iteration (" + llvm::join(Steps, ", ") + ")";
  return Walks ? Text + ", since a subscript may run on into the next dimension"
               : Text;
}

static IntegerSystem orderedPairs(const Proof &In, const Site &First,
                                  const Site &Second,
                                  const IterationPairs &Pairs) {
  IntegerSystem System = In.When.facts();
  First.Where.constrain(System, IntegerSystem::First);
  Second.Where.constrain(System, IntegerSystem::Second);
  ArrayRef<LoopBounds> Loops = First.Where.Loops;
  for (auto [Depth, Loop] : llvm::enumerate(Loops))
    if (Depth < Pairs.SameLoops || llvm::is_contained(Pairs.Same, Depth))
      System.addEqual(Polynomial::symbol(Loop.Counter),
                      Polynomial::symbol(Loop.Counter));
  auto Levels = [&](ArrayRef<unsigned> Depths) {
    std::vector<IntegerSystem::Level> Result;
    for (unsigned Depth : Depths)
      Result.push_back({Loops[Depth].Counter, Loops[Depth].Step > 0});
    return Result;
  };
  if (Pairs.Within) {
    const LoopBounds &Loop = Loops[Pairs.Earlier[0]];
    System.addNear(Loop.Counter, (Pairs.Within - 1) * std::abs(Loop.Step));
  }
  System.addOrder(Levels(Pairs.Earlier), IntegerSystem::First);
  System.addOrder(Levels(Pairs.Later), IntegerSystem::Second);
  return System;
}

bool differInConstants(const Access &A, const Access &B) {
  for (auto [Mine, Theirs] : llvm::zip(A.Subscripts, B.Subscripts))
    if (Mine && Theirs && Mine->asConstant() && Theirs->asConstant() &&
        Mine->asConstant() != Theirs->asConstant())
      return true;
  return false;
}

Error requireFewPairs(const Node &Top) {
  std::map<StorageId, std::vector<const Access *>> ByArray;
  forEachNode(Top, [&](const Node &Each) {
    for (const Access &What : Each.Accesses)
      if (!What.Subscripts.empty())
        ByArray[What.Target].push_back(&What);
  });
  size_t Pairs = 0;
  for (const auto &[Id, Accesses] : ByArray)
    for (const Access *First : Accesses) {
      if (!First->writes())
        continue;
      for (const Access *Second : Accesses)
        Pairs += !differInConstants(*First, *Second);
      if (Pairs > MostPairs)
        return refuse(Rule::TooLarge,
                      "its pairs of array accesses would pass the limit of " +
                          Twine(MostPairs) +
                          "; split the loop, or unroll it last");
    }
  return Error::success();
}

static std::set<SymbolId> definedSymbolsOf(const Region &Source,
                                           const Access &What) {
  std::set<SymbolId> Found;
  for (const std::optional<Polynomial> &Each : What.Indirect)
    for (SymbolId Id : Each ? Each->symbols() : std::set<SymbolId>())
      if (Source.Symbols[Id].isDefined())
        Found.insert(Id);
  return Found;
}

/// Whether \p System has no solution once the guard tests that divisors are
/// positive, and that index arrays repeat no index. If so, it does.
static bool isRuledOutByTests(Proof &In, IntegerSystem System, const Access &A,
                              const Access &B) {
  const Region &Source = *In.Source;
  Guard Before = In.When;
  bool Learnt = false;
  for (SymbolId Mine : definedSymbolsOf(Source, A)) {
    if (const Symbol &Own = Source.Symbols[Mine]; Own.Kind != Symbol::Index) {
      if (!Own.Operands[1].asConstant() &&
          !llvm::errorToBool(In.When.requireNonNegative(Own.Operands[1] - 1))) {
        System.addNonNegative(Own.Operands[1] - 1);
        Learnt = true;
      }
      continue;
    }
    for (SymbolId Theirs : definedSymbolsOf(Source, B))
      if (In.TestsIndexOrder && Source.Symbols[Theirs].Kind == Symbol::Index &&
          !llvm::errorToBool(requireDistinctIndexes(In, Mine, Theirs))) {
        System.addInjective(Mine, Theirs);
        Learnt = true;
      }
  }
  if (Learnt && System.isEmpty())
    return true;
  In.When = Before;
  return false;
}

/// Takes each subscript to stay inside its dimension.
static std::optional<Dependence>
compareSubscripts(Proof &In, const Site &First, const Site &Second,
                  const IterationPairs &Pairs) {
  const Access &A = First.What, &B = Second.What;
  if (A.Combines != Access::Plain && A.Combines == B.Combines &&
      ((A.Commutes && B.Commutes) || In.Allows.Reassociate) && !Pairs.Strict)
    return std::nullopt;
  if (differInConstants(A, B))
    return std::nullopt;
  IntegerSystem System = orderedPairs(In, First, Second, Pairs);
  const Storage &Target = In.Source->Storages[A.Target];
  bool Exact = Target.Kind != Storage::Unknown;
  std::vector<size_t> Linearized;
  for (size_t I = 0; I < std::min(A.Subscripts.size(), B.Subscripts.size());
       ++I) {
    bool IsDirect = A.Subscripts[I] && B.Subscripts[I];
    Exact &= IsDirect || ((A.Whole | B.Whole) >> I & 1);
    if (A.subscript(I) && B.subscript(I) &&
        !System.addEqual(*A.subscript(I), *B.subscript(I)) && IsDirect)
      Linearized.push_back(I);
  }
  if (!Linearized.empty()) {
    if (System.isEmpty())
      return std::nullopt;
    Guard Before = In.When;
    for (size_t Dimension : Linearized)
      equateParts(In, System, First, Second, Dimension);
    if (System.isEmpty())
      return std::nullopt;
    if (!Pairs.KeepsTests)
      In.When = Before;
    Exact = false;
  }
  if (!A.Indirect.empty() && !B.Indirect.empty() && !System.isEmpty() &&
      isRuledOutByTests(In, System, A, B))
    return std::nullopt;
  // No promise of the user's can move a use away from its declaration.
  if (In.Allows.Ignores >= (Exact ? Leniency::Everything : Leniency::Doubts) &&
      !Target.DeclaredInside)
    return std::nullopt;
  std::vector<SymbolId> Counters;
  Counters.reserve(Pairs.Earlier.size());
  for (unsigned Depth : Pairs.Earlier)
    Counters.push_back(First.Where.Loops[Depth].Counter);
  if (System.isEmpty())
    return std::nullopt;
  return Dependence{A, B, std::move(System), std::move(Counters), Exact};
}

std::optional<Dependence> findDependence(Proof &In, ArrayRef<Site> Earlier,
                                         ArrayRef<Site> Later,
                                         const IterationPairs &Pairs) {
  for (const Site &First : Earlier)
    for (const Site &Second : Later)
      if (std::optional<Dependence> Found =
              findDependence(In, First, Second, Pairs))
        return Found;
  return std::nullopt;
}

std::optional<Dependence> findDependence(Proof &In, const Site &First,
                                         const Site &Second,
                                         const IterationPairs &Pairs) {
  const Access &A = First.What, &B = Second.What;
  if (A.Target != B.Target || (!A.writes() && !B.writes()))
    return std::nullopt;
  if (auto Found = compareSubscripts(In, First, Second, Pairs))
    return Found;
  std::vector<Dimension> Mine = findWalks(In, First, &Second),
                         Theirs = findWalks(In, Second, &First);
  if (Mine.empty() && Theirs.empty())
    return std::nullopt;
  bool Ignores = In.Allows.Ignores;
  llvm::SaveAndRestore Strict(In.Allows.Ignores, Leniency::Nothing);
  std::optional<Dependence> Found =
      compareSubscripts(In, withoutWalks(*In.Source, First, Mine),
                        withoutWalks(*In.Source, Second, Theirs), Pairs);
  if (!Found)
    return std::nullopt;
  Guard Before = In.When;
  if (!llvm::errorToBool(joinErrors(requireInside(In, First, Mine),
                                    requireInside(In, Second, Theirs))))
    return std::nullopt;
  In.When = Before;
  if (Ignores)
    return std::nullopt;
  Found->Walks = true;
  return Found;
}

long greatestExcess(Proof &In, const Site &First, const Site &Second,
                    const IterationPairs &Pairs, const Polynomial &InFirst,
                    const Polynomial &InSecond) {
  IterationPairs Measured = Pairs;
  Measured.KeepsTests = Measured.Strict = true;
  std::optional<Dependence> Found = findDependence(In, First, Second, Measured);
  if (!Found)
    return LONG_MIN;
  // Only subscripts that stay in their dimensions tell a distance.
  if (llvm::errorToBool(
          joinErrors(requireInside(In, First, findWalks(In, First, &Second)),
                     requireInside(In, Second, findWalks(In, Second, &First)))))
    return LONG_MAX;
  return Found->Relation
      .excess(InFirst.substitute(In.When.values()),
              InSecond.substitute(In.When.values()))
      .Most.value_or(LONG_MAX);
}

} // namespace loopsmith::assist
