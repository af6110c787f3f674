#include "assist/transforms/Jumps.h"

#include "assist/transforms/Editing.h"

namespace loopsmith::assist {

static bool isContinue(const Stmt &Code) {
  return Code.Is == Stmt::Jump && Code.To == Stmt::Continue;
}

/// The line of a `continue` in \p Code for the loop around it, or 0.
static unsigned findSkip(const Stmt &Code) {
  if (Code.Is != Stmt::Loop)
    for (const Block &Inner : Code.Blocks)
      for (const Stmt &Child : Inner.Statements)
        if (unsigned Line = findSkip(Child))
          return Line;
  return isContinue(Code) ? Code.Line : 0;
}

static bool endsInSkip(const Block &Arm) {
  return !Arm.Statements.empty() && isContinue(Arm.Statements.back());
}

static bool declaresAny(const Block &Arm) {
  return llvm::any_of(Arm.Statements, [](const Stmt &Each) {
    return !declaredBy(Each).empty();
  });
}

/// \p Code runs last in an iteration.
static void removeSkips(Block &Code) {
  std::vector<Stmt> &Statements = Code.Statements;
  auto First = llvm::find_if(Statements, findSkip);
  if (First == Statements.end() || First->Sealed)
    return;
  Code.Rearranged = true;
  if (isContinue(*First))
    return (void)Statements.erase(First, Statements.end());
  if (First->Is != Stmt::If && First->Is != Stmt::Scope)
    return;
  if (First + 1 != Statements.end()) {
    // What follows moves into the arm that goes on.
    if (First->Is != Stmt::If || First->Code ||
        llvm::none_of(First->Blocks, endsInSkip))
      return;
    size_t GoesOn = endsInSkip(First->Blocks[0]);
    First->Blocks.resize(2);
    Block &Arm = First->Blocks[GoesOn];
    if (declaresAny(Arm))
      Arm.Statements = {makeBlock(std::move(Arm.Statements))};
    Arm.Statements.insert(Arm.Statements.end(), First + 1, Statements.end());
    Statements.erase(First + 1, Statements.end());
  }
  for (Block &Arm : First->Blocks) {
    removeSkips(Arm);
    Arm.Rearranged = Arm.Delimited = true;
  }
  if (First->Is == Stmt::If && !First->Code && First->Blocks.size() == 2 &&
      First->body().empty()) {
    Stmt Made = makeBlock(std::move(First->Blocks[1].Statements),
                          makeOperation(Op::Not, {First->Test}));
    Made.Around = First->Around;
    Made.Line = First->Line;
    *First = std::move(Made);
  }
}

Error removeSkips(Version &In, const Path &Where) {
  const Node &Loop = In.analysis().at(Where);
  if (Loop.Kind != Node::Loop || llvm::none_of(Loop.Code->body(), findSkip))
    return Error::success();
  Block &Body = In.edit(Where).Blocks[0];
  removeSkips(Body);
  for (const Stmt &Each : Body.Statements)
    if (unsigned Line = findSkip(Each))
      return refuse(Rule::EarlyExit,
                    Twine(In.Source->Rules.ShortCircuits ? "the 'continue'"
                                                         : "the CYCLE") +
                        " on line " + Twine(Line) +
                        " would skip more than its iteration; test its "
                        "conditions in one statement");
  return Error::success();
}

} // namespace loopsmith::assist
