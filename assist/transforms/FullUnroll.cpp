// full_unroll: a copy of the body for each iteration, and no loop. The copies
// have a constant for the loop's variable, or else each sets the variable.
//
//   for (k = 0; k < 2; k++) s += a[k];
//   s += a[0]; s += a[1];

#include "assist/legality/Aliasing.h"
#include "assist/legality/Threads.h"
#include "assist/transforms/DeadBranches.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Jumps.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/Pragmas.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

constexpr int64_t MostCopies = 128, FewCopies = 8;

namespace {

class FullUnrolling final : public Transformation {
public:
  Error prepare(Version &In, Path &Where) override {
    if (Error Failed = requireMovable(In.analysis().at(Where)))
      return Failed;
    return removeSkips(In, Where);
  }

  Error check(Proof &In, const Node &Loop) override {
    std::optional<int64_t> Count = constantTrips(In, Loop);
    // The first or last copy of a triangular loop may have nothing to do.
    if (Count == 0 || Loop.body().empty())
      return refuse(Rule::NothingToDo, "the loop does nothing");
    if (Count && *Count <= MostCopies)
      if (Error Failed = requireRoom(In, Loop, *Count))
        return Failed;
    if (Error Failed = requireExactLimits(In, Loop))
      return Failed;
    if (Error Failed = requireNoHazard(
            In, Loop,
            In.isCounterLive(Loop) ? Hazard::Reordering : Hazard::Copying))
      return Failed;
    if (const Pragma *Mark = worksharingOf(*Loop.Code))
      return refuse(Rule::ParallelLoop, "'" + Mark->Text + "' (line " +
                                            Twine(Mark->Line) +
                                            ") needs a loop; use 'unroll'");
    for (const Pragma &Mark : Loop.Code->Pragmas)
      if (Error Failed = requireDroppable(In, Loop, Mark))
        return Failed;
    if (!Count)
      return refuse(Rule::UnknownRange,
                    "the loop on line " + Twine(Loop.Line) +
                        " has no constant number of iterations; put "
                        "'specialize' before it, or use 'unroll'");
    if (*Count > MostCopies)
      return refuse(Rule::TooLarge, "the loop has " + Twine(*Count) +
                                        " iterations, and the limit is " +
                                        Twine(MostCopies) + "; use 'unroll'");
    Trips = *Count;
    return Error::success();
  }

  void apply(Version &In, const Node &Loop) override {
    Polynomial Start = Loop.Bounds.Start->substitute(In.When.values());
    std::vector<Stmt> Statements;
    for (int64_t Number = 0; Number < Trips; ++Number)
      llvm::append_range(
          Statements,
          iteration(In, Loop, Start + Number * Loop.Bounds.Step, !Number));
    if (In.isCounterLive(Loop))
      Statements.push_back(
          setCounter(In, Loop, Start + Trips * Loop.Bounds.Step));
    Note = "the " + In.Source->counterName(Loop) + " loop unrolled fully";
    Path Where = Loop.path();
    replaceStmt(In, Where, std::move(Statements));
    blockOf(In, Where).Delimited |= Where.size() > 1;
    // That moves statements, so it waits for the first copy.
    if (copiesOf(In, Loop.Code->Id).empty() ||
        llvm::all_of(copiesOf(In, Loop.Code->Id),
                     [&](const Path &Each) { return Where < Each; }))
      dropDeadBranches(In, {});
  }

private:
  static Stmt setCounter(const Proof &In, const Node &Loop,
                         const Polynomial &Value) {
    const LoopHead &Head = Loop.Code->Head;
    ExprPtr Sum = In.Source->Language.sum(
        *In.Source, Value,
        In.Source->Language.limitBits(In.Source->Symbols[Loop.Bounds.Counter]));
    return makeStatement(Head.Declares
                             ? makeDeclaration(Head.Counter, Sum)
                             : makeAssignment(makeVariable(Head.Counter), Sum),
                         *Loop.Code);
  }

  static std::vector<Stmt> iteration(const Proof &In, const Node &Loop,
                                     const Polynomial &Value, bool IsFirst) {
    const Variable &Counter = *Loop.Code->Head.Counter;
    const Analysis &Found = In.analysis();
    bool Complete = Value.asConstant() && !Found.Hidden.count(&Counter),
         IsUsed = Found.Hidden.count(&Counter);
    std::vector<Stmt> Statements = Loop.Code->body();
    for (Stmt &Each : Statements)
      rewrite(Each, [&](const Expr &Part) -> ExprPtr {
        if (Part.Named.get() != &Counter)
          return nullptr;
        IsUsed = true;
        ExprPtr Literal =
            Complete && !Found.Unsure.count(&Part)
                ? In.Source->Language.literal(Part, *Value.asConstant())
                : nullptr;
        Complete = Literal != nullptr;
        return Literal;
      });
    if (!Complete)
      Statements = Loop.Code->body();
    if (!IsFirst)
      llvm::for_each(Statements, dropComments);
    if (!Complete && IsUsed)
      Statements.insert(Statements.begin(), setCounter(In, Loop, Value));
    return scoped(std::move(Statements));
  }

  int64_t Trips = 0;
};

} // namespace

const TransformationKind FullUnroll = {
    "full_unroll", "less loop overhead",
    [](const Directive &What) -> Expected<TransformationPtr> {
      if (Error Failed = requireNoArguments(What))
        return Failed;
      return std::make_unique<FullUnrolling>();
    },
    [](const Proof &In, const Node &Loop, const RegionProfile &) {
      constexpr double Gain = 1.08;
      return proposeIf(constantTrips(In, Loop).value_or(FewCopies + 1) <=
                           FewCopies,
                       Loop, {"full_unroll", {}}, Gain);
    }};

} // namespace loopsmith::assist
