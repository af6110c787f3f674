// The loops that move are the band. Statements between them are first split off
// into loops of their own, from the inside out:
//
//   for j: { c[j] = 0; for k: c[j] += b[k][j]; }
//   for j: c[j] = 0;  for k: for j: c[j] += b[k][j];
//
// What then remains between them are preparations, which move to the outermost
// place where their operands exist. The new order is legal if no two iterations
// that touch one element change places.

#include "assist/transforms/Reordering.h"

#include "assist/nest/Aliasing.h"
#include "assist/nest/Dependence.h"
#include "assist/nest/Scalars.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/Splitting.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

/// Gives Loops[1] a copy of Loops[0] to itself, and points Loops at the copies.
static Error isolate(Version &In, llvm::MutableArrayRef<Node *> Loops) {
  Node &Outer = *Loops[0];
  size_t Inner = Loops[1] - Outer.body().data();
  bool Alone = true;
  for (auto [I, Child] : llvm::enumerate(Outer.body()))
    Alone &= I == Inner || (I < Inner && isPreparation(In, Outer, Child));
  if (Alone)
    return Error::success();

  Expected<BodyOrder> Order =
      BodyOrder::expandingUntil(In, Outer, [&](ArrayRef<BodyPart> Parts) {
        return llvm::is_contained(Parts, BodyPart{Inner});
      });
  if (!Order)
    return Order.takeError();
  std::vector<BodyPart> Parts(1);
  size_t Own = 0;
  for (const BodyPart &Part : Order->finestParts()) {
    if (!llvm::is_contained(Part, Inner)) {
      llvm::append_range(Parts.back(), Part);
      llvm::sort(Parts.back());
      continue;
    }
    if (Part.size() > 1)
      return refuse("dependence",
                    "the statements around the loop on line " +
                        Twine(Loops[1]->Line) +
                        " cannot be split from it: " + Order->whyTied(Inner));
    Own = !Parts[0].empty();
    Parts.insert(Parts.end(), {Part, {}});
  }
  llvm::erase_if(Parts, [](const BodyPart &Part) { return Part.empty(); });
  Loops[0] = &Order->split(In, Outer, Parts)[Own];
  for (size_t I = 1; I < Loops.size(); ++I)
    Loops[I] = &Loops[I - 1]->body().back();
  return Error::success();
}

static Error requireNoReversal(Version &In, const Band &Loops,
                               ArrayRef<unsigned> NewOrder) {
  IterationPairs Swapped;
  Swapped.SameLoops = domainOf(In, *Loops[0]).Loops.size();
  for (unsigned I = 0; I < Loops.size(); ++I) {
    Swapped.Earlier.push_back(Swapped.SameLoops + I);
    Swapped.Later.push_back(Swapped.SameLoops + NewOrder[I]);
  }
  std::vector<Site> Sites;
  for (const Node &Child : Loops.back()->body())
    llvm::append_range(Sites, sitesOf(In, Child));
  llvm::erase_if(Sites, [&](const Site &Each) {
    return isPrivate(In, *Loops.back(), Each.What.Target);
  });
  for (const Site &First : Sites)
    for (const Site &Second : Sites)
      if (auto Found = findDependence(In, First, Second, Swapped))
        return refuse("dependence",
                      "the new order would reverse a dependence: " + *Found);
  return Error::success();
}

namespace {

/// Works out, for the new order, how deep each head and preparation must stand.
class Placement {
public:
  Placement(Version &In, const Band &Loops, ArrayRef<unsigned> NewOrder)
      : In(In), Loops(Loops), NewOrder(NewOrder), Preparations(Loops.size()) {}

  Error check() {
    for (auto [Old, Loop] : llvm::enumerate(Loops)) {
      size_t New = llvm::find(NewOrder, Old) - NewOrder.begin();
      if (levelsNeeded(*Loop, Loop->Control.Counter) > New)
        return refuse("triangular",
                      "the limits of the loop on line " + Twine(Loop->Line) +
                          " depend on a loop that would be inside it");
      if (Error Failed = requireReadable(*Loop))
        return Failed;
      if (Loop == Loops.back())
        break;
      for (const Node &Child : ArrayRef(Loop->body()).drop_back())
        if (Error Failed = place(Child))
          return Failed;
    }
    return Error::success();
  }

