#include "assist/transforms/EarlyExits.h"

#include "assist/transforms/Editing.h"
#include "assist/transforms/SafeArithmetic.h"

namespace loopsmith::assist {

/// Puts \p Notes in the place of each jump out of the loop around \p Body.
/// Returns false if a macro holds one.
static bool replaceExits(Block &Body, ArrayRef<Stmt> Notes) {
  bool IsPlain = true;
  for (size_t Index = Body.Statements.size(); Index-- > 0;) {
    Stmt &Each = Body.Statements[Index];
    if (Each.Is == Stmt::Jump && Each.To == Stmt::Break) {
      Body.Statements.insert(
          Body.Statements.erase(Body.Statements.begin() + Index), Notes.begin(),
          Notes.end());
      Body.Rearranged = Body.Delimited = true;
    } else if (Each.Is != Stmt::Loop && !Each.TakesBreaks) {
      Stmt Before = Each;
      for (Block &Inner : Each.Blocks)
        IsPlain &= replaceExits(Inner, Notes);
      IsPlain &= !Each.Sealed || isSameCode(Before, Each);
    }
  }
  return IsPlain;
}

/// Has a jump follow each assignment to \p Flag. Without \p KeepsNotes, it
/// takes the place of the last \p Count statements.
static void restoreExits(Stmt &Loop, const Variable &Flag, size_t Count,
                         bool KeepsNotes) {
  forEachStmt(Loop, [&](Stmt &Parent) {
    for (Block &Inner : Parent.Blocks)
      for (size_t Index = Inner.Statements.size(); Index-- > 0;) {
        const Stmt &Each = Inner.Statements[Index];
        if (!Each.Blocks.empty() || !mentions(Each, Flag))
          continue;
        Stmt Exit = makeStatement(nullptr, Each);
        Exit.Is = Stmt::Jump;
        Exit.To = Stmt::Break;
        auto After = Inner.Statements.begin() + Index + 1;
        if (!KeepsNotes) {
          After = Inner.Statements.erase(After - Count, After);
          Index -= Count - 1;
        }
        Inner.Statements.insert(After, std::move(Exit));
      }
  });
  // Its limits have been checked, and an analysis no longer sees them.
  Loop.Head.History.Respelled = false;
}

Error runWithExits(Transformation &Unrolling, Version &In, const Path &Where) {
  const Dialect &Language = In.Source->Language;
  const Node &Loop = In.analysis().at(Where);
  const VariablePtr Counter = Loop.Code->Head.Counter;
  const Stmt Near = makeStatement(nullptr, *Loop.Code);
  auto Set = [&](const VariablePtr &Named, ExprPtr Value) {
    return makeStatement(makeAssignment(makeVariable(Named), std::move(Value)),
                         Near);
  };
  VariablePtr Flag = In.freshVariable(Language.newFlag(), "stopped"), Last;
  std::vector<Stmt> Notes = {Set(Flag, Language.truth(true))};
  std::vector<Stmt> Statements = {
      makeStatement(makeDeclaration(Flag, Language.truth(false)), Near)};
  if (In.isCounterLive(Loop)) {
    Variable Like;
    Like.Is = Counter->Is;
    Like.NewType = Language.typeOf(*Counter);
    if (Like.NewType.empty())
      return requireMovable(Loop);
    Last = In.freshVariable(Like, "stopped_at");
    Notes.insert(Notes.begin(), Set(Last, makeVariable(Counter)));
    Statements.push_back(
        makeStatement(makeDeclaration(Last, makeInteger(0)), Near));
  }
  Statements.push_back(*Loop.Code);
  if (!replaceExits(Statements.back().Blocks[0], Notes))
    return requireMovable(Loop);
  replaceStmt(In, Where, {makeBlock(std::move(Statements))});

  size_t First = Notes.size();
  if (Error Failed = run(Unrolling, In, inside(Where, First)))
    return Failed;
  if (Error Failed = requireSafeHeads(In))
    return Failed;
  std::vector<Stmt> &All = In.edit(Where).body();
  bool NeedsNotes = Last || All.size() > First + 1;
  restoreExits(All[First], *Flag, Notes.size(), NeedsNotes);
  if (!NeedsNotes) {
    All.erase(All.begin());
    return Error::success();
  }
  std::vector<Stmt> Rest(All.begin() + First + 1, All.end());
  All.resize(First + 1);
  for (Stmt &Each : Rest)
    restoreExits(Each, *Flag, Notes.size(), /*KeepsNotes=*/false);
  Stmt Choice =
      Last ? makeBlock({Set(Counter, makeVariable(Last))}, makeVariable(Flag))
           : makeBlock(Rest, makeOperation(Op::Not, {makeVariable(Flag)}));
  if (Last && !Rest.empty())
    Choice.Blocks.push_back(makeBlock(Rest).Blocks[0]);
  All.push_back(std::move(Choice));
  return Error::success();
}

} // namespace loopsmith::assist
