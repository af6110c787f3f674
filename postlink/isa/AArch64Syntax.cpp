// AArch64's assembly spells out every size and address, in one way for all
// instructions:
//
//   fmla v0.2d, v1.2d, v2.d[1]             two lanes of 64 bits
//   ldr  d0, [x1, w2, sxtw #3]             8 bytes at x1 + 8 w2
//   ldp  q0, q1, [x0], #32                 32 bytes at x0; then x0 += 32
//   ld1w { z0.d }, p0/z, [x0, #1, mul vl]  4 bytes for each 64-bit lane
//
// SVE's vectors are taken to have 128 bits.

#include "postlink/isa/AArch64.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace loopsmith::aarch64 {
namespace {

constexpr unsigned VectorBits = 128;

/// A register, a list of registers, a number, or a modifier such as "lsl #3".
struct Operand {
  /// Of a list, the first.
  Register Reg = NoRegister;
  /// The register's first letter. The zero register has one, too.
  char Class = 0;
  unsigned ElementBits = 0, Lanes = 1, Count = 1;
  /// Of a number or a modifier.
  std::optional<int64_t> Value;
  StringRef Modifier;

  bool isInteger() const { return Class == 'w' || Class == 'x'; }
  bool isNumber() const { return Value && Modifier.empty(); }
};

class Reader {
public:
  Reader(StringRef Text, Instruction &Out);
  void run();

private:
  bool is(std::initializer_list<StringRef> Names) const {
    return is_contained(Names, Mnemonic);
  }
  void findShape();
  unsigned accessedBytes() const;
  void findMemory();
  void findZeroIdiom();
  bool describeTransfer(IntegerEffect &Effect) const;
  bool describeVectorLength(IntegerEffect &Effect) const;
  bool describeArithmetic(IntegerEffect &Effect) const;
  void findEffect();

  Instruction &Out;
  StringRef Mnemonic;
  /// Before, inside and after the square brackets.
  SmallVector<Operand, 5> Data, Address, After;
  bool WritesBackFirst = false;
};

} // namespace

static unsigned bitsOfLetter(char Letter) {
  size_t Position = StringRef("bhsdq").find(Letter == 'w' ? 's' : Letter);
  return Position == StringRef::npos ? 0 : 8 << Position;
}

static std::optional<int64_t> parseNumber(StringRef Text) {
  Text.consume_front("#");
  bool IsNegative = Text.consume_front("-");
  uint64_t Value = 0;
  if (Text.getAsInteger(Text.consume_front("0x") ? 16 : 10, Value))
    return std::nullopt;
  return IsNegative ? 0 - Value : Value;
}

static Operand parseOperand(StringRef Text) {
  Operand Result;
  StringRef Name = Text.ltrim("{ ").take_while(isAlnum);
  Result.Reg = registerNamed(Name);
  if (Result.Reg == NoRegister && Name != "xzr" && Name != "wzr") {
    Result.Modifier = Text.take_while(isAlpha);
    Result.Value = parseNumber(Text.substr(Result.Modifier.size()).trim());
    return Result;
  }
  Result.Class = Name == "sp" ? 'x' : Name[0];
  Result.ElementBits = Result.Class == 'x' ? 64 : bitsOfLetter(Result.Class);
  if (Result.Class == 'q' || Result.Class == 'z' || Result.Class == 'v') {
    StringRef Arrangement = Text.split('.').second;
    bool HasLanes = !Arrangement.consumeInteger(10, Result.Lanes);
    Result.ElementBits =
        Arrangement.empty() ? 64 : std::max(bitsOfLetter(Arrangement[0]), 8U);
    if (Text.ends_with("]"))
      Result.Lanes = 1;
    else if (!HasLanes)
      Result.Lanes = VectorBits / Result.ElementBits;
  }
  // "{ v0.2d, v1.2d }" or "{ z0.d - z3.d }".
  Result.Count += Text.count(',');
  if (StringRef Last = Text.split(" - ").second; !Last.empty())
    Result.Count += (registerNamed(Last.take_while(isAlnum)) - Result.Reg) & 31;
  return Result;
}

static void parseOperands(StringRef Text, SmallVectorImpl<Operand> &Operands) {
  while (!(Text = Text.ltrim("!, ").rtrim(", ")).empty()) {
    size_t End = Text.find(',', Text[0] == '{' ? Text.find('}') : 0);
    Operands.push_back(parseOperand(Text.take_front(End)));
    Text = Text.substr(End);
  }
}

Reader::Reader(StringRef Text, Instruction &Out) : Out(Out) {
  Mnemonic = Text.split(' ').first;
  // The bracket of a lane index has no space before it.
  auto [Before, Rest] = Text.drop_front(Mnemonic.size()).split(" [");
  auto [Inside, Behind] = Rest.split(']');
  WritesBackFirst = Behind.starts_with("!");
  parseOperands(Before, Data);
  parseOperands(Inside, Address);
  parseOperands(Behind, After);
}

