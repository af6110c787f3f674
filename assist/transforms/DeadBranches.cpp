#include "assist/transforms/DeadBranches.h"

#include "assist/nest/Scalars.h"
#include "assist/transforms/Editing.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

/// What compilers would call unused if it were no longer read. With a guard,
/// the original still reads all that is declared outside the nest.
static std::set<std::pair<bool, unsigned>> readsOf(const Version &In) {
  std::set<std::pair<bool, unsigned>> Reads;
  forEachNode(In.Top, [&](const Node &Each) {
    for (const Access &What : Each.Accesses)
      if (In.Source->Storages[What.Target].DeclaredInside ? !What.writes()
                                                          : In.When.empty())
        Reads.insert({false, What.Target});
    for (SymbolId Id : Each.Mentions)
      if (In.When.empty() && !In.Source->isCounter(Id))
        Reads.insert({true, Id});
  });
  return Reads;
}

static bool declaresAny(const Version &In, StorageId Id) {
  return accesses(In.Top, Id, [](const Access &What) {
    return What.Does == Access::Declare;
  });
}

static Node *nthDecided(Version &In, const std::set<SymbolId> &Steady,
                        size_t Skipped) {
  Node *Found = nullptr;
  forEachNode(In.Top, [&](Node &Each) {
    // A scope is a branch that is always taken, and has no head.
    if (!Found && !Each.Blocks.empty() &&
        !Each.Blocks[0].Head.Characters.empty() && Each.Hazards.empty() &&
        llvm::none_of(Each.Accesses, [](auto &A) { return A.writes(); }) &&
        In.When.decide(Each.Test, Steady) && Skipped-- == 0)
      Found = &Each;
  });
  return Found;
}

static void dropDeadArm(Version &In, Node &Branch,
                        const std::set<SymbolId> &Steady) {
  size_t Taken = !*In.When.decide(Branch.Test, Steady);
  std::vector<Node> Live;
  if (Taken < Branch.Blocks.size())
    Live = scoped(*In.Source, Branch.Blocks[Taken].Nodes);
  Block &Holder = blockOf(In, Branch);
  if (&Holder != &In.Top.Blocks[0])
    In.Source->Language->delimit(Holder);
  (void)replaceNode(In, Branch, std::move(Live));
}

/// Whether \p Trial, which is \p In with less code, leaves nothing unused.
static bool canReplace(const Version &In, const Version &Trial) {
  auto Left = readsOf(Trial);
  return !Trial.Top.body().empty() &&
         llvm::none_of(readsOf(In), [&](auto Read) {
           return !Left.count(Read) &&
                  (Read.first ||
                   !In.Source->Storages[Read.second].DeclaredInside ||
                   declaresAny(Trial, Read.second));
         });
}

void dropDeadBranches(Version &In, const std::set<SymbolId> &Steady) {
  // An unrolled nest has thousands, too many for a trial each.
  Version All = In;
  while (Node *Branch = nthDecided(All, Steady, 0))
    dropDeadArm(All, *Branch, Steady);
  if (canReplace(In, All))
    In = std::move(All);
  for (size_t Kept = 0; nthDecided(In, Steady, Kept);) {
    Version Trial = In;
    dropDeadArm(Trial, *nthDecided(Trial, Steady, Kept), Steady);
    if (canReplace(In, Trial))
      In = std::move(Trial);
    else
      ++Kept;
  }
  // What skipped only in a dead arm no longer does.
  std::vector<Node *> Branches;
  forEachNode(In.Top, [&](Node &Each) {
    if (Each.Kind == Node::Branch)
      Branches.push_back(&Each);
  });
  for (Node *Each : llvm::reverse(Branches))
    Each->Skips &=
        llvm::any_of(Each->Blocks,
                     [](const Block &Arm) {
                       return llvm::any_of(
                           Arm.Nodes, [](const Node &N) { return N.Skips; });
                     }) ||
        !Each->Hazards.empty();
}

} // namespace loopsmith::assist
