// prefetch(a,64): each iteration asks for the elements of `a` that the one 64
// later will use, if there is such an iteration. No address is formed that the
// loop would not form.
//
//   for i: s += a[idx[i]];
//   for i: { if (i < n - 64) prefetch(&a[idx[i + 64]]); s += a[idx[i]]; }

#include "assist/legality/Aliasing.h"
#include "assist/legality/Scalars.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/SafeArithmetic.h"
#include "assist/transforms/Transformation.h"
#include "support/Spelling.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

constexpr int64_t DefaultDistance = 16, LargestDistance = 1 << 20;
constexpr int64_t CacheLineBits = 512;

namespace {
struct Stream {
  Access What;
  ExprPtr Element;
  bool IsWritten = false;
};
} // namespace

/// The array as the user would name it: `a`, `grid->u`, `mesh.x`.
static std::string arrayOf(const Access &What) {
  std::string Name = What.Text.substr(0, What.Text.find_first_of("[(", 1));
  llvm::erase(Name, ' ');
  return Name;
}

static bool isIndirect(const Access &What) {
  return llvm::is_contained(What.Subscripts, std::nullopt);
}

static bool sharesCacheLine(const Stream &Old, const Stream &New) {
  const SubscriptList &A = Old.What.Subscripts, &B = New.What.Subscripts;
  if (isIndirect(Old.What) || isIndirect(New.What))
    return keyOf(*Old.Element) == keyOf(*New.Element);
  if (A.size() != B.size() || !std::equal(A.begin(), A.end() - 1, B.begin()))
    return false;
  std::optional<int64_t> Apart = (*A.back() - *B.back()).asConstant();
  return Apart &&
         std::abs(*Apart) < CacheLineBits / std::max(New.What.Has.Bits, 8U);
}

/// Reading ahead through other arrays is safe if the loop is sure to get there,
/// and changes no index or pointer on its way.
static bool canReadAhead(const Proof &In, const Node &Loop) {
  bool Safe = !llvm::errorToBool(requireNoHazard(In, Loop, Hazard::Reordering));
  forEachNode(Loop, [&](const Node &Each) {
    Safe &= !Each.Skips;
    for (const Access &What : Each.Accesses)
      Safe &= !What.writes() || What.Has.isFloating() ||
              !In.Source->Storages[What.Target].Exposed;
  });
  return Safe;
}

/// The address of `if (g) g->w[i]` needs a load that the loop may never make.
static bool canFormAddress(Proof &In, const Access &What, const Expr &Element) {
  std::set<SymbolId> Ids;
  forEachExpr(Element, [&](const Expr &Part) {
    if (auto Found = In.analysis().SymbolAt.find(&Part);
        Found != In.analysis().SymbolAt.end())
      Ids.insert(Found->second);
  });
  for (const std::optional<Polynomial> &Subscript : What.Subscripts)
    if (Subscript)
      Ids.merge(Subscript->symbols());
  if (std::optional<SymbolId> Id = In.Source->Storages[What.Target].Pointer)
    Ids.insert(*Id);
  return llvm::all_of(Ids, [&](SymbolId Id) {
    return In.Source->isCounter(Id) ||
           !llvm::errorToBool(In.When.requireReadable(Id));
  });
}

static Expected<std::vector<Stream>> findStreams(Proof &In, const Node &Loop,
                                                 StringRef Array) {
  std::vector<Stream> Streams;
  std::vector<std::string> Arrays;
  auto Visit = [&](auto &Self, const Node &Each, bool Always) -> void {
    for (const Access &What : Each.Accesses) {
      ExprPtr Element = portableElement(Loop, What);
      if (!Element || !mentions(*Element, *Loop.Code->Head.Counter))
        continue;
      const Storage &Target = In.Source->Storages[What.Target];
      bool Loads = isIndirect(What) || Target.Kind == Storage::Unknown ||
                   (Target.Held && Target.Held->Picks);
      if (What.Subscripts.empty() ||
          (Loads && !(Always && What.Sure && canReadAhead(In, Loop))))
        continue;
      if (!llvm::is_contained(Arrays, arrayOf(What)))
        Arrays.push_back(arrayOf(What));
      if (arrayOf(What) != Array && Target.Name != Array)
        continue;
      if (!(Always && What.Sure) &&
          (!canFormAddress(In, What, *Element) ||
           llvm::errorToBool(requireSafeSubscripts(In, Loop, What)))) {
        llvm::erase(Arrays, arrayOf(What));
        continue;
      }
      Stream New{What, Element};
      auto Old = llvm::find_if(
          Streams, [&](const Stream &S) { return sharesCacheLine(S, New); });
      (Old == Streams.end() ? Streams.emplace_back(New) : *Old).IsWritten |=
          What.writes();
    }
    if (!Each.repeats())
      for (const NodeBlock &Inner : Each.Blocks)
        for (const Node &Child : Inner.Nodes)
          Self(Self, Child, false);
  };
  bool Reached = true;
  for (const Node &Child : Loop.body()) {
    Visit(Visit, Child, Reached);
    forEachNode(Child, [&](const Node &Each) {
      Reached &= !Each.Skips && Each.Hazards.empty();
    });
  }
  if (!Streams.empty())
    return Streams;
  return refuse(Rule::NoSuchArray,
                "the loop on line " + Twine(Loop.Line) +
                    " has no element of '" + Array +
                    "' that can be named for a later iteration" +
                    (Arrays.empty() ? "" : "; " + suggestName(Array, Arrays)));
}

