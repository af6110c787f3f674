#include "assist/legality/VariableSteps.h"

#include "assist/legality/Inductions.h"

namespace loopsmith::assist {

void countVariableSteps(Region &Source, Stmt &Loop) {
  const Stmt *Original = Source.Owner.statementOf(Loop.Origin);
  if (!Loop.Head.HasVariableStep || Loop.Sealed || !Original)
    return;
  const Expr &Init = *Loop.Head.Init;
  const ExprPtr &Last = Init.Operands[0], &Step = Init.Operands[1],
                &First = Init[2].Operands[1];
  const VariablePtr &Named = Init[2][0].Named;
  if (Named->Exposed || Named->Shared || Named->ByReference ||
      Source.Owner.isLiveAfter(*Named, *Original) ||
      llvm::any_of(ArrayRef({First, Last, Step}), [&](const ExprPtr &Each) {
        return Each->Has.Is != Type::Integer || Each->Has.Bits > 32 ||
               !isSteadyIn(Loop, *Each);
      }))
    return;

  // With 64 bits, neither the number of iterations nor a product overflows.
  VariablePtr Counter = freshLocal(
      Source, Source.Language.newCounter(64, nullptr), Named->Name + "_index");
  ExprPtr Length = makeOperation(
      Op::Add,
      {makeOperation(
           Op::Subtract,
           {makeOperation(Op::Add, {Last, makeInteger(0, Counter->Is, "_8")}),
            First}),
       Step});
  Expr Value = *makeExpr(
      Expr::Convert, Named->Is,
      {makeOperation(
          Op::Add,
          {First, makeOperation(Op::Multiply, {makeVariable(Counter), Step})})},
      intern("kind(" + Named->Name + ")"));
  Value.Fixed = true;

  Stmt Made = Loop;
  Made.Head = {};
  Made.Head.Counter = Counter;
  Made.Head.Label = Named->Name;
  Made.Head.Declares = true;
  Made.Head.Start = makeInteger(0);
  Made.Head.End =
      makeOperation(Op::Subtract, {makeOperation(Op::Divide, {Length, Step}),
                                   makeInteger(1)});
  Made.Test = nullptr;
  Made.Blocks[0].Head = {};
  Made.body().insert(
      Made.body().begin(),
      makeStatement(
          makeAssignment(makeVariable(Named), share(std::move(Value))), Loop));
  Made.Short = std::make_shared<const Shorthand>(Shorthand{{Loop}, Made, 1});
  Source.Steps.insert(keyOf(*makeVariable(Counter)) + " by " + keyOf(*Step));
  Loop = std::move(Made);
}

} // namespace loopsmith::assist
