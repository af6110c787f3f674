#include "postlink/isa/X86.h"

#include "postlink/isa/X86Encoding.h"

using namespace llvm;

namespace loopsmith {

using x86::Rbp;
using x86::Rsp;

static Register canonical(ZydisRegister Name) {
  static const auto Table = [] {
    std::array<Register, ZYDIS_REGISTER_MAX_VALUE + 1> Registers{};
    for (unsigned Index = 0; Index < Registers.size(); ++Index) {
      auto Narrow = ZydisRegister(Index);
      ZydisRegister Wide =
          ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, Narrow);
      ZydisRegisterClass Class = ZydisRegisterGetClass(Narrow);
      Register &Result = Registers[Index] = NoRegister;
      if (ZydisRegisterGetClass(Wide) == ZYDIS_REGCLASS_GPR64)
        Result = FirstGeneral + ZydisRegisterGetId(Wide);
      else if (ZydisRegisterGetClass(Wide) == ZYDIS_REGCLASS_ZMM)
        Result = FirstVector + ZydisRegisterGetId(Wide);
      else if (Class == ZYDIS_REGCLASS_MASK)
        Result = FirstMask + ZydisRegisterGetId(Narrow);
      else if (Class == ZYDIS_REGCLASS_X87 || Class == ZYDIS_REGCLASS_MMX)
        Result = LegacyFloat;
    }
    return Registers;
  }();
  return Table[Name];
}

static RegisterSet flagsOf(ZydisAccessedFlagsMask Mask) {
  static const std::pair<unsigned, Register> Flags[] = {
      {ZYDIS_CPUFLAG_CF, CarryFlag},  {ZYDIS_CPUFLAG_PF, ParityFlag},
      {ZYDIS_CPUFLAG_AF, AdjustFlag}, {ZYDIS_CPUFLAG_ZF, ZeroFlag},
      {ZYDIS_CPUFLAG_SF, SignFlag},   {ZYDIS_CPUFLAG_OF, OverflowFlag}};
  RegisterSet Set;
  for (auto [Bit, Flag] : Flags)
    if (Mask & Bit)
      Set.insert(Flag);
  return Set;
}

/// By the System V ABI: all but rbx, rsp, rbp and r12 to r15.
static RegisterSet callerSaved() {
  static const RegisterSet Set =
      RegisterSet::range(0, 3) | RegisterSet::range(6, 12) |
      RegisterSet::range(FirstVector, FirstMask + 8) | RegisterSet::flags();
  return Set;
}

static bool isRipRelative(const ZydisDecodedInstruction &Raw) {
  return Raw.attributes & ZYDIS_ATTRIB_HAS_MODRM && Raw.raw.modrm.mod == 0 &&
         Raw.raw.modrm.rm == 5 && Raw.raw.disp.size == 32;
}

static Step stepOf(const ZydisDecodedInstruction &Raw, uint64_t Address) {
  Step Result;
  Result.Address = Address;
  Result.Length = Raw.length;
  bool IsDirect = Raw.raw.imm[0].is_relative;
  switch (Raw.mnemonic) {
  case ZYDIS_MNEMONIC_JMP:
    Result.Control = IsDirect ? Flow::Jump : Flow::IndirectJump;
    break;
  case ZYDIS_MNEMONIC_CALL:
    Result.Control = IsDirect ? Flow::Call : Flow::IndirectCall;
    break;
  case ZYDIS_MNEMONIC_RET:
  case ZYDIS_MNEMONIC_IRETQ:
  case ZYDIS_MNEMONIC_SYSRET:
    Result.Control = Flow::Return;
    return Result;
  case ZYDIS_MNEMONIC_INT3:
    Result.IsPadding = true;
    [[fallthrough]];
  case ZYDIS_MNEMONIC_HLT:
  case ZYDIS_MNEMONIC_UD0:
  case ZYDIS_MNEMONIC_UD1:
  case ZYDIS_MNEMONIC_UD2:
    Result.Control = Flow::Trap;
    return Result;
  case ZYDIS_MNEMONIC_NOP:
    Result.IsPadding = true;
    return Result;
  default:
    if (!IsDirect)
      return Result;
    Result.Control = Flow::ConditionalJump;
  }
  if (IsDirect)
    Result.Target = Result.end() + Raw.raw.imm[0].value.s;
  else if (isRipRelative(Raw))
    Result.Target = Result.end() + Raw.raw.disp.value;
  return Result;
}

