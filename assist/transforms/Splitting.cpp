// The body's nodes form a graph, with an edge from A to B if some run of A must
// come before some run of B. Nodes on a cycle share a loop, and the loops go in
// the order of the edges. For
//
//   for i:  A: a[i] = b[i-1];  B: b[i] = c[i];
//
// the only edge is from B to A, so B's loop comes first.

#include "assist/transforms/Splitting.h"

#include "assist/nest/Aliasing.h"
#include "assist/nest/Dependence.h"
#include "assist/nest/Ranges.h"
#include "assist/nest/Scalars.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Expansion.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

Error requireMovable(const Node &Loop) {
  if (Loop.Control.Fixed.empty())
    return Error::success();
  return refuse("fixed-loop", "the loop on line " + Twine(Loop.Control.Line) +
                                  " " + Loop.Control.Fixed);
}

/// Whether \p Inner runs in every iteration of the loops from \p Outer down to
/// it, all of which have the same limits each time.
static bool alwaysRuns(const Nest &Source, const Node &Outer,
                       const Node &Inner) {
  const LoopControl &Control = Outer.Control;
  if (Outer.Kind != Node::Loop || !Control.Fixed.empty() ||
      Control.LeftoverOf ||
      !llvm::all_of(
          llvm::concat<const Polynomial>(Control.Lower, Control.Upper),
          [&](auto &Limit) { return Source.isInvariant(Limit); }))
    return false;
  for (const Node &Child : Outer.body()) {
    if (contains(Child, Inner))
      return alwaysRuns(Source, Child, Inner);
    if (Child.Skips)
      break;
  }
  return &Outer == &Inner;
}

Error requireSameFinalCounters(Version &In, const Node &Top,
                               const Node *Inner) {
  const Nest &Source = *In.Source;
  std::vector<const Node *> Loops;
  forEachNode(Top, [&](const Node &Each) {
    if (Each.Kind == Node::Loop)
      Loops.push_back(&Each);
  });
  for (const Node *Loop : Loops) {
    const Storage &Variable = Source.counterStorage(*Loop);
    if (!Variable.LiveAfter)
      continue;
    bool Shared = llvm::any_of(Loops, [&](const Node *Other) {
      return &Source.counterStorage(*Other) == &Variable &&
             !(Other->Control.Upper == Loop->Control.Upper &&
               Other->Control.Lower == Loop->Control.Lower &&
               Other->Control.Step == Loop->Control.Step);
    });
    const Node &Deepest = Inner && contains(*Loop, *Inner) ? *Inner : *Loop;
    if (Shared || !alwaysRuns(Source, Top, Deepest))
      return refuse("live-counter",
                    "the value of '" + Variable.Name +
                        "' after the loops may be read, and could change; "
                        "use another variable for the loop on line " +
                        Twine(Loop->Line));
    for (const Node *Outer : Loops)
      if (contains(*Outer, Deepest))
        if (Error Failed = requireNonEmpty(In, *Outer))
          return Failed;
  }
  return Error::success();
}

/// \p Seen have passed, since the first failure ends the search.
static bool isPreparation(const Version &In, const Node &Loop,
                          const Node &Child, std::set<const Node *> &Seen) {
  if (!Seen.insert(&Child).second)
    return true;
  if (Child.Kind != Node::Definition && Child.Kind != Node::Filter)
    return false;
  return llvm::all_of(Child.Accesses, [&](const Access &What) {
    const Node *Writer = nullptr;
    for (const Node &Sibling : Loop.body())
      if (writes(Sibling, What.Target) && std::exchange(Writer, &Sibling))
        return false;
    if (Writer == &Child)
      return !readsIncomingValue(Child, What.Target) &&
             isPrivate(In, Loop, What.Target);
    return !Writer ||
           (Writer < &Child && isPreparation(In, Loop, *Writer, Seen));
  });
}

bool isPreparation(const Version &In, const Node &Loop, const Node &Child) {
  std::set<const Node *> Seen;
  return isPreparation(In, Loop, Child, Seen);
}

/// Whether the later of two nodes needs the earlier in its own iteration, for
/// the private \p Variable.
static bool sharesValue(const Node &Loop, size_t Earlier, size_t Later,
                        StorageId Variable) {
  ArrayRef<Node> Body = Loop.body();
  if (accesses(Body[Earlier], Variable,
               [](const Access &What) { return What.Does == Access::Declare; }))
    return true;
  auto Replaces = [&](const Node &Between) {
    return llvm::any_of(Between.Accesses, [&](const Access &What) {
      return What.Target == Variable && What.Overwrites;
    });
  };
  return writes(Body[Earlier], Variable) &&
         readsIncomingValue(Body[Later], Variable) &&
         llvm::none_of(Body.slice(Earlier + 1, Later - Earlier - 1), Replaces);
}

