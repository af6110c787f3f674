// split: cuts a loop's range where a test of its variable changes its outcome.
// The long piece then needs no such test, minimum or remainder.
//
//   for i in 0..n-1: a[i] = b[min(i + 1, n - 1)];
//   for i in 0..n-2: a[i] = b[i + 1];  for i in n-1..n-1: as it was;

#include "assist/legality/Aliasing.h"
#include "assist/legality/Ranges.h"
#include "assist/legality/ValuesAt.h"
#include "assist/transforms/Counters.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/NewCode.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

/// The most iterations that count as an edge.
constexpr int64_t WidestEdge = 4;

namespace {

/// Rewrites a body for the iterations of a range.
class Simplifier {
public:
  Simplifier(const Proof &In, const Node &Loop, const LoopBounds &Range)
      : In(In), Loop(Loop), Values(*In.Source, Loop),
        Where(domainOf(In, Loop)) {
    Where.Loops.emplace_back(Range).substitute(In.When.values());
    Body = block(Loop.Code->body());
  }

  std::vector<Stmt> Body;
  /// How many tests it has settled.
  unsigned Settled = 0;
  /// The values whose signs would settle more.
  std::vector<Polynomial> Open;
  std::set<SymbolId> Used;

private:
  std::optional<bool> isNonNegative(const Polynomial &Given) {
    Polynomial Value = Given.substitute(In.When.values());
    std::optional<int64_t> Slope =
        Value.coefficient(Loop.Bounds.Counter).asConstant();
    if (!In.Source->isDirect(Value) || !Slope || !*Slope)
      return std::nullopt;
    for (bool Outcome : {true, false})
      if (holdsThroughout(In, Outcome ? Value : -Value - 1, Where)) {
        Used.merge(Value.symbols());
        return Outcome;
      }
    if (std::abs(*Slope) == 1)
      Open.push_back(Value);
    return std::nullopt;
  }

  std::optional<bool> decide(const Condition &Test) {
    if (!Test.Assumes.empty() || Test.Is == Condition::Unknown)
      return std::nullopt;
    if (Test.Is == Condition::NonNegative)
      return isNonNegative(Test.Value);
    std::vector<Condition> Parts = Test.Parts;
    if (Test.Is == Condition::Zero)
      Parts = {{Condition::NonNegative, Test.Value},
               {Condition::NonNegative, -Test.Value}};
    bool Decisive = Test.Is == Condition::Any, IsOpen = false;
    for (const Condition &Part : Parts) {
      std::optional<bool> Outcome = decide(Part);
      if (Outcome && Test.Is == Condition::Not)
        return !*Outcome;
      if (Outcome == Decisive)
        return Decisive;
      IsOpen |= !Outcome;
    }
    return IsOpen ? std::nullopt : std::optional(!Decisive);
  }

  /// A test that is dropped must do nothing else.
  std::optional<bool> outcomeOf(const ExprPtr &Test) {
    bool HasEffect = !assignedIn(*Test).empty();
    forEachExpr(*Test, [&](const Expr &Part) {
      HasEffect |= Part.Is == Expr::Call || Part.Is == Expr::Opaque ||
                   Part.Is == Expr::Assign;
    });
    return HasEffect ? std::nullopt : decide(Values.Model.conditionOf(Test));
  }

  /// Null unless the range tells a simpler form of \p Code itself.
  ExprPtr simpler(const ExprPtr &Code) {
    bool IsMerge =
        Code->Is == Expr::Intrinsic && Code->Name == "merge" && !Code->Rank;
    if (Code->Is == Expr::Select || IsMerge) {
      std::optional<bool> Outcome = outcomeOf(Code->Operands[IsMerge ? 2 : 0]);
      return Outcome ? withCast(Code->Operands[!IsMerge + !*Outcome]) : nullptr;
    }
    if (Code->Has.Is != Type::Integer || Code->Operands.size() != 2 ||
        !(Code->is(Op::Min) || Code->is(Op::Max) || Code->is(Op::Remainder)) ||
        (*Code)[0].Has.Bits != (*Code)[1].Has.Bits)
      return nullptr;
    std::optional<Polynomial> Left =
                                  Values.Model.plainInteger(Code->Operands[0]),
                              Right =
                                  Values.Model.plainInteger(Code->Operands[1]);
    if (!Left || !Right)
      return nullptr;
    if (!Code->is(Op::Remainder)) {
      // Where the two are equal, either will do.
      for (size_t Own : {0, 1})
        if (isNonNegative((*Left - *Right) *
                          (Code->is(Op::Max) == !Own ? 1 : -1)) == true)
          return Code->Operands[Own];
      return nullptr;
    }
    if (isNonNegative(*Left) == true &&
        isNonNegative(*Right - 1 - *Left) == true)
      return Code->Operands[0];
    if (isNonNegative(*Left - *Right) == true &&
        isNonNegative(*Right * 2 - 1 - *Left) == true)
      return makeOperation(Op::Subtract, Code->Operands);
    return nullptr;
  }

