// The loops that move are the band. Statements between them are first split off
// into loops of their own, from the inside out:
//
//   for j: { c[j] = 0; for k: c[j] += b[k][j]; }
//   for j: c[j] = 0;  for k: for j: c[j] += b[k][j];
//
// What then remains between them are preparations, which move to the outermost
// place where their operands exist. The new order is legal if no two iterations
// that touch one element change places.

#include "assist/transforms/Permutation.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Scalars.h"
#include "assist/transforms/Counters.h"
#include "assist/transforms/Distribute.h"
#include "assist/transforms/Editing.h"

namespace loopsmith::assist {

Error Permutation::choose(Version &In, Path &Outer, Path Inner,
                          std::vector<unsigned> Order) {
  while (!Order.empty() && Order[0] == 0) {
    Order.erase(Order.begin());
    for (unsigned &Index : Order)
      --Index;
    if (!Order.empty())
      Outer.push_back(Inner[Outer.size()]);
  }
  NewOrder = std::move(Order);
  if (NewOrder.empty())
    return Error::success();
  for (Path Each = Inner; Each.size() >= Outer.size(); Each.pop_back())
    if (const Node &Loop = In.analysis().at(Each);
        !Loop.Fixed.empty() &&
        (Each.size() == Outer.size() || Loop.Parent->Fixed.empty()))
      return requireMovable(Loop);
  while (Inner.size() > Outer.size()) {
    size_t Index = Inner.back().second;
    Inner.pop_back();
    if (Error Failed = isolate(In, Inner, Index))
      return Failed;
  }
  Outer = Inner;
  return Error::success();
}

static bool isRestated(const Node &Loop, const LoopBounds &New) {
  return !(Loop.Bounds.Lower == New.Lower && Loop.Bounds.Upper == New.Upper);
}

/// What moves outwards is evaluated even when the loops it left are empty.
static Error requireReadable(Proof &In, const std::set<SymbolId> &Mentions,
                             ArrayRef<Access> Accesses) {
  for (SymbolId Id : Mentions)
    if (!In.Source->isCounter(Id))
      if (Error Failed = In.When.requireReadable(Id))
        return Failed;
  for (const Access &What : Accesses)
    if (const Storage &Target = In.Source->Storages[What.Target];
        Target.Exposed && !Target.DeclaredInside && !What.writes())
      if (Error Failed = In.When.requireReadable(What))
        return Failed;
  return Error::success();
}

/// How many of the band's loops, in the new order, must stand around some code.
size_t Permutation::levelsNeeded(const std::set<SymbolId> &Mentions,
                                 ArrayRef<Access> Accesses) const {
  size_t Needed = 0;
  for (size_t Level = 0; Level < Loops.size(); ++Level) {
    bool Uses = Mentions.count(Loops[NewOrder[Level]]->Bounds.Counter);
    for (const Node *Placed : Preparations[Level])
      for (const Access &What : Accesses)
        Uses |= writes(*Placed, What.Target);
    if (Uses)
      Needed = Level + 1;
  }
  return Needed;
}

Error Permutation::check(Proof &In, const Node &Outer) {
  Loops.clear();
  if (NewOrder.empty())
    return Error::success();
  for (Loops = {&Outer}; Loops.size() < NewOrder.size();)
    Loops.push_back(&Loops.back()->body().back());
  if (Error Failed = requireFewPairs(Outer))
    return Failed;
  if (Error Failed = requireExactModel(In, Outer))
    return Failed;
  if (Error Failed = requireSameFinalCounters(In, Outer, *Loops.back()))
    return Failed;
  IterationPairs Swapped;
  Swapped.SameLoops = depthOf(Outer);
  for (unsigned I = 0; I < Loops.size(); ++I) {
    Swapped.Earlier.push_back(Swapped.SameLoops + I);
    Swapped.Later.push_back(Swapped.SameLoops + NewOrder[I]);
  }
  std::vector<Site> Sites = sitesInBody(In, *Loops.back());
  std::set<StorageId> Private = privateTo(In, *Loops.back());
  llvm::erase_if(
      Sites, [&](const Site &Each) { return Private.count(Each.What.Target); });
  if (std::optional<Dependence> Found =
          findDependence(In, Sites, Sites, Swapped))
    return refuse(Rule::Dependence,
                  "the new order would reverse a dependence: " +
                      Found->describe(*In.Source));
  if (Error Failed = limitsInOrder(In, Loops, NewOrder).moveInto(Limits))
    return Failed;
  Preparations.assign(Loops.size(), {});
  for (auto [Old, Loop] : llvm::enumerate(Loops)) {
    bool IsNew = isRestated(*Loop, Limits[Old]);
    std::set<SymbolId> Mentions =
        IsNew ? Limits[Old].symbols() : Loop->Mentions;
    std::vector<Access> Accesses = Loop->Accesses;
    llvm::erase_if(Accesses,
                   [&](const Access &What) { return IsNew && !What.writes(); });
    if (levelsNeeded(Mentions, Accesses) >
        size_t(llvm::find(NewOrder, Old) - NewOrder.begin()))
      return refuse(Rule::Triangular,
                    "the limits of the loop on line " + Twine(Loop->Line) +
                        " depend on a loop that would be inside it");
    if (Error Failed = requireReadable(In, Mentions, Accesses))
      return Failed;
    if (Loop == Loops.back())
      break;
    for (const Node &Child : ArrayRef(Loop->body()).drop_back()) {
      Preparations[std::max<size_t>(
                       levelsNeeded(Child.Mentions, Child.Accesses), 1) -
                   1]
          .push_back(&Child);
      if (Error Failed = requireReadable(In, Child.Mentions, Child.Accesses))
        return Failed;
    }
  }
  return Error::success();
}

void Permutation::apply(Version &In, const Node &Outer) {
  // Threads go on sharing the outermost loop, and vectors running the
  // innermost.
  auto StaysAt = [&](const Pragma &Mark, size_t Level) {
    return Mark.SharesLoop ? Level == 0
                           : Mark.Promises && Level + 1 == Loops.size();
  };
  Stmt *Loop = Loops.empty() ? nullptr : &In.edit(Outer);
  for (size_t Level = 0; Level < Loops.size(); ++Level) {
    size_t Old = NewOrder[Level];
    const Stmt &Moved = *Loops[Old]->Code;
    Block &Inner = Loop->Blocks[0];
    Inner.Head = Moved.Blocks[0].Head;
    Inner.Comment = Moved.Blocks[0].Comment;
    Loop->Head = Moved.Head;
    Loop->Test = Moved.Test;
    Loop->Id = Moved.Id;
    Loop->Short = Moved.Short;
    Loop->Head.History.Changed = true;
    Loop->Head.History.Hoisted |=
        *llvm::min_element(ArrayRef(NewOrder).drop_front(Level)) < Old;
    llvm::erase_if(Loop->Pragmas,
                   [&](const Pragma &Mark) { return !StaysAt(Mark, Level); });
    llvm::copy_if(Moved.Pragmas, std::back_inserter(Loop->Pragmas),
                  [&](const Pragma &Mark) {
                    return !StaysAt(Mark, Old) &&
                           (Loop->Pragmas.empty() || Mark.From != Pragma::Hint);
                  });
    if (isRestated(*Loops[Old], Limits[Old])) {
      Loop->Head.History.Restated = true;
      setLimits(In, *Loop, Limits[Old]);
    }
    size_t Dropped =
        Level + 1 == Loops.size() ? 0 : Inner.Statements.size() - 1;
    Inner.Rearranged |= Dropped > 0 || !Preparations[Level].empty();
    Inner.Statements.erase(Inner.Statements.begin(),
                           Inner.Statements.begin() + Dropped);
    for (const Node *Each : llvm::reverse(Preparations[Level]))
      Inner.Statements.insert(Inner.Statements.begin(), *Each->Code);
    if (Level + 1 < Loops.size())
      Loop = &Inner.Statements.back();
  }
}

} // namespace loopsmith::assist