  void apply() {
    std::vector<Node> Old;
    Old.reserve(Loops.size());
    for (const Node *Loop : Loops)
      Old.push_back(*Loop);
    for (size_t Level = Loops.size(); Level-- > 0;) {
      Node &Loop = *Loops[Level];
      const Node &Moved = Old[NewOrder[Level]];
      Block &Inner = Loop.Blocks[0];
      Inner.Head = Moved.Blocks[0].Head;
      Inner.Comment = Moved.Blocks[0].Comment;
      Inner.Assumes = Moved.Blocks[0].Assumes;
      Loop.Control = Moved.Control;
      Loop.Control.Hoisted |=
          *llvm::min_element(NewOrder.drop_front(Level)) < NewOrder[Level];
      Loop.Accesses = Moved.Accesses;
      Loop.Mentions = Moved.Mentions;
      Loop.Assumes = Moved.Assumes;

      bool Innermost = Level + 1 == Loops.size();
      size_t Dropped = Innermost ? 0 : Inner.Nodes.size() - 1;
      Inner.Rearranged |= Dropped > 0 || !Preparations[Level].empty();
      auto Rest =
          Inner.Nodes.erase(Inner.Nodes.begin(), Inner.Nodes.begin() + Dropped);
      Inner.Nodes.insert(Rest, Preparations[Level].begin(),
                         Preparations[Level].end());
    }
  }

private:
  /// How many of the band's loops, in the new order, must stand around \p User.
  size_t levelsNeeded(const Node &User, std::optional<SymbolId> Own) const {
    size_t Needed = 0;
    for (size_t Level = 0; Level < Loops.size(); ++Level) {
      SymbolId Counter = Loops[NewOrder[Level]]->Control.Counter;
      bool Uses = Counter != Own && User.Mentions.count(Counter);
      for (const Node &Placed : Preparations[Level])
        for (const Access &What : User.Accesses)
          Uses |= accesses(Placed, What.Target,
                           [](const Access &Other) { return Other.writes(); });
      if (Uses)
        Needed = Level + 1;
    }
    return Needed;
  }

  /// What moves outwards is evaluated even when the loops it left are empty.
  Error requireReadable(const Node &Moved) {
    for (SymbolId Id : Moved.Mentions)
      if (!In.Source->isCounter(Id))
        if (Error Failed = In.When.requireReadable(Id))
          return Failed;
    for (const Access &What : Moved.Accesses) {
      const Storage &Target = In.Source->Storages[What.Target];
      if (Target.Exposed && !Target.DeclaredInside)
        if (Error Failed = In.When.requireReadable(What))
          return Failed;
    }
    return Error::success();
  }

  Error place(const Node &Child) {
    size_t Level = std::max<size_t>(levelsNeeded(Child, std::nullopt), 1) - 1;
    Preparations[Level].push_back(Child);
    return requireReadable(Child);
  }

  Version &In;
  const Band &Loops;
  ArrayRef<unsigned> NewOrder;
  std::vector<std::vector<Node>> Preparations;
};

} // namespace

Error reorderLoops(Version &In, Band Loops, std::vector<unsigned> NewOrder) {
  while (NewOrder[0] == 0) {
    Loops.erase(Loops.begin());
    NewOrder.erase(NewOrder.begin());
    for (unsigned &Index : NewOrder)
      --Index;
  }
  for (const Node *Loop : Loops)
    if (Error Failed = requireMovable(*Loop))
      return Failed;
  for (size_t I = Loops.size() - 1; I-- > 0;)
    if (Error Failed = isolate(In, llvm::MutableArrayRef(Loops).drop_front(I)))
      return Failed;
  if (Error Failed = requireFewPairs(*Loops[0]))
    return Failed;
  if (Error Failed = requireExactModel(In, *Loops[0]))
    return Failed;
  if (Error Failed = requireSameFinalCounters(In, *Loops[0], Loops.back()))
    return Failed;
  if (Error Failed = requireNoReversal(In, Loops, NewOrder))
    return Failed;
  if (Error Failed = restateLimits(In, Loops, NewOrder))
    return Failed;
  Placement Places(In, Loops, NewOrder);
  if (Error Failed = Places.check())
    return Failed;
  Places.apply();
  return Error::success();
}

} // namespace loopsmith::assist
