// unshare: threads that each update their own element of a small array fight
// over its cache line. Each keeps its element in a variable until the loop has
// ended.
//
//   #pragma omp for                   #pragma omp for nowait
//   for i: part[thread] += a[i];      for i: part_own += a[i];
//                                     part[thread] = part_own;
//                                     #pragma omp barrier

#include "assist/legality/Aliasing.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Overlap.h"
#include "assist/legality/Threads.h"
#include "assist/transforms/Constructs.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

static bool asksForThread(const Expr &Value) {
  const Expr &Own = bare(Value);
  return Own.Is == Expr::Convert
             ? asksForThread(Own[0])
             : Own.Called && Own.Called->Name == "omp_get_thread_num";
}

namespace {

/// Tells the expressions that are the same throughout one thread's work, and
/// differ between threads.
class ThreadNumbers {
public:
  ThreadNumbers(const Region &Source, const Node &Loop) {
    std::vector<const Stmt *> Around = statementsAround(Source, Loop);
    auto Team = llvm::find_if(llvm::reverse(Around), [](const Stmt *Each) {
      return llvm::any_of(Each->Pragmas,
                          [](auto &Mark) { return Mark.StartsTeam; });
    });
    if (Team == Around.rend())
      return;
    VariableSet Others;
    forEachStmt(**Team, [&](const Stmt &Each) {
      const Expr *Code = Each.Is == Stmt::Simple ? Each.Code.get() : nullptr;
      bool Sets = Code && Code->Operands.size() == 2 &&
                  Code->Operator == Op::None &&
                  (Code->Is == Expr::Assign || Code->Is == Expr::Declare) &&
                  (*Code)[0].Named;
      if (!Sets || !isNumber((*Code)[1]) || (*Code)[0].Named->Exposed ||
          !comesFirst(Each,
                      ArrayRef(Around).take_back(Team - Around.rbegin() + 1)) ||
          !Values.try_emplace((*Code)[0].Named.get(), Code->Operands[1]).second)
        for (const ExprPtr &Own : expressionsOf(Each))
          Others.merge(assignedIn(*Own));
      Others.insert(Each.Head.Counter.get());
    });
    for (const Variable *Each : Others)
      Values.erase(Each);
  }

  /// Whether the assignment \p Set runs before all other uses of its variable
  /// in the last of \p Around.
  static bool comesFirst(const Stmt &Set, ArrayRef<const Stmt *> Around) {
    const Variable &Named = *(*Set.Code)[0].Named;
    for (const Stmt *Outer : Around)
      for (const Block &Inner : Outer->Blocks)
        for (const Stmt &Each : Outer->Blocks.size() == 1
                                    ? ArrayRef(Inner.Statements)
                                    : ArrayRef<Stmt>()) {
          if (&Each == &Set)
            return true;
          if (mentions(Each, Named))
            break;
        }
    return false;
  }

  /// The thread's number, or that plus a constant.
  static bool isNumber(const Expr &Value) {
    const Expr &Own = bare(Value);
    return asksForThread(Own) || (Own.is(Op::Add) && asksForThread(Own[0]) &&
                                  Own[1].Is == Expr::Literal);
  }

  /// Whether \p Place is the same element throughout a thread's work, and is
  /// picked by the thread's number.
  bool picks(const Expr &Place, const VariableSet &Assigned) const {
    bool HasNumber = false, IsSteady = true;
    auto Visit = [&](auto &Self, const Expr &Part) -> void {
      if (asksForThread(Part) ||
          (Part.Named && Values.count(Part.Named.get()))) {
        HasNumber = true;
        return;
      }
      IsSteady &= Part.Is != Expr::Call && Part.Is != Expr::Opaque &&
                  Part.Is != Expr::Assign &&
                  (&Part == &Place || !Part.isPlace() || !Part.Has.isNumber() ||
                   Part.Named || Part.Rank || Part.Is == Expr::Member) &&
                  !(Part.Named && Part.Named.get() != rootOf(Place) &&
                    Assigned.count(Part.Named.get()));
      for (const ExprPtr &Each : Part.Operands)
        Self(Self, *Each);
    };
    Visit(Visit, Place);
    return HasNumber && IsSteady && Place.Has.isNumber() && !Place.Rank &&
           !Place.Has.Volatile;
  }

  /// \p Place, with the calls in the place of the variables that hold them.
  ExprPtr withCalls(const ExprPtr &Place) const {
    return rebuild(Place, [&](const ExprPtr &Part) {
      auto Found = Values.find(Part->Named.get());
      return Found == Values.end() ? nullptr : Found->second;
    });
  }

private:
  std::map<const Variable *, ExprPtr> Values;
};

} // namespace

