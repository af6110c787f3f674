// The body's statements form a graph, with an edge from A to B if some run of A
// must come before some run of B. Those on a cycle share a loop, and the loops
// go in the order of the edges. For
//
//   for i:  A: a[i] = b[i-1];  B: b[i] = c[i];
//
// the only edge is from B to A, so B's loop comes first.

#include "assist/transforms/BodyOrder.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Scalars.h"
#include "assist/transforms/Counters.h"
#include "assist/transforms/Editing.h"

#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

/// \p Seen have passed, since the first failure ends the search.
static bool isPreparation(const Proof &In, const Node &Loop, const Node &Child,
                          std::set<const Node *> &Seen) {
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

bool isPreparation(const Proof &In, const Node &Loop, const Node &Child) {
  std::set<const Node *> Seen;
  return isPreparation(In, Loop, Child, Seen);
}

/// Whether the later of two nodes needs the earlier in its own iteration, for
/// the private \p Variable.
static bool sharesValue(const Node &Loop, size_t Earlier, size_t Later,
                        StorageId Variable) {
  ArrayRef<Node> Body = Loop.body();
  if (declares(Body[Earlier], Variable))
    return true;
  return writes(Body[Earlier], Variable) &&
         readsIncomingValue(Body[Later], Variable) &&
         llvm::none_of(Body.slice(Earlier + 1, Later - Earlier - 1),
                       [&](const Node &Between) {
                         return overwrites(Between, Variable);
                       });
}

Expected<BodyOrder> BodyOrder::of(Proof &In, const Node &Loop) {
  if (Error Failed = requireMovable(Loop))
    return Failed;
  if (Error Failed = requireFewPairs(Loop))
    return Failed;
  if (Error Failed = requireExactModel(In, Loop))
    return Failed;
  if (Error Failed = requireSameFinalCounters(In, Loop, Loop))
    return Failed;
  BodyOrder Order;
  ArrayRef<Node> Body = Loop.body();
  std::vector<std::vector<Site>> Sites;
  for (size_t I = 0; I < Body.size(); ++I) {
    Sites.push_back(sitesOf(In, Body[I]));
    if (!isPreparation(In, Loop, Body[I]))
      Order.Children.push_back(I);
  }
  std::set<StorageId> Private = privateTo(In, Loop);
  unsigned Depth = depthOf(Loop);
  const Region &Source = *In.Source;
  auto Saying = [](const std::string &Text) { return [Text] { return Text; }; };
  auto FindEdge = [&](size_t From, size_t To) -> std::function<std::string()> {
    auto [Earlier, Later] = std::minmax(From, To);
    if (Body[Earlier].Skips)
      return Saying(llvm::formatv("line {0} may skip line {1}",
                                  Body[Earlier].Line, Body[Later].Line));
    for (const Site &A : Sites[From])
      for (const Site &B : Sites[To]) {
        StorageId Id = A.What.Target;
        if (Id != B.What.Target)
          continue;
        if (Private.count(Id)) {
          if (sharesValue(Loop, Earlier, Later, Id))
            return Saying(
                llvm::formatv("'{0}' passes from line {1} to line {2}",
                              Source.Storages[Id].Name, Body[Earlier].Line,
                              Body[Later].Line));
          continue;
        }
        std::optional<Dependence> Found;
        if (From < To)
          Found = findDependence(In, A, B, {Depth + 1, {}, {}});
        if (!Found)
          Found = findDependence(In, A, B, {Depth, {Depth}, {}});
        if (Found)
          return [Found, &Source] { return Found->describe(Source); };
      }
    return nullptr;
  };
  for (size_t From : Order.Children)
    for (size_t To : Order.Children)
      if (auto Reason = From == To ? nullptr : FindEdge(From, To)) {
        Order.Edges[{From, To}] = Reason;
        Order.Reaches.insert({From, To});
      }
  for (size_t Via : Order.Children)
    for (size_t From : Order.Children)
      for (size_t To : Order.Children)
        if (Order.Reaches.count({From, Via}) && Order.Reaches.count({Via, To}))
          Order.Reaches.insert({From, To});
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
      return Reason();
  return "";
}

} // namespace loopsmith::assist
