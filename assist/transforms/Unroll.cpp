// unroll(4): four copies of the body per iteration, then a loop for the rest.
//
// unroll_and_jam(4): the same, but the copies of each inner loop share one
// loop:
//
//   for i: { for j: S(i, j); }
//   for i += 4: { for j: { S(i, j); S(i+1, j); S(i+2, j); S(i+3, j); } }
//
// A later i now runs before an earlier one if it is in an earlier iteration of
// a shared loop, or in an earlier group of the same iteration. No dependence
// may join two such runs that are less than the factor apart. A variable that
// passes from one group to another within an iteration, such as a running sum,
// is renamed in each copy.

#include "assist/legality/Aliasing.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Scalars.h"
#include "assist/transforms/Blocking.h"
#include "assist/transforms/Counters.h"
#include "assist/transforms/EarlyExits.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Jumps.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

constexpr int64_t LargestFactor = 64;

namespace {

class Unrolling final : public Transformation {
public:
  Unrolling(int64_t Factor, bool Jams) : Factor(Factor), Jams(Jams) {}

  Error prepare(Version &In, Path &Where) override {
    const Node &Given = In.analysis().at(Where);
    IsDone = !Jams && Given.Kind == Node::Loop && Given.BreakLine &&
             !Given.Sealed && !Given.history().Unrolled &&
             Given.Code->Pragmas.empty() && !Given.Code->Short;
    if (IsDone) {
      Unrolling Plain(Factor, /*Jams=*/false);
      Error Failed = runWithExits(Plain, In, Where);
      Note = Plain.Note;
      return Failed;
    }
    if (Error Failed = requireMovable(In.analysis().at(Where)))
      return Failed;
    if (Error Failed = removeSkips(In, Where))
      return Failed;
    for (const Node *Inner :
         Jams ? innerLoops(In.analysis().at(Where)) : Band())
      if (Version Trial = In;
          !llvm::errorToBool(removeInnerSkips(Trial, *Inner)))
        In = std::move(Trial);
    return Error::success();
  }

  Error check(Proof &In, const Node &Given) override {
    if (IsDone)
      return Error::success();
    Loop = &Given;
    Renamed.clear();
    if (Loop->history().Unrolled ||
        (Jams && llvm::none_of(Loop->body(), [&](const Node &Child) {
           return isShared(Child);
         })))
      return refuse(Rule::NothingToDo,
                    Jams ? "the loop is unrolled already, or has no inner loop "
                           "with the same limits in each iteration"
                         : "the loop is unrolled already");
    if (Error Failed = requireRoom(In, Given, Factor + 1))
      return Failed;
    if (Error Failed = requireExactLimits(In, Given))
      return Failed;
    if (Error Failed = requireShortStep(Given, Factor))
      return Failed;
    bool Reorders = Jams || In.isCounterLive(Given);
    if (Error Failed = requireNoHazard(
            In, Given, Reorders ? Hazard::Reordering : Hazard::Copying))
      return Failed;
    if (!Loop->Bounds.Start || Loop->Bounds.farLimits().size() != 1)
      return refuse(Rule::FixedLoop, "the loop on line " + Twine(Loop->Line) +
                                         " has more than one limit on a side");
    if (Error Failed = requireVisibleCounter(In, Given))
      return Failed;
    if (Error Failed = requireSameFinalCounters(In, Given, Given))
      return Failed;
    if (!Jams)
      return Error::success();
    if (Error Failed = requireFewPairs(Given))
      return Failed;
    if (Error Failed = requireExactModel(In, Given))
      return Failed;
    return checkJam(In, Given, {});
  }

  void apply(Version &In, const Node &) override {
    if (IsDone)
      return;
    Copies.clear();
    Declarations.clear();
    LoopBounds Main = Loop->Bounds;
    Polynomial Length = (Main.farLimits()[0] - *Main.Start) * Main.direction() +
                        std::abs(Main.Step);
    std::optional<int64_t> Known =
        Length.substitute(In.When.values()).asConstant();
    Main.farLimits()[0] = Main.farLimits()[0] - (Factor - 1) * Main.Step;
    Main.Step *= Factor;
    std::vector<Stmt> Loops = {withCopies(In, *Loop)};
    Loops[0].body().insert(Loops[0].body().begin(), Declarations.begin(),
                           Declarations.end());
    setLimits(In, Loops[0], Main);
    if (!Known || *Known / std::abs(Loop->Bounds.Step) % Factor != 0) {
      Loops.emplace_back(*Loop->Code).Head.History.LeftoverOf = Factor;
      setLimits(In, Loops[1], Loop->Bounds);
    }
    for (Stmt &Each : Loops)
      Each.Head.History.Unrolled = true;
    Note = "the " + In.Source->counterName(*Loop) + " loop unrolled " +
           (Jams ? "and jammed " : "") + "by " + std::to_string(Factor);
    replaceStmt(In, Loop->path(), std::move(Loops));
  }

private:
  static Error removeInnerSkips(Version &In, const Node &Inner) {
    for (const Node *Each : innerLoops(Inner))
      if (Error Failed = removeInnerSkips(In, *Each))
        return Failed;
    return removeSkips(In, Inner.path());
  }

