#include "assist/legality/Scalars.h"

#include "assist/legality/ScratchArrays.h"

namespace loopsmith::assist {

bool accesses(const Node &Top, StorageId Target,
              llvm::function_ref<bool(const Access &)> Test) {
  return llvm::any_of(Top.Accesses,
                      [&](const Access &What) {
                        return What.Target == Target && (!Test || Test(What));
                      }) ||
         llvm::any_of(Top.Blocks, [&](const NodeBlock &Inner) {
           return llvm::any_of(Inner.Nodes, [&](const Node &Child) {
             return accesses(Child, Target, Test);
           });
         });
}

bool writes(const Node &Top, StorageId Target) {
  return accesses(Top, Target,
                  [](const Access &What) { return What.writes(); });
}

static bool isDeclaration(const Access &What) {
  return What.Does == Access::Declare;
}

bool declares(const Node &Statement) {
  return Statement.Blocks.empty() &&
         llvm::any_of(Statement.Accesses, isDeclaration);
}

bool declares(const Node &Top, StorageId Target) {
  return accesses(Top, Target, isDeclaration);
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
    if (Produces && Current.repeats())
      Fresh = false;
    for (const Access &What : Current.Accesses) {
      if (What.Target == Variable && !What.writes() && !Fresh)
        return true;
      Fresh |= What.Target == Variable && What.Overwrites;
    }
    bool InAllPaths =
        Current.Kind == Node::Scope ||
        (Current.Kind == Node::Branch && Current.Blocks.size() == 2);
    for (const NodeBlock &Inner : Current.Blocks) {
      bool FreshInside =
          Fresh && !(Produces && Current.Kind == Node::Statement);
      for (const Node &Child : Inner.Nodes)
        if (in(Child, FreshInside))
          return true;
      InAllPaths &= FreshInside;
    }
    Fresh = (Fresh && !Produces) || InAllPaths;
    return false;
  }
};

} // namespace

bool readsIncomingValue(const Node &Top, StorageId Variable) {
  bool Fresh = false;
  return StaleReads{Variable}.in(Top, Fresh);
}

bool overwrites(const Node &Top, StorageId Variable) {
  bool Fresh = false;
  return !StaleReads{Variable}.in(Top, Fresh) && Fresh;
}

bool isPrivate(const Proof &In, const Node &Loop, StorageId Variable) {
  if (declares(Loop, Variable))
    return true;
  const Storage &Target = In.Source->Storages[Variable];
  // The bounds of an array carry over from one iteration to the next.
  if (Target.Exposed || !Target.Named ||
      accesses(Loop, Variable,
               [](const Access &What) { return What.Reshapes; }))
    return false;
  bool Fresh = false;
  if (!Target.LiveAfter && !readsIncomingValue(Loop, Variable) &&
      !StaleReads{Variable, &Loop}.in(In.top(), Fresh))
    return true;
  return Target.Named->Is.Shape && isScratchArray(In, Loop, Variable);
}

std::set<StorageId> privateTo(const Proof &In, const Node &Loop) {
  std::set<StorageId> Written, Found;
  forEachNode(Loop, [&](const Node &Each) {
    for (const Access &What : Each.Accesses)
      if (What.writes() && Written.insert(What.Target).second &&
          isPrivate(In, Loop, What.Target))
        Found.insert(What.Target);
  });
  return Found;
}

} // namespace loopsmith::assist
