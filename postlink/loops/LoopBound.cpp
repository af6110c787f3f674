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

class Expander {
public:
  Expander(const Image &Binary, const ControlFlow &Graph)
      : Set(Isa::get(Binary.architecture())), Code(Binary, Graph) {}

  Place endOf(unsigned Block) { return Code.endOf(Block); }

  void add(Sum &Into, Place Before, Register Reg, uint64_t Scale) {
    if (Reg == NoRegister)
      return;
    Definitions::Reaching Found = Code.find(Before, Reg);
    const Instruction *Writer =
        Found.Places.empty() ? nullptr : &Code.at(Found.Places[0]);
    Term Leaf;
    if (!Writer) {
      Leaf.Kind = LoopBound::Plain;
    } else if (Found.Complete && Found.Places.size() == 1 && Budget) {
      --Budget;
      const IntegerEffect *Effect = effectOn(*Writer, Reg);
      if (Effect && Effect->Times == NoRegister && !Writer->loads()) {
        add(Into, Found.Places[0], Effect->A, Scale * Effect->ScaleA);
        add(Into, Found.Places[0], Effect->B, Scale * Effect->ScaleB);
        return;
      }
      if (onlyTruncates(*Writer))
        return add(Into, Found.Places[0], *Writer->DataReads, Scale);
      Leaf = classify(Found.Places[0]);
    }
    auto Entry =
        Into.try_emplace({Writer ? Writer->Address : 0, Reg}, Leaf).first;
    Entry->second.Coefficient += Scale;
    if (!Entry->second.Coefficient)
      Into.erase(Entry);
  }

private:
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
  unsigned Budget = 40;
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
  if (!Test || Test->loads() || Of.Entries.size() != 1)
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
  Place Entry = Values.endOf(Of.Entries.front().From);
  Sum Distance;
  for (Register Limit : Limits)
    Values.add(Distance, Entry, Limit, 1);
  Values.add(Distance, Entry, Counter->Reg, -1);
  return boundOf(Distance, AbsoluteValue(*Counter->Step));
}

} // namespace loopsmith
