// One machine instruction, in terms that hold for every instruction set.

#ifndef LOOPSMITH_POSTLINK_ISA_INSTRUCTION_H
#define LOOPSMITH_POSTLINK_ISA_INSTRUCTION_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/bit.h"

#include <array>
#include <cstdint>
#include <optional>

namespace loopsmith {

/// A register with all its narrower names. Within a class they are numbered as
/// the hardware does: rax 0, rcx 1, rdx 2, rbx 3, rsp 4, ...; x0 0, ..., sp 31.
using Register = uint8_t;
enum : Register {
  FirstGeneral = 0,
  FirstVector = 32,
  FirstMask = 64,
  CarryFlag = 80,
  ParityFlag,
  AdjustFlag,
  ZeroFlag,
  SignFlag,
  OverflowFlag,
  /// The x87 stack and the MMX registers, as one.
  LegacyFloat,
  /// Never real: carries a value from a store to the load that reads it.
  FirstForwarded = 96,
  RegisterCount = 128,
  /// In an IntegerEffect, the first memory operand.
  InMemory = 254,
  NoRegister = 255
};

inline bool isGeneral(Register R) { return R < FirstVector; }
inline bool isVector(Register R) { return R >= FirstVector && R < FirstMask; }
inline bool isFlag(Register R) { return R >= CarryFlag && R <= OverflowFlag; }

class RegisterSet {
public:
  /// The registers from \p Begin up to, but not including, \p End.
  static RegisterSet range(unsigned Begin, unsigned End) {
    RegisterSet Set;
    for (unsigned R = Begin; R < End; ++R)
      Set.insert(R);
    return Set;
  }
  static RegisterSet flags() { return range(CarryFlag, OverflowFlag + 1); }
  static RegisterSet general() { return range(FirstGeneral, FirstVector); }
  static RegisterSet vectors() { return range(FirstVector, FirstMask); }

  /// NoRegister and InMemory are never members.
  void insert(Register R) { Bits |= bit(R); }
  void erase(Register R) { Bits &= ~bit(R); }
  bool contains(Register R) const { return Bits & bit(R); }
  bool empty() const { return !Bits; }
  bool intersects(RegisterSet Other) const { return Bits & Other.Bits; }
  bool operator==(RegisterSet Other) const { return Bits == Other.Bits; }
  bool operator!=(RegisterSet Other) const { return Bits != Other.Bits; }
  RegisterSet operator|(RegisterSet Other) const { return Bits | Other.Bits; }
  RegisterSet operator&(RegisterSet Other) const { return Bits & Other.Bits; }
  RegisterSet operator-(RegisterSet Other) const { return Bits & ~Other.Bits; }
  RegisterSet &operator|=(RegisterSet Other) { return *this = *this | Other; }

  RegisterSet() = default;
  RegisterSet begin() const { return *this; }
  RegisterSet end() const { return {}; }
  void operator++() { Bits &= Bits - 1; }
  /// The lowest member.
  Register operator*() const {
    return uint64_t(Bits) ? llvm::countr_zero(uint64_t(Bits))
                          : 64 + llvm::countr_zero(uint64_t(Bits >> 64));
  }

private:
  RegisterSet(__uint128_t Bits) : Bits(Bits) {}
  static __uint128_t bit(Register R) {
    return R < RegisterCount ? __uint128_t(1) << R : 0;
  }
  __uint128_t Bits = 0;
};

enum class Flow : uint8_t {
  Next,
  Jump,
  ConditionalJump,
  IndirectJump,
  Call,
  IndirectCall,
  Return,
  Trap
};

/// As much of an instruction as finding the control flow needs.
struct Step {
  uint64_t Address = 0;
  /// Where a direct jump or call goes. For an indirect one, the fixed slot
  /// that it goes through, or 0.
  uint64_t Target = 0;
  uint8_t Length = 0;
  Flow Control = Flow::Next;
  /// A no-op or a trap of the kind that fills gaps.
  bool IsPadding = false;
  /// Bytes that do not decode, taken as an instruction of unknown effect.
  bool IsOpaque = false;

  uint64_t end() const { return Address + Length; }
  bool isCall() const {
    return Control == Flow::Call || Control == Flow::IndirectCall;
  }
};

enum class Operation : uint8_t {
  /// Also plain loads and stores, broadcasts from memory, gathers, scatters.
  Move,
  /// Also subtraction.
  Add,
  Multiply,
  Fma,
  Divide,
  Root,
  MinMax,
  Compare,
  Select,
  Logic,
  Shift,
  Convert,
  Shuffle,
  Branch,
  Prefetch,
  Nop,
  /// System calls, fences, atomics, string instructions, pause and the like.
  System,
  Other
};

struct MemoryOperand {
  /// A vector register in either makes it a gather or a scatter.
  Register Base = NoRegister, Index = NoRegister;
  uint8_t Scale = 1;
  bool Loads = false, Stores = false, ThreadLocal = false;
  uint16_t Bytes = 0;
  /// For a PC-relative operand, the address itself.
  int64_t Offset = 0;

  bool isGather() const { return isVector(Base) || isVector(Index); }
};

/// Dest = A * ScaleA + B * ScaleB + Offset, where A stands for A * Times if
/// that is set. Sign and zero extensions count as copies.
struct IntegerEffect {
  Register Dest = NoRegister, A = NoRegister, B = NoRegister,
           Times = NoRegister;
  /// The width of the arithmetic.
  uint8_t Bits = 64;
  bool SignExtends = false;
  int64_t ScaleA = 1, ScaleB = 1, Offset = 0;
};

struct Instruction : Step {
  std::array<uint8_t, 15> Encoding{};
  /// Where the PC-relative field (a branch's or an operand's) lies in the
  /// encoding, in bytes. The size is 0 if there is none. x86-64 only.
  uint8_t RelativeOffset = 0, RelativeSize = 0;

  Operation Op = Operation::Other;
  bool IsFloat = false, IsMasked = false;
  /// Lanes and sizes are for 128-bit vectors; the CPU's may be longer.
  bool IsScalable = false;
  /// Its result does not depend on its operands, as in `xor eax, eax`.
  bool IsZeroIdiom = false;
  /// The data worked on: one lane for scalar work.
  uint16_t ElementBits = 0, Lanes = 1;
  /// For a conversion, the element sizes before and after; 0 if unknown.
  uint16_t FromBits = 0, ToBits = 0;
  /// As in "AVX2" or "SVE"; empty for the base set.
  const char *Extension = "";

  /// A register that is written only in part, or only sometimes, is also
  /// read. A call is taken to write what the ABI lets the callee change.
  RegisterSet Reads, Writes;
  /// The part of Reads that is more than a part of a memory address.
  RegisterSet DataReads;
  llvm::SmallVector<MemoryOperand, 1> Memory;
  /// All use the values from before the instruction. A general register that
  /// is written and not listed here gets a value we cannot follow.
  llvm::SmallVector<IntegerEffect, 1> Effects;
  /// Its first immediate operand.
  std::optional<int64_t> Immediate;

  llvm::ArrayRef<uint8_t> bytes() const { return {Encoding.data(), Length}; }
  unsigned bits() const { return ElementBits * Lanes; }
  bool isPacked() const { return Lanes > 1; }
  bool loads() const {
    return llvm::any_of(Memory, [](auto &Operand) { return Operand.Loads; });
  }
  bool stores() const {
    return llvm::any_of(Memory, [](auto &Operand) { return Operand.Stores; });
  }
};

} // namespace loopsmith

#endif
