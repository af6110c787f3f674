#include "assist/legality/LoopLimits.h"

namespace loopsmith::assist {

std::string whyUncounted(const ValueModel &Values, const Stmt &Loop) {
  const LoopHead &Head = Loop.Head;
  if (!Head.Counter)
    return Head.Uncounted;
  const Region &Source = Values.Source;
  std::string Name = "'" + Head.Counter->Name + "'";
  if (Source.Changed.Aliases.count(keyOf(*Head.Counter)))
    return "counts with " + Name + ", which may have another name";
  if (Source.Rules.ProtectsCounters)
    return "";
  bool Changes = Loop.Test && assignedIn(*Loop.Test).count(Head.Counter.get());
  for (const Stmt &Each : Loop.body())
    forEachStmt(Each, [&](const Stmt &Inner) {
      Changes |= Inner.Head.Counter == Head.Counter;
      for (const ExprPtr &Value : expressionsOf(Inner))
        forEachExpr(*Value, [&](const Expr &Part) {
          Changes |= Part.Is == Expr::Assign &&
                     variableIn(Part[0]) == Head.Counter.get();
        });
    });
  return Changes ? "changes " + Name + " in its body" : "";
}

std::vector<IntegerValue> startsOf(ValueModel &Values, const Stmt &Loop) {
  const LoopHead &Head = Loop.Head;
  return Values.operandsOf(Head.WholeStart ? Head.WholeStart : Head.Start,
                           Head.Step > 0 ? Op::Max : Op::Min);
}

/// `i != n` with a unit step is `i < n`, if `i` does not start beyond `n`.
static std::optional<Facts> inequalityAsLimit(ValueModel &Values,
                                              const Expr &Test,
                                              const LoopBounds &Bounds) {
  if (!Test.is(Op::NotEqual) || std::abs(Bounds.Step) != 1)
    return std::nullopt;
  std::optional<IntegerValue> Excess = Values.difference(Test);
  if (!Excess)
    return std::nullopt;
  bool Approaches = Excess->Value.coefficient(Bounds.Counter) == -Bounds.Step;
  Polynomial Remaining = Approaches ? Excess->Value : -Excess->Value;
  Excess->Assumes.push_back(Remaining);
  return Facts{{Remaining - 1}, Excess->Assumes, true};
}

/// Returns whether the limits that it finds say all that the test does.
static bool readTest(ValueModel &Values, Node &Loop) {
  LoopBounds &Bounds = Loop.Bounds;
  std::optional<Facts> Test =
      inequalityAsLimit(Values, bare(*Loop.Code->Test), Bounds);
  if (!Test)
    Test = Values.factsOf(Loop.Code->Test, true);
  // The test is evaluated at the start, and after each iteration.
  for (const Polynomial &Assumed : Test->Assumes) {
    bool Moves = Assumed.mentions(Bounds.Counter);
    if (Moves && !Bounds.Start && !Loop.history().Respelled)
      return false;
    Loop.Assumes.push_back(
        Assumed.substitute(Bounds.Counter, Bounds.Start.value_or(0)));
    if (Moves)
      Loop.Blocks[0].Assumes.push_back(Assumed.substitute(
          Bounds.Counter, Polynomial::symbol(Bounds.Counter) + Bounds.Step));
  }
  for (const Polynomial &Fact : Test->Holds) {
    if (Fact.coefficient(Bounds.Counter) == -Bounds.direction() &&
        Values.Source.isDirect(Fact))
      Bounds.farLimits().push_back(Fact.substitute(Bounds.Counter, 0) *
                                   Bounds.direction());
    else
      Test->Complete = false;
  }
  return Test->Complete;
}

void findLimits(ValueModel &Values, ArrayRef<IntegerValue> Starts, Node &Loop) {
  const LoopHead &Head = Loop.Code->Head;
  LoopBounds &Bounds = Loop.Bounds;
  Bounds.Counter = Values.Counters.at(Head.Counter.get());
  Bounds.Step = Head.Step;
  for (const IntegerValue &Each : Starts) {
    Bounds.nearLimits().push_back(Each.Value);
    llvm::append_range(Loop.Assumes, Each.Assumes);
  }
  if (Starts.size() == 1)
    Bounds.Start = Starts[0].Value;
  bool Complete = true;
  if (const ExprPtr &End = Head.WholeEnd ? Head.WholeEnd : Head.End) {
    // It is computed before the counter is set.
    if (!mentions(*End, *Head.Counter))
      for (const IntegerValue &Each :
           Values.operandsOf(End, Head.Step > 0 ? Op::Min : Op::Max)) {
        Bounds.farLimits().push_back(Each.Value);
        llvm::append_range(Loop.Assumes, Each.Assumes);
      }
  } else {
    Complete = readTest(Values, Loop);
  }
  if (!Complete || Bounds.Lower.empty() || Bounds.Upper.empty() ||
      llvm::any_of(
          Loop.Hazards,
          [](auto &Each) { return Each.Broken == Rule::SideEffect; }) ||
      (!Bounds.Start && std::abs(Head.Step) != 1 && !Head.History.Respelled))
    Loop.Fixed = "has limits that are not known before it starts";
  // A step that is a macro is only known for this build.
  if (std::optional<IntegerValue> Size =
          Head.Stride ? Values.integer(Head.Stride) : std::nullopt;
      Size && !Size->Value.asConstant()) {
    Polynomial Excess =
        Size->Value - Size->Value.substitute(Values.Source.knownValues())
                          .asConstant()
                          .value_or(Head.Step);
    llvm::append_values(Loop.Assumes, Excess, -Excess);
  }
  if (Head.Counter->Is.Wraps && !Bounds.farLimits().empty()) {
    IntegerValue Stepped{Polynomial::symbol(Bounds.Counter) + Head.Step};
    Values.assumeFits(Stepped, Head.Counter->Is);
    llvm::append_range(Loop.Blocks[0].Assumes, Stepped.Assumes);
  }
  // Whoever wrote the head anew has seen to these.
  if (Head.History.Respelled) {
    Loop.Assumes.clear();
    Loop.Blocks[0].Assumes.clear();
  }
}

std::optional<IntegerValue> listedStartOf(ValueModel &Values, const Stmt &Loop,
                                          ArrayRef<IntegerValue> Starts) {
  const LoopHead &Head = Loop.Head;
  if (Head.Step != 1 || Head.WholeStart || Head.WholeEnd || Starts.size() > 1 ||
      Head.History.LeftoverOf || Head.History.WholeGroupsOf)
    return std::nullopt;
  return Starts.empty() ? Values.integer(Head.Start) : Starts[0];
}

void findListedLimits(ValueModel &Values, const IntegerValue &Start,
                      Node &Loop) {
  const LoopHead &Head = Loop.Code->Head;
  SymbolId Counter = Loop.Bounds.Counter;
  std::optional<IntegerValue> Last;
  if (Head.End) {
    if (!mentions(*Head.End, *Head.Counter))
      Last = Values.integer(Head.End);
  } else if (Facts Test = Values.factsOf(Loop.Code->Test, true);
             Test.Complete && Test.Holds.size() == 1 &&
             Test.Holds[0].coefficient(Counter) == -1) {
    Last = {Test.Holds[0].substitute(Counter, 0), Test.Assumes};
  }
  if (Last && Loop.Hazards.empty() &&
      llvm::all_of(llvm::concat<const Polynomial>(Start.Assumes, Last->Assumes),
                   [&](const Polynomial &Each) {
                     return llvm::is_contained(Loop.Assumes, Each);
                   }))
    Loop.Bounds.Listed.emplace(Start.Value, Last->Value);
}

void enterLoop(const Region &Source, const Node &Loop,
               std::optional<std::vector<Polynomial>> &Reached) {
  const LoopHistory &History = Loop.history();
  if (!Loop.Fixed.empty() || History.LeftoverOf || History.WholeGroupsOf)
    Reached.reset();
  for (const Polynomial &Lower : Loop.Bounds.Lower)
    for (const Polynomial &Upper : Loop.Bounds.Upper) {
      if (!Source.isInvariant(Upper - Lower))
        Reached.reset();
      if (Reached)
        Reached->push_back(Upper - Lower);
    }
}

} // namespace loopsmith::assist
