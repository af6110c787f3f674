// Between x86 mnemonics and operations. Zydis knows each operand's size and
// type, but files all SSE and AVX arithmetic under one category.

#include "postlink/isa/X86.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace loopsmith {

/// Starts of mnemonics, without the "v" of AVX. The first match counts.
static const std::pair<Operation, const char *> Stems[] = {
    {Operation::Nop, "nop endbr fnop zeroupper"},
    {Operation::Prefetch, "prefetch gatherpf scatterpf"},
    {Operation::System, "pause lfence sfence mfence cpuid rdtsc cmpxchg xadd"},
    {Operation::Fma, "fmadd fmsub fnmadd fnmsub pmadd pdp dpp dpbf"},
    {Operation::Shuffle,
     "shuf pshuf perm unpck punpck pack insert pins extract pextr palignr "
     "align movhlps movlhps movshdup movsldup pslldq psrldq compress "
     "pcompress expand pexpand"},
    {Operation::Convert, "cvt pmovsx pmovzx pmovs pmovus pmovq pmovd pmovw "
                         "round rndscale fild fist frndint"},
    {Operation::Compare, "cmp pcmp comis ucomis test ptest fcom fucom bt "
                         "kortest ktest fpclass set"},
    {Operation::Select, "cmov fcmov blend pblend"},
    {Operation::Other, "movmsk pmovmsk popcnt"},
    {Operation::Move, "mov lddqu broadcast pbroadcast gather pgather scatter "
                      "pscatter maskmov pmaskmov kmov push pop xchg fld fst "
                      "fxch cdqe cwde cbw leave"},
    {Operation::Add, "add sub adc sbb inc dec neg lea padd psub hadd hsub "
                     "phadd phsub psad pavg fadd fsub fiadd fisub"},
    {Operation::Multiply, "mul imul pmul fmul fimul"},
    {Operation::Divide, "div idiv fdiv fidiv"},
    {Operation::Root, "sqrt fsqrt"},
    {Operation::MinMax, "min max pmin pmax"},
    {Operation::Logic, "and or xor not pand por pxor pternlog pabs fabs fchs "
                       "kand kor kxor kxnor knot"},
    {Operation::Shift, "shl shr sar rol ror psll psrl psra prol pror cdq cqo"}};

static Operation byName(StringRef Name) {
  Name.consume_front("v");
  for (const auto &[Op, Starts] : Stems)
    for (StringRef Start : split(Starts, ' '))
      if (Name.starts_with(Start))
        return Op;
  return Operation::Other;
}

Operation x86Operation(const ZydisDecodedInstruction &Raw) {
  static const auto Table = [] {
    std::array<Operation, ZYDIS_MNEMONIC_MAX_VALUE + 1> Operations{};
    for (unsigned Index = 0; Index < Operations.size(); ++Index)
      Operations[Index] = byName(ZydisMnemonicGetString(ZydisMnemonic(Index)));
    return Operations;
  }();
  switch (Raw.meta.category) {
  case ZYDIS_CATEGORY_CALL:
  case ZYDIS_CATEGORY_COND_BR:
  case ZYDIS_CATEGORY_RET:
  case ZYDIS_CATEGORY_UNCOND_BR:
    return Operation::Branch;
  case ZYDIS_CATEGORY_INTERRUPT:
  case ZYDIS_CATEGORY_IO:
  case ZYDIS_CATEGORY_IOSTRINGOP:
  case ZYDIS_CATEGORY_RDRAND:
  case ZYDIS_CATEGORY_RDSEED:
  case ZYDIS_CATEGORY_STRINGOP:
  case ZYDIS_CATEGORY_SYSCALL:
  case ZYDIS_CATEGORY_SYSTEM:
  case ZYDIS_CATEGORY_WAITPKG:
  case ZYDIS_CATEGORY_XSAVE:
    return Operation::System;
  default:
    break;
  }
  bool Swaps = Raw.mnemonic == ZYDIS_MNEMONIC_XCHG &&
               Raw.attributes & ZYDIS_ATTRIB_HAS_MODRM &&
               Raw.raw.modrm.mod != 3;
  if (Swaps || Raw.attributes & ZYDIS_ATTRIB_HAS_LOCK)
    return Operation::System;
  return Table[Raw.mnemonic];
}

