// fuse: one loop for this one and the next.
//
//   for i: a[i] = b[i];  for i: c[i] = a[i];
//   for i: { a[i] = b[i]; c[i] = a[i]; }
//
// An iteration of the second loop now runs before the later iterations of the
// first, so no dependence may join those. Limits that differ by a constant give
// a loop over both ranges, with each body under a test of its own range. If the
// second loop reads a few iterations ahead, it is first shifted by that many.

#include "assist/legality/Aliasing.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Scalars.h"
#include "assist/legality/Threads.h"
#include "assist/transforms/ArraySyntax.h"
#include "assist/transforms/Counters.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Jumps.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/Pragmas.h"
#include "assist/transforms/SafeArithmetic.h"
#include "assist/transforms/Transformation.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

static Error mismatch(const Node &First, const Node &Second, const Twine &How) {
  return refuse(Rule::DifferentLoops, "the loops on lines " +
                                          Twine(First.Line) + " and " +
                                          Twine(Second.Line) + " " + How);
}

static std::set<std::string> namesIn(const Stmt &Code) {
  std::set<std::string> Names;
  forEachExpr(Code, [&](const Expr &Part) {
    if (Part.Named)
      Names.insert(Part.Named->Name);
  });
  forEachStmt(Code, [&](const Stmt &Each) {
    if (Each.Head.Counter)
      Names.insert(Each.Head.Counter->Name);
  });
  return Names;
}

/// Makes \p Second count with the variable of \p First.
static Error shareCounter(Version &In, const Node &First, const Node &Second) {
  const VariablePtr &Kept = First.Code->Head.Counter,
                    &Dropped = Second.Code->Head.Counter;
  if (Kept == Dropped)
    return Error::success();
  if (Kept->Is.Unsigned != Dropped->Is.Unsigned ||
      (!Kept->isNew() && !Dropped->isNew() &&
       Kept->Is.Name != Dropped->Is.Name) ||
      (Kept->Is.Bits != Dropped->Is.Bits &&
       !(Dropped->isNew() && Kept->isNew() &&
         Kept->Is.Bits > Dropped->Is.Bits)))
    return mismatch(First, Second, "count with different types");
  if (llvm::errorToBool(requireDeadCounter(In, Second)))
    return refuse(
        Rule::LiveCounter,
        "the value of '" + Dropped->Name +
            "' after its loop may be read; declare it in the loop on line " +
            Twine(Second.Line));
  if (Kept->Name != Dropped->Name || Dropped->Exposed || Kept->Exposed)
    if (Error Failed = requireVisibleCounter(In, Second))
      return Failed;
  bool Captures = mentions(*Second.Code, *Kept) ||
                  accesses(Second, In.Source->storageOf(Kept));
  for (const Stmt &Child : Second.Code->body())
    Captures |= Kept->Name != Dropped->Name && namesIn(Child).count(Kept->Name);
  if (Captures)
    return refuse(Rule::Shadowing, "the loop on line " + Twine(Second.Line) +
                                       " has its own use for the name '" +
                                       Kept->Name + "'; rename it there");
  Stmt &Loop = In.edit(Second);
  replaceVariable(Loop, *Dropped, makeVariable(Kept));
  Loop.Head.Counter = Kept;
  Loop.Head.Declares = First.Code->Head.Declares;
  return Error::success();
}

static std::string deepened(StringRef Lines, int Columns) {
  return llvm::join(llvm::split(Lines, '\n'),
                    "\n" + std::string(std::max(Columns, 0), ' '));
}

