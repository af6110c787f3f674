// Plain arrays are compared by the addresses of their first and last elements.
// Containers own their elements, so it is enough that the containers differ,
// whatever the subscripts are. Rows behind a table of pointers may be anywhere,
// so each row is compared, with the other rows of its own table too.

#include "assist/legality/Overlap.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/IndexArrays.h"
#include "assist/legality/IndexLists.h"
#include "assist/legality/Ranges.h"
#include "assist/legality/Scalars.h"
#include "assist/legality/Walks.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

/// Whether \p Inner is on the heap, and \p Outer is not or holds it.
static bool isBeyond(const Region &Source, StorageId Inner, StorageId Outer) {
  const Storage &Elements = Source.Storages[Inner];
  return Elements.isOwned() &&
         (Source.Storages[Outer].Kind == Storage::Variable ||
          Elements.Held->Target == Outer ||
          isBeyond(Source, Elements.Held->Target, Outer));
}

bool mayOverlap(const Region &Source, StorageId First, StorageId Second) {
  const Storage &A = Source.Storages[First], &B = Source.Storages[Second];
  if (!A.Exposed || !B.Exposed)
    return false;
  if (A.Kind == Storage::Unknown || B.Kind == Storage::Unknown)
    return true;
  if (isBeyond(Source, First, Second) || isBeyond(Source, Second, First))
    return false;
  // A plain pointer may have been computed from a restrict one.
  auto IsDistinct = [](const Storage &Each) {
    return Each.Kind == Storage::Variable || Each.Restrict;
  };
  // A pointer from before the region cannot reach what the region declares.
  return !(IsDistinct(A) && IsDistinct(B)) && !A.DeclaredInside &&
         !B.DeclaredInside;
}

static Expected<Extent> extentOf(Proof &In, const Site &At, size_t Dimension) {
  const SubscriptList &Subscripts = At.What.Subscripts;
  if (Subscripts.size() <= Dimension || !At.What.subscript(Dimension))
    return failure("the subscript is not known");
  auto Limit = [&](bool Upper) {
    return limitWithIndexes(In, *At.What.subscript(Dimension), At.Where, Upper);
  };
  Expected<Polynomial> Least = Limit(false);
  if (!Least)
    return Least.takeError();
  Expected<Polynomial> Most = Limit(true);
  if (!Most)
    return Most.takeError();
  if (Error Failed = joinErrors(requireNameable(*In.Source, *Least),
                                requireNameable(*In.Source, *Most)))
    return Failed;
  // Such limits may lie far outside the array, where an address would wrap.
  if (!At.What.Subscripts[Dimension] || isInLists(*In.Source, At.What.Target))
    if (Error Failed =
            joinErrors(requireWithinType(In, *Least, SubscriptBits, -1, {}),
                       requireWithinType(In, *Most, SubscriptBits, 1, {})))
      return Failed;
  return Extent{*Least, *Most + 1};
}

static Expected<ElementRange> rangeOf(Proof &In, const Site &At) {
  const Storage &Target = In.Source->Storages[At.What.Target];
  if (Target.Address.empty())
    return failure("the address is not known");
  ElementRange Range{At.What.Target, {0, 1}};
  // The range counts whole rows, so the access must stay in its own.
  std::vector<Dimension> Walks = findWalks(In, At);
  llvm::erase_if(Walks, [&](const Dimension &Each) {
    const SubscriptList &All = At.What.Subscripts;
    return !Target.Indexed ||
           (All[Each.Index] && In.Source->isInvariant(*All[Each.Index]) &&
            All[Each.Index - 1] && !All[Each.Index - 1]->asConstant());
  });
  if (Error Failed = requireInside(In, At, Walks))
    return Failed;
  if (Target.Indexed)
    if (Error Failed =
            extentOf(In, At, Target.isRows()).moveInto(Range.Elements))
      return Failed;
  if (Target.isRows())
    if (Error Failed = extentOf(In, At, 0).moveInto(Range.Rows))
      return Failed;
  return Range;
}

/// The extent that holds both, where one comparison can tell which limits are
/// the outer ones.
static std::optional<Extent> hull(const Guard &When, const Extent &A,
                                  const Extent &B) {
  auto Order = [&](const Polynomial &X, const Polynomial &Y) {
    return When.implies(Y - X) ? -1 : When.implies(X - Y) ? 1 : 0;
  };
  int Begins = Order(A.Begin, B.Begin), Ends = Order(B.End, A.End);
  if (!Begins || !Ends)
    return std::nullopt;
  return Extent{Begins > 0 ? B.Begin : A.Begin, Ends > 0 ? B.End : A.End};
}

