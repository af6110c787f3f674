// merge_regions: loops in a row that each start their own threads get one team.
// hoist_region: the same for all iterations of the loop around them.
//
//   for t: { #pragma omp parallel for         #pragma omp parallel private(t)
//            for i: ...;                      for t: { #pragma omp for
//            swap(a, b); }                             for i: ...;
//                                                      #pragma omp master
//                                                      swap(a, b);
//                                                      #pragma omp barrier }

#include "assist/legality/Aliasing.h"
#include "assist/legality/Threads.h"
#include "assist/transforms/Constructs.h"
#include "assist/transforms/Counters.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Transformation.h"
#include "llvm/Support/Regex.h"

namespace loopsmith::assist {

static const Pragma *teamOf(const Stmt &Code) {
  const Pragma *Mark = worksharingOf(Code);
  return Mark && Mark->StartsTeam && Code.Is == Stmt::Loop &&
                 Code.Pragmas.size() == 1
             ? Mark
             : nullptr;
}

/// Whether all threads get the same from \p Value, if they evaluate it at once.
static bool isPlain(const Proof &In, const Expr &Value) {
  bool Holds = true;
  forEachExpr(Value, [&](const Expr &Part) {
    Holds &= Part.Is != Expr::Assign && Part.Is != Expr::Opaque &&
             (Part.Is != Expr::Call || In.analysis().Inlined.count(&Part)) &&
             !(Part.Named && Part.Named->ThreadLocal);
  });
  return Holds;
}

static bool isReadBy(const Region &Source, const Pragma &Mark,
                     const Variable &Named) {
  return Mark.Reads.count(
      Source.Rules.IgnoresCase ? StringRef(Named.Name).lower() : Named.Name);
}

namespace {

/// Collects `parallel for` loops for one team.
class OneTeam {
public:
  /// \p All are the statements that the team is going to run.
  OneTeam(const Proof &In, std::vector<const Node *> All,
          const Variable *Counter = nullptr)
      : In(In), Source(*In.Source), All(std::move(All)), Assigned{Counter} {
    for (const Node *Top : this->All) {
      Assigned.merge(assignedIn(*Top->Code));
      forEachNode(*Top, [&](const Node &Each) {
        for (const Access &What : Each.Accesses)
          if (What.writes())
            Assigned.insert(Source.Storages[What.Target].Named.get());
      });
    }
    Assigned.erase(nullptr);
  }

  /// \p Loop as a `for` of the team.
  Expected<Stmt> enter(const Node &Loop) {
    const Pragma &Old = *teamOf(*Loop.Code);
    auto Unfit = [&](const Twine &Why) {
      return refuse(Rule::ParallelLoop,
                    "'" + Old.Text + "' (line " + Twine(Old.Line) + ") " + Why);
    };
    Expected<Pragma> Mark = restate(Old);
    if (!Mark)
      return Mark.takeError();
    std::vector<Clause> Own, OfTeam;
    for (const Clause &Each : Mark->Clauses) {
      if (Each.Is == Clause::Other ||
          (Each.Is == Clause::Default &&
           StringRef(Each.Argument).ends_with("private")))
        return Unfit("has the clause '" + Each.Name +
                     "', which needs a team of its own");
      if (llvm::is_contained({"if", "num_threads", "proc_bind"}, Each.Name))
        OfTeam.push_back(Each);
      else if (Each.Is != Clause::Shared && Each.Is != Clause::Default)
        Own.push_back(Each);
    }
    auto IsSame = [](const Clause &A, const Clause &B) {
      return A.Name == B.Name && A.Text == B.Text;
    };
    if (!llvm::equal(OfTeam, Clauses ? *Clauses : Clauses.emplace(OfTeam),
                     IsSame))
      return Unfit("may get another number of threads than the loop before it");
    static const llvm::Regex ReadsMemory(
        R"((^|[^[:alnum:]_) ]) *\*|\[|->|[[:alnum:]_] *[(%])");
    for (const Clause &Each : OfTeam)
      if (ReadsMemory.match(Each.Text))
        return Unfit("depends on '" + Each.Text + "', which may change");
    for (const Variable *Each : OfTeam.empty() ? VariableSet() : Assigned)
      if (isReadBy(Source, Old, *Each))
        return Unfit("depends on '" + Each->Name + "', which changes");
    VariableSet Changes = assignedIn(*Loop.Code);
    Changes.erase(Loop.Code->Head.Counter.get());
    for (const ExprPtr &Each : {Loop.Code->Head.Start, Loop.Code->Head.End,
                                Loop.Code->Head.Stride, Loop.Code->Test})
      if (Each &&
          (!isPlain(In, *Each) || llvm::any_of(Changes, [&](auto *Named) {
            return mentions(*Each, *Named);
          })))
        return Unfit("has limits that each thread cannot evaluate for itself");
    Mark->Clauses = std::move(Own);
    Mark->Name = StringRef(Mark->Name).split(' ').second.str();
    Mark->StartsTeam = false;
    Condition = Mark->Condition;
    Stmt Made = *Loop.Code;
    Made.Pragmas = {std::move(*Mark)};
    Made.Short = nullptr;
    return Made;
  }

