// The distance from the counter's start to its limit is written as a sum, by
// following both back through the code before the loop. For
//
//   shr edx, 2
//   shl rdx, 5
//   add rdx, rdi       limit = rdi + 32 (n >> 2)
//   ...
//   add rdi, 32        start = rdi
//   cmp rdi, rdx
//
// the base cancels, and steps of 32 over 32 (n >> 2) make n / 4 passes.

#include "postlink/loops/LoopBound.h"
#include "postlink/loops/Definitions.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace loopsmith {
namespace {

struct Term {
  /// Empty if the value may be anything.
  std::optional<LoopBound::Rounding> Kind;
  unsigned Shift = 0;
  uint64_t Coefficient = 0;
  /// What n was multiplied by before it was masked.
  uint64_t Prescale = 1;
};

/// By the address of the value's nearest definition, or 0, and its register.
/// Constants are left out.
using Sum = std::map<std::pair<uint64_t, Register>, Term>;

bool areEqual(const Sum &A, const Sum &B) {
  return llvm::equal(A, B, [](const auto &X, const auto &Y) {
    return X.first == Y.first && X.second.Coefficient == Y.second.Coefficient;
  });
}

class Expander {
public:
  Expander(const Image &Binary, const ControlFlow &Graph)
      : Set(Isa::get(Binary.architecture())), Code(Binary, Graph) {}

  Place endOf(unsigned Block) { return Code.endOf(Block); }

  void add(Sum &Into, Place Before, Register Reg, uint64_t Scale) {
    if (Reg == NoRegister)
      return;
    for (const auto &[Key, Part] : valueOf(Before, Reg)) {
      auto [Entry, IsNew] = Into.try_emplace(Key, Part);
      Entry->second.Coefficient =
          (IsNew ? 0 : Entry->second.Coefficient) + Part.Coefficient * Scale;
      if (!Entry->second.Coefficient)
        Into.erase(Entry);
    }
  }

private:
  static Sum leaf(uint64_t Address, Register Reg, Term Value = {}) {
    Value.Coefficient = 1;
    return {{{Address, Reg}, Value}};
  }

  /// Definitions that differ only by constants count as one. GCC does the
  /// leftovers of an unrolled loop first, and each copy advances the counter.
  Sum valueOf(Place Before, Register Reg) {
    Definitions::Reaching Found = Code.find(Before, Reg);
    if (Found.Places.empty())
      return leaf(0, Reg, {LoopBound::Plain});
    Sum Opaque = leaf(Code.at(Found.Places[0]).Address, Reg);
    bool Mergeable =
        Found.Places.size() == 1 || all_of(Found.Places, [&](Place Where) {
          const Instruction &Writer = Code.at(Where);
          return effectOn(Writer, Reg) && !Writer.loads();
        });
    if (!Found.Complete || !Mergeable)
      return Opaque;
    Sum First = madeAt(Found.Places[0], Reg);
    for (Place Other : drop_begin(Found.Places))
      if (!areEqual(First, madeAt(Other, Reg)))
        return Opaque;
    return First;
  }

  Sum madeAt(Place Where, Register Reg) {
    const Instruction &Writer = Code.at(Where);
    // A value that depends on itself finds this entry, and stays opaque.
    auto [Entry, IsNew] =
        Made.try_emplace({Writer.Address, Reg}, leaf(Writer.Address, Reg));
    if (!IsNew || Made.size() > MaxDefinitions)
      return Entry->second;
    Sum Value;
    const IntegerEffect *Effect = effectOn(Writer, Reg);
    if (Effect && Effect->Times == NoRegister && !Writer.loads()) {
      add(Value, Where, Effect->A, Effect->ScaleA);
      add(Value, Where, Effect->B, Effect->ScaleB);
    } else if (onlyTruncates(Writer)) {
      add(Value, Where, *Writer.DataReads, 1);
    } else {
      Value = leaf(Writer.Address, Reg, classify(Where));
    }
    return Entry->second = Value;
  }

  /// As `and edx, 0x3fffffff`, which changes no count that a loop could have.
  static bool onlyTruncates(const Instruction &Code) {
    return Code.Op == Operation::Logic && !Code.loads() &&
           !Code.DataReads.empty() && Code.Immediate.value_or(0) > 0xffff &&
           isMask_64(*Code.Immediate);
  }