namespace {

/// For two loops that stand next to each other.
class PairFusion final : public Transformation {
public:
  /// By how many iterations the second loop trails the first.
  int64_t Shift = 0;
  Error prepare(Version &In, Path &Where) override {
    Path Next = advanced(Where, 1);
    for (const Path &Each : {Next, Where})
      if (Error Failed = expandArrayStatement(In, Each))
        return Failed;
    for (const Path &Each : {Where, Next}) {
      const Node &Loop = In.analysis().at(Each);
      if (Error Failed = requireMovable(Loop))
        return Failed;
      if (Loop.history().Unrolled)
        return refuse(Rule::FixedLoop,
                      "the loop on line " + Twine(Loop.Line) +
                          " is already unrolled; give this directive first");
    }
    if (Error Failed = removeSkips(In, Where))
      return Failed;
    const Node &First = In.analysis().at(Where),
               &Second = In.analysis().at(Next);
    if (First.Bounds.Step != Second.Bounds.Step)
      return mismatch(First, Second, "have different steps");
    if (synchronizes(*First.Code) != synchronizes(*Second.Code))
      return mismatch(First, Second, "are not both shared out to the threads");
    if (Error Failed = requireFewPairs(In.top()))
      return Failed;
    if (Error Failed = requireExactModel(In, In.top()))
      return Failed;
    if (Error Failed = shareCounter(In, First, Second))
      return Failed;
    return delay(In, Where);
  }

  Error check(Proof &In, const Node &First) override {
    const Node &Second = (&First)[1];
    if (Error Failed = shareLimits(In, First, Second))
      return Failed;
    if (isWider()) {
      for (const Node *Loop : {&First, &Second})
        if (Error Failed = requireExactLimits(In, *Loop))
          return Failed;
      if (llvm::errorToBool(requireDeadCounter(In, First)))
        return mismatch(First, Second,
                        "leave different values in their counter");
    }
    if (Error Failed = requireNoOvertaking(In, First, Second))
      return Failed;
    for (const std::vector<Polynomial> &Each : Tests)
      if (Error Failed = requireSafeTests(In, First, Shared, Each))
        return Failed;
    return Error::success();
  }

  void apply(Version &In, const Node &First) override {
    const Region &Source = *In.Source;
    const Stmt &Second = *(&First)[1].Code;
    std::set<std::string> Later = namesIn(Second);
    bool Scopes = llvm::any_of(First.Code->body(), [&](const Stmt &Child) {
      return Child.Blocks.empty() &&
             llvm::any_of(declaredBy(Child), [&](const Variable *Each) {
               return Later.count(Each->Name);
             });
    });
    auto BodyOf = [&](const Stmt &Loop, ArrayRef<Polynomial> Own) {
      return !Own.empty() ? std::vector{when(Source, Own, Loop.body())}
             : Scopes     ? scoped(Loop.body())
                          : Loop.body();
    };
    std::vector<Stmt> Added = BodyOf(Second, Tests[1]);
    // The comments on the second loop go with its body.
    std::string Comments = StringRef(Second.Around.Before).rtrim().str();
    if (!Added.empty() && !Comments.empty()) {
      Trivia &Around = Added[0].Around;
      if (StringRef(Around.Before).trim().empty()) {
        Around.Before = Second.Around.Before;
        Around.BeforeIndent =
            Second.Around.BeforeIndent.value_or(Second.Around.Indent);
      } else if (StringRef(Around.Before).ltrim(" \t\r").starts_with("\n")) {
        Around.Before.insert(
            0, deepened(Comments, Around.Indent - Second.Around.Indent));
      }
    }
    Stmt &Fused = In.edit(First);
    Fused.body() = BodyOf(*First.Code, Tests[0]);
    llvm::append_range(Fused.body(), Added);
    Fused.Blocks[0].Rearranged = Fused.Head.History.Changed = true;
    Fused.Head.History.Absorbed.push_back(Second.Id);
    llvm::append_range(Fused.Head.History.Absorbed,
                       Second.Head.History.Absorbed);
    joinPragmas(Source, Fused, Second);
    if (isWider())
      setLimits(In, Fused, Shared);
    replaceStmt(In, advanced(First.path(), 1), {});
  }

private:
  /// Has the second loop trail the first, if it needs what that does a few
  /// iterations later.
  Error delay(Version &In, const Path &Where) {
    constexpr long LongestShift = 16;
    const Node &First = In.analysis().at(Where), &Second = (&First)[1];
    auto [Earlier, Later] = sharedSites(In, First, Second);
    Polynomial Counter = Polynomial::symbol(First.Bounds.Counter);
    Version Trial = In;
    long Most = 0;
    for (const Site &A : Earlier)
      for (const Site &B : Later)
        if (Most <= LongestShift)
          Most = std::max(Most,
                          greatestExcess(Trial, A, B,
                                         {depthOf(First), {}, {depthOf(First)}},
                                         Counter, Counter));
    if (!Most || Most > LongestShift || First.Bounds.Step != 1 ||
        worksharingOf(*First.Code) ||
        llvm::errorToBool(joinErrors(requireVisibleCounter(In, Second),
                                     requireModestLimits(Trial, Second))) ||
        llvm::errorToBool(joinErrors(requireExactLimits(Trial, Second),
                                     requireDeadCounter(Trial, Second))))
      return Error::success();
    In = std::move(Trial);
    Shift = Most;
    LoopBounds Moved = Second.Bounds;
    for (Polynomial &Limit : llvm::concat<Polynomial>(Moved.Lower, Moved.Upper))
      Limit = Limit + Most;
    Stmt &Loop = In.edit(Second);
    for (Stmt &Each : Loop.body())
      shiftCounter(Each, *Loop.Head.Counter, -Most);
    setLimits(In, Loop, Moved);
    return Error::success();
  }

