// fuse: one loop for this one and the next.
//
// An iteration of the second loop now runs before the later iterations of the
// first, so no dependence may join those. Limits that differ by a constant give
// a loop over both ranges, with each body under a test of its own range.

#include "assist/nest/Aliasing.h"
#include "assist/nest/Dependence.h"
#include "assist/nest/Scalars.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/SafeArithmetic.h"
#include "assist/transforms/Splitting.h"
#include "assist/transforms/Transforms.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

static Error mismatch(const Node &First, const Node &Second, const Twine &How) {
  return refuse("different-loops", "the loops on lines " + Twine(First.Line) +
                                       " and " + Twine(Second.Line) + " " +
                                       How);
}

/// Makes \p Second count with the variable of \p First.
static Error shareCounter(Version &In, const Node &First, Node &Second) {
  const Nest &Source = *In.Source;
  SymbolId New = First.Control.Counter, Old = Second.Control.Counter;
  const Symbol &Kept = Source.Symbols[New], &Dropped = Source.Symbols[Old];
  if (Kept.Bits != Dropped.Bits || Kept.Unsigned != Dropped.Unsigned)
    return mismatch(First, Second, "count with different types");
  const Storage &Variable = Source.counterStorage(Second);
  bool SameVariable = &Variable == &Source.counterStorage(First);
  if (!SameVariable && Variable.LiveAfter)
    return refuse("live-counter", "the value of '" + Variable.Name +
                                      "' after its loop may be read; declare "
                                      "it in the loop on line " +
                                      Twine(Second.Line));
  if (Kept.Name != Dropped.Name || Dropped.HiddenUses != Kept.HiddenUses)
    if (Error Failed = requireVisibleCounter(Source, Second))
      return Failed;
  bool Captures = false;
  for (const Node &Child : Second.body())
    forEachNode(Child, [&](const Node &Each) {
      Captures |= Each.Kind == Node::Loop &&
                  Source.Symbols[Each.Control.Counter].Name == Kept.Name;
      for (const Access &What : Each.Accesses)
        Captures |= Source.Storages[What.Target].Name == Kept.Name;
    });
  if (Captures)
    return refuse("shadowing", "the loop on line " + Twine(Second.Line) +
                                   " has its own use for the name '" +
                                   Kept.Name + "'; rename it there");
  substituteCounter(Second, Old, Polynomial::symbol(New));
  replaceUses(Second, Text::Use::Value,
              [&](Text::Use Use) -> std::optional<Text> {
                if (Use.Id != Old)
                  return std::nullopt;
                Text Name = Kept.Name;
                Use.Id = New;
                Use.Offset = 0;
                Use.Length = Kept.Name.size();
                Name.Uses.push_back(Use);
                return Name;
              });
  Second.Control.Counter = New;
  return Error::success();
}

static Error requireNoOvertaking(Version &In, const Node &First,
                                 const Node &Second) {
  unsigned Depth = domainOf(In, First).Loops.size();
  auto SitesIn = [&](const Node &Loop) {
    std::vector<Site> Sites;
    for (const Node &Child : Loop.body())
      llvm::append_range(Sites, sitesOf(In, Child));
    llvm::erase_if(Sites, [&](const Site &Each) {
      return isPrivate(In, First, Each.What.Target) &&
             isPrivate(In, Second, Each.What.Target);
    });
    return Sites;
  };
  // The fused loop keeps the first head, which it evaluates in each iteration.
  for (const Node &Child : Second.body())
    for (const Site &Each : sitesOf(In, Child))
      if (Each.What.writes() &&
          llvm::any_of(First.Accesses, [&](const Access &Limit) {
            return Limit.Target == Each.What.Target && !Limit.writes();
          }))
        return refuse("dependence",
                      "the loop on line " + Twine(Second.Line) + " changes '" +
                          In.Source->Storages[Each.What.Target].Name +
                          "', which is in the limits of the loop before it");
  std::vector<Site> Later = SitesIn(Second);
  for (const Site &A : SitesIn(First))
    for (const Site &B : Later)
      if (auto Found = findDependence(In, A, B, {Depth, {}, {Depth}}))
        return refuse("dependence",
                      "one loop would reverse a dependence: " + *Found);
  return Error::success();
}

namespace {

/// The limits of one loop for both, and what each body must test.
struct SharedRange {
  LoopControl Control;
  std::vector<Polynomial> Tests[2] = {};

  bool isWider() const { return !Tests[0].empty() || !Tests[1].empty(); }
};

} // namespace

static Expected<SharedRange> shareLimits(Version &In, const Node &First,
                                         const Node &Second) {
  SharedRange Shared{First.Control};
  LoopControl Other = Second.Control;
  Polynomial Counter = Polynomial::symbol(Shared.Control.Counter);
  for (int Sign : {-1, 1}) {
    auto &Own = Sign < 0 ? Shared.Control.Lower : Shared.Control.Upper;
    auto &Theirs = Sign < 0 ? Other.Lower : Other.Upper;
    if (Own == Theirs)
      continue;
    if (Own.size() != 1 || Theirs.size() != 1)
      return mismatch(First, Second, "have different limits");
    Polynomial Excess =
        ((Theirs[0] - Own[0]) * Sign).substitute(In.When.values());
    std::optional<int64_t> Constant = Excess.asConstant();
    if (!Constant) {
      if (llvm::errorToBool(In.When.requireNonNegative(Excess)) ||
          llvm::errorToBool(In.When.requireNonNegative(-Excess)))
        return mismatch(First, Second, "have different limits");
    } else if (*Constant && std::abs(Other.Step) != 1) {
      return mismatch(First, Second, "have different limits");
    } else if (*Constant > 0) {
      Shared.Tests[0].push_back((Own[0] - Counter) * Sign);
      Own = Theirs;
    } else if (*Constant < 0) {
      Shared.Tests[1].push_back((Theirs[0] - Counter) * Sign);
    }
  }
  return Shared;
}

