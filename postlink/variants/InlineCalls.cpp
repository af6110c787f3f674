// A variant may not run a callee as it is, since that stores. Inlined, its
// accesses are treated like the loop's own. The stack pointer stays where it
// is, and the callee's frame is addressed below it:
//
//   call f      f: push rbx              mov [rsp - 16], rbx
//                  sub rsp, 32
//                  movsd [rsp], xmm0     movsd [rsp - 48], xmm0

#include "postlink/variants/InlineCalls.h"

#include "postlink/isa/X86Encoding.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace loopsmith {

using namespace x86;

constexpr size_t LongestCallee = 2000;

static std::optional<Instruction> decodeAt(const Image &Binary,
                                           uint64_t Address) {
  return x86Isa().decode(Binary.bytesAt(Address), Address);
}

/// The function that one of libmvec's falls back on; or \p Name itself.
static StringRef scalarName(StringRef Name) {
  return Name.starts_with("_ZGV") && Name.substr(5).starts_with("N")
             ? Name.substr(1).split('_').second
             : Name;
}

/// The number of arguments of a function that changes nothing but errno, or 0.
/// A root's call is only the slow path of its instruction.
static unsigned pureArity(StringRef Name) {
  auto Find = [](StringRef Plain) {
    return StringSwitch<unsigned>(Plain)
        .Cases({"exp",   "exp2",  "exp10", "expm1", "log",      "log2",
                "log10", "log1p", "cbrt",  "sin",   "cos",      "tan",
                "asin",  "acos",  "atan",  "sinh",  "cosh",     "tanh",
                "asinh", "acosh", "atanh", "erf",   "erfc",     "floor",
                "ceil",  "trunc", "round", "rint",  "nearbyint"},
               1)
        .Cases({"pow", "atan2", "hypot", "fmod", "fmin", "fmax"}, 2)
        .Default(0);
  };
  Name = scalarName(Name);
  return Find(Name) ? Find(Name) : Name.consume_back("f") ? Find(Name) : 0;
}

static std::optional<Instruction> asArithmetic(const Image &Binary,
                                               Instruction Call) {
  unsigned Arity = Call.Target ? pureArity(Binary.calleeAt(Call.Target)) : 0;
  // Any other library may mean something else by the name.
  if (!Arity || !Binary.callsGlibc(Call.Target))
    return std::nullopt;
  Call.Control = Flow::Next;
  Call.Op = Operation::Other;
  Call.IsFloat = true;
  Call.Reads = Call.DataReads =
      RegisterSet::range(FirstVector, FirstVector + Arity);
  Call.Writes.erase(Rsp);
  Call.Writes.erase(LegacyFloat);
  Call.Memory.clear();
  Call.Effects.clear();
  return Call;
}

namespace {

class Inliner {
public:
  explicit Inliner(const Image &Binary) : Binary(Binary) {}

  /// False if the function at \p Entry is not simple enough.
  bool addFunction(uint64_t Entry);

  std::vector<Instruction> Made;

private:
  bool add(std::optional<Instruction> Code) {
    if (Code)
      Made.push_back(std::move(*Code));
    return Code.has_value();
  }
  bool pop(Register Name);
  bool addInstruction(const Instruction &Code);
  bool moveStack(const Instruction &Code);

  const Image &Binary;
  /// The callee's stack and frame pointers, from the loop's stack pointer.
  int64_t Stack = -8;
  std::optional<int64_t> Frame;
};

} // namespace

bool Inliner::pop(Register Name) {
  if (Name == Rbp)
    Frame.reset();
  return add(encode(ZYDIS_MNEMONIC_MOV,
                    {reg(Name), mem(Rsp, std::exchange(Stack, Stack + 8))}));
}