  /// Whether the copies of \p Child can share one loop.
  bool isShared(const Node &Child) const {
    return Jams && Child.Kind == Node::Loop && Child.Fixed.empty() &&
           Child.Accesses.empty() &&
           !Child.Mentions.count(Loop->Bounds.Counter) &&
           llvm::none_of(Child.body(),
                         [](const Node &Each) { return Each.Skips; });
  }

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
  std::vector<Site> sitesOfGroup(const Proof &In, const Node &Parent,
                                 ArrayRef<Node> Group) const {
    std::vector<Site> Sites;
    for (const Node &Each : Group)
      llvm::append_range(Sites, sitesOf(In, Each));
    std::set<StorageId> Private =
        privateTo(In, isShared(Group[0]) ? Group[0] : Parent);
    llvm::erase_if(Sites, [&](const Site &Each) {
      StorageId Id = Each.What.Target;
      return Renamed.count(Id) ||
             (Private.count(Id) &&
              (isShared(Group[0]) ||
               llvm::none_of(Parent.body(), [&](const Node &Other) {
                 return (&Other < Group.begin() || &Other >= Group.end()) &&
                        accesses(Other, Id);
               })));
    });
    return Sites;
  }

  Error requireIndependent(Proof &In, ArrayRef<Site> Earlier,
                           ArrayRef<Site> Later, IterationPairs Pairs) const {
    Pairs.Within = Factor;
    if (std::optional<Dependence> Found =
            findDependence(In, Earlier, Later, Pairs))
      return refuse(Rule::Dependence,
                    "sharing the inner loops would reverse a dependence: " +
                        Found->describe(*In.Source));
    return Error::success();
  }

  /// Where a variable joins two groups, no scope can end their declarations, so
  /// all that they declare is renamed with it.
  Error chooseRenamed(const Proof &In, const Node &Parent,
                      ArrayRef<ArrayRef<Node>> Groups) {
    bool Joins = false;
    for (StorageId Id : privateTo(In, Parent)) {
      if (llvm::count_if(Groups,
                         [&](ArrayRef<Node> Group) {
                           return llvm::any_of(
                               Group, [&](auto &N) { return accesses(N, Id); });
                         }) < 2 ||
          !In.isRenamable(Id))
        continue;
      bool IsOwn = declares(Parent, Id);
      if (IsOwn ||
          !In.Source->Language.typeOf(*In.Source->Storages[Id].Named).empty())
        Renamed.try_emplace(Id, !IsOwn);
      Joins |= IsOwn;
    }
    for (const Node &Child : Parent.body())
      for (const Access &What : Child.Accesses) {
        if (!Joins || What.Does != Access::Declare || !declares(Child))
          continue;
        if (!In.isRenamable(What.Target))
          return refuse(Rule::Macro, "each copy needs its own '" + What.Text +
                                         "', which cannot be renamed");
        Renamed.try_emplace(What.Target, false);
      }
    return Error::success();
  }

  /// \p Shared holds the depths of the shared loops down to \p Parent.
  Error checkJam(Proof &In, const Node &Parent,
                 const std::vector<unsigned> &Shared) {
    unsigned Depth = depthOf(*Loop);
    std::vector<ArrayRef<Node>> Groups = groupsOf(Parent);
    if (Error Failed = chooseRenamed(In, Parent, Groups))
      return Failed;
    std::vector<std::vector<Site>> Sites;
    Sites.reserve(Groups.size());
    for (ArrayRef<Node> Group : Groups)
      Sites.push_back(sitesOfGroup(In, Parent, Group));
    for (size_t A = 0; A < Groups.size(); ++A) {
      bool Descends = isShared(Groups[A][0]);
      for (size_t B = 0; B < Groups.size(); ++B) {
        if (!Shared.empty() && !(A == B && Descends))
          if (Error Failed = requireIndependent(In, Sites[A], Sites[B],
                                                {Depth, {Depth}, Shared}))
            return Failed;
        if (B < A)
          if (Error Failed = requireIndependent(In, Sites[A], Sites[B],
                                                {Depth, {Depth}, {}, Shared}))
            return Failed;
      }
      std::vector<unsigned> Deeper = Shared;
      Deeper.push_back(Depth + Shared.size() + 1);
      if (Descends)
        if (Error Failed = checkJam(In, Groups[A][0], Deeper))
          return Failed;
    }
    return Error::success();
  }

