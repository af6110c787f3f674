// unroll(4): four copies of the body per iteration, then a loop for the rest.
//
// unroll_and_jam(4): the same, but the copies of each inner loop share one
// loop:
//
//   for i += 4: { for j: { S(i, j); S(i+1, j); S(i+2, j); S(i+3, j); } }
//
// A later i now runs before an earlier one if it is in an earlier iteration of
// a shared loop, or in an earlier group of the same iteration. No dependence
// may join two such runs. A variable that passes from one group to another
// within an iteration, such as a running sum, is renamed in each copy.

#include "assist/nest/Aliasing.h"
#include "assist/nest/Dependence.h"
#include "assist/nest/Scalars.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/Splitting.h"
#include "assist/transforms/Transforms.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

constexpr int64_t LargestFactor = 64;

namespace {

class Unroller {
public:
  Unroller(Version &In, const Node &Loop, int64_t Factor, bool Jams)
      : In(In), Source(*In.Source), Loop(Loop), Factor(Factor), Jams(Jams),
        Depth(domainOf(In, Loop).Loops.size()) {}

  /// Whether the copies of \p Child can share one loop.
  bool isShared(const Node &Child) const {
    return Jams && Child.Kind == Node::Loop && Child.Control.Fixed.empty() &&
           Child.Accesses.empty() &&
           !Child.Mentions.count(Loop.Control.Counter) &&
           llvm::none_of(Child.body(),
                         [](const Node &Each) { return Each.Skips; });
  }

  Error check() {
    if (Error Failed = requireExactLimits(In, Loop))
      return Failed;
    if (Error Failed = requireShortStep(Loop, Factor))
      return Failed;
    bool Reorders = Jams || Source.counterStorage(Loop).LiveAfter;
    if (Error Failed = requireNoHazard(
            In, Loop, Reorders ? Hazard::Reordering : Hazard::Copying))
      return Failed;
    LoopControl Control = Loop.Control;
    if (!Control.Start || Control.farLimits().size() != 1)
      return refuse("fixed-loop", "the loop on line " + Twine(Loop.Line) +
                                      " has more than one limit on a side");
    if (Error Failed = requireVisibleCounter(Source, Loop))
      return Failed;
    if (Error Failed = requireNoSkip(Loop))
      return Failed;
    if (Error Failed = requireSameFinalCounters(In, Loop))
      return Failed;
    if (!Jams)
      return Error::success();
    if (Error Failed = requireFewPairs(Loop))
      return Failed;
    if (Error Failed = requireExactModel(In, Loop))
      return Failed;
    return checkJam(Loop, {});
  }

  std::vector<Node> build() {
    std::vector<Node> Loops(2, Loop);
    LoopControl &Main = Loops[0].Control;
    Polynomial Length = (Main.farLimits()[0] - *Main.Start) * Main.direction() +
                        std::abs(Main.Step);
    std::optional<int64_t> Known =
        Length.substitute(In.When.values()).asConstant();
    if (Known && *Known / std::abs(Main.Step) % Factor == 0)
      Loops.pop_back();
    else
      Loops[1].Control.LeftoverOf = Factor;
    Main.farLimits()[0] = Main.farLimits()[0] - (Factor - 1) * Main.Step;
    Main.Step *= Factor;
    copyBody(Loops[0]);
    Loops[0].body().insert(Loops[0].body().begin(), Declarations.begin(),
                           Declarations.end());
    for (Node &Each : Loops) {
      Each.Control.Unrolled = true;
      respellHead(In, Each);
    }
    return Loops;
  }

private:
  /// Each shared loop alone, and the runs of nodes between them.
  std::vector<ArrayRef<Node>> groupsOf(const Node &Parent) const {
    std::vector<ArrayRef<Node>> Groups;
    for (ArrayRef<Node> Rest = Parent.body(); !Rest.empty();
         Rest = Rest.drop_front(Groups.back().size()))
      Groups.push_back(isShared(Rest[0])
                           ? Rest.take_front()
                           : Rest.take_until([&](const Node &Each) {
                               return isShared(Each);
                             }));
    return Groups;
  }

