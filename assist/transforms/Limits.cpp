// For a new order, each constraint goes to the innermost loop that it names,
// and what it says of the outer loops is derived. In
//
//   for i in 0..n-1, for j in 0..i-1
//
// with j to go outside, i takes every constraint that it is in: j+1 <= i <=
// n-1. Pairing those gives j+1 <= n-1, which is left for j. The limits may
// hold products of sizes, which isl's projection cannot. With coefficients of 1
// this is exact on the integers, and others are refused.

#include "assist/transforms/Limits.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Ranges.h"
#include "assist/transforms/Editing.h"

namespace loopsmith::assist {

Error requireSteadyLimits(Proof &In, const LoopBounds &Bounds) {
  for (SymbolId Id : Bounds.symbols()) {
    const Symbol &Operand = In.Source->Symbols[Id];
    if (Operand.Kind == Symbol::Counter)
      continue;
    if (Error Failed = requireNameable(*In.Source, Polynomial::symbol(Id)))
      return Failed;
    if (Error Failed = requireUnchanged(In, Id))
      return Failed;
    if (Operand.Unsigned && Operand.Bits == 64)
      if (Error Failed = In.When.requireNonNegative(Polynomial::symbol(Id)))
        return Failed;
  }
  return Error::success();
}

Error requireExactLimits(Proof &In, const Node &Loop) {
  if (Error Failed = requireMovable(Loop))
    return Failed;
  const Symbol &Counter = In.Source->Symbols[Loop.Bounds.Counter];
  if (Loop.history().LeftoverOf)
    return refuse(Rule::FixedLoop,
                  "the loop on line " + Twine(Loop.Line) +
                      " is already unrolled; give this directive first");
  // A limit below zero would not survive the assignment to it. Counting
  // upwards, only an empty loop has one, and then stays empty.
  if (Counter.Unsigned && Counter.Bits < 64 && Loop.Bounds.Step < 0)
    return refuse(Rule::IntegerWrap,
                  "new limits for '" + Counter.Name +
                      "' might wrap around; make it an int or a size_t");
  if (Error Failed = requireAssumptions(In, In.top()))
    return Failed;
  return requireSteadyLimits(In, Loop.Bounds);
}

LoopId stripsOf(LoopId Id) { return {Id.Line, Id.Column, Id.Part + 100}; }

Error requireShortStep(const Node &Loop, int64_t Factor) {
  if (std::abs(Loop.Bounds.Step) <= INT32_MAX / Factor)
    return Error::success();
  return refuse(Rule::TooLarge,
                Twine(Factor) + " steps of the loop on line " +
                    Twine(Loop.Line) + " would pass the limit of " +
                    Twine(INT32_MAX) + "; use a smaller number");
}

std::optional<int64_t> constantTrips(const Proof &In, const Node &Loop) {
  const LoopBounds &Bounds = Loop.Bounds;
  if (!Bounds.Start || Bounds.farLimits().empty() || Loop.history().LeftoverOf)
    return std::nullopt;
  int64_t Fewest = INT64_MAX;
  for (const Polynomial &Limit : Bounds.farLimits()) {
    std::optional<int64_t> Distance =
        ((Limit - *Bounds.Start) * Bounds.direction())
            .substitute(In.When.values())
            .asConstant();
    if (!Distance || *Distance == INT64_MAX)
      return std::nullopt;
    Fewest = std::min(
        Fewest, *Distance < 0 ? 0 : *Distance / std::abs(Bounds.Step) + 1);
  }
  return Fewest;
}

void setLimits(const Proof &In, Stmt &Loop, LoopBounds Bounds) {
  const Region &Source = *In.Source;
  Bounds.substitute(In.When.values());
  Bounds.Start.reset();
  if (Bounds.nearLimits().size() == 1)
    Bounds.Start = Bounds.nearLimits()[0];
  LoopHead &Head = Loop.Head;
  Head.Step = Bounds.Step;
  Head.Stride = Head.End = Head.WholeStart = Head.WholeEnd = Head.Increment =
      Loop.Test = nullptr;
  Head.History.Respelled = Head.History.Changed = true;
  Head.NeedsType = false;
  Loop.Blocks[0].Head = {};
  Loop.Short = nullptr;
  if (Head.History.LeftoverOf || Head.History.WholeGroupsOf) {
    Head.WholeStart = Source.Language.sum(Source, *Bounds.Start, 64);
    Head.WholeEnd = Source.Language.sum(Source, Bounds.farLimits()[0], 64);
  }
  Source.Language.setLimits(Source, Bounds, Loop);
}

/// Drops each of \p Own that the rest of them and \p Others imply.
static void dropImplied(const IntegerSystem &Others,
                        std::vector<Polynomial> &Own, SymbolId Counter) {
  for (size_t I = Own.size(); I-- > 0;) {
    IntegerSystem Violated = Others;
    bool HasPeer = false;
    for (const Polynomial &Other : Own)
      if (&Other != &Own[I]) {
        Violated.addNonNegative(Other);
        HasPeer |= Other.coefficient(Counter) == Own[I].coefficient(Counter);
      }
    Violated.addNonNegative(-Own[I] - 1);
    if (HasPeer && Violated.isEmpty())
      Own.erase(Own.begin() + I);
  }
}

static Error tooIrregular(const Node &Loop) {
  return refuse(
      Rule::Triangular,
      "the limits of the loop on line " + Twine(Loop.Line) +
          " are tied to those of another, with a step or factor other than 1");
}

/// The constraints on each loop of the new order, as values that are not
/// negative.
static Expected<std::vector<std::vector<Polynomial>>>
assignConstraints(const Band &Reordered) {
  std::vector<Polynomial> Left;
  for (const Node *Loop : Reordered) {
    Polynomial Counter = Polynomial::symbol(Loop->Bounds.Counter);
    for (const Polynomial &Limit : Loop->Bounds.Lower)
      Left.push_back(Counter - Limit);
    for (const Polynomial &Limit : Loop->Bounds.Upper)
      Left.push_back(Limit - Counter);
  }
  std::vector<std::vector<Polynomial>> Levels(Reordered.size());
  for (size_t Level = Reordered.size(); Level-- > 0;) {
    SymbolId Counter = Reordered[Level]->Bounds.Counter;
    auto Bounds = [&](const Polynomial &Each) {
      return Each.mentions(Counter);
    };
    llvm::copy_if(Left, std::back_inserter(Levels[Level]), Bounds);
    llvm::erase_if(Left, Bounds);
    for (const Polynomial &Below : Levels[Level]) {
      std::optional<int64_t> Factor = Below.coefficient(Counter).asConstant();
      if (Factor != 1 && Factor != -1)
        return tooIrregular(*Reordered[Level]);
      for (const Polynomial &Above : Levels[Level])
        if (Factor == 1 && Above.coefficient(Counter) == -1)
          Left.push_back(Below + Above);
    }
  }
  return Levels;
}

Expected<std::vector<LoopBounds>> limitsInOrder(Proof &In, const Band &Loops,
                                                ArrayRef<unsigned> NewOrder) {
  std::vector<LoopBounds> All;
  Band Reordered;
  for (auto [Loop, Index] : llvm::zip(Loops, NewOrder)) {
    All.push_back(Loop->Bounds);
    Reordered.push_back(Loops[Index]);
  }
  bool IsNeeded = false;
  for (auto [Level, Outer] : llvm::enumerate(Reordered))
    for (const Node *Inner : llvm::drop_begin(Reordered, Level + 1))
      IsNeeded |= Outer->Bounds.symbols().count(Inner->Bounds.Counter) != 0;
  if (!IsNeeded)
    return All;
  Expected<std::vector<std::vector<Polynomial>>> Levels =
      assignConstraints(Reordered);
  if (!Levels)
    return Levels.takeError();
  for (const Node *Loop : Loops)
    if (Error Failed = requireExactLimits(In, *Loop))
      return Failed;
  IntegerSystem Outer = In.When.facts();
  domainOf(In, *Loops[0]).constrain(Outer, IntegerSystem::First);
  for (auto [Index, Own] : llvm::zip(NewOrder, *Levels)) {
    LoopBounds &Bounds = All[Index];
    dropImplied(Outer, Own, Bounds.Counter);
    std::vector<Polynomial> Lower, Upper;
    for (const Polynomial &Each : Own) {
      Outer.addNonNegative(Each);
      Polynomial Rest = Each.substitute(Bounds.Counter, 0);
      if (Each.coefficient(Bounds.Counter) == 1)
        Lower.push_back(-Rest);
      else
        Upper.push_back(Rest);
    }
    if (std::abs(Bounds.Step) != 1 &&
        !(Lower == Bounds.Lower && Upper == Bounds.Upper))
      return tooIrregular(*Loops[Index]);
    Bounds.Lower = Lower;
    Bounds.Upper = Upper;
  }
  return All;
}

} // namespace loopsmith::assist
