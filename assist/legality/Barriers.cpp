#include "assist/legality/Barriers.h"

#include "assist/legality/Threads.h"

namespace loopsmith::assist {

bool endsInBarrier(const Stmt &Code) {
  return synchronizes(Code) && llvm::all_of(Code.Pragmas, [](auto &Each) {
           return Each.Understood && !Each.find(Clause::NoWait);
         });
}

bool followsBarrier(const Region &Source, std::vector<const Stmt *> Around) {
  while (Around.size() > 1) {
    const Stmt *Own = Around.back();
    Around.pop_back();
    // The version's Scope stands for the region's statements.
    if (Around.size() == Source.Parents.size())
      Own = Source.Statements.front();
    const Stmt &Parent = *Around.back();
    const Block &Holder = *llvm::find_if(Parent.Blocks, [&](const Block &Each) {
      return Own >= Each.Statements.data() &&
             Own < Each.Statements.data() + Each.Statements.size();
    });
    if (Own->IsJumpTarget)
      return false;
    for (const Stmt &Earlier :
         llvm::reverse(ArrayRef(Holder.Statements.data(), Own))) {
      if (endsInBarrier(Earlier))
        return true;
      bool IsOwn = Earlier.Is == Stmt::Simple && !Earlier.IsJumpTarget &&
                   Earlier.Pragmas.empty();
      forEachExpr(Earlier, [&](const Expr &Part) {
        IsOwn &= Part.Is != Expr::Call && Part.Is != Expr::Opaque &&
                 Part.Is != Expr::Element && Part.Is != Expr::Dereference &&
                 (Part.Is != Expr::Assign ||
                  (Part[0].Named &&
                   isThreadPrivate(Source, Around, *Part[0].Named)));
      });
      if (!IsOwn)
        return false;
    }
    if (llvm::any_of(Parent.Pragmas,
                     [](auto &Each) { return Each.StartsTeam; }))
      return Parent.Is == Stmt::Construct;
    if (Parent.Is != Stmt::Scope && Parent.Is != Stmt::If)
      return false;
  }
  return false;
}

bool isCommonToThreads(const Region &Source, const Site &At) {
  std::vector<const Stmt *> Around = statementsAround(Source, *At.Owner);
  bool IsCommon = true;
  auto Check = [&](const ExprPtr &Value) {
    IsCommon &= Value != nullptr;
    if (Value)
      forEachExpr(*Value, [&](const Expr &Part) {
        bool IsCopied =
            Part.Named && !Part.Named->Is.Shape &&
            Value.get() != Source.Storages[At.What.Target].Base.get();
        IsCopied |= Part.Named && Source.Storages[At.What.Target].IsPointer;
        IsCommon &=
            !Part.Called &&
            (!Part.Named || !isThreadPrivate(Source, Around, *Part.Named) ||
             (IsCopied && llvm::any_of(Around, [&](const Stmt *Each) {
                return llvm::any_of(Each->Pragmas, [&](const Pragma &Mark) {
                  return Mark.StartsTeam &&
                         isListed(Source, Mark, Clause::FirstPrivate,
                                  *Part.Named);
                });
              })));
      });
  };
  Check(Source.Storages[At.What.Target].Base);
  for (const std::optional<Polynomial> &Each : At.What.Subscripts)
    for (SymbolId Id : Each.value_or(0).symbols())
      if (!Source.Symbols[Id].varies())
        Check(Source.Symbols[Id].Value);
  return IsCommon;
}

std::vector<Site> sharedSitesOf(const Proof &In, const Node &Top) {
  const Region &Source = *In.Source;
  std::vector<Site> Sites = sitesOf(In, Top);
  llvm::erase_if(Sites, [&](const Site &Each) {
    const VariablePtr &Named = Source.Storages[Each.What.Target].Named;
    if (!Named || Named->IsAlias)
      return false;
    std::vector<const Stmt *> Around = statementsAround(Source, *Each.Owner);
    // These clauses reach the shared variable at the start or the end of the
    // loop.
    for (const Pragma &Mark : Top.Code->Pragmas)
      for (Clause::Kind Kind :
           {Clause::Reduction, Clause::LastPrivate, Clause::FirstPrivate})
        if (!Mark.StartsTeam && isListed(Source, Mark, Kind, *Named))
          Around = statementsAround(Source, *Top.Parent);
    return isThreadPrivate(Source, Around, *Named);
  });
  return Sites;
}

bool hasFixedChunk(const Pragma &Mark) {
  const Clause *Schedule = Mark.find(Clause::Schedule);
  return !Schedule || StringRef(Schedule->Text)
                          .split(',')
                          .second.trim("0123456789 ")
                          .empty();
}

bool haveSameShares(const Node &First, const Node &Second) {
  auto KeyOf = [](const Node &Loop) {
    const Pragma *Mark = worksharingOf(*Loop.Code);
    const Clause *Schedule = Mark ? Mark->find(Clause::Schedule) : nullptr;
    const LoopBounds &Own = Loop.Bounds;
    bool IsPlain =
        Mark && Mark->Loops == 1 && !Mark->Simd && Loop.Kind == Node::Loop &&
        Own.Start && Own.farLimits().size() == 1 &&
        (!Schedule || (Schedule->Argument == "static" && hasFixedChunk(*Mark)));
    return std::tuple(IsPlain, Schedule ? Schedule->Text : "static", Own.Step,
                      Own.Lower, Own.Upper);
  };
  return &First != &Second && std::get<0>(KeyOf(First)) &&
         KeyOf(First) == KeyOf(Second);
}

std::optional<Dependence>
findDependenceAcrossThreads(Proof &In, const Node &First, const Site &Earlier,
                            const Node &Second, const Site &Later) {
  IterationPairs Pairs{depthOf(First), {}, {}, {}, /*Strict=*/true};
  std::optional<Dependence> Found = findDependence(In, Earlier, Later, Pairs);
  if (!Found || !haveSameShares(First, Second) || Earlier.Owner == &First ||
      Later.Owner == &Second)
    return Found;
  const Region &Source = *In.Source;
  for (const Node *Loop : {&First, &Second})
    if (const VariablePtr &Named = Source.Storages[Earlier.What.Target].Named)
      for (Clause::Kind Kind :
           {Clause::Reduction, Clause::LastPrivate, Clause::FirstPrivate})
        if (isListed(Source, *worksharingOf(*Loop->Code), Kind, *Named))
          return Found;
  Polynomial Own = Polynomial::symbol(First.Bounds.Counter),
             Other = Polynomial::symbol(Second.Bounds.Counter);
  return greatestExcess(In, Earlier, Later, Pairs, Own, Other) <= 0 &&
                 greatestExcess(In, Earlier, Later, Pairs, -Own, -Other) <= 0
             ? std::nullopt
             : Found;
}

} // namespace loopsmith::assist