  /// In Fortran, a loop makes its variable private in all of its team's code.
  Error checkCounters(const Variable *Outer) const {
    VariableSet Counters;
    for (const Node *Each :
         Source.Rules.PrivatizesCounters ? All : std::vector<const Node *>())
      forEachStmt(*Each->Code, [&](const Stmt &Own) {
        Counters.insert(Own.Head.Counter.get());
      });
    Counters.erase(nullptr);
    Counters.erase(Outer);
    for (const Variable *Named : Counters) {
      bool IsNeeded = In.analysis().Stray.count(Named);
      for (const Node *Each : All) {
        const Pragma *Mark = teamOf(*Each->Code);
        for (Clause::Kind Kind : {Clause::Shared, Clause::FirstPrivate,
                                  Clause::LastPrivate, Clause::Reduction})
          IsNeeded |= Mark && isListed(Source, *Mark, Kind, *Named);
        forEachNode(*Each, [&](const Node &Own) {
          IsNeeded |= !Mark && Own.Code->Head.Counter.get() == Named &&
                      (Own.Kind != Node::Loop || In.isCounterLive(Own));
        });
      }
      if (IsNeeded)
        return refuse(Rule::LiveCounter,
                      "'" + Named->Name +
                          "' would become private to each thread, "
                          "but is also used outside its loops");
    }
    return Error::success();
  }

  Stmt around(std::vector<Stmt> Statements,
              ArrayRef<VariablePtr> Private) const {
    Pragma Mark = newDirective(Source, "parallel", *All[0]->Code);
    Mark.Clauses = *Clauses;
    Mark.Condition = Condition;
    if (!Private.empty())
      Mark.Clauses.push_back(listOf("private", Private));
    return construct(std::move(Mark), std::move(Statements), *All[0]->Code);
  }

  /// A directive of the team that goes with those of its loops.
  Stmt direct(StringRef Name, std::vector<Stmt> Statements) const {
    Pragma Mark = newDirective(Source, Name, *All[0]->Code);
    Mark.Condition = Condition;
    return construct(std::move(Mark), std::move(Statements), *All[0]->Code);
  }

private:
  const Proof &In;
  const Region &Source;
  std::vector<const Node *> All;
  VariableSet Assigned;
  std::optional<std::vector<Clause>> Clauses;
  std::string Condition;
};

class RegionMerging final : public Transformation {
public:
  explicit RegionMerging(int64_t Wanted) : Wanted(Wanted) {}

  Error check(Proof &In, const Node &First) override {
    const std::vector<Node> &Block =
        First.Parent->Blocks[First.path().back().first].Nodes;
    std::vector<const Node *> Loops;
    for (const Node &Each :
         ArrayRef(&First, Block.data() + Block.size())
             .take_front(Wanted ? Wanted : MostFusedLoops)
             .take_while([](const Node &Own) { return teamOf(*Own.Code); }))
      Loops.push_back(&Each);
    if (Loops.size() < std::max<size_t>(Wanted, 2))
      return refuse(Rule::NoSuchLoops,
                    "it needs " + Twine(std::max<int64_t>(Wanted, 2)) +
                        " loops in a row that each start their own threads");
    OneTeam Threads(In, Loops);
    std::vector<Stmt> Statements(Loops.size());
    for (auto [Each, Made] : llvm::zip(Loops, Statements))
      if (Error Failed = Threads.enter(*Each).moveInto(Made))
        return Failed;
    if (Error Failed = Threads.checkCounters(nullptr))
      return Failed;
    dropComments(Statements[0]);
    Count = Loops.size();
    Merged = Threads.around(std::move(Statements), {});
    return Error::success();
  }

