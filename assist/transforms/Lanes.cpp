// lanes(8): runs 8 iterations side by side, each in one lane of a vector. The
// loops inside them may be recurrences.
//
//   for i: { t = 0; for j: { t = t * a[j] + b[i][j]; c[i][j] = t; } }
//   for i += 8: { t[0..7] = 0; for j: for lane: { t[lane] = t[lane] * a[j] +
//   b[i + lane][j]; ... } }
//
// A strip that is not full runs as it was written. So does each, if the memory
// for the lanes' own arrays cannot be had.
//
// vector_math(32): the same, with each call of a function such as `exp` in a
// stage of its own, which the vector math library computes.

#include "assist/legality/Aliasing.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Ranges.h"
#include "assist/legality/Scalars.h"
#include "assist/transforms/ArraySyntax.h"
#include "assist/transforms/CalleeBodies.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Jumps.h"
#include "assist/transforms/LaneChoice.h"
#include "assist/transforms/LanePlan.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/SafeArithmetic.h"
#include "assist/transforms/Staging.h"
#include "assist/transforms/Transformation.h"
#include "assist/transforms/Vectorize.h"

namespace loopsmith::assist {

constexpr int64_t MostLanes = 256;

namespace {

/// Writes the code for one full strip.
class LaneWriter {
public:
  LaneWriter(NewCode &Code, const Node &Loop, const LanePlan &Plan,
             int64_t Width, VariablePtr First)
      : Code(Code), Loop(Loop), Plan(Plan), Width(Width),
        First(std::move(First)), Lane(Code.integer("lane")),
        Base(Code.Language.firstIndex()) {}

  Error addCopies(ScratchMemory &Memory) {
    std::vector<Site> Sites = sitesInBody(Code.In, Loop);
    for (const LanePlan::Copy &Each : Plan.Copies) {
      const Storage &Target = Code.Source.Storages[Each.Target];
      auto Any = llvm::find_if(Sites, [&](const Site &At) {
        return At.What.Target == Each.Target && At.What.Element;
      });
      LaneArray &Made = Arrays[Each.Target];
      Made.Is = &Each;
      Made.Example =
          Any == Sites.end() ? makeVariable(Target.Named) : Any->What.Element;
      Polynomial Length = Each.Ranges.empty() ? Width : 1;
      std::vector<std::pair<int64_t, int64_t>> Rows;
      for (auto [Index, Range] : llvm::enumerate(Each.Ranges))
        if (Index < slowOf(Each))
          Length = Length * (Range.second - Range.first + 1);
        else
          Rows.emplace_back(*Range.first.asConstant(),
                            *Range.second.asConstant());
      if (!Each.Ranges.empty())
        Rows.emplace_back(Base, Base + Width - 1);
      for (const auto &[Least, Most] :
           ArrayRef(Each.Ranges)
               .take_front(slowOf(Each) > 1 ? slowOf(Each) : 0))
        if (Error Failed = Code.In.When.requireNonNegative(Most - Least))
          return Failed;
      if (Error Failed =
              Memory
                  .add(Each.Ranges.empty() ? Code.like(*Target.Named)
                                           : Code.like(*Made.Example),
                       stemOf(*Made.Example) + "_lanes", Length, Rows)
                  .moveInto(Made.Array))
        return Failed;
    }
    for (const Site &Each : Sites)
      if (Arrays.count(Each.What.Target) && Each.What.Element)
        Elements[Each.What.Element.get()] = elementOf(
            Arrays[Each.What.Target], Each.What.Subscripts, Code.symbol(Lane));
    return Error::success();
  }

