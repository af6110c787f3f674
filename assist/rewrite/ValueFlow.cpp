#include "assist/rewrite/ValueFlow.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace loopsmith::assist {

/// How many copies, shuffles and negations a value is followed through.
constexpr int MostCopies = 6;
/// How many instructions are searched for the data in a value.
constexpr int MostMakers = 64;
constexpr size_t LastOperand = SIZE_MAX;

ValueFlow::ValueFlow(const Image &Binary, const Function &Own)
    : Binary(Binary), Machine(Isa::get(Binary.architecture())) {
  for (const auto &Each : buildControlFlow(Binary, Own).Blocks)
    for (const Instruction &Decoded : decodeBlock(Binary, Each)) {
      Code.push_back(Decoded);
      Blocks.push_back(Each.Begin);
    }
}

bool ValueFlow::isSpill(const Instruction &Each) const {
  return Each.Memory.size() == 1 && Each.Memory[0].Index == NoRegister &&
         (Each.Memory[0].Base == Machine.stackPointer() ||
          Each.Memory[0].Base == Machine.framePointer());
}

std::string ValueFlow::mnemonicOf(const Instruction &Each) const {
  return llvm::getToken(Machine.text(Each)).first.str();
}

/// The vector register at \p Place among the operands, or InMemory. A place
/// past them all is the last one.
Register ValueFlow::operandOf(const Instruction &Each, size_t Place) const {
  std::string Text = Machine.text(Each);
  llvm::SmallVector<StringRef> Operands;
  llvm::getToken(Text).second.split(Operands, ',');
  StringRef Operand = Operands[std::min(Place, Operands.size() - 1)];
  unsigned Number = 0;
  StringRef Digits = Operand.drop_until(llvm::isDigit);
  return Operand.contains('[') || Digits.consumeInteger(10, Number)
             ? Register(InMemory)
             : Register(FirstVector + Number);
}

size_t ValueFlow::placeOfAddend(const Instruction &Each) const {
  std::string Text = mnemonicOf(Each);
  StringRef Name = Text;
  return Name.contains("132")                          ? 1
         : Name.contains("213")                        ? 2
         : Name.contains("231") || Name.contains("ml") ? 0
                                                       : LastOperand;
}

bool ValueFlow::changesPrecision(const Instruction &Each) const {
  static const llvm::Regex Names("^(v?cvt[sp][hsd]2[sp][hsd]x?|fcvt[ln]?2?)$");
  return Each.Op == Operation::Convert && Names.match(mnemonicOf(Each));
}

bool ValueFlow::defines(const Instruction &Each, Register Operand,
                        size_t User) const {
  if (Operand != InMemory)
    return Each.Writes.contains(Operand);
  const MemoryOperand &Slot = Code[User].Memory[0];
  return Each.stores() && isSpill(Each) && Each.Memory[0].Base == Slot.Base &&
         Each.Memory[0].Offset == Slot.Offset;
}

std::optional<size_t> ValueFlow::definitionOf(Register Operand,
                                              size_t User) const {
  if (Operand == InMemory && !isSpill(Code[User]))
    return std::nullopt;
  for (size_t At = User; At-- > 0;)
    if (defines(Code[At], Operand, User))
      return At;
  return std::nullopt;
}

/// The instruction whose result \p User reads from \p Operand, if it \p
/// IsWanted.
std::optional<size_t> ValueFlow::findMaker(Register Operand, size_t User,
                                           Test IsWanted, int Copies) const {
  std::optional<size_t> At = definitionOf(Operand, User);
  if (!At)
    return std::nullopt;
  // A running sum may start as a product, but is none in later iterations.
  for (size_t Later = User;
       Blocks[*At] != Blocks[User] && Later < Code.size() &&
       Blocks[Later] == Blocks[User] && Code[Later].Control == Flow::Next;
       ++Later)
    if (defines(Code[Later], Operand, User) && !changesPrecision(Code[User]))
      return std::nullopt;
  const Instruction &Maker = Code[*At];
  if (IsWanted(Maker))
    return At;
  if (!Copies ||
      !llvm::is_contained(
          {Operation::Move, Operation::Shuffle, Operation::Logic}, Maker.Op))
    return std::nullopt;
  for (Register Read : Maker.DataReads &RegisterSet::vectors())
    if (std::optional<size_t> Found =
            findMaker(Read, *At, IsWanted, Copies - 1))
      return Found;
  return Maker.loads() ? findMaker(InMemory, *At, IsWanted, Copies - 1)
                       : std::nullopt;
}

std::optional<size_t> ValueFlow::productAddedBy(size_t Addition) const {
  auto ProductIn = [&](Register Operand) {
    return findMaker(
        Operand, Addition,
        [](const Instruction &Maker) {
          return Maker.IsFloat && Maker.Op == Operation::Multiply;
        },
        MostCopies);
  };
  const Instruction &Each = Code[Addition];
  if (Each.Op == Operation::Fma)
    return ProductIn(operandOf(Each, placeOfAddend(Each)));
  for (Register Operand : Each.DataReads &RegisterSet::vectors())
    if (std::optional<size_t> Found = ProductIn(Operand))
      return Found;
  return ProductIn(InMemory);
}

std::optional<size_t> ValueFlow::conversionBefore(size_t Conversion) const {
  return findMaker(
      operandOf(Code[Conversion], LastOperand), Conversion,
      [&](const Instruction &Maker) { return changesPrecision(Maker); },
      MostCopies);
}

ValueFlow::Source ValueFlow::sourceOf(Register Operand, size_t User,
                                      int &Budget) const {
  static const llvm::Regex FromInteger("^(v?cvtu?(si|dq|qq)2|[su]cvtf)");
  std::optional<size_t> At = definitionOf(Operand, User);
  if (!At && Operand == InMemory && Code[User].loads()) {
    // The compiler's own constants have fixed addresses and no names.
    const MemoryOperand &Place = Code[User].Memory[0];
    bool IsConstant = Place.Base == NoRegister && Place.Index == NoRegister &&
                      !Place.ThreadLocal &&
                      Binary.variableAt(Place.Offset).empty();
    return IsConstant ? Constants : Data;
  }
  if (!At || Code[*At].isCall())
    return Data;
  const Instruction &Maker = Code[*At];
  if (Budget-- <= 0 ||
      (Maker.Op == Operation::Convert && FromInteger.match(mnemonicOf(Maker))))
    return Integers;
  // The scalar forms of these also read a register whose value is not used.
  if (Maker.Op == Operation::Convert || Maker.Op == Operation::Root)
    return sourceOf(operandOf(Maker, LastOperand), *At, Budget);
  Source Found = Maker.loads() ? sourceOf(InMemory, *At, Budget) : Constants;
  for (Register Read : Maker.DataReads)
    if (Found != Data && (isVector(Read) || isGeneral(Read)))
      Found = std::max(Found, sourceOf(Read, *At, Budget));
  return Found;
}

bool ValueFlow::multipliesIntegers(size_t Fused) const {
  size_t Addend = placeOfAddend(Code[Fused]);
  Source Found = Constants;
  for (size_t Place : {Addend == 1 || Addend == 2 ? 0 : 1, Addend == 2 ? 1 : 2})
    if (int Budget = MostMakers; Found != Data)
      Found = std::max(Found,
                       sourceOf(operandOf(Code[Fused], Place), Fused, Budget));
  return Found == Integers;
}

} // namespace loopsmith::assist
