#include "assist/legality/Aliasing.h"

#include "assist/legality/Dependence.h"
#include "assist/legality/Overlap.h"
#include "assist/legality/Ranges.h"
#include "assist/legality/Threads.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

/// With the writes of loop variables, which pointers can reach if global.
static std::vector<Site> sitesAndCounters(const Proof &In, const Node &Top) {
  std::vector<Site> Sites = sitesOf(In, Top);
  forEachNode(Top, [&](const Node &Each) {
    if (Each.Kind == Node::Loop)
      Sites
          .emplace_back(
              Site{In.Source->Symbols[Each.Bounds.Counter].Memory[0], {}})
          .What.Line = Each.Line;
  });
  return Sites;
}

/// Tests \p Inner against itself and the memory of \p Ids against the region.
static Error requireApart(Proof &In, ArrayRef<Site> Inner,
                          const std::set<SymbolId> &Ids) {
  std::vector<Site> Loads, All = sitesAndCounters(In, In.top());
  for (SymbolId Id : Ids)
    if (In.Source->Symbols[Id].Kind != Symbol::Index)
      for (const Access &Load : In.Source->Symbols[Id].Memory)
        Loads.push_back({Load, {}});
  // An index array is compared with the writes as any array is, but with all of
  // them.
  for (const Site &Each : All)
    if (llvm::any_of(In.analysis().Invariants, [&](SymbolId Id) {
          const Symbol &Index = In.Source->Symbols[Id];
          return Index.Kind == Symbol::Index && Ids.count(Id) &&
                 Index.Memory[0].Target == Each.What.Target &&
                 !Each.What.writes() && Each.What.Has.Is == Type::Integer;
        }))
      Loads.push_back(Each);
  for (const Site &Other : sitesOf(In, In.top()))
    for (const Site &Load : Loads)
      if (In.Source->Storages[Load.What.Target].Exposed &&
          !Load.What.writes() && findDependence(In, Other, Load, {}))
        return refuse(Rule::NotInvariant, "'" + Other.What.Text + "' (line " +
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
static Error requireModelValues(Proof &In, ArrayRef<Site> Inner) {
  std::set<SymbolId> All;
  for (const Analysis *Each : {&In.Source->original(), &In.analysis()})
    All.insert(Each->Invariants.begin(), Each->Invariants.end());
  forEachNode(In.top(), [&](const Node &Each) {
    if (Each.Kind == Node::Loop)
      All.insert(Each.Bounds.Counter);
  });
  if (Error Failed = requireAssumptions(In, In.top()))
    return Failed;
  return requireApart(In, Inner, All);
}

static bool isExposed(const Region &Source, SymbolId Id) {
  return llvm::any_of(Source.Symbols[Id].Memory, [&](const Access &Load) {
    return Source.Storages[Load.Target].Exposed;
  });
}

bool hasExposedSymbol(const Region &Source, const Polynomial &Value) {
  return llvm::any_of(Value.symbols(), [&](SymbolId Id) {
    return (!Source.isCounter(Id) && isExposed(Source, Id)) ||
           llvm::any_of(Source.Symbols[Id].Operands, [&](auto &Each) {
             return hasExposedSymbol(Source, Each);
           });
  });
}

bool cancelsExposedSymbol(const Region &Source, const Polynomial &Left,
                          const Polynomial &Right, const Polynomial &Result) {
  return llvm::any_of(Left.symbols(), [&](SymbolId Id) {
    return Right.symbols().count(Id) && !Result.symbols().count(Id) &&
           hasExposedSymbol(Source, Polynomial::symbol(Id));
  });
}

Error requireUnchanged(Proof &In, SymbolId Id) {
  if (!isExposed(*In.Source, Id))
    return Error::success();
  Proof Trial = In;
  if (Error Failed = requireApart(Trial, {}, {Id}))
    return Failed;
  if (Trial.When.disjointRanges().size() != In.When.disjointRanges().size())
    return requireModelValues(In, {});
  In.When.ProvedApart = Trial.When.ProvedApart;
  In.When.AssumedApart = Trial.When.AssumedApart;
  return Error::success();
}

std::vector<Hazard> hazardsOf(const Region &Source, const Node &Top) {
  std::vector<Hazard> Hazards = Source.Hazards;
  forEachNode(Top, [&](const Node &Each) {
    llvm::append_range(Hazards, Each.Hazards);
    if (!synchronizes(*Each.Code))
      return;
    // The other threads go through the same constructs in the same order.
    for (const Node *Outer = &Each;
         Outer != &Top &&
         !llvm::any_of(Outer->Parent->Code->Pragmas,
                       [](auto &Mark) { return Mark.StartsTeam; });
         Outer = Outer->Parent)
      if (Outer->Parent->repeats())
        return Hazards.push_back(
            {Hazard::Reordering, "'" + Each.Code->Pragmas[0].Text + "'",
             Each.Code->Pragmas[0].Line, Rule::ParallelLoop,
             "put the directive on a loop inside it"});
  });
  return Hazards;
}

Error requireNoHazard(const Proof &In, const Node &Top, Hazard::Limit Wanted) {
  for (const Hazard &Each : hazardsOf(*In.Source, Top))
    if (Each.Prevents >= Wanted &&
        !(In.Allows.Ignores && (Each.Broken == Rule::SideEffect ||
                                Each.Broken == Rule::MissingModule)))
      return refuse(
          Each.Broken,
          Each.What + " on line " + Twine(Each.Line) +
              (Each.Prevents == Hazard::Copying
                   ? " cannot be copied or moved"
                   : " must keep its place in the order of execution") +
              (Each.Remedy.empty() ? "" : "; " + Each.Remedy));
  return Error::success();
}

Error requireExactModel(Proof &In, const Node &Top) {
  return requireExactModel(In, ArrayRef<const Node *>{&Top});
}

Error requireExactModel(Proof &In, ArrayRef<const Node *> Parts) {
  std::vector<Site> Sites;
  for (const Node *Each : Parts) {
    if (Error Failed = requireNoHazard(In, *Each, Hazard::Reordering))
      return Failed;
    llvm::append_range(Sites, sitesAndCounters(In, *Each));
  }
  return requireModelValues(In, Sites);
}

} // namespace loopsmith::assist