namespace {

/// Fills an Instruction from what Zydis decoded.
class Translator {
public:
  Translator(const ZydisDecodedInstruction &Raw,
             const ZydisDecodedOperand *Operands, Instruction &Out)
      : Raw(Raw), Operands(Operands, Raw.operand_count),
        Visible(Operands, Raw.operand_count_visible), Out(Out) {}

  void run() {
    Out.Op = x86Operation(Raw);
    if (Raw.raw.imm[0].is_relative) {
      Out.RelativeOffset = Raw.raw.imm[0].offset;
      Out.RelativeSize = Raw.raw.imm[0].size / 8;
    } else if (isRipRelative(Raw)) {
      Out.RelativeOffset = Raw.raw.disp.offset;
      Out.RelativeSize = 4;
    }
    if (Out.Op == Operation::Nop)
      return;
    Out.IsMasked = Raw.avx.mask.mode > ZYDIS_MASK_MODE_DISABLED;
    for (const ZydisDecodedOperand &Operand : Operands)
      readOperand(Operand);
    findZeroIdiom();
    readFlags();
    if (Out.isCall() || Raw.mnemonic == ZYDIS_MNEMONIC_SYSCALL)
      Out.Writes = callerSaved();
    Out.Reads |= Out.DataReads;
    findShape();
    findExtension();
    findEffects();
  }

private:
  bool is(std::initializer_list<ZydisMnemonic> Mnemonics) const {
    return is_contained(Mnemonics, Raw.mnemonic);
  }

  static Register registerOf(const ZydisDecodedOperand &Operand) {
    return Operand.type == ZYDIS_OPERAND_TYPE_REGISTER
               ? canonical(Operand.reg.value)
               : Register(NoRegister);
  }

  /// The rest of the register keeps its value.
  bool merges(const ZydisDecodedOperand &Operand) const {
    if (isGeneral(registerOf(Operand)))
      return Operand.size < 32;
    return isVector(registerOf(Operand)) && Operand.size < 128 &&
           Raw.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
           !is({ZYDIS_MNEMONIC_MOVD, ZYDIS_MNEMONIC_MOVQ}) &&
           !(is({ZYDIS_MNEMONIC_MOVSD, ZYDIS_MNEMONIC_MOVSS}) &&
             Raw.raw.modrm.mod != 3);
  }

  MemoryOperand addressOf(const ZydisDecodedOperand &Operand) const {
    MemoryOperand Memory;
    Memory.Base = canonical(Operand.mem.base);
    Memory.Index = canonical(Operand.mem.index);
    Memory.Scale = std::max<uint8_t>(Operand.mem.scale, 1);
    Memory.Offset = Operand.mem.disp.value;
    if (Operand.mem.base == ZYDIS_REGISTER_RIP)
      Memory.Offset += Out.end();
    Memory.ThreadLocal = Operand.mem.segment == ZYDIS_REGISTER_FS ||
                         Operand.mem.segment == ZYDIS_REGISTER_GS;
    Memory.Bytes = Operand.size / 8;
    Memory.Loads = Operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    Memory.Stores = Operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    return Memory;
  }

  void readMemory(const ZydisDecodedOperand &Operand) {
    MemoryOperand Memory = addressOf(Operand);
    bool IsArithmetic = Operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN;
    RegisterSet &Into = IsArithmetic ? Out.DataReads : Out.Reads;
    Into.insert(Memory.Base);
    Into.insert(Memory.Index);
    bool IsHidden = Operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    if (IsArithmetic || (IsHidden && Out.Op == Operation::Branch))
      return;
    if (IsHidden && Raw.mnemonic == ZYDIS_MNEMONIC_PUSH)
      Memory.Offset = -Memory.Bytes;
    // A masked store leaves the other lanes alone without reading them.
    if (Out.Op == Operation::Prefetch ||
        (Memory.Stores && Raw.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY))
      Memory.Loads = false;
    Out.Memory.push_back(Memory);
  }