/// The statements of \p Loop that store to an element of their thread's.
static std::vector<const Node *> storesOfThread(const Node &Loop,
                                                const ThreadNumbers &Numbers) {
  std::vector<const Node *> Found;
  VariableSet Assigned = assignedIn(*Loop.Code);
  forEachNode(Loop, [&](const Node &Each) {
    if (const ExprPtr &Code = Each.Code->Code;
        Each.Code->Is == Stmt::Simple && Code && Code->Is == Expr::Assign &&
        !(*Code)[0].Named && Numbers.picks((*Code)[0], Assigned) &&
        !Each.Sealed && Each.Parent->Code->Is != Stmt::Construct)
      Found.push_back(&Each);
  });
  return Found;
}

namespace {

class Unsharing final : public Transformation {
public:
  Error prepare(Version &In, Path &Where) override {
    const Node &Loop = In.analysis().at(Where);
    const Region &Source = *In.Source;
    ThreadNumbers Numbers(Source, Loop);
    std::vector<const Node *> Stores = storesOfThread(Loop, Numbers);
    if (Stores.empty())
      return refuse(
          Rule::NothingToDo,
          "the loop updates no element that the thread's number picks");
    if (Loop.BreakLine || isCollapsed(Loop))
      return refuse(
          Rule::FixedLoop,
          "the loop can end early, or is collapsed with the one around it");
    if (Error Failed = checkOthers(In, Loop, Stores))
      return Failed;
    NewCode Code(In, *Loop.Code);
    Stmt Own = *Loop.Code;
    std::vector<Stmt> Before, After;
    std::map<std::string, std::pair<VariablePtr, VariablePtr>> Copies;
    for (const Node *Each : llvm::reverse(Stores)) {
      const ExprPtr &Place = Each->Code->Code->Operands[0];
      auto &[Copy, IsUsed] = Copies[keyOf(*Place)];
      if (!Copy) {
        Variable Like = Code.like(*Place);
        if (Like.NewType.empty())
          return unnamedType("'" + Code.Language.print(*Place) + "'");
        Copy = Code.scalar(Like, stemOf(*Place) + "_own");
        IsUsed = Code.integer(stemOf(*Place) + "_used");
        llvm::append_values(Before, Code.declare(Copy, makeInteger(0)),
                            Code.declare(IsUsed, makeInteger(0)));
        After.push_back(Code.branch(
            makeOperation(Op::NotEqual, {makeVariable(IsUsed), makeInteger(0)}),
            {Code.assign(Numbers.withCalls(Place), makeVariable(Copy))}));
      }
      ExprPtr Update =
          rebuild(Each->Code->Code, [&, &Copy = Copy](const ExprPtr &Part) {
            return Part->isPlace() && keyOf(*Part) == keyOf(*Place)
                       ? makeVariable(Copy)
                       : nullptr;
          });
      // The element is read only if the original touches it.
      Stmt Both = makeBlock(
          {Code.branch(
               makeOperation(Op::Equal, {makeVariable(IsUsed), makeInteger(0)}),
               {Code.assign(Copy, Place), Code.assign(IsUsed, makeInteger(1))}),
           makeStatement(Update, *Each->Code)});
      Both.Around = Each->Code->Around;
      if (Error Failed = requirePrintable(Source, {Both, After.back()}))
        return Failed;
      Stmt *Inner = &Own;
      Path Store = Each->path();
      for (auto [Number, Index] : llvm::drop_begin(Store, Where.size())) {
        Inner->Short = nullptr;
        Inner->Blocks[Number].Delimited = true;
        Inner = &Inner->Blocks[Number].Statements[Index];
      }
      *Inner = std::move(Both);
    }
    dropComments(Own);
    Expected<Stmt> Whole =
        surround(Source, std::move(Own), std::move(Before), After);
    if (!Whole)
      return Whole.takeError();
    dropShorthands(In, Where);
    replaceStmt(In, Where, {std::move(*Whole)});
    In.HasNewDirectives = true;
    Note = "each thread keeps its element of " +
           stemOf((*Stores[0]->Code->Code)[0]) + " in a variable";
    return Source.Rules.PrivatizesCounters ? listAsPrivate(In, Where)
                                           : Error::success();
  }
  Error check(Proof &, const Node &) override { return Error::success(); }
  void apply(Version &, const Node &) override {}

private:
  /// Nothing else in the loop may touch those elements.
  static Error checkOthers(const Proof &In, const Node &Loop,
                           ArrayRef<const Node *> Stores) {
    const Region &Source = *In.Source;
    std::vector<Site> Sites = sitesInBody(In, Loop);
    const Node *Unknown = nullptr;
    forEachNode(Loop, [&](const Node &Each) {
      bool HasOtherCall = Each.Code->Is != Stmt::Simple;
      for (const ExprPtr &Own : expressionsOf(*Each.Code))
        forEachExpr(*Own, [&](const Expr &Part) {
          HasOtherCall |=
              Part.Is == Expr::Opaque || (Part.Called && !asksForThread(Part));
        });
      if ((!Each.Hazards.empty() && HasOtherCall) ||
          (&Each != &Loop && synchronizes(*Each.Code)))
        Unknown = &Each;
    });
    if (Unknown)
      return refuse(Rule::SideEffect, "line " + Twine(Unknown->Line) +
                                          " may look at the thread's element");
    for (const Node *Store : Stores) {
      const Expr &Place = (*Store->Code->Code)[0];
      const Access &Own = Store->Accesses.back();
      for (const Site &Other : Sites) {
        const Access &What = Other.What;
        bool IsReplaced = llvm::is_contained(Stores, Other.Owner) &&
                          What.Text == Own.Text &&
                          keyOf((*Other.Owner->Code->Code)[0]) == keyOf(Place);
        const Storage &First = Source.Storages[Own.Target],
                      &Second = Source.Storages[What.Target];
        bool Meets =
            What.Target == Own.Target
                ? !differInConstants(Own, What)
                : mayOverlap(Source, Own.Target, What.Target) &&
                      (Own.TypeClass.empty() || What.TypeClass.empty() ||
                       Own.TypeClass == What.TypeClass) &&
                      !(Source.AreApart && Source.AreApart(First, Second)) &&
                      !In.AssumesNoAlias;
        if (Meets && !IsReplaced && !In.Allows.Ignores)
          return refuse(Rule::MayAlias,
                        "'" + What.Text + "' (line " + Twine(What.Line) +
                            ") may be the same memory as '" + Own.Text +
                            "' (line " + Twine(Own.Line) + ")");
      }
    }
    return Error::success();
  }

