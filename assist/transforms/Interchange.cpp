// interchange(j,i): nests the loops on these variables in this order.
//
//   for i: for j: a[j][i] = 0;
//   for j: for i: a[j][i] = 0;

#include "assist/transforms/Editing.h"
#include "assist/transforms/LoopOrders.h"
#include "assist/transforms/Permutation.h"

#include "llvm/ADT/StringExtras.h"

#include <numeric>

namespace loopsmith::assist {

namespace {

class Interchanging final : public Permutation {
public:
  explicit Interchanging(std::vector<std::string> Words)
      : Words(std::move(Words)) {}

  Error prepare(Version &In, Path &Where) override {
    const Region &Source = *In.Source;
    const Node &Target = In.analysis().at(Where);
    Band Chain;
    if (!findChain(Source, Target, Chain))
      return explainNoChain(Target);
    Done.push_back(idsOf(Chain));
    Found = true;
    std::vector<unsigned> Order = *newOrderOf(Source, Chain);
    if (llvm::is_sorted(Order))
      return refuse(Rule::NothingToDo, "the loops are in this order already");
    Note = "loops reordered to " +
           llvm::join(llvm::map_range(Order,
                                      [&](unsigned I) {
                                        return Source.counterName(*Chain[I]);
                                      }),
                      ", ");
    return choose(In, Where, Chain.back()->path(), std::move(Order));
  }

  /// The main loop of an unrolled one comes first.
  std::vector<Path> targets(const Proof &In, LoopId Loop) const override {
    std::vector<Path> All = copiesOf(In, Loop);
    for (const Path &Each : All)
      if (Band Chain; findChain(*In.Source, In.analysis().at(Each), Chain))
        return {Each};
    All.resize(Done.empty() && !All.empty());
    return All;
  }

  /// All chains that match are reordered, once each.
  bool goesOn() override { return std::exchange(Found, false); }

private:
  static std::vector<LoopId> idsOf(const Band &Chain) {
    std::vector<LoopId> Ids;
    for (const Node *Each : Chain)
      Ids.push_back(Each->Code->Id);
    return Ids;
  }

  /// Continues \p Chain at \p Loop until it is just long enough for the words.
  bool findChain(const Region &Source, const Node &Loop, Band &Chain) const {
    if (Loop.Kind != Node::Loop)
      return false;
    Chain.push_back(&Loop);
    std::vector<LoopId> Ids = idsOf(Chain);
    if (newOrderOf(Source, Chain)
            ? llvm::none_of(Done,
                            [&](auto &Old) {
                              return std::is_permutation(Old.begin(), Old.end(),
                                                         Ids.begin(),
                                                         Ids.end());
                            })
            : llvm::any_of(Loop.body(), [&](const Node &Child) {
                return findChain(Source, Child, Chain);
              }))
      return true;
    Chain.pop_back();
    return false;
  }

  /// The words are variables, or else two depths to swap.
  std::optional<std::vector<unsigned>> newOrderOf(const Region &Source,
                                                  const Band &Chain) const {
    std::vector<unsigned> Order(Chain.size()), Named;
    std::iota(Order.begin(), Order.end(), 0);
    bool ByDepth = llvm::isDigit(Words[0][0]);
    for (const std::string &Word : Words) {
      auto Own = llvm::find_if(Order, [&](unsigned I) {
        return Word == (ByDepth ? std::to_string(I + 1)
                                : Source.counterName(*Chain[I]));
      });
      if (Own == Order.end())
        return std::nullopt;
      Named.push_back(*Own);
    }
    std::vector<unsigned> Places = Named;
    llvm::sort(Places);
    if (ByDepth)
      Named.assign(Places.rbegin(), Places.rend());
    for (auto [Place, Loop] : llvm::zip(Places, Named))
      Order[Place] = Loop;
    return Order;
  }

  Error explainNoChain(const Node &Target) const {
    const Node *Uncounted = nullptr;
    forEachNode(Target, [&](const Node &Each) {
      if (!Uncounted && Each.Kind != Node::Loop && Each.Code->Id &&
          !Each.Fixed.empty())
        Uncounted = &Each;
    });
    if (Uncounted)
      return requireMovable(*Uncounted);
    return refuse(Rule::NoSuchLoops,
                  "no loops on " + llvm::join(Words, ", ") +
                      " stand one directly inside the other here");
  }

  std::vector<std::string> Words;
  std::vector<std::vector<LoopId>> Done;
  bool Found = false;
};

} // namespace

static Expected<TransformationPtr> create(const Directive &What) {
  std::vector<std::string> Words;
  for (const Directive::Argument &Each : What.Arguments) {
    if (llvm::is_contained(Words, Each.Word))
      return refuse(Rule::BadDirective, "'" + Each.Word + "' is named twice");
    Words.push_back(Each.Word);
  }
  if (Words.empty())
    Words = {"1", "2"};
  if (Words.size() < 2 || llvm::any_of(What.Arguments, [](auto &Each) {
        return !Each.Relation.empty();
      }))
    return refuse(Rule::BadDirective, "interchange takes two or more loop "
                                      "variables, as in 'interchange(i,k,j)'");
  return std::make_unique<Interchanging>(std::move(Words));
}

const TransformationKind Interchange = {"interchange", "locality", create,
                                        proposeOrders};

} // namespace loopsmith::assist
