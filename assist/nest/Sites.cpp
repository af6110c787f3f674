#include "assist/nest/Sites.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

void Domain::constrain(IntegerSystem &System,
                       IntegerSystem::Iteration In) const {
  for (const LoopControl &Loop : Loops) {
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

namespace {

struct DomainWalker {
  const SymbolValues &Values;
  const Node &Top;
  llvm::function_ref<void(const Node &, const Domain &)> VisitNode;
  llvm::function_ref<void(const Block &, const Domain &)> VisitBlock;

  LoopControl withValues(LoopControl Loop) const {
    for (Polynomial &Limit : llvm::concat<Polynomial>(Loop.Lower, Loop.Upper))
      Limit = Limit.substitute(Values);
    if (Loop.Start)
      Loop.Start = Loop.Start->substitute(Values);
    return Loop;
  }

  void learn(Domain &Where, ArrayRef<Polynomial> Facts) const {
    for (const Polynomial &Fact : Facts)
      Where.Holds.push_back(Fact.substitute(Values));
  }

  void walk(const Node &Current, const Domain &Where, bool Inside) const {
    Inside |= &Current == &Top;
    if (Inside)
      VisitNode(Current, Where);
    for (const Block &Inner : Current.Blocks) {
      Domain Below = Where;
      if (Current.Kind == Node::Loop)
        Below.Loops.push_back(withValues(Current.Control));
      learn(Below, Inner.Holds);
      if (Inside && VisitBlock)
        VisitBlock(Inner, Below);
      for (const Node &Child : Inner.Nodes) {
        walk(Child, Below, Inside);
        learn(Below, Child.Ensures);
      }
    }
  }
};

} // namespace

void forEachDomain(
    const Version &In, const Node &Top,
    llvm::function_ref<void(const Node &, const Domain &)> VisitNode,
    llvm::function_ref<void(const Block &, const Domain &)> VisitBlock) {
  DomainWalker{In.When.values(), Top, VisitNode, VisitBlock}.walk(In.Top, {},
                                                                  false);
}

std::vector<Site> sitesOf(const Version &In, const Node &Top) {
  std::vector<Site> Sites;
  forEachDomain(In, Top, [&](const Node &Each, const Domain &Where) {
    for (Access What : Each.Accesses) {
      for (std::optional<Polynomial> &Subscript : What.Subscripts)
        if (Subscript)
          Subscript = Subscript->substitute(In.When.values());
      Sites.push_back({std::move(What), Where});
    }
  });
  return Sites;
}

Domain domainOf(const Version &In, const Node &Inner) {
  Domain Found;
  forEachDomain(In, Inner, [&](const Node &Each, const Domain &Where) {
    if (&Each == &Inner)
      Found = Where;
  });
  return Found;
}

} // namespace loopsmith::assist
