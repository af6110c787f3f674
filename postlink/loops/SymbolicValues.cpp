// Values are sums of symbols. What is not linear becomes a new symbol that
// remembers its operands. For
//
//   mov rcx, [rsi+rax*8]      rcx = L, where L loads from rsi + 8 rax
//   add rdx, [rdi+rcx*8]      the address is rdi + 8 L
//   inc rax                   rax = rax + 1
//
// rax ends as itself plus a fixed amount, so it steps; rsi + 8 rax steps by 8;
// and L is loaded from an address that moves, so rdi + 8 L is indirect. Memory
// at a fixed address is followed like a register, which covers spilled
// counters and unoptimized code. Different sums are taken not to alias.

#include "postlink/loops/SymbolicValues.h"

using namespace llvm;

namespace loopsmith {

void Linear::add(const Linear &Other, int64_t Scale) {
  Constant += uint64_t(Other.Constant) * Scale;
  for (auto [Symbol, Coefficient] : Other.Terms) {
    auto *Term = lower_bound(Terms, std::make_pair(Symbol, INT64_MIN));
    if (Term == Terms.end() || Term->first != Symbol)
      Term = Terms.insert(Term, {Symbol, 0});
    Term->second = Term->second + uint64_t(Coefficient) * Scale;
    if (!Term->second)
      Terms.erase(Term);
  }
}

int64_t Linear::coefficient(unsigned Symbol) const {
  for (auto [Each, Coefficient] : Terms)
    if (Each == Symbol)
      return Coefficient;
  return 0;
}

SymbolicValues::SymbolicValues(const LoopBody &Body)
    : MaxFollowed(Body.PathCount == 1 ? SIZE_MAX : 20000 / Body.Blocks.size()) {
  Values.reserve(FirstForwarded + 2 * Body.Instructions.size());
  std::vector<std::optional<State>> Before(Body.Blocks.size());
  State &Start = Before.front().emplace();
  for (Register Reg = 0; Reg < FirstForwarded; ++Reg) {
    Start.Registers[Reg] = make(Symbol::Initial, {});
    Symbols.back().Origins.insert(Reg);
  }
  Final = Start;

  std::optional<State> AtLatch;
  for (const auto &[Index, Block] : enumerate(Body.Blocks)) {
    // Only an irreducible loop has blocks that the first does not lead to.
    State Now = Before[Index] ? std::move(*Before[Index]) : Final;
    for (unsigned Position = Block.Begin; Position < Block.End; ++Position)
      execute(Body.Instructions[Position], Now);
    for (Register Reg : Block.Clobbers)
      Now.Registers[Reg] =
          isGeneral(Reg) || Symbols.back().Kind != Symbol::Foreign
              ? make(Symbol::Foreign, {})
              : Plain.back();
    for (unsigned Next : Block.Next)
      merge(Before[Next], Now);
    if (Block.IsLatch)
      merge(AtLatch, Now);
  }
  if (AtLatch)
    Final = std::move(*AtLatch);
}

SymbolicValues::ValueId SymbolicValues::intern(const Linear &Value) {
  if (!Value.Constant && Value.Terms.size() == 1 && Value.Terms[0].second == 1)
    return Plain[Value.Terms[0].first];
  auto [Entry, IsNew] = Interned.try_emplace(Value, Values.size());
  if (IsNew)
    Values.push_back(Value);
  return Entry->second;
}

SymbolicValues::ValueId SymbolicValues::make(Symbol::Form Kind,
                                             ArrayRef<ValueId> Operands) {
  RegisterSet Origins;
  for (ValueId Operand : Operands)
    Origins |= origins(Values[Operand]);
  Values.push_back(Linear::of(Symbols.size()));
  Symbols.push_back({Kind, SmallVector<ValueId, 2>(Operands), Origins, {}});
  return Plain.emplace_back(Values.size() - 1);
}

SymbolicValues::ValueId SymbolicValues::initialContents(ValueId Address) {
  auto [Entry, IsNew] = Contents.try_emplace(Address);
  if (IsNew)
    Entry->second = make(Symbol::Load, Address);
  return Entry->second;
}

SymbolicValues::ValueId SymbolicValues::load(const State &Now,
                                             ValueId Address) {
  auto Found = Now.Stored.find(Address);
  return Found == Now.Stored.end() ? initialContents(Address) : Found->second;
}

SymbolicValues::ValueId SymbolicValues::evaluate(const State &Now,
                                                 const IntegerEffect &Effect,
                                                 ValueId Address) {
  auto Read = [&](Register Reg) {
    return Reg == InMemory ? load(Now, Address) : Now.Registers[Reg];
  };
  Linear Sum;
  Sum.Constant = Effect.Offset;
  if (Effect.A != NoRegister) {
    ValueId A = Read(Effect.A);
    uint64_t Scale = Effect.ScaleA;
    if (Effect.Times != NoRegister) {
      ValueId Times = Read(Effect.Times);
      if (Values[A].isConstant())
        std::swap(A, Times);
      if (Values[Times].isConstant())
        Scale *= Values[Times].Constant;
      else
        A = make(Symbol::Product, {A, Times});
    }
    Sum.add(Values[A], Scale);
  }
  if (Effect.B != NoRegister) {
    ValueId B = Read(Effect.B);
    Sum.add(Values[B], Effect.ScaleB);
  }
  ValueId Result = intern(Sum);
  return Sum.Terms.size() > 12 ? make(Symbol::Computed, Result) : Result;
}

/// Every join of paths copies the stores, so their number must be bounded.
void SymbolicValues::store(State &Now, ValueId Address, ValueId Value) {
  if (Followed.size() < MaxFollowed || Followed.count(Address)) {
    Followed.insert(Address);
    Now.Stored[Address] = Value;
  } else {
    Untracked.insert(Address);
  }
}

void SymbolicValues::execute(const Instruction &Next, State &Now) {
  SmallVector<ValueId, 2> Places;
  SmallVector<ValueId, 4> Inputs;
  for (const MemoryOperand &Memory : Next.Memory) {
    Linear &Address = Addresses.emplace_back();
    Address.Constant = Memory.Offset;
    if (Memory.Base != NoRegister)
      Address.add(Values[Now.Registers[Memory.Base]], 1);
    if (Memory.Index != NoRegister)
      Address.add(Values[Now.Registers[Memory.Index]], Memory.Scale);
    // No register has this number, so its symbol can be the thread's base.
    if (Memory.ThreadLocal)
      Address.add(Linear::of(FirstForwarded - 1), 1);
    Places.push_back(intern(Address));
    if (Memory.Loads)
      Inputs.push_back(load(Now, Places.back()));
  }
  for (Register Reg : Next.DataReads)
    Inputs.push_back(Now.Registers[Reg]);

  SmallVector<ValueId, 2> Results;
  for (const IntegerEffect &Effect : Next.Effects)
    Results.push_back(evaluate(Now, Effect, Places.empty() ? 0 : Places[0]));
  if (Next.Writes.empty() && !Next.stores())
    return;
  ValueId Other = Next.isCall() ? make(Symbol::Foreign, {})
                                : make(Symbol::Computed, Inputs);
  for (Register Reg : Next.Writes)
    Now.Registers[Reg] = Other;
  for (const auto &[Memory, Address] : zip(Next.Memory, Places))
    if (Memory.Stores)
      store(Now, Address, Other);
  for (const auto &[Effect, Result] : zip(Next.Effects, Results))
    if (Effect.Dest == InMemory)
      store(Now, Places[0], Result);
    else
      Now.Registers[Effect.Dest] = Result;
}

void SymbolicValues::merge(std::optional<State> &Into, const State &From) {
  if (!Into) {
    Into = From;
    return;
  }
  // Neighbours often differ alike, as the flags do, and all after a call.
  ValueId LastMine = 0, LastTheirs = 0, LastChoice = 0;
  auto Choose = [&](ValueId &Mine, ValueId Theirs) {
    if (Mine == Theirs)
      return;
    // The target of a large switch has thousands of paths to choose between.
    if (const Linear &Own = Values[Mine];
        Own.Terms.size() == 1 && Symbols[Own.Terms[0].first].Join == &*Into) {
      Symbol &Choice = Symbols[Own.Terms[0].first];
      if (Choice.Operands.size() < 8)
        Choice.Operands.push_back(Theirs);
      return;
    }
    if (Mine != LastMine || Theirs != LastTheirs) {
      LastChoice = make(Symbol::Chosen, {Mine, Theirs});
      Symbols.back().Join = &*Into;
      LastMine = Mine;
      LastTheirs = Theirs;
    }
    Mine = LastChoice;
  };
  for (Register Reg = 0; Reg < FirstForwarded; ++Reg)
    Choose(Into->Registers[Reg], From.Registers[Reg]);
  for (auto [Address, Value] : From.Stored)
    if (!Into->Stored.count(Address))
      Into->Stored[Address] = initialContents(Address);
  for (auto &[Address, Value] : Into->Stored)
    Choose(Value, load(From, Address));
}

RegisterSet SymbolicValues::origins(const Linear &Value) const {
  RegisterSet Found;
  for (auto [Index, Coefficient] : Value.Terms)
    Found |= Symbols[Index].Origins;
  return Found;
}

Evolution SymbolicValues::evolution(const Linear &Value) {
  Evolution Sum;
  // Asking may add values, and \p Value may be one of them.
  for (auto [Index, Coefficient] : Linear(Value).Terms) {
    Evolution Part = evolutionOfSymbol(Index);
    Sum.Kind = std::max(Sum.Kind, Part.Kind);
    Sum.Step.add(Part.Step, Coefficient);
  }
  if (Sum.Kind == Evolution::Stepping && Sum.Step == Linear())
    Sum.Kind = Evolution::Fixed;
  return Sum;
}

Evolution SymbolicValues::evolutionOfSymbol(unsigned Index) {
  if (Symbols[Index].Known)
    return *Symbols[Index].Known;
  // A symbol met again while it is classified depends on its own last value.
  Symbols[Index].Known = {Evolution::Irregular, {}};
  if (Depth < 200) {
    ++Depth;
    Evolution Found = classify(Index);
    --Depth;
    Symbols[Index].Known = Found;
  }
  return *Symbols[Index].Known;
}

/// Of a register or memory slot that holds \p Start and then \p End.
Evolution SymbolicValues::evolutionOfPlace(unsigned Start, ValueId End) {
  Linear Change = Values[End];
  if (Change.coefficient(Start) != 1)
    return evolution(Change);
  Change.add(Linear::of(Start), -1);
  if (Change == Linear())
    return {};
  Evolution::Change Kind = evolution(Change).Kind;
  if (Kind == Evolution::Fixed)
    return {Evolution::Stepping, Change};
  return {std::max(Kind, Evolution::Irregular), {}};
}

Evolution SymbolicValues::classify(unsigned Index) {
  Symbol::Form Form = Symbols[Index].Kind;
  if (Form == Symbol::Initial)
    return evolutionOfPlace(Index, Final.Registers[Index]);
  if (Form == Symbol::Foreign)
    return {Evolution::Irregular, {}};

  SmallVector<ValueId, 2> Operands = Symbols[Index].Operands;
  Evolution::Change Worst = Evolution::Fixed;
  unsigned Moving = 0;
  for (ValueId Operand : Operands) {
    Evolution::Change Kind = evolution(Values[Operand]).Kind;
    Worst = std::max(Worst, Kind);
    Moving += Kind != Evolution::Fixed;
  }
  if (Form == Symbol::Load) {
    if (Moving)
      return {Evolution::Loaded, {}};
    if (Untracked.count(Operands[0]))
      return {Evolution::Irregular, {}};
    auto Stored = Final.Stored.find(Operands[0]);
    return Stored == Final.Stored.end()
               ? Evolution()
               : evolutionOfPlace(Index, Stored->second);
  }
  if (Form == Symbol::Product && Moving == 1 && Worst == Evolution::Stepping)
    return {Evolution::Stepping, Values[make(Symbol::Computed, {})]};
  if (!Moving && Form != Symbol::Chosen)
    return {};
  return {std::max(Worst, Evolution::Irregular), {}};
}

} // namespace loopsmith