Expected<BodyOrder> BodyOrder::of(Version &In, const Node &Loop) {
  if (Error Failed = requireMovable(Loop))
    return Failed;
  if (Error Failed = requireFewPairs(Loop))
    return Failed;
  if (Error Failed = requireExactModel(In, Loop))
    return Failed;
  if (Error Failed = requireSameFinalCounters(In, Loop))
    return Failed;

  BodyOrder Order;
  ArrayRef<Node> Body = Loop.body();
  std::vector<std::vector<Site>> Sites;
  for (size_t I = 0; I < Body.size(); ++I) {
    Sites.push_back(sitesOf(In, Body[I]));
    if (!isPreparation(In, Loop, Body[I]))
      Order.Children.push_back(I);
  }
  std::vector<bool> Private(In.Source->Storages.size());
  for (StorageId Id = 0; Id < Private.size(); ++Id)
    Private[Id] = isPrivate(In, Loop, Id);
  unsigned Depth = domainOf(In, Loop).Loops.size();

  auto FindEdge = [&](size_t From, size_t To) -> std::optional<std::string> {
    auto [Earlier, Later] = std::minmax(From, To);
    if (Body[Earlier].Skips)
      return llvm::formatv("line {0} may skip line {1}", Body[Earlier].Line,
                           Body[Later].Line);
    for (const Site &A : Sites[From])
      for (const Site &B : Sites[To]) {
        StorageId Id = A.What.Target;
        if (Id != B.What.Target)
          continue;
        if (Private[Id]) {
          if (sharesValue(Loop, Earlier, Later, Id))
            return llvm::formatv("'{0}' passes from line {1} to line {2}",
                                 In.Source->Storages[Id].Name,
                                 Body[Earlier].Line, Body[Later].Line);
          continue;
        }
        if (From < To)
          if (auto Found = findDependence(In, A, B, {Depth + 1, {}, {}}))
            return Found;
        if (auto Found = findDependence(In, A, B, {Depth, {Depth}, {}}))
          return Found;
      }
    return std::nullopt;
  };
  for (size_t From : Order.Children)
    for (size_t To : Order.Children)
      if (auto Reason = From == To ? std::nullopt : FindEdge(From, To)) {
        Order.Edges[{From, To}] = *Reason;
        Order.Reaches.insert({From, To});
      }
  for (size_t Via : Order.Children)
    for (size_t From : Order.Children)
      for (size_t To : Order.Children)
        if (Order.Reaches.count({From, Via}) && Order.Reaches.count({Via, To}))
          Order.Reaches.insert({From, To});
  return Order;
}

Expected<BodyOrder>
BodyOrder::expandingUntil(Version &In, Node &Loop,
                          llvm::function_ref<bool(ArrayRef<BodyPart>)> Enough) {
  Expected<BodyOrder> Order = of(In, Loop);
  if (!Order || Enough(Order->finestParts()))
    return Order;
  std::vector<Node> Declarations = expandScalars(In, Loop);
  if (Declarations.empty())
    return Order;
  Order = of(In, Loop);
  if (Order)
    Order->Declarations = std::move(Declarations);
  return Order;
}

std::vector<BodyPart> BodyOrder::finestParts() const {
  std::vector<BodyPart> Parts;
  BodyPart Left = Children;
  while (!Left.empty()) {
    size_t Ready = *llvm::find_if(Left, [&](size_t Child) {
      return llvm::none_of(Left, [&](size_t Other) {
        return Reaches.count({Other, Child}) && !Reaches.count({Child, Other});
      });
    });
    auto Joins = [&](size_t Other) {
      return Other == Ready || Reaches.count({Other, Ready});
    };
    llvm::copy_if(Left, std::back_inserter(Parts.emplace_back()), Joins);
    llvm::erase_if(Left, Joins);
  }
  return Parts;
}

std::string BodyOrder::whyTied(size_t Child) const {
  // The edge that points backwards is the one that a user can do something for.
  for (const auto &[Ends, Reason] : Edges)
    if (Ends.first > Ends.second && Reaches.count({Child, Ends.first}) &&
        Reaches.count({Ends.second, Child}))
      return Reason;
  return "";
}

static Node copyWithPart(const Version &In, const Node &Loop,
                         const BodyPart &Part) {
  ArrayRef<Node> Body = Loop.body();
  std::vector<Node> Kept;
  for (size_t I = Body.size(); I-- > 0;) {
    auto IsUsed = [&](const Access &What) {
      return What.writes() && llvm::any_of(Kept, [&](const Node &Later) {
               return accesses(Later, What.Target);
             });
    };
    bool Prepares = Body[I].Kind == Node::Filter
                        ? !Kept.empty()
                        : llvm::any_of(Body[I].Accesses, IsUsed);
    if (llvm::is_contained(Part, I) ||
        (Prepares && isPreparation(In, Loop, Body[I])))
      Kept.insert(Kept.begin(), Body[I]);
  }
  Node Copy = Loop;
  Copy.body() = std::move(Kept);
  Copy.Blocks[0].Rearranged = true;
  return Copy;
}

llvm::MutableArrayRef<Node> BodyOrder::split(Version &In, const Node &Loop,
                                             ArrayRef<BodyPart> Parts) const {
  std::vector<Node> Nodes = Declarations;
  for (const BodyPart &Part : Parts)
    Nodes.push_back(copyWithPart(In, Loop, Part));
  return replaceNode(In, Loop, std::move(Nodes)).take_back(Parts.size());
}

} // namespace loopsmith::assist