  void apply(Version &In, const Node &First) override {
    Path Where = First.path();
    std::vector<Stmt> &Own = blockOf(In, Where).Statements;
    Own.erase(Own.begin() + Where.back().second + 1,
              Own.begin() + Where.back().second + Count);
    In.edit(Where).Around.After.clear();
    replaceStmt(In, Where, {Merged});
    In.HasNewDirectives = true;
    Note = "one team of threads runs these " + std::to_string(Count) + " loops";
  }

private:
  int64_t Wanted;
  size_t Count = 0;
  Stmt Merged;
};

class RegionHoisting final : public Transformation {
public:
  Error prepare(Version &In, Path &Where) override {
    const Node &Loop = In.analysis().at(Where);
    std::vector<const Node *> Body;
    if (Loop.Code->Is == Stmt::Loop)
      llvm::append_range(Body, llvm::make_pointer_range(Loop.body()));
    if (llvm::none_of(Body,
                      [](const Node *Each) { return teamOf(*Each->Code); }))
      return refuse(Rule::NoSuchLoops,
                    "no loop directly in it starts its own threads");
    if (Error Failed = checkHead(In, Loop))
      return Failed;
    OneTeam Threads(In, Body, Loop.Code->Head.Counter.get());
    std::vector<Stmt> Shared(Body.size());
    for (auto [Each, Made] : llvm::zip(Body, Shared))
      if (Error Failed = teamOf(*Each->Code)
                             ? Threads.enter(*Each).moveInto(Made)
                             : checkSerial(In, *Each))
        return Failed;
    if (Error Failed = Threads.checkCounters(Loop.Code->Head.Counter.get()))
      return Failed;
    NewCode Code(In, *Loop.Code);
    std::vector<Stmt> Before, Statements, Serial;
    auto EndSerial = [&] {
      if (!Serial.empty())
        llvm::append_values(Statements,
                            Threads.direct("master", std::exchange(Serial, {})),
                            Threads.direct("barrier", {}));
    };
    if (ReadsChanges)
      Statements.push_back(Threads.direct("barrier", {}));
    for (const Node &Each : Loop.body()) {
      if (teamOf(*Each.Code)) {
        EndSerial();
        Statements.push_back(Shared[&Each - Loop.body().data()]);
      } else if (isExit(In, *Each.Code)) {
        EndSerial();
        llvm::append_values(Statements, *Each.Code,
                            Threads.direct("barrier", {}));
      } else if (Error Failed = addSerial(Code, Loop, Each, Before, Serial)) {
        return Failed;
      }
    }
    EndSerial();
    Stmt Steps = *Loop.Code;
    dropComments(Steps);
    Steps.body() = std::move(Statements);
    Steps.Blocks[0].Rearranged = Steps.Blocks[0].Delimited = true;
    std::vector<VariablePtr> Private;
    if (Steps.Head.Counter && !Steps.Head.Declares)
      Private.push_back(Steps.Head.Counter);
    Before.push_back(Threads.around({std::move(Steps)}, Private));
    replaceStmt(In, Where, scoped(std::move(Before)));
    In.HasNewDirectives = true;
    Note = "one team of threads runs all iterations of the loop, and its first "
           "thread the serial statements";
    Where.clear();
    return Error::success();
  }
  Error check(Proof &, const Node &) override { return Error::success(); }
  void apply(Version &, const Node &) override {}

private:
  /// Each thread runs the head for itself.
  Error checkHead(Proof &In, const Node &Loop) {
    const Stmt &Code = *Loop.Code;
    const LoopHead &Head = Code.Head;
    bool IsFit =
        !Code.Short && !Code.Sealed && Code.Pragmas.empty() &&
        !Head.TestsLast &&
        (Head.Counter ? Loop.Kind == Node::Loop && !Head.Counter->Exposed &&
                            !Head.Counter->Shared
                      : !Head.Init && !Head.Increment);
    VariableSet Changes = assignedIn(Code);
    Changes.erase(Head.Counter.get());
    for (const ExprPtr &Each : {Head.Start, Head.End, Head.Stride, Code.Test}) {
      IsFit &= !Each || isPlain(In, *Each);
      if (Each)
        forEachExpr(*Each, [&](const Expr &Part) {
          ReadsChanges |= Part.Named
                              ? Changes.count(Part.Named.get()) ||
                                    Part.Named->Exposed || Part.Named->Shared
                              : Part.isPlace();
        });
    }
    for (const Node &Each : Loop.body())
      if (const Pragma *Mark = teamOf(*Each.Code); Mark && Head.Counter)
        for (Clause::Kind Kind : {Clause::Private, Clause::FirstPrivate,
                                  Clause::LastPrivate, Clause::Reduction})
          IsFit &= !isListed(*In.Source, *Mark, Kind, *Head.Counter);
    if (!IsFit)
      return refuse(
          Rule::FixedLoop,
          "the threads cannot each run the head of the loop on line " +
              Twine(Loop.Line));
    if (In.Source->Owner.teamAround(*In.Source->Statements[0]))
      return refuse(Rule::ParallelLoop, "the loop is in a team already");
    return Head.Counter ? requireDeadCounter(In, Loop) : Error::success();
  }