  void readOperand(const ZydisDecodedOperand &Operand) {
    if (Operand.type == ZYDIS_OPERAND_TYPE_MEMORY)
      return readMemory(Operand);
    if (Operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !Out.Immediate &&
        !Operand.imm.is_relative)
      Out.Immediate = Operand.imm.value.s;
    Register Reg = registerOf(Operand);
    if (Operand.encoding == ZYDIS_OPERAND_ENCODING_MASK && !Out.IsMasked)
      return;
    bool Writes = Operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    if (Writes)
      Out.Writes.insert(Reg);
    if (Operand.actions &
            (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE) ||
        (Writes && merges(Operand)))
      Out.DataReads.insert(Reg);
  }

  void findZeroIdiom() {
    if (Out.IsMasked || Visible.size() < 2 ||
        !is({ZYDIS_MNEMONIC_XOR, ZYDIS_MNEMONIC_SUB, ZYDIS_MNEMONIC_PXOR,
             ZYDIS_MNEMONIC_XORPS, ZYDIS_MNEMONIC_XORPD, ZYDIS_MNEMONIC_VPXOR,
             ZYDIS_MNEMONIC_VPXORD, ZYDIS_MNEMONIC_VPXORQ,
             ZYDIS_MNEMONIC_VXORPS, ZYDIS_MNEMONIC_VXORPD,
             ZYDIS_MNEMONIC_PCMPEQD, ZYDIS_MNEMONIC_VPCMPEQD,
             ZYDIS_MNEMONIC_KXNORB, ZYDIS_MNEMONIC_KXNORW}))
      return;
    const ZydisDecodedOperand &A = Visible.end()[-2], &B = Visible.back();
    if (registerOf(A) == NoRegister || registerOf(B) == NoRegister ||
        A.reg.value != B.reg.value || merges(A))
      return;
    Out.IsZeroIdiom = true;
    Out.DataReads = {};
  }

  void readFlags() {
    if (!Raw.cpu_flags)
      return;
    const ZydisAccessedFlags &Flags = *Raw.cpu_flags;
    RegisterSet Written =
        flagsOf(Flags.modified | Flags.set_0 | Flags.set_1 | Flags.undefined);
    Out.Writes |= Written;
    Out.DataReads |= flagsOf(Flags.tested);
    // A shift by zero and a repeat of zero times leave the flags alone. They
    // must stay live, but no data is computed from them.
    if ((Out.Op == Operation::Shift && !Out.Immediate) ||
        Raw.meta.category == ZYDIS_CATEGORY_STRINGOP)
      Out.Reads |= Written;
  }

  /// Scalar AVX instructions name whole registers for their other operands,
  /// so one operand of one element makes the instruction scalar.
  void findShape() {
    const ZydisDecodedOperand *Widest = nullptr, *Scalar = nullptr;
    bool UsesVectors = false;
    for (const ZydisDecodedOperand &Operand : Visible) {
      Register Reg = registerOf(Operand);
      bool IsMemory = Operand.type == ZYDIS_OPERAND_TYPE_MEMORY;
      if (!IsMemory && !isVector(Reg) && !isGeneral(Reg) && Reg != LegacyFloat)
        continue;
      UsesVectors |= isVector(Reg);
      Out.IsFloat |= Operand.element_type >= ZYDIS_ELEMENT_TYPE_FLOAT16 &&
                     Operand.element_type <= ZYDIS_ELEMENT_TYPE_FLOAT80;
      if (!Widest || Operand.size > Widest->size)
        Widest = &Operand;
      if (Operand.element_count <= 1 && Operand.size <= 64 &&
          (!Scalar || IsMemory))
        Scalar = &Operand;
    }
    if (!Widest)
      return;
    Out.IsFloat |= Raw.meta.isa_ext == ZYDIS_ISA_EXT_X87;
    bool Spreads = Raw.avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID ||
                   Out.Op == Operation::Shift ||
                   is({ZYDIS_MNEMONIC_MOVDDUP, ZYDIS_MNEMONIC_VMOVDDUP}) ||
                   (!Out.Memory.empty() && Out.Memory.front().isGather());
    if (!UsesVectors || (Scalar && !Spreads)) {
      Out.ElementBits = (Scalar ? Scalar : Widest)->size;
    } else if (StringRef(ZydisISASetGetString(Raw.meta.isa_set))
                   .ends_with("_SCALAR")) {
      // In AVX-512's encoding, as with xmm16 and up, all registers count as
      // whole.
      Out.ElementBits = std::clamp<unsigned>(Widest->element_size, 8, 64);
    } else if (Widest->size <= 64 && Out.Op == Operation::Move) {
      Out.ElementBits = Widest->size; // movlps and movhps mostly move a double.
    } else {
      // The bitwise instructions claim a single element.
      Out.ElementBits = std::clamp<unsigned>(Widest->element_size, 8, 64);
      Out.Lanes = std::max(Widest->size / Out.ElementBits, 1);
    }
    if (Out.Op == Operation::Convert && UsesVectors) {
      Out.ToBits = Visible.front().element_size;
      Out.FromBits = Visible.end()[Out.Immediate ? -2 : -1].element_size;
    }
    if (Out.Op == Operation::Move && Out.Memory.empty() && Spreads)
      Out.Op = Operation::Shuffle;
    Out.IsMasked |=
        StringRef(ZydisMnemonicGetString(Raw.mnemonic)).contains("maskmov");
  }