  /// Leaves out what each copy of the group has to itself.
  std::vector<Site> sitesOfGroup(const Node &Parent,
                                 ArrayRef<Node> Group) const {
    std::vector<Site> Sites;
    for (const Node &Each : Group)
      llvm::append_range(Sites, sitesOf(In, Each));
    llvm::erase_if(Sites, [&](const Site &Each) {
      StorageId Id = Each.What.Target;
      if (Renamed.count(Id))
        return true;
      if (isShared(Group[0]))
        return isPrivate(In, Group[0], Id);
      return isPrivate(In, Parent, Id) &&
             llvm::none_of(Parent.body(), [&](const Node &Other) {
               return (&Other < Group.begin() || &Other >= Group.end()) &&
                      accesses(Other, Id);
             });
    });
    return Sites;
  }

  Error requireIndependent(ArrayRef<Site> Earlier, ArrayRef<Site> Later,
                           const IterationPairs &Pairs) {
    for (const Site &First : Earlier)
      for (const Site &Second : Later)
        if (auto Found = findDependence(In, First, Second, Pairs))
          return refuse("dependence",
                        "sharing the inner loops would reverse a dependence: " +
                            *Found);
    return Error::success();
  }

  /// Where a variable joins two groups, no scope can end their declarations, so
  /// all that they declare is renamed with it.
  Error chooseRenamed(const Node &Parent, ArrayRef<ArrayRef<Node>> Groups) {
    auto Users = [&](StorageId Id) {
      return llvm::count_if(Groups, [&](ArrayRef<Node> Group) {
        return llvm::any_of(Group, [&](auto &N) { return accesses(N, Id); });
      });
    };
    bool Joins = false;
    for (auto [Id, Variable] : llvm::enumerate(Source.Storages))
      if (Variable.Renamable && Users(Id) > 1 && isPrivate(In, Parent, Id)) {
        bool IsOwn = accesses(Parent, Id, [](const Access &What) {
          return What.Does == Access::Declare;
        });
        if (IsOwn || !Variable.TypeName.empty())
          Renamed.try_emplace(Id, !IsOwn);
        Joins |= IsOwn;
      }
    for (const Node &Child : Parent.body())
      for (const Access &What : Child.Accesses) {
        if (!Joins || What.Does != Access::Declare)
          continue;
        if (!Source.Storages[What.Target].Renamable)
          return refuse("macro", "each copy needs its own '" + What.Text +
                                     "', which cannot be renamed");
        Renamed.try_emplace(What.Target, false);
      }
    return Error::success();
  }

  /// \p Shared holds the depths of the shared loops down to \p Parent.
  Error checkJam(const Node &Parent, const std::vector<unsigned> &Shared) {
    std::vector<ArrayRef<Node>> Groups = groupsOf(Parent);
    if (Error Failed = chooseRenamed(Parent, Groups))
      return Failed;
    std::vector<std::vector<Site>> Sites;
    Sites.reserve(Groups.size());
    for (ArrayRef<Node> Group : Groups)
      Sites.push_back(sitesOfGroup(Parent, Group));
    for (size_t A = 0; A < Groups.size(); ++A) {
      bool Descends = isShared(Groups[A][0]);
      for (size_t B = 0; B < Groups.size(); ++B) {
        if (!Shared.empty() && !(A == B && Descends))
          if (Error Failed = requireIndependent(Sites[A], Sites[B],
                                                {Depth, {Depth}, Shared}))
            return Failed;
        if (B < A)
          if (Error Failed = requireIndependent(Sites[A], Sites[B],
                                                {Depth, {Depth}, {}, Shared}))
            return Failed;
      }
      std::vector<unsigned> Deeper = Shared;
      Deeper.push_back(Depth + Shared.size() + 1);
      if (Descends)
        if (Error Failed = checkJam(Groups[A][0], Deeper))
          return Failed;
    }
    return Error::success();
  }

