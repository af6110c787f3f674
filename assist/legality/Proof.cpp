#include "assist/legality/Proof.h"

namespace loopsmith::assist {

const Analysis &Proof::analysis() const {
  if (Edited) {
    Earlier.push_back(Known);
    Known = std::make_shared<const Analysis>(*Source,
                                             std::exchange(Edited, nullptr));
  }
  return *Known;
}

/// Whether \p Read follows an assignment to \p Counter in a block where no loop
/// counts with it.
static bool followsAssignment(const Node &Read, const VariablePtr &Counter) {
  for (const Node *Each = &Read; Each->Parent; Each = Each->Parent) {
    const std::vector<Node> &Block =
        Each->Parent->Blocks[Each->path().back().first].Nodes;
    bool IsPlain = Each->Parent->Code->Is != Stmt::Opaque;
    forEachStmt(*Each->Parent->Code, [&](const Stmt &Own) {
      IsPlain &= Own.Head.Counter != Counter && !Own.IsJumpTarget;
    });
    if (!IsPlain)
      return false;
    for (const Node &Earlier : ArrayRef(Block.data(), Each))
      if (const ExprPtr &Code = Earlier.Code->Code;
          Earlier.Code->Is == Stmt::Simple && Code &&
          Code->Is == Expr::Assign && Code->Operator == Op::None &&
          variableIn((*Code)[0]) == Counter.get())
        return true;
  }
  return false;
}

bool Proof::isCounterLive(const Node &Loop) const {
  const LoopHead &Head = Loop.Code->Head;
  if (Head.Declares)
    return false;
  if (Source->counterStorage(Loop).LiveAfter && !RestoresCounters)
    return true;
  // Its declaration is no use of it.
  bool IsRead = false;
  if (analysis().Stray.count(Head.Counter.get()))
    forEachNode(top(), [&](const Node &Each) {
      for (const Access &What : Each.Accesses)
        IsRead |= !What.writes() &&
                  Source->Storages[What.Target].Named == Head.Counter &&
                  !followsAssignment(Each, Head.Counter);
    });
  return IsRead;
}

bool Proof::isRenamable(StorageId Id) const {
  const Storage &Target = Source->Storages[Id];
  const Variable *Named = Target.Named.get();
  if (!Named || analysis().Hidden.count(Named) || Named->NewLength ||
      Named->OnHeap)
    return false;
  bool Counts = false;
  forEachStmt(code(), [&](const Stmt &Each) {
    Counts |= Each.Head.Counter.get() == Named;
  });
  return !Counts && (Target.DeclaredInside ||
                     (!Named->Exposed && !Named->Shared && !Named->Is.Shape &&
                      !Named->IsDynamic && !Target.LiveAfter));
}

} // namespace loopsmith::assist
