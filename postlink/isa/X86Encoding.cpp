// The layout of an instruction is in Intel's manual, volume 2, chapter 2.

#include "postlink/isa/X86Encoding.h"

#include "llvm/Support/Endian.h"

namespace loopsmith::x86 {
namespace {

struct Inspected {
  explicit Inspected(const Instruction &Decoded) {
    ZydisDecoder Decoder;
    ZydisDecoderInit(&Decoder, ZYDIS_MACHINE_MODE_LONG_64,
                     ZYDIS_STACK_WIDTH_64);
    ZydisDecoderDecodeFull(&Decoder, Decoded.Encoding.data(), Decoded.Length,
                           &Raw, Operands);
  }

  ZydisDecodedInstruction Raw = {};
  ZydisDecodedOperand Operands[ZYDIS_MAX_OPERAND_COUNT] = {};
};

} // namespace

static ZydisRegister nameOf(Register Name, unsigned Bytes) {
  if (Name == NoRegister)
    return ZYDIS_REGISTER_NONE;
  if (isVector(Name))
    return ZydisRegister(Name - FirstVector +
                         (Bytes > 32   ? ZYDIS_REGISTER_ZMM0
                          : Bytes > 16 ? ZYDIS_REGISTER_YMM0
                                       : ZYDIS_REGISTER_XMM0));
  if (Bytes == 1)
    return ZydisRegister(Name < Rsp ? ZYDIS_REGISTER_AL + Name
                                    : ZYDIS_REGISTER_SPL + Name - Rsp);
  return ZydisRegister(Name + (Bytes == 2   ? ZYDIS_REGISTER_AX
                               : Bytes == 4 ? ZYDIS_REGISTER_EAX
                                            : ZYDIS_REGISTER_RAX));
}

Operand reg(Register Name, unsigned Bytes) {
  Operand New = {ZYDIS_OPERAND_TYPE_REGISTER, {}, {}, {}, {}};
  New.reg.value = nameOf(Name, Bytes);
  return New;
}

Operand imm(int64_t Value) {
  Operand New = {ZYDIS_OPERAND_TYPE_IMMEDIATE, {}, {}, {}, {}};
  New.imm.s = Value;
  return New;
}

Operand mem(const MemoryOperand &Place, bool IsRelative) {
  Operand New = {ZYDIS_OPERAND_TYPE_MEMORY, {}, {}, {}, {}};
  New.mem.base = IsRelative ? ZYDIS_REGISTER_RIP : nameOf(Place.Base, 8);
  New.mem.index = nameOf(Place.Index, 8);
  New.mem.scale = Place.Index == NoRegister ? 0 : Place.Scale;
  New.mem.displacement = Place.Offset;
  New.mem.size = Place.Bytes;
  return New;
}

Operand mem(Register Base, int64_t Offset, unsigned Bytes) {
  MemoryOperand Place;
  Place.Base = Base;
  Place.Offset = Offset;
  Place.Bytes = Bytes;
  return mem(Place);
}

Operand memoryOf(const Instruction &Access, unsigned Bytes, int64_t Shift) {
  MemoryOperand Place = Access.Memory.front();
  Place.Offset += Shift;
  Place.Bytes = Bytes;
  return mem(Place, Access.RelativeSize);
}

/// An instruction that uses rip is given the address at which its distance is
/// zero.
static std::optional<Instruction> assemble(ZydisEncoderRequest Request) {
  uint64_t End = 0;
  for (Operand &Each : Request.operands)
    if (Each.mem.base == ZYDIS_REGISTER_RIP)
      End = std::exchange(Each.mem.displacement, 0);
  uint8_t Bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
  ZyanUSize Length = sizeof Bytes;
  if (!ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&Request, Bytes, &Length)))
    return std::nullopt;
  return x86Isa().decode({Bytes, Length}, End ? End - Length : 0);
}

std::optional<Instruction> encode(ZydisMnemonic Name,
                                  ArrayRef<Operand> Operands) {
  ZydisEncoderRequest Request = {};
  Request.machine_mode = ZYDIS_MACHINE_MODE_LONG_64;
  Request.mnemonic = Name;
  Request.operand_count = Operands.size();
  llvm::copy(Operands, Request.operands);
  std::optional<Instruction> Plain = assemble(Request);
  if (Plain || Operands.empty())
    return Plain;
  // Zydis wants the mask of an EVEX form named, even if there is none.
  Request.operands[1] = reg(Rax);
  Request.operands[1].reg.value = ZYDIS_REGISTER_K0;
  llvm::copy(Operands.drop_front(), Request.operands + 2);
  ++Request.operand_count;
  return assemble(Request);
}

static Form formOf(const ZydisDecodedInstruction &Raw) {
  return {Raw.mnemonic, Raw.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY,
          Raw.attributes & ZYDIS_ATTRIB_HAS_MODRM && Raw.raw.modrm.mod != 3 &&
              Raw.address_width == 64,
          Raw.raw.disp.offset};
}

