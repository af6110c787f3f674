// Two backward slices sort the scalar integer instructions: one from the tests
// that can leave the loop, one from the addresses. What is in neither is work.

#include "postlink/variants/Purpose.h"

#include <map>

using namespace llvm;

namespace loopsmith {
namespace {

class Sorter {
public:
  Sorter(const ControlFlow &Graph, const Loop &Of, const LoopBody &Body)
      : Graph(Graph), Of(Of), Body(Body), Code(Body.Instructions),
        Result(Code.size()), Slots(Code.size(), NoRegister) {}

  std::vector<Usage> run() {
    attachStreams();
    std::vector<bool> Ends = findLoopJumps();
    std::vector<bool> Counts = slice([&](unsigned Position) {
      return Ends[Position] ? Code[Position].DataReads : RegisterSet();
    });
    std::vector<bool> Addresses = slice([&](unsigned Position) {
      RegisterSet Parts;
      for (const MemoryOperand &Memory : Code[Position].Memory) {
        Parts.insert(Memory.Base);
        Parts.insert(Memory.Index);
      }
      return Parts;
    });
    for (const auto &[Position, Use] : enumerate(Result)) {
      Use.Why = purposeOf(Position, Ends[Position] || Counts[Position],
                          Addresses[Position]);
      Use.ElementBits = Code[Position].ElementBits;
      Use.Lanes = Code[Position].Lanes;
      Use.AccessBits = Code[Position].stores() ? Code[Position].ToBits
                                               : Code[Position].FromBits;
      if (!Use.AccessBits)
        Use.AccessBits = Use.ElementBits;
    }
    for (unsigned Position = 0; Position < Code.size(); ++Position)
      if (Result[Position].isPackable() && Code[Position].isPacked() &&
          isUntyped(Code[Position]))
        inferShape(Position);
    demoteLoneBitwise();
    return std::move(Result);
  }

private:
  /// Fixed places get spare register numbers, so slices pass through spills.
  void attachStreams() {
    std::map<std::pair<const Stream *, int64_t>, Register> Known;
    for (const Stream &Walk : Body.Streams) {
      int64_t Lowest =
          min_element(Walk.Accesses, [](const Access &A, const Access &B) {
            return A.Offset < B.Offset;
          })->Offset;
      for (const Access &Each : Walk.Accesses) {
        unsigned Bytes = Code[Each.Position].Memory[Each.Operand].Bytes;
        Result[Each.Position].IsMisaligned =
            Walk.Kind == Stride::Unit && Bytes >= 16 &&
            (uint64_t(Each.Offset) - Lowest) % Bytes;
        Result[Each.Position].Walks = &Walk;
        Result[Each.Position].Offset = Each.Offset;
        if (Walk.Kind != Stride::Zero)
          continue;
        Register Next = std::min<size_t>(FirstForwarded + Known.size(), 255);
        Slots[Each.Position] =
            Known.try_emplace({&Walk, Each.Offset}, Next).first->second;
      }
    }
  }

  std::vector<bool> findLoopJumps() const {
    std::vector<bool> Ends(Code.size());
    for (const BodyBlock &Part : Body.Blocks) {
      if (Part.Begin == Part.End || Code[Part.End - 1].isCall() ||
          Code[Part.End - 1].Op != Operation::Branch)
        continue;
      bool Exits =
          any_of(Of.Exits, [&](Edge E) { return E.From == Part.Block; });
      Ends[Part.End - 1] = Exits || Graph.Blocks[Part.Block].Leaves ||
                           (Part.IsLatch && Part.Next.empty());
    }
    return Ends;
  }

  /// The instructions that the registers named by \p Seeds are computed by.
  std::vector<bool> slice(function_ref<RegisterSet(unsigned)> Seeds) const {
    std::vector<bool> Needed(Code.size());
    std::vector<RegisterSet> AtStart(Body.Blocks.size());
    for (bool Changed = !AtStart.empty(); Changed;) {
      RegisterSet AtHeader = AtStart.front();
      for (size_t Index = AtStart.size(); Index--;) {
        const BodyBlock &Part = Body.Blocks[Index];
        RegisterSet Live = Part.IsLatch ? AtHeader : RegisterSet();
        for (unsigned Next : Part.Next)
          Live |= AtStart[Next];
        for (unsigned Position = Part.End; Position-- > Part.Begin;) {
          const Instruction &Each = Code[Position];
          RegisterSet Writes = Each.Writes, Reads = Each.DataReads;
          if (Slots[Position] != NoRegister && Each.stores())
            Writes.insert(Slots[Position]);
          if (Slots[Position] != NoRegister && Each.loads())
            Reads.insert(Slots[Position]);
          if (Live.intersects(Writes)) {
            Needed[Position] = true;
            Live = (Live - Writes) | Reads;
          }
          Live |= Seeds(Position);
        }
        AtStart[Index] = Live;
      }
      Changed = AtStart.front() != AtHeader;
    }
    return Needed;
  }

  bool stepsInduction(const Instruction &Each) const {
    return any_of(Body.Inductions, [&](const Induction &Counter) {
      return Counter.Update == Each.Address;
    });
  }

