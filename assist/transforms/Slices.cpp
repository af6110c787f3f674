#include "assist/transforms/Slices.h"

#include "assist/legality/Aliasing.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Limits.h"

namespace loopsmith::assist {

Expected<SlicedLoop> sliceOuterLoop(const Region &Source, unsigned Number) {
  const Node &Loop = Source.root();
  if (Error Failed = requireMovable(Loop))
    return Failed;
  const LoopBounds &Whole = Loop.Bounds;
  Version Narrowed(Source);
  if (Error Failed = requireNoHazard(Narrowed, Narrowed.top(), Hazard::Copying))
    return Failed;
  // A directive may have to name each variable, or count on the whole loop.
  bool IsBound = llvm::any_of(Loop.Code->Pragmas, [](const Pragma &Mark) {
    const Clause *Default = Mark.find(Clause::Default);
    return (Default && Default->Argument != "shared") ||
           Mark.find(Clause::LastPrivate) || Mark.find(Clause::FirstPrivate) ||
           Mark.find(Clause::Other);
  });
  if (IsBound || Source.Statements.size() > 1 || Loop.BreakLine ||
      Loop.Code->Short || !Whole.Start || Whole.farLimits().size() != 1 ||
      !Source.Prologue.empty() || !Loop.Assumes.empty())
    return failure("its outer loop cannot be cut");
  for (const Polynomial &Limit : {*Whole.Start, Whole.farLimits()[0]})
    if (Error Failed = requireNameable(Source, Limit))
      return Failed;
  const Variable &Counter = *Loop.Code->Head.Counter;
  auto NewLimit = [&](StringRef Stem) {
    VariablePtr Made = Narrowed.freshVariable(
        Source.Language.newCounter(Counter.Is.Bits, &Counter), Stem, Number);
    // The harness declares it.
    Source.Storages[Source.storageOf(Made)].DeclaredInside = false;
    return Made;
  };
  VariablePtr First = NewLimit("loopsmith_first"),
              Last = NewLimit("loopsmith_last");
  Stmt &Code = Narrowed.edit(Loop);
  // Limits that are no symbols yet cannot go through setLimits().
  setLimits(Narrowed, Code, Whole);
  Code.Head.Start = makeVariable(First);
  if (Code.Head.End)
    Code.Head.End = makeVariable(Last);
  else
    Code.Test = makeOperation(Whole.Step > 0 ? Op::LessEqual : Op::GreaterEqual,
                              {Code.Test->Operands[0], makeVariable(Last)});
  if (!Narrowed.top().body()[0].Fixed.empty() ||
      Narrowed.top().body()[0].Kind != Node::Loop)
    return failure("its outer loop cannot be cut");
  Narrowed.endStep();
  return SlicedLoop{std::move(Narrowed),  First,     Last, *Whole.Start,
                    Whole.farLimits()[0], Whole.Step};
}

} // namespace loopsmith::assist
