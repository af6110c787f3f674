// interchange(i,k,j): nests the loops on these variables in this order.

#include "assist/transforms/Reordering.h"
#include "assist/transforms/Splitting.h"
#include "assist/transforms/Transforms.h"

#include "llvm/ADT/StringExtras.h"

#include <numeric>

namespace loopsmith::assist {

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
    if (Error Failed = reorderLoops(In, Chain, Order))
      return Failed;
  }
  if (Done.empty())
    return explainNoChain(In, Request, *Words);
  if (In.Notes.size() == NotesBefore)
    return refuse("nothing-to-do", "the loops are in this order already");
  return Error::success();
}

} // namespace loopsmith::assist