  /// Those of each body, without the variables that are private to both.
  static std::pair<std::vector<Site>, std::vector<Site>>
  sharedSites(const Proof &In, const Node &First, const Node &Second) {
    std::vector<Site> Earlier = sitesInBody(In, First),
                      Later = sitesInBody(In, Second);
    std::map<StorageId, bool> Private;
    for (std::vector<Site> *Sites : {&Earlier, &Later})
      llvm::erase_if(*Sites, [&](const Site &Each) {
        auto [Entry, IsNew] = Private.try_emplace(Each.What.Target);
        return IsNew ? Entry->second = isPrivate(In, First, Entry->first) &&
                                       isPrivate(In, Second, Entry->first)
                     : Entry->second;
      });
    return {std::move(Earlier), std::move(Later)};
  }

  bool isWider() const { return !Tests[0].empty() || !Tests[1].empty(); }

  static void joinPragmas(const Region &Source, Stmt &Fused,
                          const Stmt &Second) {
    const Pragma *Theirs = worksharingOf(Second);
    if (!Theirs)
      return;
    if (!worksharingOf(Fused)) {
      Fused.Pragmas = {*Theirs};
      return;
    }
    Pragma &Own = *llvm::find_if(Fused.Pragmas,
                                 [](auto &Each) { return Each.SharesLoop; });
    for (const Clause &Each : Theirs->Clauses)
      if (Each.Is == Clause::Reduction &&
          llvm::none_of(Own.Clauses, [&](const Clause &Old) {
            return llvm::any_of(Old.Variables, [&](auto &Name) {
              return llvm::is_contained(Each.Variables, Name);
            });
          }))
        addClause(Source, Own, Each);
      else if (Each.Is == Clause::Other || Each.Is == Clause::LastPrivate)
        Own.Clauses.push_back(Each);
  }

  Error shareLimits(Proof &In, const Node &First, const Node &Second) {
    Shared = First.Bounds;
    Polynomial Counter = Polynomial::symbol(Shared.Counter);
    for (int Sign : {-1, 1}) {
      auto &Own = Sign < 0 ? Shared.Lower : Shared.Upper;
      const auto &Theirs = Sign < 0 ? Second.Bounds.Lower : Second.Bounds.Upper;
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
      } else if (*Constant && std::abs(Shared.Step) != 1) {
        return mismatch(First, Second, "have different limits");
      } else if (*Constant > 0) {
        Tests[0].push_back((Own[0] - Counter) * Sign);
        Own = Theirs;
      } else if (*Constant < 0) {
        Tests[1].push_back((Theirs[0] - Counter) * Sign);
      }
    }
    return Error::success();
  }

