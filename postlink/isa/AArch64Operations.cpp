// Tables of AArch64's registers and instructions.

#include "postlink/isa/AArch64.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace loopsmith::aarch64 {

Register registerNamed(StringRef Name) {
  if (Name.equals_insensitive("sp") || Name.equals_insensitive("wsp"))
    return StackPointer;
  if (Name.equals_insensitive("fp"))
    return FramePointer;
  if (Name.equals_insensitive("lr"))
    return LinkRegister;
  unsigned Number = 0;
  if (Name.size() < 2 ||
      Name.drop_front(Name.starts_with_insensitive("pn") ? 2 : 1)
          .getAsInteger(10, Number) ||
      Number > 31)
    return NoRegister;
  char Class = toLower(Name[0]);
  if (Class == 'w' || Class == 'x')
    return FirstGeneral + Number;
  if (StringRef("bhsdqvz").contains(Class))
    return FirstVector + Number;
  return Class == 'p' && Number < 16 ? FirstMask + Number : NoRegister;
}

/// The longest stem that starts a mnemonic decides. A stem that ends with a
/// full stop must be the whole mnemonic.
static const std::pair<Operation, const char *> Stems[] = {
    {Operation::Move, "ld st mov mvni fmov adr adrp rdvl cntb cnth cntw cntd "
                      "sxtb sxth sxtw uxtb uxth uxtw ptrue pfalse cpy fcpy "
                      "fdup dupm"},
    {Operation::Add, "add sub adc sbc neg ngc inc dec fadd fsub fabd fcadd "
                     "sadd uadd ssub usub sqadd uqadd sqsub uqsub sqinc uqinc "
                     "sqdec uqdec shadd uhadd srhadd urhadd sab uab sadalp "
                     "uadalp abs index"},
    {Operation::Multiply,
     "mul mneg smul umul smneg umneg fmul fnmul pmul "
     "sqdmul sqrdmul fscale madd msub smadd umadd smsub "
     "umsub mla mls mad msb smla smls umla umls sdot udot"},
    {Operation::Fma, "fmadd fmsub fnmadd fnmsub fmla fmls fnmla fnmls fmad "
                     "fmsb fnmad fnmsb fcmla frecps frsqrts bfmla"},
    {Operation::Divide, "fdiv sdiv udiv"},
    {Operation::Root, "fsqrt"},
    {Operation::MinMax, "fmin fmax smin smax umin umax"},
    {Operation::Compare, "cm ccm tst fcmp fcmeq fcmg fcml fcmne fcmuo fccmp "
                         "facg facl while ptest"},
    {Operation::Select, "csel cset csinc csinv csneg cinc cinv cneg fcsel sel "
                        "bsl bit bif"},
    {Operation::Logic,
     "and orr orn orv eor eon bic mvn not nand nor fabs fneg"},
    {Operation::Shift, "lsl lsr asr ror shl sshl ushl sshr ushr ssra usra sli "
                       "sri extr ubf sbf bfi bfxil bfc"},
    {Operation::Convert, "fcvt fjcvt scvtf ucvtf frint xtn sqxt uqxt sshll "
                         "ushll shll shrn sunpk uunpk bfcvt"},
    {Operation::Shuffle, "dup ins ext zip uzp trn tbl tbx rev umov smov splice "
                         "compact last clast punpk"},
    {Operation::Prefetch, "prf"},
    {Operation::Nop, "nop bti hint paci auti xpac"},
    {Operation::System, "svc dmb dsb isb msr sys dc. ic. yield wfe wfi sev "
                        "clrex cas swp ldx ldax stx stlx ldadd ldclr ldeor "
                        "ldset ldsm ldum stadd stclr steor stset stsm stum "
                        "cpyf cpyp cpym cpye setp setm sete"}};

Operation operationOf(StringRef Mnemonic) {
  static const auto Table = [] {
    StringMap<Operation> ByStem;
    for (auto [Op, Words] : Stems)
      for (StringRef Stem : split(Words, ' '))
        ByStem[Stem] = Op;
    return ByStem;
  }();
  std::string Whole = Mnemonic.str() + ".";
  for (StringRef Stem = Whole; !Stem.empty(); Stem = Stem.drop_back())
    if (auto Found = Table.find(Stem); Found != Table.end())
      return Found->second;
  return Operation::Other;
}

std::optional<uint32_t> typicalEncoding(const VectorForm &Form) {
  // Only moves reach memory.
  if (Form.Op == Operation::Move && (Form.Loads || Form.Stores))
    return Form.Stores ? 0x3d800000 : 0x3dc00001; // str q0, [x0]; ldr q1, [x0]
  // On v0, v1 and v2, as 2d and 4s of floats and then of integers. 0 is none.
  static const struct {
    Operation Op;
    uint32_t Words[4];
  } Recipes[] = {
      // mov
      {Operation::Move, {0x4ea11c20, 0x4ea11c20, 0x4ea11c20, 0x4ea11c20}},
      // fadd, add
      {Operation::Add, {0x4e62d420, 0x4e22d420, 0x4ee28420, 0x4ea28420}},
      // fmul, mul
      {Operation::Multiply, {0x6e62dc20, 0x6e22dc20, 0, 0x4ea29c20}},
      // fmla
      {Operation::Fma, {0x4e62cc20, 0x4e22cc20, 0, 0}},
      // fdiv
      {Operation::Divide, {0x6e62fc20, 0x6e22fc20, 0, 0}},
      // fsqrt
      {Operation::Root, {0x6ee1f820, 0x6ea1f820, 0, 0}},
      // fmax, smax
      {Operation::MinMax, {0x4e62f420, 0x4e22f420, 0, 0x4ea26420}},
      // fcmgt, cmgt
      {Operation::Compare, {0x6ee2e420, 0x6ea2e420, 0x4ee23420, 0x4ea23420}},
      // bsl
      {Operation::Select, {0x6e621c20, 0x6e621c20, 0x6e621c20, 0x6e621c20}},
      // and
      {Operation::Logic, {0x4e221c20, 0x4e221c20, 0x4e221c20, 0x4e221c20}},
      // ushl
      {Operation::Shift, {0, 0, 0x6ee24420, 0x6ea24420}},
      // scvtf, fcvtzs
      {Operation::Convert, {0x4e61d820, 0x4e21d820, 0x4ee1b820, 0x4ea1b820}},
      // zip1
      {Operation::Shuffle, {0x4ec23820, 0x4e823820, 0x4ec23820, 0x4e823820}}};
  for (const auto &Recipe : Recipes)
    if (uint32_t Word =
            Recipe.Words[(Form.IsFloat ? 0 : 2) + (Form.ElementBits < 64)];
        Recipe.Op == Form.Op && Word)
      return Word;
  return std::nullopt;
}

} // namespace loopsmith::aarch64