namespace {

struct Recipe {
  Operation Op;
  /// For double, float, 64-bit and narrower integer elements.
  ZydisMnemonic Mnemonics[4];
  unsigned Sources;
};

} // namespace

#define FORMS(A, B, C, D)                                                      \
  {ZYDIS_MNEMONIC_##A, ZYDIS_MNEMONIC_##B, ZYDIS_MNEMONIC_##C,                 \
   ZYDIS_MNEMONIC_##D}
static const Recipe Recipes[] = {
    {Operation::Move, FORMS(VMOVUPD, VMOVUPS, VMOVUPD, VMOVUPS), 1},
    {Operation::Add, FORMS(VADDPD, VADDPS, VPADDQ, VPADDD), 2},
    {Operation::Multiply, FORMS(VMULPD, VMULPS, VPMULUDQ, VPMULLD), 2},
    {Operation::Fma, FORMS(VFMADD231PD, VFMADD231PS, VPMADDWD, VPMADDWD), 2},
    {Operation::Divide, FORMS(VDIVPD, VDIVPS, INVALID, INVALID), 2},
    {Operation::Root, FORMS(VSQRTPD, VSQRTPS, INVALID, INVALID), 1},
    {Operation::MinMax, FORMS(VMAXPD, VMAXPS, VPMAXSD, VPMAXSD), 2},
    {Operation::Compare, FORMS(VMAXPD, VMAXPS, VPSUBQ, VPSUBD), 2},
    {Operation::Select, FORMS(VANDPD, VANDPS, VANDPD, VANDPS), 2},
    {Operation::Logic, FORMS(VANDPD, VANDPS, VANDPD, VANDPS), 2},
    {Operation::Shift, FORMS(INVALID, INVALID, VPSLLVQ, VPSLLVD), 2},
    {Operation::Convert, FORMS(VCVTDQ2PS, VCVTDQ2PS, VCVTDQ2PS, VCVTDQ2PS), 1},
    {Operation::Shuffle, FORMS(VUNPCKLPD, VUNPCKLPS, VUNPCKLPD, VUNPCKLPS), 2}};
#undef FORMS

std::optional<ZydisEncoderRequest> x86Request(const VectorForm &Form) {
  const Recipe *Found =
      find_if(Recipes, [&](const Recipe &R) { return R.Op == Form.Op; });
  if (Found == std::end(Recipes))
    return std::nullopt;
  ZydisEncoderRequest Request{};
  Request.machine_mode = ZYDIS_MACHINE_MODE_LONG_64;
  Request.mnemonic =
      Found->Mnemonics[(Form.IsFloat ? 0 : 2) + (Form.ElementBits < 64)];
  if (Request.mnemonic == ZYDIS_MNEMONIC_INVALID)
    return std::nullopt;

  auto AddRegister = [&](unsigned Name) {
    ZydisEncoderOperand &Operand = Request.operands[Request.operand_count++];
    Operand.type = ZYDIS_OPERAND_TYPE_REGISTER;
    Operand.reg.value = ZydisRegister(Name);
  };
  auto AddVector = [&](unsigned Number, bool InMemory) {
    if (!InMemory)
      return AddRegister(Number + (Form.Bits > 256   ? ZYDIS_REGISTER_ZMM0
                                   : Form.Bits > 128 ? ZYDIS_REGISTER_YMM0
                                                     : ZYDIS_REGISTER_XMM0));
    ZydisEncoderOperand &Operand = Request.operands[Request.operand_count++];
    Operand.type = ZYDIS_OPERAND_TYPE_MEMORY;
    Operand.mem.base = ZYDIS_REGISTER_RAX;
    Operand.mem.size = Form.Bits / 8;
  };
  AddVector(0, Form.Stores);
  if (Form.Bits > 256)
    AddRegister(ZYDIS_REGISTER_K0);
  for (unsigned Source = 1; Source <= Found->Sources; ++Source)
    AddVector(Source, Form.Loads && Source == Found->Sources);
  return Request;
}

} // namespace loopsmith
