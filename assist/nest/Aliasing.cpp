#include "assist/nest/Aliasing.h"

#include "assist/nest/Dependence.h"
#include "assist/nest/Overlap.h"
#include "assist/nest/Ranges.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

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
    for (const Site &Other : Inner.drop_front(I))
      if (Error Failed = Tests.add(Inner[I], Other))
        return Failed;
  // Testing a load against rows brings in the loads of their pointers.
  std::deque<Site> Waiting(Loads.begin(), Loads.end());
  for (size_t I = 0;; ++I) {
    llvm::append_range(
        Waiting, Tests.rowLoads().drop_front(Waiting.size() - Loads.size()));
    if (I == Waiting.size())
      return Tests.emit();
    for (const Site &Other : All)
      if (Other.What.writes())
        if (Error Failed = Tests.add(Other, Waiting[I]))
          return Failed;
  }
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

static bool isExposed(const Nest &Source, SymbolId Id) {
  return llvm::any_of(Source.Symbols[Id].Memory, [&](const Access &Load) {
    return Source.Storages[Load.Target].Exposed;
  });
}

bool hasExposedSymbol(const Nest &Source, const Polynomial &Value) {
  return llvm::any_of(Value.symbols(), [&](SymbolId Id) {
    return !Source.isCounter(Id) && isExposed(Source, Id);
  });
}

bool cancelsExposedSymbol(const Nest &Source, const Polynomial &Left,
                          const Polynomial &Right, const Polynomial &Result) {
  return llvm::any_of(Left.symbols(), [&](SymbolId Id) {
    return Right.symbols().count(Id) && !Result.symbols().count(Id) &&
           hasExposedSymbol(Source, Polynomial::symbol(Id));
  });
}

Error requireUnchanged(Version &In, SymbolId Id) {
  if (!isExposed(*In.Source, Id))
    return Error::success();
  Version Trial = In;
  if (Error Failed = requireApart(Trial, {}, {Id}))
    return Failed;
  if (Trial.When.disjointRanges().size() == In.When.disjointRanges().size())
    return Error::success();
  return requireModelValues(In, {});
}

Error requireNoHazard(const Version &In, const Node &Top,
                      Hazard::Limit Wanted) {
  std::vector<Hazard> Hazards = In.Source->Hazards;
  forEachNode(Top, [&](const Node &Each) {
    llvm::append_range(Hazards, Each.Hazards);
  });
  for (const Hazard &Each : Hazards)
    if (Each.Prevents >= Wanted &&
        !(In.Allows.Ignores && Each.Rule == "side-effect"))
      return refuse(Each.Rule, Each.What + " on line " + Twine(Each.Line) +
                                   (Each.Prevents == Hazard::Copying
                                        ? " cannot be copied or moved"
                                        : " must keep its place in the order "
                                          "of execution"));
  return Error::success();
}

Error requireExactModel(Version &In, const Node &Top) {
  if (Error Failed = requireNoHazard(In, Top, Hazard::Reordering))
    return Failed;
  return requireModelValues(In, sitesAndCounters(In, Top));
}

} // namespace loopsmith::assist
