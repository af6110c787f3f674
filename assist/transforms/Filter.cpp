// filter: first lists the iterations that pass a test, without a branch, and
// then does their work in the same order.
//
//   for j: { r = dist(j); if (r < cut) work(j, r); }
//   for j: { r = dist(j); list[count] = j; count += r < cut; }
//   for each listed j: { r = dist(j); work(j, r); }
//
// The list is short, and is worked off whenever it is full. On an outer loop,
// one list serves all the loops down to the test. With `vector`, the tests of a
// strip have a loop of their own, which the compiler can vectorize.

#include "assist/legality/Aliasing.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Scalars.h"
#include "assist/transforms/Counters.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Jumps.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/Predication.h"
#include "assist/transforms/Transformation.h"
#include "assist/transforms/Vectorize.h"

#include "llvm/ADT/Sequence.h"

#include <cmath>

namespace loopsmith::assist {

/// The iterations of a strip, and the entries of a list.
constexpr int64_t StripLength = 64, ListLength = 2 * StripLength;
constexpr size_t MostLoops = 3;

static size_t weightOf(ArrayRef<Stmt> Code) {
  size_t Weight = 0;
  for (const Stmt &Each : Code)
    forEachExpr(Each, [&](const Expr &) { ++Weight; });
  return Weight;
}

/// The loops from \p Outer to one whose body ends in a branch. Each is the last
/// statement of the one before.
static Band loopsToTest(const Node &Outer) {
  Band Loops;
  for (const Node *Loop = &Outer;
       Loop->Kind == Node::Loop && !Loop->body().empty() &&
       Loops.size() < MostLoops;
       Loop = &Loop->body().back()) {
    Loops.push_back(Loop);
    if (Loop->body().back().Kind == Node::Branch)
      return Loops;
  }
  return {};
}

namespace {

class Filtering final : public Transformation {
public:
  explicit Filtering(bool InVectors) : InVectors(InVectors) {}

  Error prepare(Version &In, Path &Where) override {
    for (Path Each = Where; In.analysis().at(Each).Kind == Node::Loop;) {
      if (Error Failed = removeSkips(In, Each))
        return Failed;
      if (Error Failed = dropHints(In, Each))
        return Failed;
      if (In.analysis().at(Each).body().empty())
        break;
      Each = inside(Each, In.analysis().at(Each).body().size() - 1);
    }
    const Node &Outer = In.analysis().at(Where);
    if (Error Failed = prove(In, Outer))
      return Failed;
    NewCode Code(In, *Outer.Code);
    return write(Code);
  }

  Error check(Proof &In, const Node &) override {
    return requirePrintable(*In.Source, Statements);
  }

  void apply(Version &In, const Node &Outer) override {
    Note = "the iterations that pass the test of line " +
           std::to_string(Branch->Line) + " listed first and done afterwards";
    NewCode(In, *Outer.Code)
        .replace(Outer.path(), std::move(Statements), Filter.Name);
  }

private:
  /// Of \p Before, those that \p Users need through private variables, or that
  /// have an effect if \p WithEffects.
  std::vector<const Node *> sliceFor(std::vector<const Node *> Users,
                                     const Stmt *Test, bool WithEffects) const {
    size_t Given = Users.size();
    for (const Node *Each : llvm::reverse(Before)) {
      bool IsNeeded = false;
      forEachNode(*Each, [&](const Node &Inner) {
        for (const Access &What : Inner.Accesses)
          if (What.writes())
            IsNeeded |=
                !Private.count(What.Target)
                    ? WithEffects
                    : (Test && llvm::any_of(Branch->Accesses,
                                            [&](const Access &Read) {
                                              return Read.Target == What.Target;
                                            })) ||
                          llvm::any_of(Users, [&](const Node *User) {
                            return accesses(*User, What.Target);
                          });
      });
      if (IsNeeded)
        Users.push_back(Each);
    }
    return {Users.rbegin(), Users.rend() - Given};
  }

  static std::vector<const Node *> pointersTo(ArrayRef<Node> Nodes) {
    auto All = llvm::make_pointer_range(Nodes);
    return {All.begin(), All.end()};
  }

  ArrayRef<Node> arm(bool IsListed) const {
    size_t Number = IsListed ? Listed : !Listed;
    return Number < Branch->Blocks.size()
               ? ArrayRef(Branch->Blocks[Number].Nodes)
               : ArrayRef<Node>();
  }

