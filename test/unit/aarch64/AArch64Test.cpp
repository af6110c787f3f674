#include "postlink/isa/Isa.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>

using namespace loopsmith;
using llvm::formatv;

static const Isa &isa() { return Isa::get(Architecture::AArch64); }

static std::string name(Register R) {
  return R == InMemory ? "memory"
         : isFlag(R)   ? std::string(1, "CPAZNV"[R - CarryFlag])
                       : isa().registerName(R);
}

static std::string names(RegisterSet Registers) {
  std::string Text;
  for (Register R : Registers)
    Text += name(R) + " ";
  return Text;
}

static std::string term(Register R, int64_t Scale) {
  return R == NoRegister ? ""
         : Scale == 1    ? name(R) + " + "
                         : formatv("{0} {1} + ", Scale, name(R)).str();
}

/// "operation shape; writes <- data reads; access; effects".
static std::string describe(const Instruction &Decoded) {
  static const char *const Operations[] = {
      "move",    "add",     "multiply", "fma",   "divide", "root",
      "minmax",  "compare", "select",   "logic", "shift",  "convert",
      "shuffle", "branch",  "prefetch", "nop",   "system", "other"};
  std::string Text =
      formatv("{0} {1}x{2}{3}; {4}<- {5}", Operations[int(Decoded.Op)],
              Decoded.Lanes, Decoded.IsFloat ? "f" : "i", Decoded.ElementBits,
              names(Decoded.Writes), names(Decoded.DataReads));
  Text.pop_back();
  for (const MemoryOperand &Memory : Decoded.Memory)
    Text += formatv("; {0}{1}{2} at {3}{4}{5}", Memory.Loads ? "load " : "",
                    Memory.Stores ? "store " : "", Memory.Bytes,
                    term(Memory.Base, 1), term(Memory.Index, Memory.Scale),
                    Memory.Offset);
  for (const IntegerEffect &Effect : Decoded.Effects)
    Text +=
        formatv("; {0} = {1}{2}{3}{4}{5}", name(Effect.Dest),
                Effect.Times == NoRegister ? "" : name(Effect.Times) + " * ",
                term(Effect.A, Effect.ScaleA), term(Effect.B, Effect.ScaleB),
                Effect.Offset, Effect.SignExtends ? " signed" : "");
  if (Decoded.Target)
    Text += formatv("; to {0}", Decoded.Target);
  return Text;
}

static std::optional<Instruction> decode(uint32_t Word) {
  uint8_t Bytes[4];
  llvm::support::endian::write32le(Bytes, Word);
  return isa().decode(Bytes, 1000);
}

