// prefetch(a,64): each iteration asks for the elements of `a` that the one 64
// later will use, if there is such an iteration. No address is formed that the
// loop would not form.

#include "assist/nest/Aliasing.h"
#include "assist/nest/Scalars.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/SafeArithmetic.h"
#include "assist/transforms/Transforms.h"
#include "support/Spelling.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

constexpr int64_t DefaultDistance = 16, LargestDistance = 1 << 20;
constexpr int64_t CacheLineBits = 512;

namespace {
struct Stream {
  Access What;
  Text Element;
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
    return Old.Element.Characters == New.Element.Characters;
  if (A.size() != B.size() || !std::equal(A.begin(), A.end() - 1, B.begin()))
    return false;
  std::optional<int64_t> Apart = (*A.back() - *B.back()).asConstant();
  return Apart &&
         std::abs(*Apart) < CacheLineBits / std::max(New.What.Bits, 8U);
}

/// Reading ahead through other arrays is safe if the loop is sure to get there,
/// and changes no index or pointer on its way.
static bool canReadAhead(const Version &In, const Node &Loop) {
  bool Safe = !llvm::errorToBool(requireNoHazard(In, Loop, Hazard::Reordering));
  forEachNode(Loop, [&](const Node &Each) {
    Safe &= !Each.Skips;
    for (const Access &What : Each.Accesses)
      Safe &= !What.writes() || What.IsReal ||
              !In.Source->Storages[What.Target].Exposed;
  });
  return Safe;
}

/// The address of `if (g) g->w[i]` needs a load that the loop may never make.
static bool canFormAddress(Version &In, const Access &What,
                           const Text &Element) {
  std::set<SymbolId> Ids;
  for (const Text::Use &Use : Element.Uses)
    if (Use.Is == Text::Use::Value)
      Ids.insert(Use.Id);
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

static Expected<std::vector<Stream>> findStreams(Version &In, const Node &Loop,
                                                 StringRef Array) {
  std::vector<Stream> Streams;
  std::vector<std::string> Arrays;
  auto Visit = [&](auto &Self, const Node &Each, bool Always) -> void {
    for (const Access &What : Each.Accesses) {
      std::optional<Text> Element = portableText(Loop, Each, What);
      if (!Element || llvm::none_of(Element->Uses, [&](const Text::Use &Use) {
            return Use.Is == Text::Use::Value && Use.Id == Loop.Control.Counter;
          }))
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
      Stream New{What, *Element};
      auto Old = llvm::find_if(
          Streams, [&](const Stream &S) { return sharesCacheLine(S, New); });
      (Old == Streams.end() ? Streams.emplace_back(New) : *Old).IsWritten |=
          What.writes();
    }
    if (Each.Kind != Node::Loop)
      for (const Block &Inner : Each.Blocks)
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
  return refuse("no-such-array",
                "the loop on line " + Twine(Loop.Line) +
                    " has no element of '" + Array +
                    "' that can be named for a later iteration" +
                    (Arrays.empty() ? "" : "; " + suggestName(Array, Arrays)));
}

static Error addPrefetches(Version &In, Node &Loop, StringRef Array,
                           int64_t Distance) {
  const Nest &Source = *In.Source;
  if (Error Failed = requireExactLimits(In, Loop))
    return Failed;
  if (Error Failed = requireVisibleCounter(Source, Loop))
    return Failed;
  Expected<std::vector<Stream>> Streams = findStreams(In, Loop, Array);
  if (!Streams)
    return Streams.takeError();
  if (constantTrips(In, Loop).value_or(Distance + 1) <= Distance)
    return refuse("nothing-to-do", "the loop has no more than " +
                                       Twine(Distance) + " iterations");
  if (Error Failed = requireShortStep(Loop, Distance))
    return Failed;
  LoopControl &Control = Loop.Control;
  int64_t Ahead = Distance * Control.Step;
  std::vector<Node> Requests;
  for (const Stream &Each : *Streams) {
    Node &Made = Requests.emplace_back(statementNear(
        Loop, Source.Language->prefetch(Each.Element, Each.IsWritten)));
    shiftCounter(Source, Made, Control.Counter, Ahead);
    Made.Mentions.insert(Control.Counter);
    // Its addresses are right only in this loop, as it now stands.
    Made.Hazards.push_back(
        {Hazard::Reordering, "the prefetch", Loop.Line, "fixed-loop"});
  }
  std::vector<Polynomial> Exists;
  for (const Polynomial &Limit : Control.farLimits())
    Exists.push_back((Limit - Polynomial::symbol(Control.Counter) - Ahead) *
                     Control.direction());
  if (Error Failed = requireSafeTests(In, Loop, Exists))
    return Failed;
  Node Branch = wrap(Source.Language->when(Source, Exists), Requests);
  for (const Polynomial &Test : Exists)
    Branch.Mentions.merge(Test.symbols());
  Loop.body().insert(Loop.body().begin(), std::move(Branch));
  Loop.Blocks[0].Rearranged = true;
  return Error::success();
}

Error prefetch(Version &In, const Step &Request) {
  ArrayRef<Directive::Argument> Arguments = Request.What.Arguments;
  int64_t Distance = DefaultDistance;
  if (Arguments.empty() || Arguments.size() > 2 ||
      llvm::any_of(Arguments, [](auto &A) { return !A.Relation.empty(); }) ||
      (Arguments.size() == 2 &&
       StringRef(Arguments[1].Word).getAsInteger(10, Distance)) ||
      Distance < 1 || Distance > LargestDistance)
    return refuse("bad-directive",
                  "prefetch takes an array and a number of iterations from 1 "
                  "to " +
                      Twine(LargestDistance) + ", as in 'prefetch(a,64)'");
  In.Notes.push_back("the elements of " + Arguments[0].Word + " prefetched " +
                     std::to_string(Distance) + " iterations ahead");
  return Request.forEachTarget(In, [&](Node &Loop) -> Error {
    if (Loop.Control.LeftoverOf)
      return Error::success();
    return addPrefetches(In, Loop, Arguments[0].Word, Distance);
  });
}

} // namespace loopsmith::assist