  ExprPtr expression(const ExprPtr &Top) {
    return rebuild(Top, [&](const ExprPtr &Part) -> ExprPtr {
      ExprPtr Found = simpler(Part);
      Settled += Found != nullptr;
      // Fortran keeps the operations in parentheses together.
      return !Found ? nullptr
             : Found->Is == Expr::Operation && Found->Has.isFloating()
                 ? makeExpr(Expr::Parentheses, Found->Has, {expression(Found)})
                 : expression(Found);
    });
  }

  std::vector<Stmt> block(ArrayRef<Stmt> Statements) {
    std::vector<Stmt> Made;
    for (const Stmt &Own : Statements) {
      if (Own.Sealed || !Own.Pragmas.empty() ||
          (Own.Is != Stmt::Simple && (Own.Is != Stmt::If || Own.Code))) {
        Made.push_back(Own);
      } else if (Own.Is == Stmt::If) {
        llvm::append_range(Made, branch(Own));
      } else {
        Stmt &Copy = Made.emplace_back(Own);
        bool IsPlain = Own.Code && Own.Code->Is != Expr::Sequence &&
                       assignedIn(*Own.Code).size() <= 1;
        if (ExprPtr New = IsPlain ? expression(Own.Code) : Own.Code;
            New != Own.Code) {
          Copy.Code = New;
          Copy.Written = {};
        }
      }
      Values.pass(Own);
    }
    return Made;
  }

  std::vector<Stmt> branch(const Stmt &Own) {
    std::optional<bool> Outcome = outcomeOf(Own.Test);
    Values.Model.forget(assignedIn(*Own.Test));
    Settled += Outcome.has_value();
    Stmt Copy = Own;
    ValueModel::Bindings Before = Values.Model.Bound;
    for (auto [Number, Arm] : llvm::enumerate(Copy.Blocks)) {
      if (Outcome && *Outcome == (Number == 1))
        continue;
      unsigned Earlier = Settled;
      Arm.Statements = block(Arm.Statements);
      Values.Model.Bound = Before;
      if (Outcome)
        return scoped(std::move(Arm.Statements));
      if (Settled != Earlier)
        Arm.Rearranged = Arm.Delimited = true;
    }
    return Outcome ? std::vector<Stmt>() : std::vector{Copy};
  }

  const Proof &In;
  const Node &Loop;
  ValuesAt Values;
  Domain Where;
};

/// Some iterations, and whether their body is to be simplified.
struct Piece {
  LoopBounds Range;
  bool IsLong;
};

} // namespace

