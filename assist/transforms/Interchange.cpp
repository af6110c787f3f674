// interchange(i,k,j): nests the loops on these variables in this order.
//
// The loops that move are the band. Statements between them are first split off
// into loops of their own, from the inside out:
//
//   for j: { c[j] = 0; for k: c[j] += b[k][j]; }
//   for j: c[j] = 0;  for k: for j: c[j] += b[k][j];
//
// What then remains between them are preparations, which move to the outermost
// place where their operands exist. The new order is legal if no two iterations
// that touch one element change places.

#include "assist/nest/Aliasing.h"
#include "assist/nest/Dependence.h"
#include "assist/nest/Scalars.h"
#include "assist/transforms/Splitting.h"
#include "assist/transforms/Transforms.h"

#include "llvm/ADT/StringExtras.h"

#include <numeric>

namespace loopsmith::assist {

/// Loops, each in the body of the one before.
using Band = std::vector<Node *>;

/// Adds the chains that continue \p Chain at \p Loop and satisfy \p Complete.
static void findChains(Node &Loop, Band Chain,
                       llvm::function_ref<bool(const Band &)> Complete,
                       std::vector<Band> &Found) {
  if (Loop.Kind != Node::Loop)
    return;
  Chain.push_back(&Loop);
  if (Complete(Chain))
    return Found.push_back(Chain);
  for (Node &Child : Loop.body())
    findChains(Child, Chain, Complete, Found);
}

/// Gives Loops[1] a copy of Loops[0] to itself, and points Loops at the copies.
static Error isolate(Version &In, llvm::MutableArrayRef<Node *> Loops) {
  Node &Outer = *Loops[0];
  size_t Inner = Loops[1] - Outer.body().data();
  bool Alone = true;
  for (auto [I, Child] : llvm::enumerate(Outer.body()))
    Alone &= I == Inner || (I < Inner && isPreparation(In, Outer, Child));
  if (Alone)
    return Error::success();

  Expected<BodyOrder> Order = BodyOrder::of(In, Outer);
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
  Loops[0] = &splitLoop(In, Outer, Parts)[Own];
  for (size_t I = 1; I < Loops.size(); ++I)
    Loops[I] = &Loops[I - 1]->body().back();
  return Error::success();
}

static Error requireNoReversal(Version &In, const Band &Loops,
                               ArrayRef<unsigned> NewOrder) {
  IterationPairs Swapped;
  Swapped.SameLoops = depthOf(In, *Loops[0]);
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

/// \p NewOrder lists, for each new depth, the loop's index in \p Loops.
static Error reorder(Version &In, Band Loops, ArrayRef<unsigned> NewOrder) {
  for (const Node *Loop : Loops)
    if (Error Failed = requireMovable(*Loop))
      return Failed;
  for (size_t I = Loops.size() - 1; I-- > 0;)
    if (Error Failed = isolate(In, llvm::MutableArrayRef(Loops).drop_front(I)))
      return Failed;
  if (Error Failed = requireExactModel(In, *Loops[0]))
    return Failed;
  if (Error Failed = requireSameFinalCounters(In, *Loops[0]))
    return Failed;
  Placement Places(In, Loops, NewOrder);
  if (Error Failed = Places.check())
    return Failed;
  if (Error Failed = requireNoReversal(In, Loops, NewOrder))
    return Failed;
  Places.apply();
  return Error::success();
}

/// The words are variables, or else as in ASSIST two depths to swap, which are
/// 1 and 2 if left out. Returns nothing unless \p Chain is just long enough.
static std::optional<std::vector<unsigned>>
newOrderOf(const Nest &Source, const Band &Chain, ArrayRef<std::string> Words) {
  std::vector<unsigned> Order(Chain.size()), Named;
  std::iota(Order.begin(), Order.end(), 0);
  bool ByDepth = llvm::isDigit(Words[0][0]);
  for (const std::string &Word : Words) {
    auto Found = llvm::find_if(Order, [&](unsigned I) {
      return Word ==
             (ByDepth ? std::to_string(I + 1) : Source.counterName(*Chain[I]));
    });
    if (Found == Order.end())
      return std::nullopt;
    Named.push_back(*Found);
  }
  std::vector<unsigned> Places = Named;
  llvm::sort(Places);
  if (ByDepth)
    Named.assign(Places.rbegin(), Places.rend());
  for (auto [Place, Loop] : llvm::zip(Places, Named))
    Order[Place] = Loop;
  return Order;
}

static std::string namesOf(const Nest &Source, const Band &Loops,
                           ArrayRef<unsigned> Order) {
  auto Name = [&](unsigned I) { return Source.counterName(*Loops[I]); };
  return llvm::join(llvm::map_range(Order, Name), ", ");
}

static Expected<std::vector<std::string>> wordsOf(const Directive &What) {
  std::vector<std::string> Words;
  for (const Directive::Argument &Each : What.Arguments) {
    if (llvm::is_contained(Words, Each.Word))
      return refuse("bad-directive", "'" + Each.Word + "' is named twice");
    Words.push_back(Each.Word);
  }
  if (Words.empty())
    Words = {"1", "2"};
  if (Words.size() < 2 || llvm::any_of(What.Arguments, [](auto &Each) {
        return !Each.Relation.empty();
      }))
    return refuse("bad-directive", "interchange takes two or more loop "
                                   "variables, as in 'interchange(i,k,j)'");
  return Words;
}

static Error explainNoChain(Version &In, const Step &Request,
                            ArrayRef<std::string> Words) {
  std::vector<const Node *> Below;
  forEachNode(In.Top, [&](const Node &Each) {
    if (Request.targets(Each))
      forEachNode(Each, [&](const Node &Inner) { Below.push_back(&Inner); });
  });
  for (const Node *Each : Below)
    if (Each->Kind != Node::Loop)
      if (Error Failed = requireMovable(*Each))
        return Failed;
  return refuse("no-such-loops", "no loops on " + llvm::join(Words, ", ") +
                                     " stand one directly inside the other "
                                     "here");
}

Error interchange(Version &In, const Step &Request) {
  const Nest &Source = *In.Source;
  Expected<std::vector<std::string>> Words = wordsOf(Request.What);
  if (!Words)
    return Words.takeError();
  // Reordering a chain moves the others, so each is looked up afresh. All
  // that match are reordered, once each.
  std::set<std::set<SymbolId>> Done;
  auto CountersOf = [](const Band &Chain) {
    std::set<SymbolId> Counters;
    for (const Node *Loop : Chain)
      Counters.insert(Loop->Control.Counter);
    return Counters;
  };
  auto Complete = [&](const Band &Chain) {
    return newOrderOf(Source, Chain, *Words).has_value();
  };
  size_t NotesBefore = In.Notes.size();
  while (true) {
    std::vector<Band> Chains;
    forEachNode(In.Top, [&](Node &Each) {
      if (Request.targets(Each))
        findChains(Each, {}, Complete, Chains);
    });
    llvm::erase_if(Chains, [&](const Band &Chain) {
      return Done.count(CountersOf(Chain));
    });
    if (Chains.empty())
      break;
    Band Chain = Chains[0];
    Done.insert(CountersOf(Chain));
    std::vector<unsigned> Order = *newOrderOf(Source, Chain, *Words);
    if (llvm::is_sorted(Order))
      continue;
    std::string Note = "loops reordered to " + namesOf(Source, Chain, Order);
    if (In.Notes.size() == NotesBefore || In.Notes.back() != Note)
      In.Notes.push_back(Note);
    while (Order[0] == 0) {
      Chain.erase(Chain.begin());
      Order.erase(Order.begin());
      for (unsigned &Index : Order)
        --Index;
    }
    if (Error Failed = reorder(In, Chain, Order))
      return Failed;
  }
  if (Done.empty())
    return explainNoChain(In, Request, *Words);
  if (In.Notes.size() == NotesBefore)
    return refuse("nothing-to-do", "the loops are in this order already");
  return Error::success();
}

} // namespace loopsmith::assist