TEST(AArch64, Decodes) {
  const struct {
    uint32_t Word;
    const char *Text, *Meaning;
  } Cases[] = {
      {0x4fc21820, "fmla v0.2d, v1.2d, v2.d[1]", "fma 2xf64; v0 <- v0 v1 v2"},
      {0x1f020c20, "fmadd s0, s1, s2, s3", "fma 1xf32; v0 <- v1 v2 v3"},
      {0x658d8020, "fdiv z0.s, p0/m, z0.s, z1.s",
       "divide 4xf32; v0 <- v0 v1 p0"},
      {0xfc62d820, "ldr d0, [x1, w2, sxtw #3]",
       "move 1xf64; v0 <-; load 8 at x1 + 8 x2 + 0"},
      {0xacc10400, "ldp q0, q1, [x0], #32",
       "move 2xf64; x0 v0 v1 <-; load 32 at x0 + 0; x0 = x0 + 32"},
      {0xa9bf7bfd, "stp x29, x30, [sp, #-16]!",
       "move 1xi64; sp <- x29 x30; store 16 at sp + -16; sp = sp + -16"},
      {0x39c00c20, "ldrsb w0, [x1, #3]",
       "move 1xi32; x0 <-; load 1 at x1 + 3; x0 = memory + 0 signed"},
      {0xf9000021, "str x1, [x1]",
       "move 1xi64; <- x1; store 8 at x1 + 0; memory = x1 + 0"},
      {0x5c000080, "ldr d0, 0x3f8", "move 1xf64; v0 <-; load 8 at 1016"},
      {0x4dc2c800, "ld1r { v0.4s }, [x0], x2",
       "move 4xf32; x0 v0 <- x2; load 4 at x0 + 0; x0 = x0 + x2 + 0"},
      {0x4c404c00, "ld3 { v0.2d, v1.2d, v2.2d }, [x0]",
       "move 2xf64; v0 v1 v2 <-; load 48 at x0 + 0"},
      {0x4d408460, "ld1 { v0.d }[1], [x3]",
       "move 1xf64; v0 <- v0; load 8 at x3 + 0"},
      {0xa563a000, "ld1w { z0.d }, p0/z, [x0, #3, mul vl]",
       "move 2xf64; v0 <- p0; load 8 at x0 + 24"},
      {0xc5e1c000, "ld1d { z0.d }, p0/z, [x0, z1.d, lsl #3]",
       "move 2xf64; v0 <- p0; load 8 at x0 + 8 v1 + 0"},
      {0xe5f1e000, "st4d { z0.d - z3.d }, p0, [x0, #4, mul vl]",
       "move 2xf64; <- v0 v1 v2 v3 p0; store 64 at x0 + 64"},
      {0xb8200041, "ldadd w0, w1, [x2]",
       "system 1xi32; x1 <- x0; load store 4 at x2 + 0"},
      {0xf9802000, "prfm pldl1keep, [x0, #64]",
       "prefetch 1xi0; <-; 1 at x0 + 64"},
      {0x8b2ba94a, "add x10, x10, w11, sxth #2",
       "add 1xi64; x10 <- x10 x11; x10 = x10 + 4 x11 + 0 signed"},
      {0x71400400, "subs w0, w0, #1, lsl #12",
       "add 1xi32; x0 C Z N V <- x0; x0 = x0 + -4096"},
      {0x8b420420, "add x0, x1, x2, lsr #1", "add 1xi64; x0 <- x1 x2"},
      {0x9b028c20, "msub x0, x1, x2, x3",
       "multiply 1xi64; x0 <- x1 x2 x3; x0 = x2 * -1 x1 + x3 + 0"},
      {0x937d7c20, "sbfiz x0, x1, #3, #32",
       "shift 1xi64; x0 <- x1; x0 = 8 x1 + 0"},
      {0x12800000, "mov w0, #-1", "move 1xi32; x0 <-; x0 = -1"},
      {0xf2a00020, "movk x0, #1, lsl #16", "move 1xi64; x0 <- x0"},
      {0xd0000009, "adrp x9, 0x2000", "move 1xi64; x9 <-; x9 = 8192"},
      {0x04b1e3e8, "incw x8, all, mul #2", "add 1xi64; x8 <- x8; x8 = x8 + 8"},
      {0x042157e0, "addvl x0, x1, #-1", "add 1xi64; x0 <- x1; x0 = x1 + -16"},
      {0x25e91d00, "whilelo p0.d, x8, x9",
       "compare 1xi64; p0 C Z N V <- x8 x9"},
      {0x71001d1f, "cmp w8, #7", "compare 1xi32; C Z N V <- x8"},
      {0x54ffffc8, "b.hi 0x3e0", "branch 1xi0; <- C Z; to 992"},
      {0x36180080, "tbz w0, #3, 0x3f8", "branch 1xi0; <- x0; to 1016"},
      {0xd61f0140, "br x10", "branch 1xi0; <- x10"},
      {0xd65f03c0, "ret", "branch 1xi0; <- x30"},
      {0x6e211c20, "eor v0.16b, v1.16b, v1.16b", "logic 16xi8; v0 <-"},
      {0x4e181c00, "mov v0.d[1], x0", "shuffle 1xf64; v0 <- x0 v0"},
      {0x1e620000, "scvtf d0, w0", "convert 1xf64; v0 <- x0"},
      {0xd4200020, "brk #0x1", "system 1xi0; <-"},
      {0xd503201f, "nop", "nop 1xi0; <-"},
  };
  for (const auto &Case : Cases) {
    std::optional<Instruction> Decoded = decode(Case.Word);
    ASSERT_TRUE(Decoded) << Case.Text;
    EXPECT_EQ(isa().text(*Decoded), Case.Text);
    EXPECT_EQ(describe(*Decoded), Case.Meaning);
  }
}

TEST(AArch64, KnowsTheSizesOfAtomics) {
  const std::pair<uint32_t, unsigned> Cases[] = {
      {0xf8208041, 8},   // swp x0, x1, [x2]
      {0x38208041, 1},   // swpb w0, w1, [x2]
      {0xc8a07c41, 8},   // cas x0, x1, [x2]
      {0xb820005f, 4},   // stadd w0, [x2]
      {0x4860fc82, 16}}; // caspal x0, x1, x2, x3, [x4]
  for (auto [Word, Bytes] : Cases) {
    std::optional<Instruction> Decoded = decode(Word);
    ASSERT_TRUE(Decoded && Decoded->Memory.size() == 1);
    EXPECT_EQ(unsigned(Decoded->Memory[0].Bytes), Bytes)
        << isa().text(*Decoded);
  }
}

TEST(AArch64, RefusesWhatIsNoInstruction) {
  EXPECT_FALSE(decode(0xffffffff));
  const uint8_t Nop[] = {0x1f, 0x20, 0x03, 0xd5};
  EXPECT_TRUE(isa().step(Nop, 4)->IsPadding);
  EXPECT_FALSE(isa().step(Nop, 2));
  EXPECT_FALSE(isa().step(ArrayRef(Nop).drop_back(), 4));
}

TEST(AArch64, TypicalInstructionsDoWhatWasAsked) {
  for (int Op = 0; Op <= int(Operation::Shuffle); ++Op) {
    for (unsigned Bits : {32, 64}) {
      VectorForm Form;
      Form.Op = Operation(Op);
      Form.IsFloat = Form.Op != Operation::Shift;
      Form.ElementBits = Bits;
      std::optional<Instruction> Typical = isa().typical(Form);
      ASSERT_TRUE(Typical);
      EXPECT_EQ(Typical->Op, Form.Op) << isa().text(*Typical);
      EXPECT_EQ(Typical->bits(), 128U) << isa().text(*Typical);
    }
  }
}
