// LLVM tells which registers an instruction reads and writes. The sizes of its
// operands and the form of its address are in headers that are not installed,
// so AArch64Syntax.cpp takes them from the assembly text.

#include "postlink/isa/AArch64.h"
#include "postlink/isa/LlvmTarget.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace loopsmith {

constexpr unsigned InstructionBytes = 4;

static RegisterSet setOf(std::initializer_list<Register> Registers) {
  RegisterSet Set;
  for (Register Reg : Registers)
    Set.insert(Reg);
  return Set;
}

/// By the procedure call standard. Only the low halves of v8 to v15 are kept.
static RegisterSet callerSaved() {
  return RegisterSet::range(0, 19) | setOf({aarch64::LinkRegister}) |
         RegisterSet::range(FirstVector, FirstVector + 8) |
         RegisterSet::range(FirstVector + 16, CarryFlag) | RegisterSet::flags();
}

/// The flags that a condition code tests.
static RegisterSet flagsOf(unsigned Condition) {
  static const RegisterSet Pairs[] = {
      setOf({ZeroFlag}),                         // eq, ne
      setOf({CarryFlag}),                        // hs, lo
      setOf({SignFlag}),                         // mi, pl
      setOf({OverflowFlag}),                     // vs, vc
      setOf({CarryFlag, ZeroFlag}),              // hi, ls
      setOf({SignFlag, OverflowFlag}),           // ge, lt
      setOf({SignFlag, OverflowFlag, ZeroFlag}), // gt, le
      {}};                                       // always
  return Pairs[Condition / 2];
}

static bool isConditionalBranch(uint32_t Word) { return Word >> 24 == 0x54; }

/// The encodings are those of "Branches, Exception Generating and System
/// instructions" in the Arm Architecture Reference Manual.
static Step stepOf(uint32_t Word, uint64_t Address) {
  Step Result;
  Result.Address = Address;
  Result.Length = InstructionBytes;
  auto Branch = [&](Flow Control, unsigned LowestBit, unsigned Bits) {
    Result.Control = Control;
    Result.Target =
        Address + InstructionBytes * SignExtend64(Word >> LowestBit, Bits);
  };
  if ((Word & 0x7c000000) == 0x14000000) { // b, bl
    Branch(Word >> 31 ? Flow::Call : Flow::Jump, 0, 26);
  } else if (isConditionalBranch(Word) ||
             (Word & 0x7e000000) == 0x34000000) { // b.eq, cbz
    Branch(Flow::ConditionalJump, 5, 19);
  } else if ((Word & 0x7e000000) == 0x36000000) { // tbz
    Branch(Flow::ConditionalJump, 5, 14);
  } else if ((Word & 0x7e000000) == 0x74000000) { // cbeq
    Branch(Flow::ConditionalJump, 5, 9);
  } else if (Word >> 25 == 0x6b) { // br, blr, ret, and their signed forms
    unsigned Kind = Word >> 21 & 7;
    Result.Control = Kind == 0   ? Flow::IndirectJump
                     : Kind == 1 ? Flow::IndirectCall
                                 : Flow::Return;
  } else if (Word >> 16 == 0 || Word >> 21 == 0x6a1 ||
             Word >> 21 == 0x6a2) { // udf, brk, hlt
    Result.Control = Flow::Trap;
  }
  Result.IsPadding = Word == 0 || Word == 0xd503201f; // nop
  return Result;
}

namespace {

class AArch64 final : public Isa {
public:
  AArch64() : Sets(Llvm.Registers->getNumRegs()) {
    // LLVM names a list of registers as in "Q0_Q1".
    for (unsigned Number = 1; Number < Sets.size(); ++Number) {
      StringRef Name = Llvm.Registers->getName(Number);
      if (Name == "NZCV")
        Sets[Number] = setOf({SignFlag, ZeroFlag, CarryFlag, OverflowFlag});
      for (StringRef Part : split(Name, '_'))
        Sets[Number].insert(aarch64::registerNamed(Part));
    }
  }

  std::optional<Step> step(ArrayRef<uint8_t> Bytes,
                           uint64_t Address) const override {
    if (!decodeRaw(Bytes, Address))
      return std::nullopt;
    return stepOf(support::endian::read32le(Bytes.data()), Address);
  }

  std::optional<Instruction> decode(ArrayRef<uint8_t> Bytes,
                                    uint64_t Address) const override {
    std::optional<MCInst> Raw = decodeRaw(Bytes, Address);
    if (!Raw)
      return std::nullopt;
    uint32_t Word = support::endian::read32le(Bytes.data());
    Instruction Result;
    static_cast<Step &>(Result) = stepOf(Word, Address);
    support::endian::write32le(Result.Encoding.data(), Word);
    readRegisters(*Raw, Result);
    if (isConditionalBranch(Word))
      Result.Reads = flagsOf(Word & 15);
    if (Result.isCall() || Word >> 21 == 0x6a0) // svc
      Result.Writes = callerSaved();
    aarch64::readAssembly(Llvm.print(*Raw, Address), Result);
    return Result;
  }

  std::string text(const Instruction &Decoded) const override {
    std::optional<MCInst> Raw = Llvm.decode(Decoded.bytes());
    return Raw ? Llvm.print(*Raw, Decoded.Address) : "(bad)";
  }

  std::optional<Instruction> typical(const VectorForm &Form) const override {
    std::optional<uint32_t> Word = aarch64::typicalEncoding(Form);
    if (!Word)
      return std::nullopt;
    uint8_t Bytes[InstructionBytes];
    support::endian::write32le(Bytes, *Word);
    return decode(Bytes, 0);
  }

  std::string registerName(Register R) const override {
    if (isGeneral(R))
      return R == aarch64::StackPointer ? "sp" : "x" + std::to_string(R);
    if (isVector(R))
      return "v" + std::to_string(R - FirstVector);
    return R < CarryFlag ? "p" + std::to_string(R - FirstMask) : "flags";
  }

  unsigned dwarfNumber(Register R) const override { return R; }
  Register stackPointer() const override { return aarch64::StackPointer; }
  Register framePointer() const override { return aarch64::FramePointer; }

private:
  std::optional<MCInst> decodeRaw(ArrayRef<uint8_t> Bytes,
                                  uint64_t Address) const {
    if (Address % InstructionBytes)
      return std::nullopt;
    return Llvm.decode(Bytes.take_front(InstructionBytes));
  }

  void readRegisters(const MCInst &Raw, Instruction &Out) const {
    const MCInstrDesc &Description = Llvm.Instructions->get(Raw.getOpcode());
    for (const auto &[Index, Operand] : enumerate(Raw))
      if (Operand.isReg())
        (Index < Description.getNumDefs() ? Out.Writes : Out.Reads) |=
            Sets[Operand.getReg().id()];
    for (MCPhysReg Implicit : Description.implicit_defs())
      Out.Writes |= Sets[Implicit];
    for (MCPhysReg Implicit : Description.implicit_uses())
      Out.Reads |= Sets[Implicit];
  }

  LlvmTarget Llvm{Architecture::AArch64, "generic"};
  /// By LLVM's register numbers.
  std::vector<RegisterSet> Sets;
};

} // namespace

const Isa &aarch64Isa() {
  static const AArch64 Instance;
  return Instance;
}

} // namespace loopsmith
