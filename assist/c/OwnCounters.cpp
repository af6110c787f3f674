#include "assist/c/OwnCounters.h"

namespace loopsmith::assist {

/// Counts the loops over \p Named, unless it is also used outside them.
static bool onlyCounts(const Stmt &Code, const Variable &Named,
                       const Stmt &Declaration, unsigned &Loops) {
  if (Code.Head.Counter.get() == &Named) {
    ++Loops;
    bool Nests = false;
    for (const Stmt &Inner : Code.body())
      forEachStmt(Inner, [&](const Stmt &Each) {
        Nests |= Each.Head.Counter.get() == &Named;
      });
    return !Nests && !Code.Sealed && !mentions(*Code.Head.Start, Named) &&
           Code.Blocks[0].Head.split('(').second.ltrim(" \t").starts_with(
               Named.Name);
  }
  if (&Code != &Declaration &&
      (Code.Sealed ? mentions(Code, Named)
                   : llvm::any_of(expressionsOf(Code), [&](auto &Each) {
                       return mentions(*Each, Named);
                     })))
    return false;
  return llvm::all_of(Code.Blocks, [&](const Block &Inner) {
    return llvm::all_of(Inner.Statements, [&](const Stmt &Each) {
      return onlyCounts(Each, Named, Declaration, Loops);
    });
  });
}

static bool canMove(const Stmt &Declaration, const Stmt &Parent,
                    const Dialect &Language) {
  if (Declaration.Is != Stmt::Simple || !Declaration.Code ||
      !Declaration.Hazards.empty() || !Declaration.Pragmas.empty() ||
      Declaration.Around.Before.find('#') != std::string::npos)
    return false;
  const ExprPtr &Code = Declaration.Code;
  return llvm::all_of(
      Code->Is == Expr::Sequence ? ArrayRef(Code->Operands) : ArrayRef(Code),
      [&](const ExprPtr &Each) {
        if (Each->Is != Expr::Declare || Each->Operands.size() > 1)
          return false;
        const Variable &Named = *(*Each)[0].Named;
        bool IsInPragma = false;
        forEachStmt(Parent, [&](const Stmt &Inner) {
          for (const Pragma &Mark : Inner.Pragmas)
            IsInPragma |=
                Mark.Reads.count(Named.Name) || !Mark.Understood ||
                llvm::any_of(Mark.Clauses, [&](const Clause &Own) {
                  return llvm::is_contained(Own.Variables, Named.Name);
                });
        });
        unsigned Loops = 0;
        return !IsInPragma && !Named.Exposed &&
               !Language.typeOf(Named).empty() &&
               onlyCounts(Parent, Named, Declaration, Loops) && Loops;
      });
}

void declareCountersInHeads(Stmt &Tree, const Dialect &Language) {
  if (Tree.Sealed)
    return;
  for (Block &Inner : Tree.Blocks)
    for (size_t Index = Inner.Statements.size(); Index-- > 0;) {
      Stmt &Each = Inner.Statements[Index];
      declareCountersInHeads(Each, Language);
      if (!canMove(Each, Tree, Language))
        continue;
      std::vector<const Variable *> Counters = declaredBy(Each);
      Inner.Statements.erase(Inner.Statements.begin() + Index);
      for (Stmt &Later : Inner.Statements)
        forEachStmt(Later, [&](Stmt &Loop) {
          if (llvm::is_contained(Counters, Loop.Head.Counter.get()))
            Loop.Head.Declares = Loop.Head.NeedsType = true;
        });
    }
}

} // namespace loopsmith::assist
