// Unrolling `do i = 1, n` by 4 gives the limit `n - 3` and the start
// `n + 1 - mod(n, 4)`. The original is valid for the most negative n, and the
// new limit is not. So the guard gets `n >= -2147483644`, and for the other
// values the original runs. C computes its limits in `long`, so there only
// 64-bit operands and starts that are narrowed again need such a test.

#include "assist/transforms/SafeArithmetic.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Overflow.h"
#include "assist/legality/Ranges.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

/// Calls \p Require. What it has the guard test must stay true in the region.
static Error requireLasting(Proof &In, llvm::function_ref<Error()> Require) {
  std::vector<Guard::Test> Before = In.When.tests();
  if (Error Failed = Require())
    return Failed;
  std::set<SymbolId> Tested;
  for (auto [Index, Test] : llvm::enumerate(In.When.tests()))
    if (Index >= Before.size() || !(Test.Value == Before[Index].Value))
      Tested.merge(Test.Value.symbols());
  for (SymbolId Id : Tested)
    if (Error Failed = requireUnchanged(In, Id))
      return Failed;
  return Error::success();
}

/// Whether a loop of the source has \p Limit, as one operation at most. A
/// longer sum may be written in another order.
static bool isAsWritten(const Region &Source, const Polynomial &Limit) {
  bool Found = false;
  forEachNode(Source.original().Top, [&](const Node &Each) {
    Found |= llvm::is_contained(Each.Bounds.Lower, Limit) ||
             llvm::is_contained(Each.Bounds.Upper, Limit);
  });
  return Found && Limit.terms().size() <= 2;
}

/// The loop stops at the nearest of its limits, so one that leaves room will
/// do.
static Error requireLastStep(Proof &In, LoopBounds Loop, const Domain &Where) {
  const Symbol &Counter = In.Source->Symbols[Loop.Counter];
  auto Require = [&](Proof &Of, const Polynomial &Limit) {
    return requireWithinType(Of, Limit + Loop.Step,
                             std::min(Counter.Bits + Counter.Unsigned, 64U),
                             Loop.direction(), Where);
  };
  for (const Polynomial &Limit : llvm::drop_begin(Loop.farLimits()))
    if (Proof Trial = In; !llvm::errorToBool(Require(Trial, Limit)) &&
                          Trial.When.tests().size() == In.When.tests().size()) {
      In.When = Trial.When;
      return Error::success();
    }
  return Require(In, Loop.farLimits().front());
}

static Error requireSafeHead(Proof &In, LoopBounds Loop,
                             const LoopHistory &History, const Domain &Where) {
  // Such a limit is a variable of the new code, which is known to be small.
  if (Loop.Lower.empty() || Loop.Upper.empty())
    return Error::success();
  const Region &Source = *In.Source;
  const Dialect &Language = Source.Language;
  const Symbol &Counter = Source.Symbols[Loop.Counter];
  if (History.OverStrips || History.Restated ||
      (History.Hoisted && Language.testsCounter()))
    if (Error Failed = requireLastStep(In, Loop, Where))
      return Failed;
  if (!History.Respelled)
    return Error::success();

  auto IsNew = [&](const Polynomial &Limit) {
    return History.Restated || !isAsWritten(Source, Limit);
  };
  std::vector<Polynomial> Sums;
  for (const Polynomial &Start :
       llvm::make_filter_range(Loop.nearLimits(), IsNew)) {
    Sums.push_back(Start);
    // A start that wrapped around would run a loop that should be empty.
    if (Error Failed = requireWithinType(
            In, Start, std::min(Counter.Bits + Counter.Unsigned, 64U),
            Loop.direction(), Where))
      return Failed;
  }
  // The source's `i > n` is written as `i >= n + 1`.
  for (const Polynomial &Limit : Loop.farLimits())
    if (IsNew(Limit) || (Language.testsCounter() && Loop.Step < 0))
      Sums.push_back(Limit + (Language.testsCounter() && Loop.Step > 0));
  if (History.LeftoverOf || History.WholeGroupsOf) {
    Polynomial Limit = Loop.farLimits()[0], End = Limit + Loop.Step;
    llvm::append_values(Sums, End, (End - *Loop.Start) * Loop.direction());
    // The last whole group may end this far before the limit.
    if (History.WholeGroupsOf && !Language.testsCounter())
      Sums.push_back(Limit - (History.WholeGroupsOf - 1) * Loop.Step);
  }
  for (const Polynomial &Sum : Sums)
    if (Error Failed =
            requireNoOverflow(In, Sum, Language.limitBits(Counter), Where))
      return Failed;
  return Error::success();
}

