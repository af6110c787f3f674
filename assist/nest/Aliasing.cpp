#include "assist/nest/Aliasing.h"

#include "assist/nest/Dependence.h"
#include "assist/nest/Ranges.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

static bool mayOverlap(const Storage &A, const Storage &B) {
  if (!A.Exposed || !B.Exposed)
    return false;
  if (A.Kind == Storage::Unknown || B.Kind == Storage::Unknown)
    return true;
  // A plain pointer may have been computed from a restrict one.
  auto IsDistinct = [](const Storage &Each) {
    return Each.Kind == Storage::Variable || Each.Restrict;
  };
  // A pointer from before the nest cannot reach what the nest declares.
  return !(IsDistinct(A) && IsDistinct(B)) && !A.DeclaredInside &&
         !B.DeclaredInside;
}

static bool sameTypeClass(const Access &A, const Access &B) {
  return A.TypeClass.empty() || B.TypeClass.empty() ||
         A.TypeClass == B.TypeClass;
}

static Expected<ElementRange> rangeOf(Version &In, const Site &At) {
  const Storage &Target = In.Source->Storages[At.What.Target];
  if (Target.Kind != Storage::Unknown && !Target.Indexed)
    return ElementRange{At.What.Target, 0, 1};
  if (At.What.Subscripts.empty() || !At.What.Subscripts[0])
    return failure("the subscript is not known");
  Expected<Polynomial> Least = lowerLimit(In, *At.What.Subscripts[0], At.Where);
  if (!Least)
    return Least.takeError();
  Expected<Polynomial> Most = upperLimit(In, *At.What.Subscripts[0], At.Where);
  if (!Most)
    return Most.takeError();
  return ElementRange{At.What.Target, *Least, *Most + 1};
}

/// Widens a range of \p Ranges to hold \p New where one comparison can tell
/// which limits are the outer ones, and else adds it.
static void merge(const Guard &When, std::vector<ElementRange> &Ranges,
                  const ElementRange &New) {
  auto Order = [&](const Polynomial &A, const Polynomial &B) {
    return When.implies(B - A) ? -1 : When.implies(A - B) ? 1 : 0;
  };
  for (ElementRange &Old : Ranges) {
    int Begins = Order(Old.Begin, New.Begin), Ends = Order(New.End, Old.End);
    if (!Begins || !Ends)
      continue;
    if (Begins > 0)
      Old.Begin = New.Begin;
    if (Ends > 0)
      Old.End = New.End;
    return;
  }
  Ranges.push_back(New);
}

namespace {

/// Gathers the pairs of storages that must not overlap, then tests each pair on
/// the ranges of all the accesses that took part.
class OverlapTests {
public:
  explicit OverlapTests(Version &In) : In(In) {}

  Error add(const Site &A, const Site &B) {
    const Storage &First = In.Source->Storages[A.What.Target];
    const Storage &Second = In.Source->Storages[B.What.Target];
    if (A.What.Target == B.What.Target ||
        (!A.What.writes() && !B.What.writes()) || !mayOverlap(First, Second))
      return Error::success();
    // Arrays of different types are tested too when they can be: programs do
    // reuse a buffer, whatever the language says.
    bool Needed = sameTypeClass(A.What, B.What);
    if (!Needed && !(varies(A) && varies(B)))
      return Error::success();
    for (const Site *Each : {&A, &B}) {
      if (cover(*Each))
        continue;
      if (!Needed)
        return Error::success();
      return refuse("may-alias",
                    "'" + A.What.Text + "' (line " + Twine(A.What.Line) +
                        ") and '" + B.What.Text + "' (line " +
                        Twine(B.What.Line) +
                        ") may be the same memory, and the extent of '" +
                        Each->What.Text + "' cannot be tested before the loop");
    }
    Pairs.insert(std::minmax(A.What.Target, B.What.Target));
    return Error::success();
  }

  Error emit() {
    for (auto [First, Second] : Pairs)
      for (const ElementRange &A : Ranges[First])
        for (const ElementRange &B : Ranges[Second])
          if (Error Failed = In.When.requireDisjoint(A, B))
            return Failed;
    return Error::success();
  }

private:
  bool varies(const Site &At) const {
    const auto &Subscripts = At.What.Subscripts;
    return !Subscripts.empty() && Subscripts[0] &&
           !In.Source->isInvariant(*Subscripts[0]);
  }

