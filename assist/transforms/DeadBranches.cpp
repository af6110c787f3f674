#include "assist/transforms/DeadBranches.h"

#include "assist/transforms/Editing.h"

namespace loopsmith::assist {

/// What compilers would call unused if it were no longer read. With a guard,
/// the original still reads all that is declared outside the region.
static VariableSet readsOf(const Version &In) {
  VariableSet Reads;
  std::set<const Expr *> Targets;
  forEachExpr(In.code(), [&](const Expr &Part) {
    if (Part.Is == Expr::Declare ||
        (Part.Is == Expr::Assign && Part.Operator == Op::None))
      Targets.insert(&Part[0]);
    if (!Part.Named)
      return;
    bool IsInside =
        In.Source->Storages[In.Source->storageOf(Part.Named)].DeclaredInside;
    if (IsInside ? !Targets.count(&Part) : In.When.empty())
      Reads.insert(Part.Named.get());
  });
  forEachStmt(In.code(),
              [&](const Stmt &Each) { Reads.insert(Each.Head.Counter.get()); });
  return Reads;
}

/// Whether \p Trial, which is \p In with less code, leaves nothing unused.
static bool canReplace(const Version &In, const Version &Trial) {
  VariableSet Left = readsOf(Trial), Before, Declared;
  forEachStmt(Trial.code(), [&](const Stmt &Each) {
    for (const Variable *Named : declaredBy(Each))
      Declared.insert(Named);
  });
  forEachStmt(In.code(), [&](const Stmt &Each) {
    Before.insert(Each.Head.Counter.get());
    for (const Variable *Named : declaredBy(Each))
      Before.insert(Named);
  });
  return !Trial.code().body().empty() &&
         llvm::all_of(readsOf(In), [&](const Variable *Named) {
           return Left.count(Named) ||
                  (Before.count(Named) && !Declared.count(Named));
         });
}

void dropDeadBranches(Version &In, const std::set<SymbolId> &Steady) {
  std::vector<std::pair<Path, bool>> Decided;
  forEachNode(In.top(), [&](const Node &Each) {
    if (Each.Kind != Node::Branch && Each.Kind != Node::Filter)
      return;
    if (!Each.Sealed && !Each.Code->Code && Each.Hazards.empty() &&
        llvm::none_of(Each.Accesses, [](auto &A) { return A.writes(); }))
      if (std::optional<bool> Outcome = In.When.decide(Each.Test, Steady))
        Decided.emplace_back(Each.path(), *Outcome);
  });
  // From the last, so that the places of the others stay.
  auto Drop = [](Version &From, const Path &Where, bool Outcome) {
    std::vector<Block> &Arms = From.edit(Where).Blocks;
    size_t Taken = !Outcome;
    replaceStmt(From, Where,
                Taken < Arms.size() ? scoped(Arms[Taken].Statements)
                                    : std::vector<Stmt>());
    blockOf(From, Where).Delimited |= Where.size() > 1;
  };
  // An unrolled nest has thousands, too many for a trial each.
  Version All = In;
  for (const auto &[Where, Outcome] : llvm::reverse(Decided))
    Drop(All, Where, Outcome);
  if (canReplace(In, All)) {
    In = std::move(All);
    return;
  }
  for (const auto &[Where, Outcome] : llvm::reverse(Decided)) {
    Version Trial = In;
    Drop(Trial, Where, Outcome);
    if (canReplace(In, Trial))
      In = std::move(Trial);
  }
}

} // namespace loopsmith::assist