/// The widest vector operand gives the shape, and else the first register.
void Reader::findShape() {
  const Operand *Widest = nullptr;
  auto Rank = [](const Operand &Of) {
    return isVector(Of.Reg) ? Of.ElementBits * Of.Lanes : 0;
  };
  for (const Operand &Each : Data) {
    Out.IsScalable |= Each.Class == 'z' || Each.Class == 'p';
    if (Each.Class == 'v' || Each.Class == 'q')
      Out.Extension = "NEON";
    if (Each.ElementBits && (!Widest || Rank(Each) > Rank(*Widest)))
      Widest = &Each;
  }
  if (Out.IsScalable)
    Out.Extension = "SVE";
  if (!Widest)
    return;
  Out.ElementBits = Widest->ElementBits;
  Out.Lanes = Widest->Lanes;
  // A move has no type; take it for one of floats, as on x86-64.
  Out.IsFloat = Mnemonic.starts_with("f") || Mnemonic.ends_with("cvtf") ||
                (Out.Op == Operation::Move && isVector(Widest->Reg) &&
                 Widest->ElementBits >= 32);
  if (Mnemonic == "mov" && Data.size() > 1 &&
      (Data[1].Class == 'p' ||
       (Data[0].Class == 'z' && Data[1].Class && Data[1].Lanes == 1) ||
       (Data[0].Lanes == 1 && (Data[0].Class == 'v' || Data[1].Class == 'v'))))
    Out.Op = Data[1].Class == 'p' && Data[0].Class == 'z' ? Operation::Select
             : Data[1].Class == 'p'                       ? Operation::Move
                                                          : Operation::Shuffle;
}

/// For a gather or a scatter, those of one lane.
unsigned Reader::accessedBytes() const {
  if (Data.empty() || Out.Op == Operation::Prefetch)
    return 1;
  // An exclusive store names its status register first.
  bool IsExclusive =
      Mnemonic.starts_with("stx") || Mnemonic.starts_with("stlx");
  const Operand &Value = IsExclusive ? Data.back() : Data.front();
  if (Value.Class == 'p')
    return VectorBits / 64;
  // The last letter may narrow each element, as in ldrsb and ld1w.
  unsigned Narrow =
      is({"ldadd", "stadd", "cas"}) ? 0 : bitsOfLetter(Mnemonic.back());
  unsigned Bits = Narrow ? Narrow : Value.ElementBits;
  bool Broadcasts = Mnemonic.size() > 3 && isDigit(Mnemonic[2]) &&
                    Mnemonic[3] == 'r' && !Mnemonic.starts_with("ld1rq");
  bool Gathers = any_of(Address, [](auto &Part) { return isVector(Part.Reg); });
  bool IsPair = (Mnemonic.ends_with("p") && Mnemonic != "swp") ||
                Mnemonic == "ldpsw" || Mnemonic.starts_with("casp");
  return Bits / 8 * (Broadcasts || Gathers ? 1 : Value.Lanes) *
         (IsPair ? 2 : Value.Count);
}

void Reader::findMemory() {
  bool IsLiteral = Address.empty() && is({"ldr", "ldrsw"});
  bool Loads = Mnemonic.starts_with("ld"), Stores = Mnemonic.starts_with("st");
  if (Out.Op == Operation::System && !Mnemonic.contains('x'))
    Loads = Stores = true;
  if (!IsLiteral &&
      (Address.empty() || !(Loads || Stores || Out.Op == Operation::Prefetch)))
    return;
  MemoryOperand &Memory = Out.Memory.emplace_back();
  Memory.Loads = Loads;
  Memory.Stores = Stores;
  Memory.Bytes = accessedBytes();
  if (IsLiteral) {
    Memory.Offset = Data.back().Value.value_or(0);
    Out.Immediate.reset();
    return;
  }
  Memory.Base = Address.front().Reg;
  for (const Operand &Part : drop_begin(Address)) {
    if (Part.Class)
      Memory.Index = Part.Reg;
    else if (Part.isNumber())
      Memory.Offset = *Part.Value;
    else if (Part.Modifier == "mul")
      Memory.Offset *= Memory.Bytes / Data.front().Count;
    else
      Memory.Scale = 1 << Part.Value.value_or(0);
  }
  for (Register Reg : {Memory.Base, Memory.Index})
    if (!Stores || none_of(Data, [&](auto &Each) { return Each.Reg == Reg; }))
      Out.DataReads.erase(Reg);
  if (!WritesBackFirst && After.empty())
    return;
  IntegerEffect &Advance = Out.Effects.emplace_back();
  Advance.Dest = Advance.A = Memory.Base;
  Advance.B = WritesBackFirst ? Register(NoRegister) : After[0].Reg;
  Advance.Offset = WritesBackFirst ? Memory.Offset : After[0].Value.value_or(0);
}

void Reader::findZeroIdiom() {
  Out.IsZeroIdiom = is({"eor", "sub"}) && Data.size() == 3 && Data[1].Class &&
                    Data[1].Reg == Data[2].Reg;
  if (Out.IsZeroIdiom)
    Out.Reads = Out.DataReads = {};
}