  Error prove(Proof &In, const Node &Outer) {
    Loops = loopsToTest(Outer);
    if (Loops.empty() || Loops.back()->body().back().Sealed ||
        Loops.back()->body().back().Code->Code)
      return refuse(
          Rule::NothingToDo,
          "the loop does not end in a branch, or in a loop that does");
    if (isCollapsed(Outer))
      return refuse(Rule::ParallelLoop,
                    "the loop is collapsed with the one around it");
    Branch = &Loops.back()->body().back();
    Listed = Branch->Blocks.size() == 2 &&
             weightOf(Branch->Code->Blocks[1].Statements) >
                 weightOf(Branch->Code->body());
    Before.clear();
    Private.clear();
    for (const Node *Loop : Loops) {
      if (Error Failed = InVectors && Loop == Loops.back()
                             ? requireExactLimits(In, *Loop)
                             : requireMovable(*Loop))
        return Failed;
      if (Error Failed = requireVisibleCounter(In, *Loop))
        return Failed;
      if (In.Source->Language.typeOf(*Loop->Code->Head.Counter).empty())
        return unnamedType("the loop's variable");
      llvm::append_range(Before,
                         pointersTo(ArrayRef(Loop->body()).drop_back()));
      Private.merge(privateTo(In, *Loop));
    }
    // What a loop of the band carries cannot be computed again.
    for (const Node *Loop : Loops)
      for (StorageId Id : std::set(Private))
        if (writes(*Loop, Id) && !isPrivate(In, *Loop, Id))
          Private.erase(Id);
    if (InVectors &&
        (Loops.back()->Bounds.Step != 1 || !Loops.back()->Bounds.Start))
      return refuse(Rule::FixedLoop,
                    "the loop with the test needs a step of 1 and one start");
    if (Error Failed = requireFewPairs(Outer))
      return Failed;
    if (Error Failed = requireExactModel(In, Outer))
      return Failed;
    Error Counters = Error::success();
    forEachNode(Outer, [&](const Node &Each) {
      if (Each.Kind == Node::Loop && !Counters)
        Counters = requireDeadCounter(In, Each);
    });
    if (Counters)
      return Counters;
    Repeated = sliceFor(pointersTo(arm(true)), nullptr, false);
    for (const Node *Each : Repeated)
      for (const Node *Loop : Loops) {
        bool Counts = false;
        forEachStmt(*Each->Code, [&](const Stmt &Own) {
          Counts |= Own.Head.Counter == Loop->Code->Head.Counter;
        });
        if (Counts)
          return refuse(Rule::Shadowing,
                        "the listed work needs line " + Twine(Each->Line) +
                            " again, which counts with '" +
                            Loop->Code->Head.Counter->Name +
                            "' too; use another variable there");
      }
    return requireIndependent(In);
  }

  /// The listed work, and what it computes again, must not meet what has run
  /// since.
  Error requireIndependent(Proof &In) {
    auto SitesOf = [&](ArrayRef<const Node *> Nodes) {
      std::vector<Site> Sites;
      for (const Node *Each : Nodes)
        llvm::append_range(Sites, sitesOf(In, *Each));
      return Sites;
    };
    std::vector<Site> Work = SitesOf(pointersTo(arm(true))),
                      Again = SitesOf(Repeated),
                      Front = sitesInBody(In, *Loops[0]);
    llvm::erase_if(Front, [&](const Site &Each) {
      return llvm::any_of(arm(true), [&](const Node &Own) {
        return contains(Own, *Each.Owner);
      });
    });
    Renamed.clear();
    for (const Site &Each : llvm::concat<const Site>(Work, Again)) {
      StorageId Id = Each.What.Target;
      bool IsInner =
               isPrivate(In, *Loops.back(), Id) && writes(*Loops.back(), Id),
           IsWork = contains(*Branch, *Each.Owner);
      // The list may be worked off in the middle of an outer iteration, which
      // still needs its variables.
      if (Private.count(Id) && !IsInner &&
          (IsWork
               ? Each.What.writes()
               : writes(*Loops.back(), Id) || !In.isRenamable(Id) ||
                     In.Source->Language.typeOf(*In.Source->Storages[Id].Named)
                         .empty()))
        Private.erase(Id);
      else if (Private.count(Id) && !IsInner)
        Renamed.insert(Id);
    }
    for (const Site &Each : Again)
      if (Each.What.writes() && !Private.count(Each.What.Target))
        return refuse(Rule::Dependence, "the listed work needs line " +
                                            Twine(Each.What.Line) +
                                            " again, which changes '" +
                                            Each.What.Text + "' for good");
    for (std::vector<Site> *Sites : {&Work, &Again, &Front})
      llvm::erase_if(*Sites, [&](const Site &Each) {
        return Private.count(Each.What.Target);
      });
    unsigned Depth = depthOf(*Loops[0]);
    IterationPairs Any{Depth, {}, {}, {}, /*Strict=*/true}, Later = Any;
    llvm::append_range(Later.Earlier,
                       llvm::seq<unsigned>(Depth, Depth + Loops.size()));
    for (const Site &Each : Front)
      for (const std::vector<Site> *Own : {&Work, &Again})
        if (std::optional<Dependence> Found =
                findDependence(In, *Own, Each,
                               Own == &Work && Each.Owner != Loops.back() &&
                                       contains(*Loops.back(), *Each.Owner)
                                   ? Later
                                   : Any))
          return refuse(Rule::Dependence,
                        "putting the work off would reverse a dependence: " +
                            Found->describe(*In.Source));

    return Error::success();
  }