  void findExtension() {
    switch (Raw.meta.isa_ext) {
    case ZYDIS_ISA_EXT_BASE:
    case ZYDIS_ISA_EXT_LONGMODE:
      return;
    case ZYDIS_ISA_EXT_AVX512EVEX:
    case ZYDIS_ISA_EXT_AVX512VEX:
      Out.Extension = "AVX-512";
      return;
    case ZYDIS_ISA_EXT_AVX2GATHER:
      Out.Extension = "AVX2";
      return;
    default:
      Out.Extension = ZydisISAExtGetString(Raw.meta.isa_ext);
    }
  }

  /// A general register of any width but ah to dh, or memory.
  static Register placeOf(const ZydisDecodedOperand &Operand) {
    if (Operand.type == ZYDIS_OPERAND_TYPE_MEMORY)
      return InMemory;
    Register Reg = registerOf(Operand);
    bool IsHigh = Operand.reg.value >= ZYDIS_REGISTER_AH &&
                  Operand.reg.value <= ZYDIS_REGISTER_BH;
    return isGeneral(Reg) && !IsHigh ? Reg : Register(NoRegister);
  }

  void findEffects() {
    if (is({ZYDIS_MNEMONIC_PUSH, ZYDIS_MNEMONIC_POP})) {
      IntegerEffect &Moves = Out.Effects.emplace_back();
      Moves.Dest = Moves.A = Rsp;
      Moves.Offset = Raw.mnemonic == ZYDIS_MNEMONIC_PUSH ? -8 : 8;
      return;
    }
    if (Operands.empty() || placeOf(Operands[0]) == NoRegister ||
        merges(Operands[0]))
      return;
    IntegerEffect Effect;
    Effect.Dest = placeOf(Operands[0]);
    Effect.Bits = Operands[0].size;
    if (describeEffect(Effect))
      Out.Effects.push_back(Effect);
  }

  bool describeEffect(IntegerEffect &Effect) const {
    Register Source =
        Operands.size() > 1 ? placeOf(Operands[1]) : Register(NoRegister);
    int64_t Constant = Out.Immediate.value_or(0);
    bool HasSource = Source != NoRegister || Out.Immediate;
    if (Out.IsZeroIdiom)
      return true;
    switch (Raw.mnemonic) {
    case ZYDIS_MNEMONIC_CDQE:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
      Effect.SignExtends = true;
      [[fallthrough]];
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
      Effect.A = Source;
      Effect.Offset = Constant;
      return HasSource;
    case ZYDIS_MNEMONIC_LEA: {
      MemoryOperand Address = addressOf(Operands[1]);
      Effect.A = Address.Base;
      Effect.B = Address.Index;
      Effect.ScaleB = Address.Scale;
      Effect.Offset = Address.Offset;
      return true;
    }
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
      Effect.A = Effect.Dest;
      Effect.B = Source;
      Effect.ScaleB = Raw.mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1;
      Effect.Offset = Constant * Effect.ScaleB;
      return HasSource;
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
      Effect.A = Effect.Dest;
      Effect.Offset = Raw.mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1;
      return true;
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_NOT:
      Effect.A = Effect.Dest;
      Effect.ScaleA = -1;
      Effect.Offset = Raw.mnemonic == ZYDIS_MNEMONIC_NOT ? -1 : 0;
      return true;
    case ZYDIS_MNEMONIC_SHL:
      Effect.A = Effect.Dest;
      Effect.ScaleA = int64_t(1) << (Constant & 31);
      return Constant > 0 && Constant < 32;
    case ZYDIS_MNEMONIC_IMUL:
      Effect.A = Source;
      if (Out.Immediate)
        Effect.ScaleA = Constant;
      else
        Effect.Times = Effect.Dest;
      return Visible.size() > 1;
    default:
      return false;
    }
  }

