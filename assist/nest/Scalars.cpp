#include "assist/nest/Scalars.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

bool accesses(const Node &Top, StorageId Target,
              llvm::function_ref<bool(const Access &)> Test) {
  bool Found = false;
  forEachNode(Top, [&](const Node &Each) {
    for (const Access &What : Each.Accesses)
      Found |= What.Target == Target && (!Test || Test(What));
  });
  return Found;
}

bool writes(const Node &Top, StorageId Target) {
  return accesses(Top, Target,
                  [](const Access &What) { return What.writes(); });
}

bool declares(const Node &Statement) {
  return llvm::any_of(Statement.Accesses, [](const Access &What) {
    return What.Does == Access::Declare;
  });
}

namespace {

/// Looks for a read that may see a stale value: the one from before the walk,
/// or one that Producer left. `Fresh` says that every path here overwrote it.
struct StaleReads {
  StorageId Variable;
  const Node *Producer = nullptr;

  bool in(const Node &Current, bool &Fresh) const {
    if (&Current == Producer) {
      Fresh = false;
      return false;
    }
    bool Produces = Producer && contains(Current, *Producer);
    if (Produces && Current.Kind == Node::Loop)
      Fresh = false;
    for (const Access &What : Current.Accesses) {
      if (What.Target == Variable && !What.writes() && !Fresh)
        return true;
      Fresh |= What.Target == Variable && What.Overwrites;
    }
    bool InBothArms = Current.Blocks.size() == 2;
    for (const Block &Inner : Current.Blocks) {
      bool FreshInside = Fresh;
      if (in(Inner.Nodes, FreshInside))
        return true;
      InBothArms &= FreshInside;
    }
    Fresh = (Fresh && !Produces) || InBothArms;
    return false;
  }

  bool in(ArrayRef<Node> Nodes, bool &Fresh) const {
    return llvm::any_of(Nodes,
                        [&](const Node &Child) { return in(Child, Fresh); });
  }
};

} // namespace

bool readsIncomingValue(const Node &Top, StorageId Variable) {
  bool Fresh = false;
  return StaleReads{Variable}.in(Top, Fresh);
}

bool isPrivate(const Version &In, const Node &Loop, StorageId Variable) {
  if (accesses(Loop, Variable,
               [](const Access &What) { return What.Does == Access::Declare; }))
    return true;
  const Storage &Target = In.Source->Storages[Variable];
  if (Target.Exposed || Target.LiveAfter || readsIncomingValue(Loop, Variable))
    return false;
  // The nest may run again, and then starts with what the loop left.
  bool Fresh = false;
  return !StaleReads{Variable, &Loop}.in(In.Top, Fresh);
}

} // namespace loopsmith::assist