  /// `if (test) break;`, which all threads run.
  static bool isExit(const Proof &In, const Stmt &Code) {
    return Code.Is == Stmt::If && !Code.Code && Code.Blocks.size() == 1 &&
           Code.body().size() == 1 && Code.body()[0].Is == Stmt::Jump &&
           Code.body()[0].To == Stmt::Break && isPlain(In, *Code.Test);
  }

  /// Code that may have OpenMP of its own would find itself in the team.
  static Error checkSerial(const Proof &In, const Node &Top) {
    const Node *Unfit = nullptr;
    forEachNode(Top, [&](const Node &Each) {
      const Stmt &Code = *Each.Code;
      bool IsJumpInside = false;
      for (const Node *Outer = &Each; Outer != Top.Parent;
           Outer = Outer->Parent)
        IsJumpInside |= Outer->Code->Is == Stmt::Loop && Code.To < Stmt::Return;
      if (Code.IsJumpTarget || (Code.Is == Stmt::Jump && !IsJumpInside) ||
          llvm::any_of(Code.Pragmas,
                       [](auto &Mark) { return Mark.From != Pragma::Hint; }) ||
          llvm::any_of(Each.Hazards, [&](const Hazard &Own) {
            return Own.Broken != Rule::SideEffect || !onlyPrints(Code);
          }))
        Unfit = &Each;
    });
    if (!Unfit || isExit(In, *Top.Code))
      return Error::success();
    return refuse(Rule::SideEffect,
                  "line " + Twine(Unfit->Line) +
                      " jumps, has a directive or calls what may have one, so "
                      "it cannot move into the team");
  }

  /// A variable that the loops after it use is declared outside the team.
  static Error addSerial(NewCode &Code, const Node &Loop, const Node &Own,
                         std::vector<Stmt> &Before, std::vector<Stmt> &Serial) {
    Serial.push_back(*Own.Code);
    ArrayRef<Node> Later =
        ArrayRef(&Own + 1, Loop.body().data() + Loop.body().size())
            .drop_until([&](const Node &Each) {
              return teamOf(*Each.Code) || isExit(Code.In, *Each.Code);
            });
    for (const Variable *Named : Own.Blocks.empty()
                                     ? declaredBy(*Own.Code)
                                     : std::vector<const Variable *>()) {
      const Expr &Declaration = *Own.Code->Code;
      // They may also reach it through a pointer.
      bool IsReachable =
          Named->Exposed ||
          !(Named->Is.isNumber() || Named->Is.Is == Type::Pointer) ||
          Named->Is.Shape;
      if (llvm::none_of(Later, [&](const Node &Each) {
            return IsReachable || mentions(*Each.Code, *Named) ||
                   llvm::any_of(Each.Code->Pragmas, [&](const Pragma &Mark) {
                     return isReadBy(Code.Source, Mark, *Named);
                   });
          }))
        continue;
      bool IsHidden = false;
      forEachExpr(*Loop.Code, [&](const Expr &Part) {
        IsHidden |= Part.Named && Part.Named.get() != Named &&
                    Part.Named->Name == Named->Name;
      });
      Variable Outer = Code.like(*Named);
      if (Declaration.Is != Expr::Declare || !Named->Is.isNumber() ||
          Named->Is.Shape || Named->IsAlias || Named->Static || IsHidden ||
          Outer.NewType.empty())
        return refuse(Rule::Shadowing, "the threads must share '" +
                                           Named->Name +
                                           "'; declare it before the loop");
      Outer.Name = Named->Name;
      Outer.LinkName = "moved " + Named->Name;
      Outer.Local = true;
      Before.push_back(
          Code.declare(std::make_shared<const Variable>(std::move(Outer))));
      Serial.back() = Code.restate(
          *Own.Code, Declaration.Operands.size() > 1
                         ? makeAssignment(makeVariable(Declaration[0].Named),
                                          Declaration.Operands[1])
                         : nullptr);
    }
    return Error::success();
  }

  /// The head reads what the body may write, so all threads must have run it
  /// before one goes on.
  bool ReadsChanges = false;
};

} // namespace

const TransformationKind MergeRegions = {
    "merge_regions", "less overhead",
    [](const Directive &What) -> Expected<TransformationPtr> {
      Expected<int64_t> Count = factorOr(What, 0, MostFusedLoops);
      if (!Count)
        return Count.takeError();
      return std::make_unique<RegionMerging>(*Count);
    },
    nullptr};

const TransformationKind HoistRegion = {"hoist_region", "less overhead",
                                        createPlain<RegionHoisting>, nullptr};

} // namespace loopsmith::assist
