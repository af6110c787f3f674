#include "postlink/variants/AccessEditor.h"

#include "postlink/runtime/ProbeFormat.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace loopsmith {

using namespace x86;
using probe::Scratch;

constexpr unsigned LineBytes = 64;

AccessEditor::AccessEditor(const LoopSlices &Loop, const Slice &Kept,
                           RegisterSet Busy)
    : Loop(Loop), Kept(Kept), Lines(Loop.Body.Instructions.size()) {
  bool IsWide = false;
  unsigned Loads = 0, Stores = 0;
  for (unsigned Position : Loop.Positions) {
    const Instruction &Code = Loop.Body.Instructions[Position];
    if ((Code.Reads | Code.Writes).intersects(RegisterSet::vectors())) {
      IsAvx |= formOf(Code).IsAvx;
      VectorBytes = std::max(VectorBytes, Code.bits() / 8);
    }
    IsWide |= StringRef(Code.Extension) == "AVX-512";
    if (Code.stores() || Code.loads())
      Lines[Position] = (Code.stores() ? Stores : Loads)++ * LineBytes %
                        sizeof Scratch::Loaded;
  }
  Busy.insert(Rsp);
  if (RegisterSet Free = RegisterSet::range(0, GeneralCount) - Busy;
      !Free.empty())
    SpareGeneral = *Free;
  if (RegisterSet Free =
          RegisterSet::range(FirstVector, FirstVector + (IsWide ? 32 : 16)) -
          Busy;
      !Free.empty())
    SpareVector = *Free;
}

void AccessEditor::add(std::optional<Instruction> Code) {
  if (Code)
    Made.push_back(std::move(*Code));
  HasFailed |= !Code;
}

void AccessEditor::addOnScratch(std::optional<Instruction> Code,
                                uint32_t Offset) {
  add(Code ? withThreadOperand(*Code, Offset) : std::nullopt);
}

/// A plain load or store. Mixing SSE and AVX would be slow.
std::optional<Instruction> AccessEditor::move(Register Name, Operand Place,
                                              bool Stores) const {
  unsigned Bytes = Place.mem.size;
  ZydisMnemonic Move = ZYDIS_MNEMONIC_MOV;
  if (isVector(Name) && Bytes == 4)
    Move = IsAvx ? ZYDIS_MNEMONIC_VMOVSS : ZYDIS_MNEMONIC_MOVSS;
  else if (isVector(Name) && Bytes == 8)
    Move = IsAvx ? ZYDIS_MNEMONIC_VMOVSD : ZYDIS_MNEMONIC_MOVSD;
  else if (isVector(Name))
    Move = IsAvx ? ZYDIS_MNEMONIC_VMOVUPS : ZYDIS_MNEMONIC_MOVUPS;
  else if (Bytes < 4 && !Stores)
    return encode(ZYDIS_MNEMONIC_MOVZX, {reg(Name, 4), Place});
  return Stores ? encode(Move, {Place, reg(Name, Bytes)})
                : encode(Move, {reg(Name, Bytes), Place});
}

void AccessEditor::prepare() {
  if (SpareVector != NoRegister)
    addOnScratch(move(SpareVector, mem(Rax, 0, VectorBytes), false),
                 offsetof(Scratch, Loaded));
}

void AccessEditor::keep(unsigned Position) {
  const Instruction &Code = Loop.Body.Instructions[Position];
  if (std::optional<unsigned> Index = Loop.SlotOf[Position])
    addOnScratch(Code, offsetof(Scratch, Slots) + Loop.Slots[*Index].Offset +
                           Loop.Addresses[Position]->Offset -
                           Loop.Slots[*Index].Begin);
  else
    add(Code.stores() ? std::nullopt : std::optional(Code));
}

bool AccessEditor::mayChangeFlags(unsigned Position) const {
  return !Kept.LiveAfter[Position].intersects(RegisterSet::flags());
}

/// The loop is about to store to these very bytes, so no other thread may.
void AccessEditor::storeBack(unsigned Position) {
  const Instruction &Code = Loop.Body.Instructions[Position];
  unsigned Bytes = bit_floor(Code.Memory[0].Bytes);
  bool IsVector =
      !isScalarInteger(Code) && Bytes >= 4 && SpareVector != NoRegister;
  Register Spare = IsVector ? SpareVector : SpareGeneral;
  Operand Place = memoryOf(Code, IsVector ? Bytes : std::min(Bytes, 8U));
  if (Code.IsMasked || (Spare == NoRegister && !mayChangeFlags(Position))) {
    add(encode(ZYDIS_MNEMONIC_PREFETCHW, memoryOf(Code, 1)));
  } else if (Spare == NoRegister) {
    add(encode(ZYDIS_MNEMONIC_OR, {Place, imm(0)}));
  } else {
    add(move(Spare, Place, false));
    add(move(Spare, Place, true));
  }
}

/// The store whose value a load gets, in the same iteration or the next.
std::optional<unsigned>
AccessEditor::findFeedingStore(unsigned Position) const {
  const Usage &Load = Loop.Uses[Position];
  if (!Load.Walks)
    return std::nullopt;
  for (const Access &Each : reverse(Load.Walks->Accesses))
    if (Loop.Body.Instructions[Each.Position].stores() &&
        ((Each.Offset == Load.Offset && Each.Position < Position) ||
         Load.Walks->Step == Each.Offset - Load.Offset))
      return Each.Position;
  return std::nullopt;
}