namespace {

class Prefetching final : public Transformation {
public:
  Prefetching(std::string Array, int64_t Distance)
      : Array(std::move(Array)), Distance(Distance) {}

  Error check(Proof &In, const Node &Loop) override {
    if (Loop.history().LeftoverOf)
      return refuse(Rule::NothingToDo, "the loop runs only what is left over");
    if (Error Failed = requireExactLimits(In, Loop))
      return Failed;
    if (Error Failed = requireVisibleCounter(In, Loop))
      return Failed;
    Expected<std::vector<Stream>> Streams = findStreams(In, Loop, Array);
    if (!Streams)
      return Streams.takeError();
    if (constantTrips(In, Loop).value_or(Distance + 1) <= Distance)
      return refuse(Rule::NothingToDo, "the loop has no more than " +
                                           Twine(Distance) + " iterations");
    if (Error Failed = requireShortStep(Loop, Distance))
      return Failed;
    Requests.clear();
    for (const Stream &Each : *Streams)
      if (Error Failed =
              In.Source->Language.prefetch(Each.Element, Each.IsWritten)
                  .moveInto(Requests.emplace_back()))
        return Failed;
    const LoopBounds &Bounds = Loop.Bounds;
    Exists.clear();
    for (const Polynomial &Limit : Bounds.farLimits())
      Exists.push_back((Limit - Polynomial::symbol(Bounds.Counter) -
                        Distance * Bounds.Step) *
                       Bounds.direction());
    return requireSafeTests(In, Loop, Bounds, Exists);
  }

  void apply(Version &In, const Node &Loop) override {
    std::vector<Stmt> Statements;
    for (const ExprPtr &Each : Requests) {
      Stmt &Made = Statements.emplace_back(makeStatement(Each, *Loop.Code));
      shiftCounter(Made, *Loop.Code->Head.Counter, Distance * Loop.Bounds.Step);
      // Its addresses are right only in this loop, as it now stands.
      Made.Hazards.push_back(
          {Hazard::Reordering, "the prefetch", Loop.Line, Rule::FixedLoop});
    }
    Block &Body = In.edit(Loop).Blocks[0];
    Body.Statements.insert(Body.Statements.begin(),
                           when(*In.Source, Exists, std::move(Statements)));
    Body.Rearranged = true;
    Note = "the elements of " + Array + " prefetched " +
           std::to_string(Distance) + " iterations ahead";
  }

private:
  std::string Array;
  int64_t Distance;
  std::vector<ExprPtr> Requests;
  /// Not negative if the later iteration exists.
  std::vector<Polynomial> Exists;
};

} // namespace

static Expected<TransformationPtr> create(const Directive &What) {
  ArrayRef<Directive::Argument> Arguments = What.Arguments;
  int64_t Distance = DefaultDistance;
  if (Arguments.empty() || Arguments.size() > 2 ||
      llvm::any_of(Arguments, [](auto &A) { return !A.Relation.empty(); }) ||
      (Arguments.size() == 2 &&
       StringRef(Arguments[1].Word).getAsInteger(10, Distance)) ||
      Distance < 1 || Distance > LargestDistance)
    return refuse(Rule::BadDirective,
                  "prefetch takes an array and a number of iterations from 1 "
                  "to " +
                      Twine(LargestDistance) + ", as in 'prefetch(a,64)'");
  return std::make_unique<Prefetching>(Arguments[0].Word, Distance);
}

/// Hardware finds the streams that need no index array.
static std::vector<Proposal> propose(const Proof &, const Node &Loop,
                                     const RegionProfile &) {
  constexpr double Gain = 1.03;
  std::set<std::string> Arrays;
  for (const Node &Each : Loop.body())
    for (const Access &What : Each.Accesses)
      if (!What.Indirect.empty() && What.Element && isInnermost(Loop))
        Arrays.insert(arrayOf(What));
  std::vector<Proposal> All;
  All.reserve(Arrays.size());
  for (const std::string &Array : Arrays)
    All.push_back({{{{"prefetch", {{Array, "", {}}}}, Loop.Code->Id}}, Gain});
  return All;
}

const TransformationKind Prefetch = {"prefetch", "less waiting for memory",
                                     create, propose};

} // namespace loopsmith::assist