  VariablePtr copyOf(Version &In, StorageId Id, int64_t Number) {
    VariablePtr &Copy = Copies[{Id, Number}];
    if (Copy)
      return Copy;
    Variable Like = *In.Source->Storages[Id].Named;
    std::string Type = In.Source->Language.typeOf(Like);
    // One that the loop declares keeps the text of its declaration.
    Like.NewType = Type.empty() ? "auto" : Type;
    bool Exposed = Like.Exposed;
    Copy =
        In.freshVariable(Like, In.Source->Storages[Id].Name, Number, Exposed);
    if (Renamed.at(Id))
      Declarations.push_back(makeStatement(makeDeclaration(Copy), *Loop->Code));
    return Copy;
  }

  std::vector<Stmt> copyOf(Version &In, ArrayRef<Node> Group, int64_t Number) {
    std::vector<Stmt> Statements;
    bool NeedsScope = false;
    for (const Node &Each : Group) {
      Stmt &Copy = Statements.emplace_back(*Each.Code);
      NeedsScope |=
          declares(Each) &&
          llvm::any_of(Each.Accesses, [&](const Access &What) {
            return What.Does == Access::Declare && !Renamed.count(What.Target);
          });
      if (Number == 0)
        continue;
      shiftCounter(Copy, *Loop->Code->Head.Counter, Number * Loop->Bounds.Step);
      for (StorageId Id : llvm::make_first_range(Renamed))
        if (const Variable &Old = *In.Source->Storages[Id].Named;
            mentions(Copy, Old))
          replaceVariable(Copy, Old, makeVariable(copyOf(In, Id, Number)));
      dropComments(Copy);
    }
    return NeedsScope ? scoped(std::move(Statements)) : Statements;
  }

  Stmt withCopies(Version &In, const Node &Parent) {
    Stmt Made = *Parent.Code;
    Made.body().clear();
    for (ArrayRef<Node> Group : groupsOf(Parent)) {
      if (isShared(Group[0])) {
        Made.body().push_back(withCopies(In, Group[0]));
        continue;
      }
      for (int64_t Number = 0; Number < Factor; ++Number)
        llvm::append_range(Made.body(), copyOf(In, Group, Number));
    }
    Made.Blocks[0].Rearranged = Made.Head.History.Changed = true;
    // To `roll`, unrolling a jammed loop is one more jam.
    if (Jams || !Made.Head.History.Jams.empty())
      Made.Head.History.Jams.push_back(
          {Loop->Code->Head.Counter, Factor, Loop->Bounds.Step});
    return Made;
  }

  int64_t Factor;
  bool Jams;
  /// The loop can end early, so prepare() has done all the work.
  bool IsDone = false;
  const Node *Loop = nullptr;
  /// The variables that each copy needs for itself, and whether they are
  /// declared outside the loop.
  std::map<StorageId, bool> Renamed;
  std::map<std::pair<StorageId, int64_t>, VariablePtr> Copies;
  std::vector<Stmt> Declarations;
};

} // namespace

static Expected<TransformationPtr> create(const Directive &What) {
  Expected<std::vector<int64_t>> Factors = factorsOf(What, 1, LargestFactor);
  if (!Factors)
    return Factors.takeError();
  return std::make_unique<Unrolling>(Factors->front(),
                                     What.Name == UnrollAndJam.Name);
}

const TransformationKind Unroll = {
    "unroll", "less loop overhead", create,
    [](const Proof &, const Node &Loop, const RegionProfile &) {
      constexpr double Gain = 1.02;
      return proposeIf(isInnermost(Loop) && !Loop.history().Unrolled &&
                           !Loop.history().LeftoverOf,
                       Loop, withNumbers("unroll", 4), Gain);
    }};

const TransformationKind UnrollAndJam = {"unroll_and_jam", "reuse in registers",
                                         create, proposeJams};

} // namespace loopsmith::assist