  /// Between the arrays that may be read later and the last lane.
  Expected<std::vector<Stmt>> copyLive(bool ToLanes) {
    std::vector<Stmt> All;
    for (const LaneArray &Each : llvm::make_second_range(Arrays)) {
      if (!Each.Is->IsLive)
        continue;
      SubscriptList Subscripts;
      std::vector<VariablePtr> Counters;
      for (size_t Index = 0; Index < Each.Is->Ranges.size(); ++Index)
        Subscripts.emplace_back(
            Code.symbol(Counters.emplace_back(Code.In.counterNamed(
                "at" + std::to_string(Index + 1), 64, nullptr))));
      ExprPtr Own = elementOf(Each, Subscripts, Base + Width - 1),
              Old = respelled(Each.Example, Subscripts,
                              Code.Source.Storages[Each.Is->Target]);
      if (!Old)
        return refuse(Rule::Dependence,
                      "each lane needs its own '" +
                          Code.Language.print(*Each.Example) +
                          "', whose last values cannot be copied back");
      Stmt Copy = ToLanes ? Code.assign(Own, Old) : Code.assign(Old, Own);
      for (auto [Counter, Range] :
           llvm::zip(llvm::reverse(Counters), llvm::reverse(Each.Is->Ranges)))
        Copy = Code.loop(Counter, {Range.first}, {Range.second}, {Copy});
      All.push_back(std::move(Copy));
    }
    return All;
  }

  std::vector<Stmt> block(ArrayRef<Node> Nodes) {
    std::vector<Stmt> Made;
    size_t Known = Definitions.size();
    for (; !Nodes.empty(); Nodes = Nodes.drop_front()) {
      const Node &Child = Nodes[0];
      if (Plan.isUniform(Child)) {
        Stmt &Own = Made.emplace_back(*Child.Code);
        Own.Pragmas.clear();
        Own.Short = nullptr;
        for (auto [Inner, Code] : llvm::zip(Child.Blocks, Own.Blocks)) {
          Code.Statements = block(Inner.Nodes);
          Code.Rearranged = Code.Delimited = true;
        }
      } else if (!LanePlan::isBreak(Child)) {
        const LanePlan::Run &Own = *llvm::find_if(
            Plan.Runs, [&](auto &Each) { return Each.Nodes.data() == &Child; });
        addRun(Own, Made);
        Nodes = Nodes.drop_front(Own.Nodes.size() - 1);
      }
    }
    Definitions.resize(Known);
    return Made;
  }

private:
  struct LaneArray {
    const LanePlan::Copy *Is = nullptr;
    VariablePtr Array;
    ExprPtr Example;
  };

  /// How many subscripts share the array's first dimension. The others have
  /// constant ranges.
  static size_t slowOf(const LanePlan::Copy &Own) {
    size_t Count = Own.Ranges.size();
    while (Count > 1 && Own.Ranges[Count - 1].first.asConstant() &&
           Own.Ranges[Count - 1].second.asConstant())
      --Count;
    return Count;
  }

  ExprPtr elementOf(const LaneArray &Own, const SubscriptList &Subscripts,
                    const Polynomial &InLane) const {
    if (Own.Is->Ranges.empty())
      return Code.element(Own.Array, InLane - Base);
    Polynomial Index;
    std::vector<Polynomial> InRow;
    for (auto [Number, Range] : llvm::enumerate(Own.Is->Ranges))
      if (Number < slowOf(*Own.Is))
        Index = Index * (Range.second - Range.first + 1) + *Subscripts[Number] -
                Range.first;
      else
        InRow.push_back(*Subscripts[Number]);
    InRow.push_back(InLane);
    return Code.element(Own.Array, Index, InRow);
  }

  /// The element of \p Target with these subscripts. Null if that is not plain.
  ExprPtr respelled(const ExprPtr &Like,
                    ArrayRef<std::optional<Polynomial>> Subscripts,
                    const Storage &Target) const {
    const Expr &Bare = bare(*Like);
    if (Subscripts.empty())
      return !Target.IsPointer && Target.Base &&
                     keyOf(Bare) == keyOf(*Target.Base)
                 ? Target.Base
                 : nullptr;
    if (Target.IsPointer && Subscripts.size() == 1)
      return makeExpr(Expr::Dereference, Bare.Has,
                      {makeOperation(Op::Add, {Target.Base,
                                               Code.sum(*Subscripts[0], 64)})});
    size_t Own = Bare.Operands.size() - 1;
    ExprPtr Array =
        Bare.Is == Expr::Element && Own <= Subscripts.size()
            ? respelled(Bare.Operands[0], Subscripts.drop_back(Own), Target)
            : nullptr;
    if (!Array)
      return nullptr;
    std::vector<ExprPtr> Operands = {Array};
    for (const std::optional<Polynomial> &Each : Subscripts.take_back(Own))
      Operands.push_back(Code.sum(*Each, 64));
    return makeExpr(Expr::Element, Bare.Has, std::move(Operands));
  }