  bool cover(const Site &At) {
    auto [Entry, IsNew] = Covered.try_emplace(&At, false);
    if (IsNew)
      if (auto Range = llvm::expectedToOptional(rangeOf(In, At))) {
        merge(In.When, Ranges[Range->Target], *Range);
        Entry->second = true;
      }
    return Entry->second;
  }

  Version &In;
  std::map<const Site *, bool> Covered;
  std::map<StorageId, std::vector<ElementRange>> Ranges;
  std::set<std::pair<StorageId, StorageId>> Pairs;
};

} // namespace

/// With the writes of loop variables, which pointers can reach if global.
static std::vector<Site> sitesAndCounters(const Version &In, const Node &Top) {
  std::vector<Site> Sites = sitesOf(In, Top);
  forEachNode(Top, [&](const Node &Each) {
    if (Each.Kind == Node::Loop)
      Sites.push_back({In.Source->Symbols[Each.Control.Counter].Memory[0], {}});
  });
  return Sites;
}

/// Tests \p Inner against itself and the memory of \p Ids against the nest.
static Error requireApart(Version &In, ArrayRef<Site> Inner,
                          const std::set<SymbolId> &Ids) {
  std::vector<Site> Loads, All = sitesAndCounters(In, In.Top);
  for (SymbolId Id : Ids)
    for (const Access &Load : In.Source->Symbols[Id].Memory)
      Loads.push_back({Load, {}});
  for (const Site &Other : sitesOf(In, In.Top))
    for (const Site &Load : Loads)
      if (In.Source->Storages[Load.What.Target].Exposed &&
          findDependence(In, Other, Load, {}))
        return refuse("not-invariant", "'" + Other.What.Text + "' (line " +
                                           Twine(Other.What.Line) +
                                           ") may be another name for '" +
                                           Load.What.Text + "'");
  OverlapTests Tests(In);
  for (size_t I = 0; I < Inner.size(); ++I)
    for (const Site &Other : Inner.drop_front(I + 1))
      if (Error Failed = Tests.add(Inner[I], Other))
        return Failed;
  for (const Site &Load : Loads)
    for (const Site &Other : All)
      if (Other.What.writes())
        if (Error Failed = Tests.add(Other, Load))
          return Failed;
  return Tests.emit();
}

/// A tested range is only as good as the symbols and assumptions behind it.
static Error requireModelValues(Version &In, ArrayRef<Site> Inner) {
  std::set<SymbolId> All;
  for (SymbolId Id = 0; Id < In.Source->Symbols.size(); ++Id)
    All.insert(Id);
  if (Error Failed = requireAssumptions(In, In.Top))
    return Failed;
  return requireApart(In, Inner, All);
}

Error requireUnchanged(Version &In, SymbolId Id) {
  Version Trial = In;
  if (Error Failed = requireApart(Trial, {}, {Id}))
    return Failed;
  if (Trial.When.disjointRanges().size() == In.When.disjointRanges().size())
    return Error::success();
  return requireModelValues(In, {});
}

Error requireNoHazard(const Nest &Source, const Node &Top,
                      Hazard::Limit Wanted) {
  std::vector<Hazard> Hazards = Source.Hazards;
  forEachNode(Top, [&](const Node &Each) {
    llvm::append_range(Hazards, Each.Hazards);
  });
  for (const Hazard &Each : Hazards)
    if (Each.Prevents >= Wanted)
      return refuse(Each.Rule, Each.What + " on line " + Twine(Each.Line) +
                                   (Each.Prevents == Hazard::Copying
                                        ? " cannot be copied or moved"
                                        : " must keep its place in the order "
                                          "of execution"));
  return Error::success();
}

Error requireExactModel(Version &In, const Node &Top) {
  if (Error Failed = requireNoHazard(*In.Source, Top, Hazard::Reordering))
    return Failed;
  return requireModelValues(In, sitesAndCounters(In, Top));
}

} // namespace loopsmith::assist
