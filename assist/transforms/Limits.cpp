// New limits come from Fourier-Motzkin elimination. In
//
//   for i in 0..n-1, for j in 0..i-1
//
// with j to go outside, i takes every constraint that it is in: j+1 <= i <=
// n-1. Pairing those gives j+1 <= n-1, which is left for j. With coefficients
// of 1 this is exact on the integers, and others are refused.

#include "assist/transforms/Limits.h"

#include "assist/nest/Aliasing.h"
#include "assist/nest/Ranges.h"
#include "assist/nest/Syntax.h"
#include "assist/transforms/Splitting.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

static std::set<SymbolId> symbolsOf(const LoopControl &Control) {
  std::set<SymbolId> Ids;
  for (const Polynomial &Limit :
       llvm::concat<const Polynomial>(Control.Lower, Control.Upper))
    Ids.merge(Limit.symbols());
  return Ids;
}

Error requireExactLimits(Version &In, const Node &Loop) {
  if (Error Failed = requireMovable(Loop))
    return Failed;
  const Symbol &Counter = In.Source->Symbols[Loop.Control.Counter];
  if (Loop.Control.LeftoverOf)
    return refuse("fixed-loop",
                  "the loop on line " + Twine(Loop.Line) +
                      " is already unrolled; give this directive first");
  // A limit below zero would not survive the assignment to it. Counting
  // upwards, only an empty loop has one, and then stays empty.
  if (Counter.Unsigned && Counter.Bits < 64 && Loop.Control.Step < 0)
    return refuse("integer-wrap",
                  "new limits for '" + Counter.Name +
                      "' might wrap around; make it an int or a size_t");
  if (Error Failed = requireAssumptions(In, In.Top))
    return Failed;
  for (SymbolId Id : symbolsOf(Loop.Control)) {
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

Error requireShortStep(const Node &Loop, int64_t Factor) {
  if (std::abs(Loop.Control.Step) <= INT32_MAX / Factor)
    return Error::success();
  return refuse("too-large", Twine(Factor) + " steps of the loop on line " +
                                 Twine(Loop.Line) +
                                 " would pass the limit of " +
                                 Twine(INT32_MAX) + "; use a smaller number");
}

std::optional<int64_t> constantTrips(const Version &In, const Node &Loop) {
  LoopControl Control = Loop.Control;
  if (!Control.Start || Control.farLimits().empty() || Control.LeftoverOf)
    return std::nullopt;
  int64_t Fewest = INT64_MAX;
  for (const Polynomial &Limit : Control.farLimits()) {
    std::optional<int64_t> Distance =
        ((Limit - *Control.Start) * Control.direction())
            .substitute(In.When.values())
            .asConstant();
    if (!Distance || *Distance == INT64_MAX)
      return std::nullopt;
    Fewest = std::min(
        Fewest, *Distance < 0 ? 0 : *Distance / std::abs(Control.Step) + 1);
  }
  return Fewest;
}

void respellHead(const Version &In, Node &Loop) {
  LoopControl &Control = Loop.Control;
  for (Polynomial &Limit :
       llvm::concat<Polynomial>(Control.Lower, Control.Upper))
    Limit = Limit.substitute(In.When.values());
  Control.Respelled = true;
  Control.Start.reset();
  if (Control.nearLimits().size() == 1)
    Control.Start = Control.nearLimits()[0];
  Loop.Blocks[0].Head = In.Source->Language->loopHead(*In.Source, Control);
  Loop.Mentions = symbolsOf(Control);
  llvm::erase_if(Loop.Accesses,
                 [](const Access &What) { return !What.writes(); });
  // requireExactLimits() has seen to these.
  Loop.Assumes.clear();
  Loop.Blocks[0].Assumes.clear();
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
      "triangular",
      "the limits of the loop on line " + Twine(Loop.Line) +
          " are tied to those of another, with a step or factor other than 1");
}

/// The constraints on each loop of the new order, as values that are not
/// negative.
static Expected<std::vector<std::vector<Polynomial>>>
eliminate(ArrayRef<Node *> Reordered) {
  std::vector<Polynomial> Left;
  for (const Node *Loop : Reordered) {
    Polynomial Counter = Polynomial::symbol(Loop->Control.Counter);
    for (const Polynomial &Limit : Loop->Control.Lower)
      Left.push_back(Counter - Limit);
    for (const Polynomial &Limit : Loop->Control.Upper)
      Left.push_back(Limit - Counter);
  }
  std::vector<std::vector<Polynomial>> Levels(Reordered.size());
  for (size_t Level = Reordered.size(); Level-- > 0;) {
    SymbolId Counter = Reordered[Level]->Control.Counter;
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

Error restateLimits(Version &In, ArrayRef<Node *> Loops,
                    ArrayRef<unsigned> NewOrder) {
  std::vector<Node *> Reordered;
  for (unsigned Index : NewOrder)
    Reordered.push_back(Loops[Index]);
  bool IsNeeded = false;
  for (auto [Level, Outer] : llvm::enumerate(Reordered))
    for (const Node *Inner : llvm::drop_begin(Reordered, Level + 1))
      IsNeeded |= symbolsOf(Outer->Control).count(Inner->Control.Counter) != 0;
  if (!IsNeeded)
    return Error::success();

  Expected<std::vector<std::vector<Polynomial>>> Levels = eliminate(Reordered);
  if (!Levels)
    return Levels.takeError();
  for (const Node *Loop : Loops)
    if (Error Failed = requireExactLimits(In, *Loop))
      return Failed;
  IntegerSystem Outer = In.When.facts();
  domainOf(In, *Loops[0]).constrain(Outer, IntegerSystem::First);
  for (auto [Loop, Own] : llvm::zip(Reordered, *Levels)) {
    LoopControl &Control = Loop->Control;
    dropImplied(Outer, Own, Control.Counter);
    std::vector<Polynomial> Lower, Upper;
    for (const Polynomial &Each : Own) {
      Outer.addNonNegative(Each);
      Polynomial Rest = Each.substitute(Control.Counter, 0);
      if (Each.coefficient(Control.Counter) == 1)
        Lower.push_back(-Rest);
      else
        Upper.push_back(Rest);
    }
    if (Lower == Control.Lower && Upper == Control.Upper)
      continue;
    if (std::abs(Control.Step) != 1)
      return tooIrregular(*Loop);
    Control.Lower = Lower;
    Control.Upper = Upper;
    Control.Restated = true;
    respellHead(In, *Loop);
  }
  return Error::success();
}

} // namespace loopsmith::assist