  /// Works the list off.
  Stmt work(NewCode &Code) {
    VariablePtr Entry = Code.integer("entry");
    std::vector<Stmt> Body, Start;
    for (const Node *Each : Repeated)
      Body.push_back(*Each->Code);
    llvm::append_range(Body,
                       Repeated.empty()
                           ? Branch->Code->Blocks[Listed].Statements
                           : scoped(Branch->Code->Blocks[Listed].Statements));
    auto Rename = [&](const VariablePtr &Old) {
      VariablePtr New = Code.scalar(Code.like(*Old), Old->Name + "_listed");
      for (Stmt &Each : Body)
        replaceVariable(Each, *Old, makeVariable(New));
      return New;
    };
    for (auto [Loop, List] : llvm::zip(Loops, Lists))
      if (List)
        Start.push_back(
            Code.declare(Rename(Loop->Code->Head.Counter),
                         Code.element(List, Code.symbol(Entry) -
                                                Code.Language.firstIndex())));
    for (StorageId Id : Renamed)
      if (VariablePtr New = Rename(Code.Source.Storages[Id].Named);
          !declares(*Loops[0], Id) || !Code.Source.Rules.ShortCircuits)
        Start.push_back(Code.declare(New));
    Body.insert(Body.begin(), Start.begin(), Start.end());
    int64_t First = Code.Language.firstIndex();
    return Code.loop(Entry, {First}, {Code.symbol(Count) + First - 1},
                     std::move(Body));
  }

