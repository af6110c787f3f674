// Makes x86-64 instructions, and changed copies of decoded ones. A function
// that returns nothing was asked for a form that does not exist.

#ifndef LOOPSMITH_POSTLINK_ISA_X86ENCODING_H
#define LOOPSMITH_POSTLINK_ISA_X86ENCODING_H

#include "postlink/isa/X86.h"

namespace loopsmith::x86 {

enum : Register { Rax, Rcx, Rdx, Rbx, Rsp, Rbp, GeneralCount = 16 };

using Operand = ZydisEncoderOperand;

/// A vector register is named in the narrowest form that holds \p Bytes.
Operand reg(Register Name, unsigned Bytes = 8);
Operand imm(int64_t Value);
/// With \p IsRelative, the offset is an address that is reached from rip.
Operand mem(const MemoryOperand &Place, bool IsRelative = false);
Operand mem(Register Base, int64_t Offset, unsigned Bytes = 8);
/// So many bytes at \p Shift from where the operand of \p Access points.
Operand memoryOf(const Instruction &Access, unsigned Bytes, int64_t Shift = 0);

std::optional<Instruction> encode(ZydisMnemonic Name,
                                  ArrayRef<Operand> Operands);

/// What Instruction leaves out, as it holds for no other instruction set.
struct Form {
  ZydisMnemonic Mnemonic;
  /// It has a VEX or EVEX prefix.
  bool IsAvx;
  /// Its memory operand is spelled out in a ModRM byte, with 64-bit registers.
  bool HasPlainAddress;
  uint8_t DisplacementOffset;
};
Form formOf(const Instruction &Decoded);

/// With its memory operand at gs:[Offset]. A gather keeps its index.
std::optional<Instruction> withThreadOperand(const Instruction &Decoded,
                                             int32_t Offset);
/// With the vector register \p Source in place of its memory operand.
std::optional<Instruction> withVectorOperand(const Instruction &Decoded,
                                             Register Source);
/// A gather or scatter, with its indices in \p Index.
std::optional<Instruction> withVectorIndex(const Instruction &Decoded,
                                           Register Index);
/// With \p Shift added to the address of its memory operand.
std::optional<Instruction> withShiftedOperand(const Instruction &Decoded,
                                              int64_t Shift);
/// An SSE or AVX divide or root, as a cheap instruction on the same operands.
std::optional<Instruction> withoutDivide(const Instruction &Decoded);

} // namespace loopsmith::x86

#endif