bool Reader::describeTransfer(IntegerEffect &Effect) const {
  if (Out.Op != Operation::Move || Data.size() > (Address.empty() ? 2 : 1))
    return false;
  if (Out.stores()) {
    Effect.A = std::exchange(Effect.Dest, InMemory);
    return Out.Memory.front().Bytes >= 4;
  }
  Effect.A = InMemory;
  Effect.SignExtends = Mnemonic.drop_back().ends_with("s");
  return true;
}

/// As in `cntd x0`, `incw x0, all, mul #2` and `addvl x0, x0, #2`.
bool Reader::describeVectorLength(IntegerEffect &Effect) const {
  if (is({"addvl", "addpl", "rdvl"})) {
    Effect.A = Data[1].Reg;
    Effect.Offset =
        Out.Immediate.value_or(0) * VectorBits / (Mnemonic == "addpl" ? 64 : 8);
    return true;
  }
  StringRef Stem = Mnemonic.drop_back();
  unsigned Bits = bitsOfLetter(Mnemonic.back());
  if (!Bits || (Stem != "cnt" && Stem != "inc" && Stem != "dec") ||
      (Data.size() > 1 && Data[1].Modifier != "all"))
    return false;
  Effect.A = Stem == "cnt" ? Register(NoRegister) : Effect.Dest;
  Effect.Offset = VectorBits / Bits * Data.back().Value.value_or(1) *
                  (Stem == "dec" ? -1 : 1);
  return true;
}

bool Reader::describeArithmetic(IntegerEffect &Effect) const {
  if (Data.size() < 2 || !(Data[1].isInteger() || Data[1].isNumber()))
    return false;
  Effect.A = Data[1].Reg;
  if (is({"mov", "adr", "adrp", "sxtb", "sxth", "sxtw", "uxtb", "uxth"})) {
    Effect.Offset = Data[1].Value.value_or(0);
    Effect.SignExtends = Mnemonic.starts_with("sxt");
    return true;
  }
  if (is({"neg", "mvn"})) {
    Effect.ScaleA = -1;
    Effect.Offset = Mnemonic == "mvn" ? -1 : 0;
    return Data.size() == 2;
  }
  if (Data.size() < 3)
    return false;
  if (is({"lsl", "sbfiz", "ubfiz"})) {
    // The last two widen an index, if they keep all of its 32 bits.
    Effect.ScaleA = int64_t(1) << (Data[2].Value.value_or(0) & 31);
    return Data[2].Value.value_or(32) < 32 &&
           (Data.size() == 3 || Data[3].Value == 32);
  }
  if (is({"mul", "smull", "umull", "madd", "smaddl", "umaddl", "msub", "smsubl",
          "umsubl"})) {
    Effect.Times = Data[2].Reg;
    Effect.ScaleA = Mnemonic.contains("sub") ? -1 : 1;
    Effect.B = Data.size() > 3 ? Data[3].Reg : Register(NoRegister);
    return Effect.Times != NoRegister;
  }
  if (!is({"add", "adds", "sub", "subs"}))
    return false;
  int64_t Scale = Mnemonic.starts_with("add") ? 1 : -1;
  if (Data.size() > 3) {
    int64_t Shift = Data[3].Value.value_or(0);
    if (Data[3].Modifier.ends_with("sr") || Shift >= 32)
      return false;
    Scale *= int64_t(1) << Shift;
    Effect.SignExtends = Data[3].Modifier.starts_with("sxt");
  }
  Effect.B = Data[2].Reg;
  Effect.ScaleB = Scale;
  Effect.Offset = Data[2].Value.value_or(0) * Scale;
  return true;
}

void Reader::findEffect() {
  if (Data.empty() || !Data[0].isInteger() ||
      !(Out.stores() || Out.Writes.contains(Data[0].Reg)))
    return;
  IntegerEffect Effect;
  Effect.Dest = Data[0].Reg;
  Effect.Bits = Data[0].ElementBits;
  if (!Out.Memory.empty() ? describeTransfer(Effect)
                          : Out.IsZeroIdiom || describeVectorLength(Effect) ||
                                describeArithmetic(Effect))
    Out.Effects.push_back(Effect);
}

void Reader::run() {
  bool IsBranch = Out.Control != Flow::Next;
  Out.Op = Out.Control == Flow::Trap ? Operation::System
           : IsBranch                ? Operation::Branch
                                     : operationOf(Mnemonic);
  if (Out.Op == Operation::Nop)
    Out.Reads = Out.Writes = {};
  Out.DataReads = Out.Reads;
  if (IsBranch || Out.Op == Operation::Nop)
    return;
  const Operand *Number =
      find_if(Data, [](const Operand &Each) { return Each.isNumber(); });
  if (Number != Data.end())
    Out.Immediate = Number->Value;
  findShape();
  findMemory();
  findZeroIdiom();
  findEffect();
}

void readAssembly(StringRef Text, Instruction &Out) { Reader(Text, Out).run(); }

} // namespace loopsmith::aarch64
