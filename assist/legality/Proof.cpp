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
                  Source->Storages[What.Target].Named == Head.Counter;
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