  Error write(NewCode &Code) {
    const Node &Inner = *Loops.back();
    Count = Code.integer("listed");
    Statements = {Code.declare(Count, makeInteger(0))};
    Lists.clear();
    std::vector<Stmt> Enter;
    for (const Node *Loop : Loops) {
      const VariablePtr &Counter = Loop->Code->Head.Counter;
      auto Needs = [&](const Node *Each) {
        return mentions(*Each->Code, *Counter);
      };
      if (!Needs(Branch) && llvm::none_of(Repeated, Needs)) {
        Lists.emplace_back();
        continue;
      }
      Lists.push_back(
          Code.array(Code.like(*Counter), Counter->Name + "_list", ListLength));
      Statements.push_back(Code.declare(Lists.back()));
      if (!InVectors || Loop == &Inner)
        Enter.push_back(
            Code.assign(Code.element(Lists.back(), Code.symbol(Count)),
                        makeVariable(Counter)));
    }
    Blender Writer(Code);
    Predication Converter(Writer, Inner);
    std::vector<const Node *> Front =
        sliceFor(pointersTo(arm(false)), Branch->Code, true);
    for (const Node &Each : ArrayRef(Inner.body()).drop_back()) {
      if (llvm::is_contained(Front, &Each))
        Writer.Out.push_back(*Each.Code);
      Converter.pass(Each);
    }
    ExprPtr Passes = Converter.test(Branch->Code->Test),
            Fails = makeOperation(Op::Not, {Passes});
    if (Listed)
      std::swap(Passes, Fails);
    if (Error Failed = Writer.finish())
      return Failed;
    std::vector<Stmt> Others;
    for (const Node &Each : arm(false))
      Others.push_back(*Each.Code);
    auto Advance = [&](ExprPtr By) {
      return Code.assign(
          Count, makeOperation(Op::Add, {makeVariable(Count), std::move(By)}));
    };
    auto WhenFull = [&](int64_t Entries) {
      return when(Code.Source, Code.symbol(Count) - Entries,
                  {work(Code), Code.assign(Count, makeInteger(0))});
    };
    Stmt Tests = *Inner.Code;
    Tests.body() = std::move(Writer.Out);
    Tests.Blocks[0].Rearranged = Tests.Blocks[0].Delimited = true;
    if (!Others.empty())
      Tests.body().push_back(Code.branch(Fails, std::move(Others)));
    if (InVectors) {
      const VariablePtr &Counter = Inner.Code->Head.Counter;
      VariablePtr Strip = Code.In.counterNamed(Counter->Name + "_strip",
                                               Counter->Is.Bits, Counter.get());
      VariablePtr Outcomes = Code.array(*Count, "passes", StripLength);
      LoopBounds Within = Inner.Bounds;
      Within.Lower = {Code.symbol(Strip)};
      Within.Upper.push_back(Code.symbol(Strip) + StripLength - 1);
      ExprPtr Outcome = Code.element(
          Outcomes, Polynomial::symbol(Within.Counter) - Code.symbol(Strip));
      Tests.body().push_back(Code.assign(Outcome, NewCode::countOf(Passes)));
      // The outer loops' variables are the same for all entries that the strip
      // may add.
      for (auto [Loop, List] : llvm::zip(ArrayRef(Loops).drop_back(), Lists))
        if (List)
          Tests.body().push_back(Code.assign(
              Code.element(List, Code.symbol(Count) +
                                     Polynomial::symbol(Within.Counter) -
                                     Code.symbol(Strip)),
              makeVariable(Loop->Code->Head.Counter)));
      Stmt Listing = Tests;
      Listing.body() = Enter;
      Listing.body().push_back(Advance(Outcome));
      Statements.push_back(Code.declare(Outcomes));
      Tests = Code.narrowed(Tests, Within);
      if (std::optional<VectorHint> Hint = arm(false).empty()
                                               ? std::nullopt
                                               : independenceOf(Code.In, Inner))
        attachHint(Code.Source, Tests, *Hint);
      Tests = Code.loop(
          Strip, Inner.Bounds.Lower, Inner.Bounds.Upper,
          {Tests, Code.narrowed(Listing, Within), WhenFull(StripLength)},
          StripLength);
    } else {
      llvm::append_range(Tests.body(), Enter);
      llvm::append_values(Tests.body(), Advance(NewCode::countOf(Passes)),
                          WhenFull(ListLength));
    }
    for (const Node *Loop : llvm::drop_begin(llvm::reverse(Loops))) {
      Stmt Outer = *Loop->Code;
      Outer.body().back() = std::move(Tests);
      Outer.Blocks[0].Rearranged = Outer.Blocks[0].Delimited = true;
      Tests = std::move(Outer);
    }
    llvm::append_values(Statements, std::move(Tests), work(Code));
    return Error::success();
  }

  bool InVectors;
  Band Loops;
  const Node *Branch = nullptr;
  /// The arm that is put off.
  size_t Listed = 0;
  /// What comes before the branch, and the part of it that the listed work
  /// needs.
  std::vector<const Node *> Before, Repeated;
  std::set<StorageId> Private, Renamed;
  VariablePtr Count;
  /// For each loop, if the work needs its variable.
  std::vector<VariablePtr> Lists;
  std::vector<Stmt> Statements;
};

} // namespace

static Expected<TransformationPtr> create(const Directive &What) {
  StringRef Form =
      What.Arguments.empty() ? "scalar" : StringRef(What.Arguments[0].Word);
  if (What.Arguments.size() > 1 || (Form != "scalar" && Form != "vector") ||
      (!What.Arguments.empty() && !What.Arguments[0].Relation.empty()))
    return refuse(Rule::BadDirective,
                  "filter takes nothing, 'scalar' or 'vector'");
  return std::make_unique<Filtering>(Form == "vector");
}

/// The list should serve as many loops as it can.
static std::vector<Proposal> propose(const Proof &, const Node &Loop,
                                     const RegionProfile &) {
  constexpr double Gain = 1.3, ForEachLoop = 1.1;
  constexpr size_t LeastWeight = 4;
  Band Loops = loopsToTest(Loop);
  if (Loops.empty() || !Loop.Fixed.empty() ||
      weightOf(*Loops.back()->body().back().Code) < LeastWeight)
    return {};
  std::vector<Proposal> All;
  // Tests that go through an index array would have to gather.
  std::array<const char *, 2> Forms = {"vector", "scalar"};
  for (const Node &Each : Loops.back()->body())
    if (llvm::any_of(Each.Accesses,
                     [](auto &What) { return !What.Indirect.empty(); }))
      Forms = {"scalar", "vector"};
  for (const char *Form : Forms)
    llvm::append_range(
        All, proposeIf(true, Loop, {"filter", {{Form, "", {}}}},
                       Gain * std::pow(ForEachLoop, Loops.size() - 1)));
  return All;
}

const TransformationKind Filter = {"filter", "fewer mispredicted branches",
                                   create, propose};

} // namespace loopsmith::assist