  Term classify(Place Where) {
    const Instruction &Writer = Code.at(Where);
    if (Writer.loads()) {
      // The stack may hold a count that was rounded and then spilled.
      bool IsSpill = is_contained({Set.stackPointer(), Set.framePointer()},
                                  Writer.Memory.front().Base);
      return Writer.Op == Operation::Move && !IsSpill ? Term{LoopBound::Plain}
                                                      : Term();
    }
    RegisterSet Sources = Writer.DataReads & RegisterSet::general();
    int64_t Shift =
        Writer.Op == Operation::Shift ? Writer.Immediate.value_or(0) : 0;
    // x86's bextr takes the field's start and length from a register.
    if (Set.text(Writer).rfind("bextr", 0) == 0)
      for (Register Reg : Sources)
        if (std::optional<int64_t> Field = Code.constant(Where, Reg)) {
          Shift = *Field & 0xff;
          Sources.erase(Reg);
        }
    bool Shifts = Shift > 0 && Shift < 12;
    bool Masks = Writer.Op == Operation::Logic &&
                 isShiftedMask_64(Writer.Immediate.value_or(0));
    if (Sources.empty() || !(Shifts || Masks))
      return {};
    // After an earlier shift, the value's unit is in doubt.
    Sum Operand;
    add(Operand, Where, *Sources, 1);
    if (any_of(make_second_range(Operand), [](const Term &Part) {
          return Part.Kind == LoopBound::Shifted;
        }))
      return {};
    if (Shifts)
      return {LoopBound::Shifted, unsigned(Shift)};
    Term Rounded = {LoopBound::Masked};
    if (Operand.size() == 1)
      Rounded.Prescale = Operand.begin()->second.Coefficient;
    return Rounded;
  }

  const Isa &Set;
  Definitions Code;
  static constexpr size_t MaxDefinitions = 48;
  std::map<std::pair<uint64_t, Register>, Sum> Made;
};

} // namespace

/// The instruction whose flags decide the loop's only exit.
static const Instruction *findExitTest(const Loop &Of, const LoopBody &Body) {
  if (Of.Exits.size() != 1)
    return nullptr;
  for (const BodyBlock &Part : Body.Blocks)
    if (Part.Block == Of.Exits.front().From)
      for (unsigned Position = Part.End; Position-- > Part.Begin;)
        if (Body.Instructions[Position].Writes.contains(ZeroFlag))
          return &Body.Instructions[Position];
  return nullptr;
}

static std::optional<LoopBound> boundOf(const Sum &Distance, uint64_t Step) {
  std::optional<LoopBound> Bound;
  for (const Term &Part : make_second_range(Distance)) {
    if (!Part.Kind || (Part.Kind == LoopBound::Plain && Distance.size() > 1))
      continue;
    uint64_t Scaled = Step << Part.Shift;
    uint64_t Unit = AbsoluteValue(int64_t(Part.Coefficient * Part.Prescale));
    if (!Unit || Scaled % Unit || (Bound && Bound->Factor != Scaled / Unit))
      return std::nullopt;
    Bound = {*Part.Kind, Scaled / Unit};
  }
  return Bound;
}

std::optional<LoopBound> readLoopBound(const Image &Binary,
                                       const ControlFlow &Graph, const Loop &Of,
                                       const LoopBody &Body) {
  const Instruction *Test = findExitTest(Of, Body);
  if (!Test || Test->loads() || Of.Entries.empty() || Of.Irreducible)
    return std::nullopt;
  auto Counter = find_if(Body.Inductions, [&](const Induction &Each) {
    return Each.Step.value_or(0) && Test->DataReads.contains(Each.Reg);
  });
  if (Counter == Body.Inductions.end())
    return std::nullopt;
  RegisterSet Limits = Test->DataReads & RegisterSet::general();
  Limits.erase(Counter->Reg);
  if (any_of(Body.Instructions, [&](const Instruction &Each) {
        return Each.Writes.intersects(Limits);
      }))
    return std::nullopt;

  Expander Values(Binary, Graph);
  std::optional<Sum> Agreed;
  for (Edge Entry : Of.Entries) {
    Sum Distance;
    for (Register Limit : Limits)
      Values.add(Distance, Values.endOf(Entry.From), Limit, 1);
    Values.add(Distance, Values.endOf(Entry.From), Counter->Reg, -1);
    if (Agreed && !areEqual(*Agreed, Distance))
      return std::nullopt;
    Agreed = std::move(Distance);
  }
  return boundOf(*Agreed, AbsoluteValue(*Counter->Step));
}

} // namespace loopsmith