  const LaneArray *arrayFor(const Variable *Named) const {
    auto Found = llvm::find_if(Arrays, [&](auto &Each) {
      return Named && Code.Source.Storages[Each.first].Named.get() == Named;
    });
    return Found == Arrays.end() ? nullptr : &Found->second;
  }

  /// A variable that has an array for the lanes is no longer declared.
  void addWithoutDeclarations(const Stmt &Own, std::vector<Stmt> &Into) const {
    if (Own.Is != Stmt::Simple ||
        llvm::none_of(declaredBy(Own),
                      [&](const Variable *Each) { return arrayFor(Each); })) {
      Stmt &Copy = Into.emplace_back(Own);
      for (Block &Inner : Copy.Blocks)
        for (const Stmt &Each : std::exchange(Inner.Statements, {}))
          addWithoutDeclarations(Each, Inner.Statements);
      return;
    }
    for (const ExprPtr &Each : Own.Code->Is == Expr::Sequence
                                   ? Own.Code->Operands
                                   : std::vector{Own.Code})
      if (Each->Is == Expr::Declare && !arrayFor((*Each)[0].Named.get()))
        Into.push_back(Code.declare((*Each)[0].Named, Each->Operands.size() > 1
                                                          ? Each->Operands[1]
                                                          : nullptr));
      else if (Each->Is == Expr::Declare && Each->Operands.size() > 1)
        Into.push_back(
            Code.restate(Own, makeAssignment(makeVariable((*Each)[0].Named),
                                             Each->Operands[1])));
      else if (Each->Is != Expr::Declare && Each->Is != Expr::Mention)
        Into.push_back(Code.restate(Own, Each));
  }

  ExprPtr inLanes(const Expr &Part) const {
    if (auto Found = Elements.find(&Part); Found != Elements.end())
      return rewrite(Found->second,
                     [&](const Expr &Own) { return variableInLanes(Own); });
    return variableInLanes(Part);
  }

  ExprPtr variableInLanes(const Expr &Part) const {
    if (Part.Named == Loop.Code->Head.Counter)
      return makeOperation(Op::Add, {makeVariable(First), makeVariable(Lane)});
    const LaneArray *Own = arrayFor(Part.Named.get());
    return Own && Own->Is->Ranges.empty()
               ? elementOf(*Own, {}, Code.symbol(Lane))
               : nullptr;
  }

  void addRun(const LanePlan::Run &Own, std::vector<Stmt> &Into) {
    std::vector<Stmt> Body;
    for (const Node &Each : Own.Nodes)
      if (Plan.isRepeated(Each))
        Definitions.push_back(&Each);
      else
        addWithoutDeclarations(*Each.Code, Body);
    for (Stmt &Each : Body)
      rewrite(Each, [&](const Expr &Part) { return inLanes(Part); });
    for (const Node *Each : llvm::reverse(Definitions))
      if (llvm::any_of(assignedIn(*Each->Code), [&](const Variable *Named) {
            return mentions(makeBlock(Body), *Named);
          }))
        rewrite(*Body.insert(Body.begin(), *Each->Code),
                [&](const Expr &Part) { return inLanes(Part); });
    if (Body.empty())
      return;
    if (const Expr *Call =
            Own.Nodes.size() == 1 ? stagedCallOf(*Own.Nodes[0].Code) : nullptr)
      if (ExprPtr All = Code.Language.applyToAll(
              *Call, arrayFor((*Call)[0].Named.get())->Array, Width))
        return Into.push_back(Code.restate(*Own.Nodes[0].Code, All));
    bool CanVectorize = Own.IsParallel;
    for (const Node &Each : Own.Nodes) {
      forEachNode(Each, [&](const Node &Inner) {
        CanVectorize &= Inner.Code->Is == Stmt::Simple;
      });
      forEachExpr(*Each.Code, [&](const Expr &Part) {
        CanVectorize &= Part.Is != Expr::Call;
      });
    }
    Into.push_back(
        Code.loop(Lane, {Base}, {Base + Width - 1}, std::move(Body)));
    // Compilers do best with scattered elements if they unroll the loop.
    for (const Node &Each : Own.Nodes)
      for (const Access &What : Each.Accesses)
        CanVectorize &=
            Plan.Private.count(What.Target) || Plan.isConsecutive(What);
    if (CanVectorize)
      attachHint(Code.Source, Into.back(), Rolled);
  }