  /// The elements must be stored before the loop's barrier.
  static Expected<Stmt> surround(const Region &Source, Stmt Loop,
                                 std::vector<Stmt> All, ArrayRef<Stmt> After) {
    const Pragma *Old = worksharingOf(Loop);
    std::optional<Pragma> Team;
    bool Waits = Old && !Old->StartsTeam && !Old->find(Clause::NoWait);
    if (Old) {
      Expected<Pragma> Mark = restate(*Old);
      if (!Mark)
        return Mark.takeError();
      if (Mark->Simd || Mark->find(Clause::Other) ||
          (Mark->StartsTeam && Mark->find(Clause::LastPrivate)))
        return refuse(Rule::ParallelLoop, "'" + Mark->Text + "' (line " +
                                              Twine(Mark->Line) +
                                              ") cannot be taken apart");
      if (Mark->StartsTeam) {
        auto IsOfLoop = [](const Clause &Each) {
          return Each.Is == Clause::Schedule || Each.Is == Clause::Collapse;
        };
        Team = newDirective(Source, "parallel", Loop);
        Team->Condition = Mark->Condition;
        llvm::copy_if(Mark->Clauses, std::back_inserter(Team->Clauses),
                      std::not_fn(IsOfLoop));
        llvm::erase_if(Mark->Clauses, std::not_fn(IsOfLoop));
        Mark->Name = StringRef(Mark->Name).split(' ').second.str();
        Mark->StartsTeam = false;
      }
      if (!Mark->find(Clause::NoWait))
        Mark->Clauses.push_back(clauseOf("nowait", ""));
      Loop.Pragmas = {std::move(*Mark)};
    }
    All.push_back(Loop);
    llvm::append_range(All, After);
    if (Waits)
      All.push_back(construct(Source, "barrier", {}, Loop));
    return Team ? construct(*Team, std::move(All), Loop)
                : makeBlock(std::move(All));
  }

  /// Fortran declares the new variables outside the team.
  static Error listAsPrivate(Version &In, Path Where) {
    for (; !Where.empty(); Where.pop_back())
      for (Pragma &Mark : In.edit(Where).Pragmas)
        if (Mark.StartsTeam)
          return restate(Pragma(Mark)).moveInto(Mark);
    return Error::success();
  }
};

} // namespace

static std::vector<Proposal> propose(const Proof &In, const Node &Loop,
                                     const RegionProfile &) {
  constexpr double Gain = 3;
  return proposeIf(
      (worksharingOf(*Loop.Code) || !depthOf(Loop)) &&
          !storesOfThread(Loop, ThreadNumbers(*In.Source, Loop)).empty(),
      Loop, {Unshare.Name, {}}, Gain);
}

const TransformationKind Unshare = {"unshare", "less false sharing",
                                    createPlain<Unsharing>, propose};

} // namespace loopsmith::assist