  StorageId copyOf(StorageId Variable, int64_t Number) {
    auto [Entry, IsNew] = Copies.try_emplace({Variable, Number});
    if (!IsNew)
      return Entry->second;
    const Storage &Original = Source.Storages[Variable];
    StorageId Copy = In.freshVariable(Original.Name, Original.TypeName, Number);
    if (Renamed.at(Variable))
      Declarations.push_back(declarationNear(
          Loop, Source.Language->declareScalar(Source, Copy, ""), Copy));
    return Entry->second = Copy;
  }

  std::vector<Node> copyOf(ArrayRef<Node> Group, int64_t Number) {
    std::vector<Node> Nodes = Group;
    bool NeedsScope = false;
    for (Node &Each : Nodes) {
      NeedsScope |= llvm::any_of(Each.Accesses, [&](const Access &What) {
        return What.Does == Access::Declare && !Renamed.count(What.Target);
      });
      if (Number == 0)
        continue;
      shiftCounter(Source, Each, Loop.Control.Counter,
                   Number * Loop.Control.Step);
      for (StorageId Id : llvm::make_first_range(Renamed))
        if (accesses(Each, Id))
          renameVariable(Source, Each, Id, copyOf(Id, Number));
      dropComments(Each);
    }
    return NeedsScope ? scoped(Source, std::move(Nodes)) : Nodes;
  }

  void copyBody(Node &Parent) {
    std::vector<Node> Body;
    for (ArrayRef<Node> Group : groupsOf(Parent)) {
      if (isShared(Group[0])) {
        copyBody(Body.emplace_back(Group[0]));
        continue;
      }
      for (int64_t Number = 0; Number < Factor; ++Number)
        llvm::append_range(Body, copyOf(Group, Number));
    }
    Parent.body() = std::move(Body);
    Parent.Blocks[0].Rearranged = true;
    Parent.Control.Jammed |= Jams;
  }

  Version &In;
  const Nest &Source;
  const Node &Loop;
  int64_t Factor;
  bool Jams;
  unsigned Depth;
  /// The variables that each copy needs for itself, and whether they are
  /// declared outside the loop.
  std::map<StorageId, bool> Renamed;
  std::map<std::pair<StorageId, int64_t>, StorageId> Copies;
  std::vector<Node> Declarations;
};

} // namespace

static Error unrollTargets(Version &In, const Step &Request, bool Jams) {
  Expected<std::vector<int64_t>> Factors = Request.factors(1, LargestFactor);
  if (!Factors)
    return Factors.takeError();
  int64_t Factor = Factors->front();
  auto WithLeftover = [&](const Node &Loop) -> int64_t {
    return Loop.Control.Unrolled ? 1 : Factor + 1;
  };
  if (Error Failed = Request.requireRoom(In, WithLeftover))
    return Failed;
  std::string Note;
  Error Outcome = Request.forEachTarget(In, [&](const Node &Loop) -> Error {
    if (Error Failed = requireMovable(Loop))
      return Failed;
    Unroller Copies(In, Loop, Factor, Jams);
    if (Loop.Control.Unrolled ||
        (Jams && llvm::none_of(Loop.body(), [&](const Node &Child) {
           return Copies.isShared(Child);
         })))
      return Error::success();
    if (Error Failed = Copies.check())
      return Failed;
    Note = "the " + In.Source->counterName(Loop) + " loop unrolled " +
           (Jams ? "and jammed " : "") + "by " + std::to_string(Factor);
    (void)replaceNode(In, Loop, Copies.build());
    return Error::success();
  });
  if (Outcome)
    return Outcome;
  if (Note.empty())
    return refuse("nothing-to-do",
                  Jams ? "the loop is unrolled already, or has no inner loop "
                         "with the same limits in each iteration"
                       : "the loop is unrolled already");
  In.Notes.push_back(Note);
  return Error::success();
}

Error unroll(Version &In, const Step &Request) {
  return unrollTargets(In, Request, /*Jams=*/false);
}

Error unrollAndJam(Version &In, const Step &Request) {
  return unrollTargets(In, Request, /*Jams=*/true);
}

} // namespace loopsmith::assist