  NewCode &Code;
  const Node &Loop;
  const LanePlan &Plan;
  int64_t Width;
  /// Their sum is the loop's variable.
  VariablePtr First, Lane;
  int64_t Base;
  const VectorHint Rolled = [] {
    VectorHint Made;
    Made.Independent = false;
    Made.StaysRolled = Made.Optional = true;
    return Made;
  }();
  std::map<StorageId, LaneArray> Arrays;
  std::map<const Expr *, ExprPtr> Elements;
  /// Those that are repeated, and that the current run can see.
  std::vector<const Node *> Definitions;
};

class SideBySide final : public Transformation {
public:
  SideBySide(int64_t Width, bool SplitsMath)
      : Width(Width), SplitsMath(SplitsMath) {}

  Error prepare(Version &In, Path &Where) override {
    if (Error Failed = requireMovable(In.analysis().at(Where)))
      return Failed;
    if (Error Failed = enterSharedStrips(In, Where, Width))
      return Failed;
    if (Error Failed = requireExactModel(In, In.analysis().at(Where)))
      return Failed;
    AsWritten = *In.analysis().at(Where).Code;
    if (Error Failed = requirePlainRange(In, In.analysis().at(Where)))
      return Failed;
    if (Error Failed = removeSkips(In, Where))
      return Failed;
    expandArrayStatementsIn(In, Where);
    if (Error Failed = expandCalls(In, Where))
      return Failed;
    const Node &Loop = In.analysis().at(Where);
    if (Error Failed = requireSameRounding(In, Loop))
      return Failed;
    if (Error Failed = requireExactModel(In, Loop))
      return Failed;
    // A sweep may fill its scratch arrays only if it is not empty.
    for (const Site &Each : sitesInBody(In, Loop))
      if (Each.What.writes() && !Each.What.Subscripts.empty() &&
          llvm::all_of(Each.What.Subscripts, [&](auto &Own) {
            return Own && !Own->mentions(Loop.Bounds.Counter);
          }))
        for (const Node *Outer = Each.Owner->Parent; Outer != &Loop;
             Outer = Outer->Parent)
          if (Outer->Kind == Node::Loop)
            consumeError(requireNonEmpty(In, *Outer));
    if (Error Failed = stageRuns(In, Where, Width, SplitsMath))
      return Failed;
    return prove(In, In.analysis().at(Where));
  }

  /// Only writing the code shows whether its arrays can be had, so prepare()
  /// has done both.
  Error check(Proof &In, const Node &) override {
    return requirePrintable(*In.Source, Statements);
  }

  void apply(Version &In, const Node &Loop) override {
    Note = std::to_string(Width) + " iterations of the " +
           In.Source->counterName(Loop) + " loop run side by side";
    Memory->replace(std::move(Statements),
                    SplitsMath ? VectorMath.Name : Lanes.Name);
  }

private:
  Error requireSameRounding(const Proof &In, const Node &Loop) const {
    unsigned Line = 0;
    forEachNode(Loop, [&](const Node &Each) {
      bool Rounds = Each.RoundsInVectors;
      for (const ExprPtr &Own :
           SplitsMath ? expressionsOf(*Each.Code) : std::vector<ExprPtr>())
        forEachExpr(
            *Own, [&](const Expr &Part) { Rounds |= isInexactFunction(Part); });
      Line = !Line && Rounds ? Each.Line : Line;
    });
    if (SplitsMath && !Line)
      return refuse(Rule::NothingToDo,
                    "the loop calls none of exp, log, sin and cos");
    if (Line && !In.Allows.Reassociate)
      return refuse(Rule::Dependence,
                    "the vector form of the function on line " + Twine(Line) +
                        " gives other last digits");
    return Error::success();
  }