static std::vector<Node> bodyUnder(const Nest &Source, const Node &Loop,
                                   ArrayRef<Polynomial> Tests, bool Scopes) {
  if (Tests.empty())
    return Scopes ? scoped(Source, Loop.body()) : Loop.body();
  Node Branch = wrap(Source.Language->when(Source, Tests), Loop.body());
  for (const Polynomial &Test : Tests)
    Branch.Mentions.merge(Test.symbols());
  return {Branch};
}

static bool declareSameName(const Nest &Source, const Node &First,
                            const Node &Second) {
  std::set<std::string> Names;
  for (const Node &Child : First.body())
    for (const Access &What : Child.Accesses)
      if (What.Does == Access::Declare)
        Names.insert(Source.Storages[What.Target].Name);
  bool Found = false;
  forEachNode(Second, [&](const Node &Each) {
    Found |= Each.Kind == Node::Loop &&
             Names.count(Source.Symbols[Each.Control.Counter].Name);
    for (const Access &What : Each.Accesses)
      Found |= Names.count(Source.Storages[What.Target].Name) != 0;
  });
  return Found;
}

static std::string deepened(StringRef Lines, int Columns) {
  return llvm::join(llvm::split(Lines, '\n'),
                    "\n" + std::string(std::max(Columns, 0), ' '));
}

/// The two stand next to each other. \p Second is removed.
static Error fusePair(Version &In, Node &First, Node &Second) {
  const Nest &Source = *In.Source;
  for (const Node *Loop : {&First, &Second}) {
    if (Error Failed = requireMovable(*Loop))
      return Failed;
    if (Loop->Control.Unrolled)
      return refuse("fixed-loop",
                    "the loop on line " + Twine(Loop->Line) +
                        " is already unrolled; give this directive first");
  }
  if (First.Control.Step != Second.Control.Step)
    return mismatch(First, Second, "have different steps");
  if (Error Failed = requireNoSkip(First))
    return Failed;
  if (Error Failed = requireFewPairs(In.Top))
    return Failed;
  if (Error Failed = requireExactModel(In, In.Top))
    return Failed;
  if (Error Failed = shareCounter(In, First, Second))
    return Failed;
  Expected<SharedRange> Range = shareLimits(In, First, Second);
  if (!Range)
    return Range.takeError();
  if (Range->isWider()) {
    for (const Node *Loop : {&First, &Second})
      if (Error Failed = requireExactLimits(In, *Loop))
        return Failed;
    if (Source.counterStorage(First).LiveAfter)
      return mismatch(First, Second, "leave different values in their counter");
  }
  if (Error Failed = requireNoOvertaking(In, First, Second))
    return Failed;

  bool Scopes = declareSameName(Source, First, Second);
  std::vector<Node> Added = bodyUnder(Source, Second, Range->Tests[1], Scopes);
  // The comments on the second loop go with its body.
  std::string Comments = StringRef(Second.Before).rtrim().str();
  if (!Added.empty() && !Comments.empty()) {
    if (StringRef(Added[0].Before).trim().empty()) {
      Added[0].Before = Second.Before;
      Added[0].BeforeIndent = Second.Indent;
    } else if (StringRef(Added[0].Before).ltrim(" \t\r").starts_with("\n")) {
      Added[0].Before.insert(
          0, deepened(Comments, Added[0].Indent - Second.Indent));
    }
  }
  First.body() = bodyUnder(Source, First, Range->Tests[0], Scopes);
  llvm::append_range(First.body(), Added);
  First.Blocks[0].Rearranged = true;
  llvm::append_range(First.Assumes, Second.Assumes);
  First.Control = Range->Control;
  First.Control.Absorbed.emplace_back(Second.Control.Line,
                                      Second.Control.Column);
  llvm::append_range(First.Control.Absorbed, Second.Control.Absorbed);
  if (Range->isWider())
    respellHead(In, First);
  (void)replaceNode(In, Second, {});
  for (const std::vector<Polynomial> &Tests : Range->Tests)
    if (Error Failed = requireSafeTests(In, First, Tests))
      return Failed;
  return requireSameFinalCounters(In, First);
}

Error fuse(Version &In, const Step &Request) {
  int64_t Count = 2;
  if (!Request.What.Arguments.empty()) {
    Expected<std::vector<int64_t>> Given = Request.factors(1, MostFusedLoops);
    if (!Given)
      return Given.takeError();
    Count = Given->front();
  }
  std::vector<Node *> Targets = Request.findTargets(In);
  if (Targets.empty())
    return noTarget();
  std::vector<Node> &Siblings = blockOf(In, *Targets[0]).Nodes;
  size_t Index = Targets[0] - Siblings.data();
  auto IsLoop = [&](size_t At) {
    return At < Siblings.size() && Siblings[At].Control.Line;
  };
  // A directive between two loops is for those.
  if (!IsLoop(Index + 1) && Request.What.Arguments.empty() && IsLoop(Index - 1))
    --Index;
  for (int64_t Done = 1; Done < Count; ++Done) {
    if (!IsLoop(Index + 1))
      return refuse("no-such-loops", "the statement after the loop on line " +
                                         Twine(Siblings[Index].Line) +
                                         " is not a loop");
    if (Error Failed = fusePair(In, Siblings[Index], Siblings[Index + 1]))
      return Failed;
  }
  In.Notes.push_back(std::to_string(Count) + " loops fused into one on " +
                     In.Source->counterName(Siblings[Index]));
  return Error::success();
}

} // namespace loopsmith::assist