Form formOf(const Instruction &Decoded) {
  return formOf(Inspected(Decoded).Raw);
}

/// The prefix holds the highest bit of the index register's number.
static void clearIndex(const ZydisDecodedInstruction &Raw, uint8_t *Bytes) {
  constexpr uint8_t RexX = 0x02, InvertedX = 0x40;
  if (Raw.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
    Bytes[Raw.raw.evex.offset + 1] |= InvertedX;
  else if (Raw.encoding == ZYDIS_INSTRUCTION_ENCODING_XOP)
    Bytes[Raw.raw.xop.offset + 1] |= InvertedX;
  else if (Raw.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX &&
           Raw.raw.vex.size == 3)
    Bytes[Raw.raw.vex.offset + 1] |= InvertedX;
  else if (Raw.attributes & ZYDIS_ATTRIB_HAS_REX)
    Bytes[Raw.raw.rex.offset] &= ~RexX;
}

std::optional<Instruction> withThreadOperand(const Instruction &Decoded,
                                             int32_t Offset) {
  constexpr uint8_t GsPrefix = 0x65, HasSib = 4, NoIndex = 4, NoBase = 5;
  ZydisDecodedInstruction Raw = Inspected(Decoded).Raw;
  if (!formOf(Raw).HasPlainAddress || Decoded.Memory.size() != 1)
    return std::nullopt;
  unsigned ModRm = Raw.raw.modrm.offset;
  llvm::SmallVector<uint8_t, 24> Bytes(Decoded.bytes().take_front(ModRm));
  bool IsGather = Decoded.Memory.front().isGather();
  if (!IsGather)
    clearIndex(Raw, Bytes.data());
  Bytes.insert(Bytes.begin(), GsPrefix);
  Bytes.push_back(Raw.raw.modrm.reg << 3 | HasSib);
  Bytes.push_back((IsGather ? Raw.raw.sib.index : NoIndex) << 3 | NoBase);
  Bytes.resize(Bytes.size() + sizeof Offset);
  llvm::support::endian::write32le(Bytes.end() - sizeof Offset, Offset);
  llvm::append_range(Bytes, Decoded.bytes().drop_front(
                                ModRm + 1 +
                                bool(Raw.attributes & ZYDIS_ATTRIB_HAS_SIB) +
                                Raw.raw.disp.size / 8));
  return x86Isa().decode(Bytes, Decoded.Address);
}

static std::optional<Instruction>
editMemory(const Inspected &Old,
           llvm::function_ref<void(ZydisEncoderRequest &, Operand &)> Edit) {
  ZydisEncoderRequest Request = {};
  if (!ZYAN_SUCCESS(ZydisEncoderDecodedInstructionToEncoderRequest(
          &Old.Raw, Old.Operands, Old.Raw.operand_count_visible, &Request)))
    return std::nullopt;
  for (Operand &Each : Request.operands)
    if (Each.type == ZYDIS_OPERAND_TYPE_MEMORY)
      Edit(Request, Each);
  return assemble(Request);
}

std::optional<Instruction> withVectorOperand(const Instruction &Decoded,
                                             Register Source) {
  Inspected Old(Decoded);
  bool Broadcasts = Old.Raw.avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID;
  return editMemory(Old, [&](ZydisEncoderRequest &Request, Operand &Place) {
    Request.evex.broadcast = ZYDIS_BROADCAST_MODE_INVALID;
    Place = reg(Source,
                Broadcasts ? Old.Raw.avx.vector_length / 8 : Place.mem.size);
  });
}

std::optional<Instruction> withVectorIndex(const Instruction &Decoded,
                                           Register Index) {
  return editMemory(Inspected(Decoded), [&](auto &, Operand &Place) {
    unsigned Bits =
        ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, Place.mem.index);
    Place.mem.index = reg(Index, Bits / 8).reg.value;
  });
}

std::optional<Instruction> withShiftedOperand(const Instruction &Decoded,
                                              int64_t Shift) {
  return editMemory(Inspected(Decoded), [&](auto &, Operand &Place) {
    Place.mem.displacement += Shift;
  });
}

std::optional<Instruction> withoutDivide(const Instruction &Decoded) {
  constexpr uint8_t Move = 0x10, Root = 0x51, Divide = 0x5e, Maximum = 0x5f;
  ZydisDecodedInstruction Raw = Inspected(Decoded).Raw;
  if (Raw.opcode != Root && Raw.opcode != Divide)
    return std::nullopt;
  auto Bytes = Decoded.Encoding;
  Bytes[Raw.raw.modrm.offset - 1] =
      Raw.opcode == Root && Decoded.isPacked() ? Move : Maximum;
  return x86Isa().decode({Bytes.data(), Decoded.Length}, Decoded.Address);
}

} // namespace loopsmith::x86