Error requireSafeHeads(Proof &In) {
  std::vector<std::pair<const Node *, Domain>> Heads;
  forEachDomain(In, In.top(), [&](const Node &Each, const Domain &Where) {
    if (Each.Kind == Node::Loop &&
        (Each.history().Respelled || Each.history().Hoisted))
      Heads.emplace_back(&Each, Where);
  });
  // The last value of a DO WHILE is a new limit too.
  bool HasNewEnd = false;
  forEachStmt(In.code(), [&](const Stmt &Each) {
    HasNewEnd |= Each.Head.End && Each.Head.End->Has.Wraps;
  });
  if (Error Failed =
          HasNewEnd ? requireAssumptions(In, In.top()) : Error::success())
    return Failed;
  return requireLasting(In, [&]() -> Error {
    for (const auto &[Loop, Where] : Heads)
      if (Error Failed =
              requireSafeHead(In, Loop->Bounds, Loop->history(), Where))
        return Failed;
    return Error::success();
  });
}

Error requireModestLimits(Proof &In, const Node &Loop) {
  constexpr int64_t Room = 10'000'000;
  const Symbol &Counter = In.Source->Symbols[Loop.Bounds.Counter];
  if (Counter.Bits < 32)
    return refuse(Rule::IntegerWrap, "new limits for '" + Counter.Name +
                                         "' might wrap around; make it an int");
  Domain Where = domainOf(In, Loop);
  return requireLasting(In, [&]() -> Error {
    for (int Sign : {-1, 1})
      for (const Polynomial &Limit :
           Sign < 0 ? Loop.Bounds.Lower : Loop.Bounds.Upper)
        if (Error Failed = requireWithinType(In, Limit + Room * Sign,
                                             Counter.Bits, Sign, Where))
          return Failed;
    return Error::success();
  });
}

static Error requireSafeSums(Proof &In, const Node &Loop,
                             const LoopBounds &Bounds,
                             ArrayRef<Polynomial> Sums, unsigned Bits) {
  Domain Body = domainOf(In, Loop);
  Body.Loops.push_back(Bounds);
  return requireLasting(In, [&]() -> Error {
    for (const Polynomial &Sum : Sums)
      if (Error Failed = requireNoOverflow(In, Sum, Bits, Body))
        return Failed;
    return Error::success();
  });
}

Error requireSafeTests(Proof &In, const Node &Loop, const LoopBounds &Bounds,
                       ArrayRef<Polynomial> Values) {
  std::vector<Polynomial> Sums;
  for (const Polynomial &Value : Values)
    llvm::append_range(Sums, sidesOfTest(Value));
  return requireSafeSums(In, Loop, Bounds, Sums, 64);
}

Error requireSafeSubscripts(Proof &In, const Node &Loop, const Access &What) {
  for (const std::optional<Polynomial> &Subscript : What.Subscripts) {
    if (!Subscript)
      continue;
    unsigned Bits = 64;
    for (SymbolId Id : Subscript->symbols())
      Bits = std::clamp(In.Source->Symbols[Id].Bits, 32U, Bits);
    if (Error Failed = requireSafeSums(In, Loop, Loop.Bounds, *Subscript, Bits))
      return Failed;
  }
  return Error::success();
}

} // namespace loopsmith::assist