  static Error requireNoOvertaking(Proof &In, const Node &First,
                                   const Node &Second) {
    unsigned Depth = depthOf(First);
    auto [Earlier, Later] = sharedSites(In, First, Second);
    // The fused loop keeps the first head, which it may evaluate in each
    // iteration.
    for (const Site &Each : sitesInBody(In, Second))
      if (Each.What.writes() &&
          llvm::any_of(First.Accesses, [&](const Access &Limit) {
            return Limit.Target == Each.What.Target && !Limit.writes();
          }))
        return refuse(Rule::Dependence,
                      "the loop on line " + Twine(Second.Line) + " changes '" +
                          In.Source->Storages[Each.What.Target].Name +
                          "', which is in the limits of the loop before it");
    if (std::optional<Dependence> Found =
            findDependence(In, Earlier, Later, {Depth, {}, {Depth}}))
      return refuse(Rule::Dependence, "one loop would reverse a dependence: " +
                                          Found->describe(*In.Source));
    return Error::success();
  }

  /// The limits of one loop for both, and what each body must test.
  LoopBounds Shared;
  std::vector<Polynomial> Tests[2];
};

class Fusion final : public Transformation {
public:
  /// With no \p Count, the loop joins the one before it if none follows.
  explicit Fusion(std::optional<int64_t> Count) : Count(Count) {}

  std::vector<Path> targets(const Proof &In, LoopId Loop) const override {
    std::vector<Path> All = copiesOf(In, Loop);
    All.resize(!All.empty());
    return All;
  }

  Error prepare(Version &In, Path &Where) override {
    auto IsLoop = [&](size_t At) {
      const std::vector<Node> &Siblings =
          In.analysis().at(Where).Parent->Blocks[Where.back().first].Nodes;
      return At < Siblings.size() && Siblings[At].Code->Id;
    };
    // A directive between two loops is for those.
    if (!IsLoop(Where.back().second + 1) && !Count &&
        IsLoop(Where.back().second - 1))
      Where = advanced(Where, -1);
    for (int64_t Done = 1; Done < Count.value_or(2); ++Done) {
      if (!IsLoop(Where.back().second + 1))
        return refuse(Rule::NoSuchLoops,
                      "the statement after the loop on line " +
                          Twine(In.analysis().at(Where).Line) +
                          " is not a loop");
      PairFusion Pair;
      if (Error Failed = run(Pair, In, Where))
        return Failed;
      Shift = std::max(Shift, Pair.Shift);
    }
    return Error::success();
  }

  Error check(Proof &In, const Node &Fused) override {
    return requireSameFinalCounters(In, Fused, Fused);
  }

  void apply(Version &In, const Node &Fused) override {
    Note = std::to_string(Count.value_or(2)) + " loops fused into one on " +
           In.Source->counterName(Fused) +
           (Shift ? ", with a shift by " + std::to_string(Shift) : "");
  }

private:
  std::optional<int64_t> Count;
  int64_t Shift = 0;
};

} // namespace

static Expected<TransformationPtr> create(const Directive &What) {
  if (What.Arguments.empty())
    return std::make_unique<Fusion>(std::nullopt);
  Expected<std::vector<int64_t>> Given = factorsOf(What, 1, MostFusedLoops);
  if (!Given)
    return Given.takeError();
  return std::make_unique<Fusion>(Given->front());
}

/// Two nests should share their inner loops too.
static std::vector<Proposal> propose(const Proof &, const Node &Loop,
                                     const RegionProfile &) {
  constexpr double Gain = 1.1, OfInner = 1.2;
  const std::vector<Node> &Siblings =
      Loop.Parent->Blocks[Loop.path().back().first].Nodes;
  std::vector<Proposal> All =
      proposeIf(&Loop != &Siblings.back() && (&Loop)[1].Code->Id, Loop,
                {"fuse", {}}, Gain);
  if (!All.empty() && !innerLoops(Loop).empty() &&
      !innerLoops((&Loop)[1]).empty())
    All.push_back(
        {{All[0].Steps[0], {{"fuse", {}}, innerLoops(Loop).back()->Code->Id}},
         OfInner});
  return All;
}

const TransformationKind Fuse = {"fuse", "fewer passes over memory", create,
                                 propose};

} // namespace loopsmith::assist