static void merge(const Guard &When, std::vector<ElementRange> &Ranges,
                  const ElementRange &New) {
  for (ElementRange &Old : Ranges) {
    std::optional<Extent> Rows,
        Elements = hull(When, Old.Elements, New.Elements);
    if (New.Rows)
      Rows = hull(When, *Old.Rows, *New.Rows);
    if (Elements && (Rows || !New.Rows)) {
      Old = {New.Target, *Elements, Rows};
      return;
    }
  }
  Ranges.push_back(New);
}

static Error untestable(const Proof &In, const Site &A, const Site &B,
                        const Site &Unknown) {
  if (In.Allows.Ignores)
    return Error::success();
  if (&A == &B)
    return refuse(Rule::MayAlias,
                  "the rows of '" + A.What.Text + "' (line " +
                      Twine(A.What.Line) +
                      ") may be the same memory, and which of "
                      "them the loop reads is not known before it");
  return refuse(Rule::MayAlias,
                "'" + A.What.Text + "' (line " + Twine(A.What.Line) +
                    ") and '" + B.What.Text + "' (line " + Twine(B.What.Line) +
                    ") may be the same memory, and the extent of '" +
                    Unknown.What.Text + "' cannot be tested before the loop");
}

/// The user's word does not count where a caller is seen to break it.
bool OverlapTests::needsNoTest(StorageId First, StorageId Second) {
  const Region &Source = *In.Source;
  const Storage &A = Source.Storages[First], &B = Source.Storages[Second];
  if (A.Kind == Storage::Unknown || B.Kind == Storage::Unknown)
    return false;
  bool IsProved = First != Second && Source.AreApart && Source.AreApart(A, B);
  if (!IsProved && !(In.AssumesNoAlias && Source.Rules.TrustsRestrict))
    return false;
  (IsProved ? In.When.ProvedApart : In.When.AssumedApart)
      .insert({First, Second});
  return true;
}

Error OverlapTests::add(const Site &A, const Site &B) {
  StorageId FirstId = A.What.Target, SecondId = B.What.Target;
  const Storage &First = In.Source->Storages[FirstId];
  const Storage &Second = In.Source->Storages[SecondId];
  if ((!A.What.writes() && !B.What.writes()) ||
      (FirstId == SecondId ? !First.isRows() || &A != &B
                           : !mayOverlap(*In.Source, FirstId, SecondId)))
    return Error::success();
  // Arrays of different types are tested too when they can be: programs do
  // reuse a buffer, whatever the language says.
  bool Needed = A.What.TypeClass.empty() || B.What.TypeClass.empty() ||
                A.What.TypeClass == B.What.TypeClass;
  if (!Needed &&
      (!varies(A) || !varies(B) || First.Held || Second.Held ||
       isInLists(*In.Source, FirstId) || isInLists(*In.Source, SecondId)))
    return Error::success();
  if (First.isOwned() && Second.isOwned())
    return addHolders(A, B);
  if (needsNoTest(FirstId, SecondId))
    return Error::success();
  for (const Site *Each : {&A, &B})
    if (!cover(*Each))
      return Needed ? untestable(In, A, B, *Each) : Error::success();
  Pairs.insert(std::minmax(FirstId, SecondId));
  return Error::success();
}

/// As a write of any type, so that it is compared with every other holder.
const Site &OverlapTests::holderOf(const Site &Element) {
  const Holder &Held = *In.Source->Storages[Element.What.Target].Held;
  auto [Entry, IsNew] = Holders.try_emplace(&Element, Element);
  if (!IsNew)
    return Entry->second;
  Access &What = Entry->second.What;
  What.Does = Access::Write;
  What.Combines = Access::Plain;
  What.TypeClass.clear();
  What.Target = Held.Target;
  What.Indirect.clear();
  What.Subscripts.resize(Held.Picks);
  What.Subscripts.insert(What.Subscripts.begin(), Held.At.begin(),
                         Held.At.end());
  return Entry->second;
}

