// unroll(4): four copies of the body per iteration, then a loop for the rest.
//
// unroll_and_jam(4): the same, but the copies of each inner loop share one
// loop:
//
//   for i += 4: { for j: { S(i, j); S(i+1, j); S(i+2, j); S(i+3, j); } }
//
// A later i now runs before an earlier one if it is in an earlier iteration of
// a shared loop, or in an earlier group of the same iteration. No dependence
// may join two such runs.

#include "assist/nest/Aliasing.h"
#include "assist/nest/Dependence.h"
#include "assist/nest/Scalars.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/Splitting.h"
#include "assist/transforms/Transforms.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

constexpr int64_t LargestFactor = 64;

static void shiftCounter(const Nest &Source, Node &Top, SymbolId Counter,
                         int64_t By) {
  auto Shift = [&](Polynomial &Value) {
    Value = Value.substitute(Counter, Polynomial::symbol(Counter) + By);
  };
  forEachNode(Top, [&](Node &Each) {
    LoopControl &Control = Each.Control;
    llvm::for_each(llvm::concat<Polynomial>(Each.Assumes, Each.Ensures,
                                            Control.Lower, Control.Upper),
                   Shift);
    if (Control.Start)
      Shift(*Control.Start);
    for (Access &What : Each.Accesses)
      for (std::optional<Polynomial> &Subscript : What.Subscripts)
        if (Subscript)
          Shift(*Subscript);
    for (Block &Inner : Each.Blocks)
      llvm::for_each(llvm::concat<Polynomial>(Inner.Holds, Inner.Assumes),
                     Shift);
  });
  replaceUses(Top, Text::Use::Value,
              [&](const Text::Use &Use) -> std::optional<Text> {
                if (Use.Id != Counter)
                  return std::nullopt;
                return Source.Language->shifted(Source, Use, By);
              });
}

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
    bool Reorders = Jams || Source.counterStorage(Loop).LiveAfter;
    if (Error Failed = requireNoHazard(
            Source, Loop, Reorders ? Hazard::Reordering : Hazard::Copying))
      return Failed;
    LoopControl Control = Loop.Control;
    if (!Control.Start || Control.farLimits().size() != 1)
      return refuse("fixed-loop", "the loop on line " + Twine(Loop.Line) +
                                      " has more than one limit on a side");
    if (Source.Symbols[Control.Counter].HiddenUses)
      return refuse("macro",
                    "'" + Source.counterName(Loop) +
                        "' is used where its copies cannot be renamed: in a "
                        "macro's own text, or by its address");
    for (const Node &Child : Loop.body())
      if (Child.Skips)
        return refuse("early-exit", "the 'continue' on line " +
                                        Twine(Child.Line) +
                                        " would skip the other copies too");
    if (Error Failed = requireSameFinalCounters(In, Loop))
      return Failed;
    if (!Jams)
      return Error::success();
    if (Error Failed = requireExactModel(In, Loop))
      return Failed;
    return checkJam(Loop, {});
  }

  std::vector<Node> build() const {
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

  /// \p Shared holds the depths of the shared loops down to \p Parent.
  Error checkJam(const Node &Parent, const std::vector<unsigned> &Shared) {
    std::vector<ArrayRef<Node>> Groups = groupsOf(Parent);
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

  std::vector<Node> copyOf(ArrayRef<Node> Group, int64_t Number) const {
    std::vector<Node> Nodes = Group;
    bool Declares = false;
    for (Node &Each : Nodes) {
      Declares |= llvm::any_of(Each.Accesses, [](const Access &What) {
        return What.Does == Access::Declare;
      });
      if (Number == 0)
        continue;
      shiftCounter(Source, Each, Loop.Control.Counter,
                   Number * Loop.Control.Step);
      Each.After.clear();
      // A pragma must stay with its loop.
      if (Each.Before.find('#') == std::string::npos)
        Each.Before.clear();
    }
    if (!Declares)
      return Nodes;
    Node Scope;
    Scope.Kind = Node::Branch;
    Scope.Line = Group[0].Line;
    Scope.Blocks.push_back(Source.Language->scope());
    Scope.body() = std::move(Nodes);
    return {Scope};
  }

  void copyBody(Node &Parent) const {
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
  }

  Version &In;
  const Nest &Source;
  const Node &Loop;
  int64_t Factor;
  bool Jams;
  unsigned Depth;
};

} // namespace

static Error unrollTargets(Version &In, const Step &Request, bool Jams) {
  Expected<std::vector<int64_t>> Factors = Request.factors(1, LargestFactor);
  if (!Factors)
    return Factors.takeError();
  int64_t Factor = Factors->front();
  std::vector<Node *> Targets = Request.findTargets(In);
  if (Targets.empty())
    return noTarget();
  std::string Note;
  // Replacing a loop moves its neighbours and adds a target after it, so they
  // are taken from the last, and each is looked up afresh.
  for (size_t Index = Targets.size(); Index-- > 0;) {
    const Node &Loop = *Request.findTargets(In)[Index];
    if (Error Failed = requireMovable(Loop))
      return Failed;
    Unroller Copies(In, Loop, Factor, Jams);
    if (Loop.Control.Unrolled ||
        (Jams && llvm::none_of(Loop.body(), [&](const Node &Child) {
           return Copies.isShared(Child);
         })))
      continue;
    if (Error Failed = Copies.check())
      return Failed;
    Note = "the " + In.Source->counterName(Loop) + " loop unrolled " +
           (Jams ? "and jammed " : "") + "by " + std::to_string(Factor);
    (void)replaceNode(In, Loop, Copies.build());
  }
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
