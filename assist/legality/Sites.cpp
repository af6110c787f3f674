#include "assist/legality/Sites.h"

namespace loopsmith::assist {

void Domain::constrain(IntegerSystem &System,
                       IntegerSystem::Iteration In) const {
  for (const LoopBounds &Loop : Loops) {
    Polynomial Counter = Polynomial::symbol(Loop.Counter);
    for (const Polynomial &Limit : Loop.Lower)
      System.addNonNegative(Counter - Limit, In);
    for (const Polynomial &Limit : Loop.Upper)
      System.addNonNegative(Limit - Counter, In);
    if (Loop.Start && std::abs(Loop.Step) > 1)
      System.addMultiple(Counter - *Loop.Start, std::abs(Loop.Step), In);
  }
  for (const Polynomial &Value : Holds)
    System.addNonNegative(Value, In);
}

static void learn(const Proof &In, Domain &Where, ArrayRef<Polynomial> Facts) {
  for (const Polynomial &Fact : Facts)
    Where.Holds.push_back(Fact.substitute(In.When.values()));
}

static Domain enter(const Proof &In, const Node &Owner, const NodeBlock &Inner,
                    Domain Where) {
  if (Owner.Kind == Node::Loop)
    Where.Loops.emplace_back(Owner.Bounds).substitute(In.When.values());
  learn(In, Where, Inner.Holds);
  return Where;
}

Domain domainOf(const Proof &In, const Node &Inner) {
  if (!Inner.Parent)
    return {};
  const NodeBlock &Holder =
      *llvm::find_if(Inner.Parent->Blocks, [&](const NodeBlock &Each) {
        return &Inner >= Each.Nodes.data() &&
               &Inner < Each.Nodes.data() + Each.Nodes.size();
      });
  Domain Where = enter(In, *Inner.Parent, Holder, domainOf(In, *Inner.Parent));
  for (const Node *Earlier = Holder.Nodes.data(); Earlier != &Inner; ++Earlier)
    learn(In, Where, Earlier->Ensures);
  return Where;
}

unsigned depthOf(const Node &Inner) {
  return Inner.Parent
             ? depthOf(*Inner.Parent) + (Inner.Parent->Kind == Node::Loop)
             : 0;
}

static void
walk(const Proof &In, const Node &Current, const Domain &Where,
     llvm::function_ref<void(const Node &, const Domain &)> VisitNode,
     llvm::function_ref<void(const NodeBlock &, const Domain &)> VisitBlock) {
  VisitNode(Current, Where);
  for (const NodeBlock &Inner : Current.Blocks) {
    Domain Below = enter(In, Current, Inner, Where);
    if (VisitBlock)
      VisitBlock(Inner, Below);
    for (const Node &Child : Inner.Nodes) {
      walk(In, Child, Below, VisitNode, VisitBlock);
      learn(In, Below, Child.Ensures);
    }
  }
}

void forEachDomain(
    const Proof &In, const Node &Top,
    llvm::function_ref<void(const Node &, const Domain &)> VisitNode,
    llvm::function_ref<void(const NodeBlock &, const Domain &)> VisitBlock) {
  walk(In, Top, domainOf(In, Top), VisitNode, VisitBlock);
}

std::vector<Site> sitesOf(const Proof &In, const Node &Top) {
  std::vector<Site> Sites;
  forEachDomain(In, Top, [&](const Node &Each, const Domain &Where) {
    for (const Access &What : Each.Accesses) {
      Site &Made = Sites.emplace_back(Site{What, Where, &Each});
      for (std::optional<Polynomial> &Subscript :
           llvm::concat<std::optional<Polynomial>>(Made.What.Subscripts,
                                                   Made.What.Indirect))
        if (Subscript)
          Subscript = Subscript->substitute(In.When.values());
      for (const LoopBounds &Own : What.Loops)
        Made.Where.Loops.emplace_back(Own).substitute(In.When.values());
    }
  });
  return Sites;
}

std::vector<Site> sitesInBody(const Proof &In, const Node &Loop) {
  std::vector<Site> Sites = sitesOf(In, Loop);
  Sites.erase(Sites.begin(), Sites.begin() + Loop.Accesses.size());
  return Sites;
}

} // namespace loopsmith::assist