Error OverlapTests::addHolders(const Site &A, const Site &B) {
  const Site &First = holderOf(A), &Second = holderOf(B);
  if (First.What.Target != Second.What.Target)
    return add(First, Second);
  if (!findDependence(In, First, Second, {}))
    return Error::success();
  auto Range = llvm::expectedToOptional(rangeOf(In, First));
  auto Other = llvm::expectedToOptional(rangeOf(In, Second));
  if (Range && Other && !Range->Rows && !(*Range == *Other))
    return In.When.requireDisjoint(*Range, *Other);
  for (const Site *Each : {&A, &B})
    if (!cover(*Each))
      return untestable(In, A, B, *Each);
  Pairs.insert(std::minmax(A.What.Target, B.What.Target));
  return Error::success();
}

Error OverlapTests::emit() {
  for (auto [First, Second] : Pairs)
    for (const ElementRange &A : Ranges[First])
      for (const ElementRange &B : Ranges[Second])
        if (Error Failed = In.When.requireDisjoint(A, B)) {
          if (!In.Allows.Ignores)
            return Failed;
          consumeError(std::move(Failed));
        }
  return Error::success();
}

bool OverlapTests::varies(const Site &At) const {
  const SubscriptList &Subscripts = At.What.Subscripts;
  return !Subscripts.empty() && Subscripts[0] &&
         !In.Source->isInvariant(*Subscripts[0]);
}

/// Whether the region, as it was written, reaches \p Array through an index
/// array.
static bool isIndirect(const Region &Source, StorageId Array) {
  return isInLists(Source, Array) ||
         accesses(Source.original().Top, Array, [&](const Access &What) {
           return usesIndexArray(Source, What);
         });
}

bool OverlapTests::cover(const Site &At) {
  StorageId Id = At.What.Target;
  if (const Storage &Target = In.Source->Storages[Id];
      Target.isRows() || (Target.Indexed && isIndirect(*In.Source, Id))) {
    if (!CoveredAsWritten.count(Id))
      CoveredAsWritten[Id] = !llvm::errorToBool(
          Target.isRows() ? coverRows(Id) : coverIndirect(Id));
    return CoveredAsWritten[Id];
  }
  auto [Entry, IsNew] = Covered.try_emplace(&At, false);
  if (IsNew &&
      !(In.Source->Storages[Id].Indexed && usesIndexArray(*In.Source, At.What)))
    if (auto Range = llvm::expectedToOptional(rangeOf(In, At))) {
      merge(In.When, Ranges[Range->Target], *Range);
      Entry->second = true;
    }
  return Entry->second;
}

/// No transformation makes the region use other elements than it did.
Error OverlapTests::coverIndirect(StorageId Array) {
  Proof Written(*In.Source);
  for (const Site &Each : sitesOf(Written, Written.top())) {
    if (Each.What.Target != Array)
      continue;
    Expected<ElementRange> Range = rangeOf(In, Each);
    if (!Range)
      return Range.takeError();
    merge(In.When, Ranges[Array], *Range);
  }
  return Ranges[Array].empty() ? failure("the array is new") : Error::success();
}

/// The test reads every pointer of its range, so the loops must read the first
/// and the last. That shows best in the region as it was written.
Error OverlapTests::coverRows(StorageId Rows) {
  Proof Written(*In.Source);
  Written.When = In.When;
  if (Error Failed =
          requireNoHazard(Written, Written.top(), Hazard::Reordering))
    return Failed;
  StorageId Table = In.Source->Storages[Rows].Held->Target;
  for (const Site &Each : sitesOf(Written, Written.top())) {
    if (Each.What.Target == Table && Each.What.writes())
      return failure("the pointers change");
    if (Each.What.Target == Table)
      RowLoads.push_back(Each);
    if (Each.What.Target != Rows)
      continue;
    for (const LoopBounds &Loop : Each.Where.Loops)
      if (!Each.What.Subscripts[0] || usesIndexArray(*In.Source, Each.What) ||
          (Each.What.Subscripts[0]->mentions(Loop.Counter) &&
           (std::abs(Loop.Step) != 1 || Loop.Lower.size() != 1 ||
            Loop.Upper.size() != 1)))
        return failure("the last row is not known");
    if (Error Failed = In.When.requireReadable(Each.What))
      return Failed;
    Expected<ElementRange> Range = rangeOf(In, Each);
    if (!Range)
      return Range.takeError();
    merge(In.When, Ranges[Rows], *Range);
  }
  return Error::success();
}

} // namespace loopsmith::assist