  const ZydisDecodedInstruction &Raw;
  ArrayRef<ZydisDecodedOperand> Operands, Visible;
  Instruction &Out;
};

class X86 final : public Isa {
public:
  X86() {
    ZydisDecoderInit(&Full, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    Minimal = Full;
    ZydisDecoderEnableMode(&Minimal, ZYDIS_DECODER_MODE_MINIMAL, true);
    ZydisFormatterInit(&Formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&Formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE,
                              false);
    for (auto Padding :
         {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
          ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING})
      ZydisFormatterSetProperty(&Formatter, Padding, ZYDIS_PADDING_DISABLED);
  }

  std::optional<Step> step(ArrayRef<uint8_t> Bytes,
                           uint64_t Address) const override {
    ZydisDecodedInstruction Raw;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
            &Minimal, nullptr, Bytes.data(), Bytes.size(), &Raw)) ||
        Raw.encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX)
      return std::nullopt;
    return stepOf(Raw, Address);
  }

  std::optional<Instruction> decode(ArrayRef<uint8_t> Bytes,
                                    uint64_t Address) const override {
    ZydisDecodedInstruction Raw;
    ZydisDecodedOperand Operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&Full, Bytes.data(), Bytes.size(),
                                             &Raw, Operands)) ||
        Raw.encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX)
      return std::nullopt;
    Instruction Result;
    static_cast<Step &>(Result) = stepOf(Raw, Address);
    std::copy_n(Bytes.begin(), Raw.length, Result.Encoding.begin());
    Translator(Raw, Operands, Result).run();
    return Result;
  }

  std::string text(const Instruction &Decoded) const override {
    ZydisDecodedInstruction Raw;
    ZydisDecodedOperand Operands[ZYDIS_MAX_OPERAND_COUNT];
    char Text[256] = "(bad)";
    if (ZYAN_SUCCESS(ZydisDecoderDecodeFull(&Full, Decoded.Encoding.data(),
                                            Decoded.Length, &Raw, Operands)))
      ZydisFormatterFormatInstruction(&Formatter, &Raw, Operands,
                                      Raw.operand_count_visible, Text,
                                      sizeof(Text), Decoded.Address, nullptr);
    return Text;
  }

  std::optional<Instruction> typical(const VectorForm &Form) const override {
    std::optional<ZydisEncoderRequest> Request = x86Request(Form);
    uint8_t Bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    ZyanUSize Length = sizeof(Bytes);
    if (!Request ||
        !ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&*Request, Bytes, &Length)))
      return std::nullopt;
    return decode({Bytes, Length}, 0);
  }

  std::string registerName(Register R) const override {
    if (isGeneral(R))
      return ZydisRegisterGetString(ZydisRegister(ZYDIS_REGISTER_RAX + R));
    if (isVector(R))
      return "xmm" + std::to_string(R - FirstVector);
    if (R < CarryFlag)
      return "k" + std::to_string(R - FirstMask);
    return isFlag(R) ? "flags" : "st";
  }

  unsigned dwarfNumber(Register R) const override {
    static const uint8_t Numbers[] = {0, 2, 1, 3, 7, 6, 4, 5};
    return R < std::size(Numbers) ? Numbers[R] : R;
  }

  Register stackPointer() const override { return Rsp; }
  Register framePointer() const override { return Rbp; }

private:
  ZydisDecoder Full, Minimal;
  ZydisFormatter Formatter;
};

} // namespace

const Isa &x86Isa() {
  static const X86 Instance;
  return Instance;
}

} // namespace loopsmith