  Purpose purposeOf(unsigned Position, bool Counts, bool Addresses) const {
    const Instruction &Each = Code[Position];
    const Stream *Walk = Result[Position].Walks;
    bool Moves = Walk && Walk->Kind != Stride::Zero;
    if (Each.isCall() || Each.Op == Operation::System ||
        Each.Op == Operation::Prefetch)
      return Purpose::Other;
    if (Each.Op == Operation::Branch)
      return Counts ? Purpose::Control : Purpose::Branch;
    if (Moves)
      return Purpose::Work;
    bool IsInteger =
        !(Each.Reads | Each.Writes).intersects(RegisterSet::vectors()) &&
        !Each.IsFloat;
    if (IsInteger && (Counts || stepsInduction(Each)))
      return Purpose::Control;
    if (IsInteger && Addresses)
      return Purpose::Address;
    if (Each.Op == Operation::Move && Walk)
      return Purpose::Spill;
    if (Each.Op == Operation::Move || Each.Op == Operation::Shuffle ||
        Each.Op == Operation::Nop || Each.IsZeroIdiom ||
        (IsInteger && !isScalarInteger(Each)))
      return Purpose::Glue;
    return Purpose::Work;
  }

  static bool isUntyped(const Instruction &Each) {
    return Each.Op == Operation::Move || Each.Op == Operation::Logic ||
           Each.Op == Operation::Select || Each.Op == Operation::Shuffle;
  }

  struct Shape {
    unsigned ElementBits;
    bool IsPacked;
  };

  /// The narrowest elements that arithmetic takes the result for.
  std::optional<Shape> shapeOfUsers(unsigned Position) const {
    std::optional<Shape> Found;
    RegisterSet Holders = Code[Position].Writes & RegisterSet::vectors();
    for (const Instruction &Later :
         Code.drop_front(Position + 1).take_front(Window)) {
      bool Uses = Later.DataReads.intersects(Holders);
      unsigned Bits = Later.FromBits ? Later.FromBits : Later.ElementBits;
      if (Uses && !isUntyped(Later) && Bits &&
          (!Found || Bits < Found->ElementBits))
        Found = {Bits, Later.isPacked()};
      Holders = Holders - Later.Writes;
      if (Uses && isUntyped(Later))
        Holders |= Later.Writes & RegisterSet::vectors();
    }
    return Found;
  }

  /// The elements that the nearest arithmetic before it makes.
  std::optional<Shape> shapeOfMaker(unsigned Position) const {
    RegisterSet Holders = Code[Position].DataReads & RegisterSet::vectors();
    for (const Instruction &Earlier :
         reverse(Code.take_front(Position).take_back(Window))) {
      if (!Earlier.Writes.intersects(Holders))
        continue;
      if (!isUntyped(Earlier) ||
          (!Earlier.isPacked() && Earlier.Op == Operation::Move))
        return Shape{Earlier.ToBits ? Earlier.ToBits : Earlier.ElementBits,
                     Earlier.isPacked()};
      Holders = (Holders - Earlier.Writes) |
                (Earlier.DataReads & RegisterSet::vectors());
    }
    return std::nullopt;
  }

  void inferShape(unsigned Position) {
    const Instruction &Each = Code[Position];
    std::optional<Shape> Found = shapeOfUsers(Position);
    if (!Found)
      Found = shapeOfMaker(Position);
    if (!Found || !Found->ElementBits ||
        (!Each.Memory.empty() && Each.Memory.front().isGather()))
      return;
    // As the `andpd` that takes the absolute value of one double.
    bool IsScalar = !Found->IsPacked && Each.Op != Operation::Move;
    Usage &Use = Result[Position];
    Use.AccessBits = Use.ElementBits = Found->ElementBits;
    Use.Lanes = IsScalar ? 1 : std::max(Each.bits() / Found->ElementBits, 1U);
  }

  /// Bitwise and select instructions have no scalar form, so they alone do not
  /// make a vector loop.
  void demoteLoneBitwise() {
    unsigned ScalarBits = 0;
    for (const auto &[Each, Use] : zip(Code, Result)) {
      bool Moves = Use.Walks && Use.Walks->Kind != Stride::Zero;
      if (!Use.isPackable() || (isUntyped(Each) && !Moves))
        continue;
      if (Use.Lanes > 1)
        return;
      if (!isScalarInteger(Each))
        ScalarBits = Use.ElementBits;
    }
    for (Usage &Use : Result)
      if (ScalarBits && Use.isPackable() && Use.Lanes > 1) {
        Use.Lanes = 1;
        Use.ElementBits = ScalarBits;
      }
  }

  static constexpr unsigned Window = 48;
  const ControlFlow &Graph;
  const Loop &Of;
  const LoopBody &Body;
  ArrayRef<Instruction> Code;
  std::vector<Usage> Result;
  std::vector<Register> Slots;
};

} // namespace

std::vector<Usage> findUsage(const ControlFlow &Graph, const Loop &Of,
                             const LoopBody &Body) {
  return Sorter(Graph, Of, Body).run();
}

} // namespace loopsmith