bool Inliner::moveStack(const Instruction &Code) {
  ZydisMnemonic Name = formOf(Code).Mnemonic;
  RegisterSet Others = ((Code.Reads | Code.Writes) & RegisterSet::general());
  Others.erase(Rsp);
  bool MovesWord =
      !Others.empty() && Code.Memory.size() == 1 && Code.Memory[0].Bytes == 8;
  if (Name == ZYDIS_MNEMONIC_PUSH && MovesWord)
    return add(
        encode(ZYDIS_MNEMONIC_MOV, {mem(Rsp, Stack -= 8), reg(*Others)}));
  if (Name == ZYDIS_MNEMONIC_POP && MovesWord)
    return pop(*Others);
  if (Name == ZYDIS_MNEMONIC_LEAVE && Frame) {
    Stack = *Frame;
    return pop(Rbp);
  }
  // Variants keep their own, aligned copy of the frame.
  if (Name == ZYDIS_MNEMONIC_AND && Code.Immediate) {
    Stack &= *Code.Immediate;
    return true;
  }
  if (Code.Effects.size() != 1)
    return false;
  const IntegerEffect &Effect = Code.Effects[0];
  if (Effect.B != NoRegister || Effect.Times != NoRegister ||
      Effect.ScaleA != 1 || (Effect.A != Rsp && (Effect.A != Rbp || !Frame)))
    return false;
  Stack = (Effect.A == Rsp ? Stack : *Frame) + Effect.Offset;
  return true;
}

bool Inliner::addInstruction(const Instruction &Code) {
  ZydisMnemonic Name = formOf(Code).Mnemonic;
  if (Code.isCall())
    return add(asArithmetic(Binary, Code));
  if (Code.Control != Flow::Next || Code.IsOpaque)
    return false;
  if (Code.Writes.contains(Rsp))
    return moveStack(Code);
  if (Code.Writes.contains(Rbp))
    Frame.reset();
  if (!Code.Reads.contains(Rsp))
    return add(Code);
  if (Name == ZYDIS_MNEMONIC_MOV && Code.Memory.empty() && Code.bits() == 64) {
    if (*Code.Writes == Rbp)
      Frame = Stack;
    return add(
        encode(ZYDIS_MNEMONIC_LEA, {reg(*Code.Writes), mem(Rsp, Stack)}));
  }
  return (Name == ZYDIS_MNEMONIC_LEA || !Code.DataReads.contains(Rsp)) &&
         add(withShiftedOperand(Code, Stack));
}

bool Inliner::addFunction(uint64_t Entry) {
  for (std::optional<Instruction> Code = decodeAt(Binary, Entry);
       Code && Made.size() < LongestCallee;
       Code = decodeAt(Binary, Code->end())) {
    if (Code->Control == Flow::Return)
      return Stack == -8 && !Code->Immediate && !Made.empty();
    if (!addInstruction(*Code))
      return false;
  }
  return false;
}

std::set<StringRef> findMathCallees(const Image &Binary,
                                    ArrayRef<Instruction> Code) {
  std::set<StringRef> Names;
  for (const Instruction &Each : Code)
    if (StringRef Name = Each.Target ? Binary.calleeAt(Each.Target) : "";
        pureArity(Name))
      Names.insert({Name, scalarName(Name)});
  return Names;
}

bool callsPlainLeaf(const Image &Binary, const Instruction &Call) {
  if (Call.Control != Flow::Call || !Call.Target)
    return false;
  if (asArithmetic(Binary, Call))
    return true;
  std::optional<Instruction> Code = decodeAt(Binary, Call.Target);
  for (size_t Count = 0;
       Code && Code->Control == Flow::Next && Count < LongestCallee; ++Count)
    Code = decodeAt(Binary, Code->end());
  return Code && Code->Control == Flow::Return;
}

bool inlineCalls(DecodedFunction &Code, unsigned Loop) {
  bool Changed = false;
  for (unsigned Block : Code.Forest[Loop].Blocks) {
    std::vector<Instruction> &Own = Code.Blocks[Block];
    for (const Instruction &Each : std::exchange(Own, {})) {
      Inliner Callee(Code.Binary);
      if (auto Math =
              Each.isCall() ? asArithmetic(Code.Binary, Each) : std::nullopt) {
        Own.push_back(*Math);
      } else if (Each.Control == Flow::Call &&
                 Callee.addFunction(Each.Target)) {
        append_range(Own, Callee.Made);
      } else {
        Own.push_back(Each);
        continue;
      }
      Changed = true;
    }
  }
  return Changed;
}

} // namespace loopsmith