/// Empty if no piece would be simpler.
static std::vector<Piece> piecesOf(const Proof &In, const Node &Loop) {
  const LoopBounds &Whole = Loop.Bounds;
  if (Whole.Step != 1 || Whole.Lower.size() != 1 || Whole.Upper.size() != 1)
    return {};
  const Polynomial &First = Whole.Lower[0], &Last = Whole.Upper[0];
  auto Range = [&](std::vector<Polynomial> Lower,
                   std::vector<Polynomial> Upper) {
    return LoopBounds{Whole.Counter, 1, {}, std::move(Lower), std::move(Upper)};
  };
  auto SettledWithout = [&](int64_t Head, int64_t Tail) {
    return Simplifier(In, Loop, Range({First + Head}, {Last - Tail})).Settled;
  };
  Simplifier AsItIs(In, Loop, Whole);
  // With too few iterations, every test would seem to be settled.
  if (AsItIs.Open.empty() ||
      constantTrips(In, Loop).value_or(INT64_MAX) <= 2 * WidestEdge)
    return {};
  if (unsigned Most = SettledWithout(WidestEdge, WidestEdge);
      Most > AsItIs.Settled) {
    int64_t Head = 0, Tail = 0;
    while (SettledWithout(Head, WidestEdge) < Most && Head < WidestEdge)
      ++Head;
    while (SettledWithout(Head, Tail) < Most && Tail < WidestEdge)
      ++Tail;
    std::vector<Piece> All;
    if (Head)
      All.push_back({Range({First}, {Last, First + Head - 1}), false});
    All.push_back({Range({First + Head}, {Last - Tail}), true});
    if (Tail)
      All.push_back({Range({First + Head, Last - Tail + 1}, {Last}), false});
    return All;
  }
  for (const Polynomial &Value : AsItIs.Open) {
    Polynomial Rest = Value.substitute(Whole.Counter, 0),
               Turn = Value.coefficient(Whole.Counter) == 1 ? -Rest : Rest + 1;
    std::vector<Piece> All = {{Range({First}, {Last, Turn - 1}), true},
                              {Range({First, Turn}, {Last}), true}};
    if (llvm::all_of(All, [&](const Piece &Each) {
          return Simplifier(In, Loop, Each.Range).Settled > AsItIs.Settled;
        }))
      return All;
  }
  return {};
}

namespace {

class Splitting final : public Transformation {
public:
  Error check(Proof &In, const Node &Loop) override {
    if (Error Failed = requireExactLimits(In, Loop))
      return Failed;
    if (Error Failed = requireNoHazard(In, Loop, Hazard::Copying))
      return Failed;
    if (isCollapsed(Loop))
      return refuse(Rule::ParallelLoop,
                    "the loop is collapsed with the one around it");
    Pieces.clear();
    for (const Piece &Each : piecesOf(In, Loop)) {
      Stmt Copy = *Loop.Code;
      if (Each.IsLong) {
        Simplifier Simple(In, Loop, Each.Range);
        for (SymbolId Id : Simple.Used)
          if (Error Failed = In.Source->isCounter(Id)
                                 ? Error::success()
                                 : requireUnchanged(In, Id))
            return Failed;
        Copy.body() = std::move(Simple.Body);
        Copy.Blocks[0].Rearranged = true;
      }
      if (Error Failed = requireSteadyLimits(In, Each.Range))
        return Failed;
      // A new limit is evaluated even if no iteration comes to its test.
      for (SymbolId Id : Each.Range.symbols())
        if (Error Failed = In.Source->isCounter(Id) || Loop.Mentions.count(Id)
                               ? Error::success()
                               : In.When.requireReadable(Id))
          return Failed;
      Pieces.emplace_back(std::move(Copy), Each);
    }
    if (Pieces.empty())
      return refuse(Rule::NothingToDo,
                    "no test of the loop's variable would go away");
    for (const auto &[Copy, Each] : Pieces)
      if (Error Failed = requirePrintable(*In.Source, Copy.body()))
        return Failed;
    return requireDeadCounter(In, Loop);
  }

  void apply(Version &In, const Node &Loop) override {
    NewCode Code(In, *Loop.Code);
    std::vector<Stmt> Loops;
    for (const auto &[Copy, Each] : Pieces) {
      Loops.push_back(Code.narrowed(Copy, Each.Range));
      if (!Each.IsLong)
        markAsEdge(Loops.back());
    }
    Note = "the range of the " + In.Source->counterName(Loop) +
           " loop split in " + std::to_string(Loops.size());
    replaceStmt(In, Loop.path(), std::move(Loops));
  }

private:
  std::vector<std::pair<Stmt, Piece>> Pieces;
};

} // namespace

/// What branches are left may then be converted.
static std::vector<Proposal> propose(const Proof &In, const Node &Loop,
                                     const RegionProfile &Seen) {
  constexpr double Gain = 1.3;
  if (!isInnermost(Loop) || !Loop.Fixed.empty() || piecesOf(In, Loop).empty())
    return {};
  std::vector<Proposal> All = proposeIf(true, Loop, {"split", {}}, Gain);
  for (Proposal &Each : IfConvert.Propose(In, Loop, Seen)) {
    Each.Steps.insert(Each.Steps.begin(), All[0].Steps[0]);
    Each.Gain *= Gain;
    All.push_back(std::move(Each));
  }
  return All;
}

const TransformationKind Split = {"split", "vector code",
                                  createPlain<Splitting>, propose};

} // namespace loopsmith::assist
