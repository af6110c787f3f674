#include "assist/legality/Shorthands.h"

namespace loopsmith::assist {

/// Puts the short head back on \p Loop, if the long one and its definitions are
/// as they were made.
static void restoreHead(Stmt &Loop) {
  const Shorthand &Short = *Loop.Short;
  const Stmt &Written = Short.Written.back();
  size_t Count = *Short.Definitions;
  ArrayRef<Stmt> Body = Loop.body();
  if (expressionsOf(Loop) != expressionsOf(Short.Long) ||
      Loop.Head.Counter != Short.Long.Head.Counter || Body.size() < Count ||
      !llvm::equal(Body.take_front(Count),
                   ArrayRef(Short.Long.body()).take_front(Count), isSameCode) ||
      (Loop.Head.Counter->isNew() &&
       llvm::any_of(Body.drop_front(Count), [&](const Stmt &Each) {
         return mentions(Each, *Loop.Head.Counter);
       })))
    return;
  Loop.Head = Written.Head;
  Loop.Test = Written.Test;
  Loop.Blocks[0].Head = Written.Blocks[0].Head;
  Loop.body().erase(Loop.body().begin(), Loop.body().begin() + Count);
}

void restoreShorthands(Stmt &Tree) {
  for (Block &Inner : Tree.Blocks) {
    for (size_t Index = Inner.Statements.size(); Index-- > 0;) {
      Stmt &Each = Inner.Statements[Index];
      if (Each.Short && Each.Short->Definitions) {
        restoreHead(Each);
      } else if (Each.Short && isSameCode(Each, Each.Short->Long) &&
                 llvm::all_of(Each.Short->Written, [](const Stmt &Own) {
                   return !Own.Blocks.empty() || declaredBy(Own).empty();
                 })) {
        std::vector<Stmt> Written = Each.Short->Written;
        Written.front().Around.Before = Each.Around.Before;
        Inner.Statements.insert(
            Inner.Statements.erase(Inner.Statements.begin() + Index),
            Written.begin(), Written.end());
      }
    }
    for (Stmt &Each : Inner.Statements)
      restoreShorthands(Each);
  }
}

} // namespace loopsmith::assist
