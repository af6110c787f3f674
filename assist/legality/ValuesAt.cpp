#include "assist/legality/ValuesAt.h"

namespace loopsmith::assist {

ValuesAt::ValuesAt(const Region &Source, const Node &Outer)
    : Model(Source, Used) {
  Model.Reached.reset();
  enter(Outer, nullptr);
}

void ValuesAt::enter(const Node &Outer, const Node *UpTo) {
  if (Outer.Parent)
    enter(*Outer.Parent, &Outer);
  if (Outer.Kind != Node::Scope || Outer.Code->Code)
    Model.forget(assignedIn(*Outer.Code));
  if (Outer.Kind == Node::Loop) {
    const Variable *Counter = Outer.Code->Head.Counter.get();
    Model.Counters[Counter] = Outer.Bounds.Counter;
    Model.Bound.Integers[Counter] = {Polynomial::symbol(Outer.Bounds.Counter)};
  }
  if (UpTo)
    for (const Node &Earlier :
         ArrayRef(Outer.Blocks[UpTo->path().back().first].Nodes.data(), UpTo))
      pass(*Earlier.Code);
}

void ValuesAt::define(const ExprPtr &Code) {
  bool IsPlain = Code->Operands.size() == 2 &&
                 (Code->Is == Expr::Declare ||
                  (Code->Is == Expr::Assign && Code->Operator == Op::None)) &&
                 (*Code)[0].Named && assignedIn((*Code)[1]).empty();
  const Variable *Named = IsPlain ? (*Code)[0].Named.get() : nullptr;
  std::optional<IntegerValue> Found;
  if (Named && Named->Is.Is == Type::Integer && !Named->IsAlias &&
      !Named->Rank && Model.canFollow(*Named) &&
      Named->Is.Bits >= (*Code)[1].Has.Bits)
    Found = Model.integer(Code->Operands[1]);
  Model.forget(assignedIn(*Code));
  if (Found && Found->Assumes.empty())
    Model.Bound.Integers[Named] = *Found;
}

void ValuesAt::pass(const Stmt &Code) {
  if (Code.Is != Stmt::Simple || !Code.Code || Code.IsJumpTarget)
    return Model.forget(assignedIn(Code));
  for (const ExprPtr &Each : Code.Code->Is == Expr::Sequence
                                 ? Code.Code->Operands
                                 : std::vector{Code.Code})
    define(Each);
}

} // namespace loopsmith::assist