  Error prove(Version &In, const Node &Loop) {
    if (Error Failed = requireVisibleCounter(In, Loop))
      return Failed;
    if (Error Failed = requireModestLimits(In, Loop))
      return Failed;
    if (Error Failed = requireExactModel(In, Loop))
      return Failed;
    Plan.emplace(In, Loop);
    if (Error Failed = Plan->prove(Width))
      return Failed;
    return write(In, Loop);
  }

  Error write(Version &In, const Node &Loop) {
    NewCode &Code = Writer.emplace(In, *Loop.Code);
    Memory.emplace(Code, Loop);
    const VariablePtr &Counter = Loop.Code->Head.Counter;
    Variable Like = Code.like(*Counter);
    if (Like.NewType.empty())
      return unnamedType("the loop's variable");
    VariablePtr Strip = In.counterNamed(Counter->Name + "_strip",
                                        Counter->Is.Bits, Counter.get()),
                First = Code.scalar(Like, Counter->Name + "_base");
    Polynomial Start = Code.symbol(Strip), End = Start + Width - 1;
    LaneWriter Body(Code, Loop, *Plan, Width, First);
    if (Error Failed = Body.addCopies(*Memory))
      return Failed;
    std::vector<Stmt> Full = {Code.declare(
                          First, Code.sum(Start - Code.Language.firstIndex()))},
                      Into, Back;
    if (Error Failed = joinErrors(Body.copyLive(true).moveInto(Into),
                                  Body.copyLive(false).moveInto(Back)))
      return Failed;
    std::vector<ExprPtr> IsFull = Memory->tests();
    ExprPtr IsLast;
    for (const Polynomial &Limit : Loop.Bounds.Upper) {
      IsFull.push_back(
          Code.Language.comparison(Code.Source, Limit - End, false));
      ExprPtr Ends = Code.Language.comparison(Code.Source, End - Limit, false);
      IsLast = IsLast ? makeOperation(Op::Or, {IsLast, Ends}) : Ends;
    }
    if (!Into.empty())
      Full.push_back(Code.branch(IsLast, std::move(Into)));
    llvm::append_range(Full, Body.block(Loop.body()));
    if (!Back.empty())
      Full.push_back(Code.branch(IsLast, std::move(Back)));
    LoopBounds Rest = Loop.Bounds;
    Rest.Lower = {Start};
    Rest.Upper.push_back(End);
    Statements = {
        Code.loop(Strip, Loop.Bounds.Lower, Loop.Bounds.Upper,
                  {Code.branch(makeConjunction(IsFull), std::move(Full),
                               {Code.narrowed(AsWritten, Rest)})},
                  Width)};
    return Error::success();
  }

  int64_t Width;
  bool SplitsMath;
  Stmt AsWritten;
  std::optional<LanePlan> Plan;
  std::optional<NewCode> Writer;
  std::optional<ScratchMemory> Memory;
  std::vector<Stmt> Statements;
};

} // namespace

static Expected<TransformationPtr> create(const Directive &What) {
  bool SplitsMath = What.Name == VectorMath.Name;
  Expected<int64_t> Width = factorOr(What, SplitsMath ? 32 : 8, MostLanes);
  if (!Width)
    return Width.takeError();
  return std::make_unique<SideBySide>(*Width, SplitsMath);
}

const TransformationKind Lanes = {"lanes", "vector code", create, proposeLanes};
const TransformationKind VectorMath = {"vector_math", "vector code", create,
                                       proposeVectorMath};

} // namespace loopsmith::assist