/// It seems to be a place that every iteration writes, though that is not
/// certain. Storing back there would make a chain that the loop lacks.
bool AccessEditor::isRewritten(unsigned Position) const {
  const Stream *Walk = Loop.Uses[Position].Walks;
  return Walk && Walk->Kind == Stride::Zero &&
         (Loop.Body.Instructions[Position].stores() ||
          findFeedingStore(Position));
}

void AccessEditor::keepAddress(unsigned Position) {
  if (!Loop.SlotOf[Position] && isRewritten(Position))
    moveToCache(Position);
  else if (!Loop.SlotOf[Position] && Loop.Body.Instructions[Position].stores())
    storeBack(Position);
  else
    keep(Position);
}

void AccessEditor::keepAccessOnly(unsigned Position) {
  const Instruction &Code = Loop.Body.Instructions[Position];
  unsigned Bytes = Code.Memory[0].Bytes;
  Register Spare = Bytes > 8 || (Bytes >= 4 && !isScalarInteger(Code))
                       ? SpareVector
                       : SpareGeneral;
  keepAddress(Position);
  if (!HasFailed && Code.Op != Operation::Move && !Code.stores() &&
      !Code.IsMasked && Spare != NoRegister && isPowerOf2_32(Bytes)) {
    Instruction Whole = Made.back();
    Made.pop_back();
    std::optional<Instruction> Load =
        move(Spare, memoryOf(Whole, Bytes), false);
    if (Whole.Memory[0].ThreadLocal)
      addOnScratch(Load, Whole.Memory[0].Offset);
    else
      add(Load);
  }
}

/// A load and a store share a line only if the loop passes a value that way.
void AccessEditor::moveToCache(unsigned Position) {
  const Instruction &Code = Loop.Body.Instructions[Position];
  const MemoryOperand &Memory = Code.Memory[0];
  bool IsConstant = Loop.Addresses[Position] &&
                    !Loop.Addresses[Position]->Step &&
                    !Loop.Body.Writes.contains(Memory.Base) &&
                    !Loop.Body.Writes.contains(Memory.Index);
  if (Loop.SlotOf[Position] || IsConstant)
    return keep(Position);
  uint32_t Loaded = offsetof(Scratch, Loaded) + Lines[Position],
           Stored = offsetof(Scratch, Stored) + Lines[Position];
  if (Memory.isGather()) {
    bool IsNeeded = Kept.LiveAfter[Position].contains(Memory.Index);
    if (IsNeeded && SpareVector == NoRegister)
      return add(std::nullopt);
    Operand Index = reg(IsNeeded ? SpareVector : Memory.Index);
    add(encode(ZYDIS_MNEMONIC_VXORPS, {Index, Index, Index}));
    if (IsNeeded)
      return addOnScratch(withVectorIndex(Code, SpareVector),
                          Memory.Stores ? Stored : Loaded);
  }
  if (Memory.Loads && Memory.Stores && !isRewritten(Position)) {
    Operand Place = mem(Rax, 0, Memory.Bytes);
    if (mayChangeFlags(Position))
      addOnScratch(encode(ZYDIS_MNEMONIC_CMP, {Place, imm(0)}), Loaded);
    addOnScratch(encode(ZYDIS_MNEMONIC_MOV, {Place, imm(0)}), Stored);
  } else if (Memory.Stores) {
    addOnScratch(Code, Stored);
  } else if (std::optional<unsigned> Store = findFeedingStore(Position)) {
    addOnScratch(Code, offsetof(Scratch, Stored) + Lines[*Store]);
  } else {
    addOnScratch(Code, Loaded);
  }
}

/// Deleting a load would chain its register's users across iterations.
void AccessEditor::dropAccess(unsigned Position) {
  const Instruction &Code = Loop.Body.Instructions[Position];
  if (isFloatArithmetic(Code) && !Code.stores()) {
    std::optional<Instruction> OnRegister =
        SpareVector == NoRegister ? std::nullopt
                                  : withVectorOperand(Code, SpareVector);
    return OnRegister ? add(OnRegister) : moveToCache(Position);
  }
  RegisterSet Targets = Code.Writes & RegisterSet::vectors();
  if (!Code.Memory.empty() && !Code.Memory[0].isGather())
    Targets = Targets - Code.Reads;
  unsigned Bytes = std::clamp(bit_floor(Code.bits() / 8), 16U, VectorBytes);
  for (Register Target : Targets)
    if (SpareVector == NoRegister)
      addOnScratch(move(Target, mem(Rax, 0, Bytes), false),
                   offsetof(Scratch, Loaded));
    else
      add(encode(IsAvx ? ZYDIS_MNEMONIC_VMOVAPS : ZYDIS_MNEMONIC_MOVAPS,
                 {reg(Target, Bytes), reg(SpareVector, Bytes)}));
}

void AccessEditor::prefetch(unsigned Position, int64_t Distance) {
  add(encode(ZYDIS_MNEMONIC_PREFETCHT0,
             memoryOf(Loop.Body.Instructions[Position], 1, Distance)));
}

} // namespace loopsmith
