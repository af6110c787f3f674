#include "assist/rewrite/ValueFlow.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

#include <map>
#include <set>

namespace loopsmith::assist {

/// How many copies, shuffles and negations a value is followed through.
constexpr int MostCopies = 6;
/// How many instructions are searched for the data in a value.
constexpr int MostMakers = 64;
constexpr size_t None = SIZE_MAX;

/// Numbers the blocks so that only a loop's back edge leads to a higher number.
/// A block that is never reached gets 0.
static std::vector<unsigned> numberInPostorder(const ControlFlow &Graph) {
  std::vector<unsigned> Numbers(Graph.Blocks.size());
  std::vector<bool> Seen(Graph.Blocks.size());
  std::vector<unsigned> Path = {Graph.Entry};
  for (unsigned Count = 0; !Path.empty();) {
    Seen[Path.back()] = true;
    ArrayRef<unsigned> Successors = Graph.Blocks[Path.back()].Successors;
    const auto *Next =
        llvm::find_if(Successors, [&](unsigned Each) { return !Seen[Each]; });
    if (Next != Successors.end()) {
      Path.push_back(*Next);
      continue;
    }
    Numbers[Path.back()] = ++Count;
    Path.pop_back();
  }
  return Numbers;
}

ValueFlow::ValueFlow(const Image &Binary, const Function &Own)
    : Binary(Binary), Own(Own), Machine(Isa::get(Binary.architecture())) {
  ControlFlow Graph = buildControlFlow(Binary, Own);
  if (Graph.Blocks.empty())
    return;
  std::vector<size_t> Starts;
  for (const auto &Each : Graph.Blocks) {
    Starts.push_back(Code.size());
    for (const Instruction &Decoded : decodeBlock(Binary, Each)) {
      Previous.push_back(Code.size() == Starts.back() ? None : Code.size() - 1);
      Code.push_back(Decoded);
      Blocks.push_back(Each.Begin);
    }
  }
  Starts.push_back(Code.size());
  std::vector<unsigned> Numbers = numberInPostorder(Graph);
  for (auto [Index, Each] : llvm::enumerate(Graph.Blocks)) {
    // The nearest block above is taken, since rare paths are placed last.
    size_t Nearest = None;
    for (size_t From : Each.Predecessors)
      if (Numbers[From] > Numbers[Index] && Starts[From] < Starts[From + 1] &&
          Starts[Index] < Starts[Index + 1] && Index - From <= Nearest) {
        Nearest = Index - From;
        Previous[Starts[Index]] = Starts[From + 1] - 1;
      }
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

StringRef ValueFlow::calleeOf(const Instruction &Each) const {
  bool Leaves = Each.isCall() ||
                (Each.Control == Flow::Jump && !Own.contains(Each.Target));
  // An object file's first function is at 0.
  return Leaves && (Each.Target || Each.Control == Flow::Call)
             ? Binary.calleeAt(Each.Target)
             : "";
}

std::pair<StringRef, uint64_t> ValueFlow::importAt(uint64_t Address) const {
  // An object file gives each a page.
  uint64_t Page = llvm::alignDown(Address, 4096);
  return {Binary.definesCallee(Page) ? "" : Binary.calleeAt(Page),
          Address - Page};
}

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
  for (size_t At = Previous[User]; At != None; At = Previous[At])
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
    if (defines(Code[Later], Operand, User)) {
      if (!changesPrecision(Code[User]))
        return std::nullopt;
      if (Later != User && IsWanted(Code[Later]))
        return Later;
    }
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

std::optional<size_t> ValueFlow::productIn(Register Operand,
                                           size_t User) const {
  return findMaker(
      Operand, User,
      [](const Instruction &Maker) {
        return Maker.IsFloat && Maker.Op == Operation::Multiply;
      },
      MostCopies);
}

std::optional<size_t> ValueFlow::productAddedBy(size_t Addition) const {
  const Instruction &Each = Code[Addition];
  if (Each.Op == Operation::Fma)
    return productIn(operandOf(Each, placeOfAddend(Each)), Addition);
  for (Register Operand : Each.DataReads &RegisterSet::vectors())
    if (std::optional<size_t> Found = productIn(Operand, Addition))
      return Found;
  return productIn(InMemory, Addition);
}

std::optional<size_t> ValueFlow::conversionBefore(size_t Conversion) const {
  return findMaker(
      operandOf(Code[Conversion], LastOperand), Conversion,
      [&](const Instruction &Maker) { return changesPrecision(Maker); },
      MostCopies);
}

/// Whether \p User reads a NaN if \p Maker gives one.
bool ValueFlow::passesNanOf(size_t Maker, size_t User, int Depth) const {
  auto Passes = [&](Register Operand) {
    std::optional<size_t> At = definitionOf(Operand, User);
    return At && (*At == Maker ||
                  (Depth && !Code[*At].isCall() &&
                   llvm::is_contained({Operation::Move, Operation::Multiply},
                                      Code[*At].Op) &&
                   passesNanOf(Maker, *At, Depth - 1)));
  };
  for (Register Read : Code[User].DataReads &RegisterSet::vectors())
    if (Passes(Read))
      return true;
  return Code[User].loads() && Passes(InMemory);
}

bool ValueFlow::excludesNan(size_t Maker, size_t User) const {
  std::map<uint64_t, size_t> IndexAt;
  for (auto [Index, Each] : llvm::enumerate(Code))
    IndexAt[Each.Address] = Index;
  // Follows the paths that a NaN can take, and whether it has set the flags.
  std::set<std::pair<size_t, bool>> Seen;
  std::vector<std::pair<uint64_t, bool>> Open = {{Code[Maker].end(), false}};
  while (!Open.empty()) {
    auto [Address, IsUnordered] = Open.back();
    Open.pop_back();
    auto At = IndexAt.find(Address);
    if (At == IndexAt.end() || At->second == Maker ||
        !Seen.insert({At->second, IsUnordered}).second)
      continue;
    const Instruction &Each = Code[At->second];
    if (At->second == User || Each.Control == Flow::IndirectJump)
      return false;
    std::string Name = mnemonicOf(Each);
    bool Jumps = Each.Control == Flow::Jump,
         Branches = Each.Control == Flow::ConditionalJump;
    if (Jumps ||
        (Branches && !(IsUnordered &&
                       llvm::is_contained({"ja", "jae", "jnbe", "jnb"}, Name))))
      Open.emplace_back(Each.Target, IsUnordered);
    if (Jumps || Each.Control == Flow::Return ||
        (IsUnordered && llvm::is_contained({"jb", "jbe"}, Name)))
      continue;
    if (StringRef(Name).contains("comis"))
      IsUnordered = passesNanOf(Maker, At->second, MostCopies);
    else if (Each.isCall() || Each.Writes.intersects(RegisterSet::flags()))
      IsUnordered = false;
    Open.emplace_back(Each.end(), IsUnordered);
  }
  return true;
}

bool ValueFlow::isReadOnly(uint64_t Address) const {
  return llvm::any_of(Binary.segments(), [&](const Segment &Each) {
    return !Each.Writable && Address - Each.Address < Each.FileSize;
  });
}

/// Whether the compiler may know the elements, as it can for an array that is
/// constant or local.
bool ValueFlow::pointsIntoTable(Register Pointer, size_t User,
                                int &Budget) const {
  if (Pointer == Machine.stackPointer())
    return true;
  std::optional<size_t> At =
      Pointer == NoRegister ? std::nullopt : definitionOf(Pointer, User);
  if (!At || Code[*At].isCall() || Budget-- <= 0)
    return false;
  const Instruction &Maker = Code[*At];
  if (Maker.RelativeSize && Maker.Memory.empty() && !Maker.Effects.empty())
    return isReadOnly(Maker.Effects[0].Offset);
  for (Register Read : Maker.DataReads)
    if (isGeneral(Read) && pointsIntoTable(Read, *At, Budget))
      return true;
  return Maker.loads() && pointsIntoTable(InMemory, *At, Budget);
}

ValueFlow::Source ValueFlow::sourceOf(Register Operand, size_t User,
                                      int &Budget) const {
  static const llvm::Regex FromInteger("^(v?cvtu?(si|dq|qq)2|[su]cvtf)");
  std::optional<size_t> At = definitionOf(Operand, User);
  if (!At && Operand == InMemory && Code[User].loads()) {
    const MemoryOperand &Place = Code[User].Memory[0];
    if (Place.Base == NoRegister && !Place.ThreadLocal &&
        isReadOnly(Place.Offset))
      return Place.Index == NoRegister ? Constants : Integers;
    int Steps = MostMakers;
    return pointsIntoTable(Place.Base, User, Steps) ||
                   (Place.Scale == 1 &&
                    pointsIntoTable(Place.Index, User, Steps))
               ? Integers
               : Data;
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

ValueFlow::Source ValueFlow::sourceOf(Register Operand, size_t User) const {
  int Budget = MostMakers;
  return sourceOf(Operand, User, Budget);
}

bool ValueFlow::isConstant(Register Operand, size_t User) const {
  return sourceOf(Operand, User) == Constants;
}

std::array<Register, 2> ValueFlow::factorsOf(const Instruction &Each) const {
  // SSE multiplies into its first factor.
  if (Each.Op == Operation::Multiply)
    return {
        operandOf(Each, StringRef(mnemonicOf(Each)).starts_with("mul") ? 0 : 1),
        operandOf(Each, LastOperand)};
  size_t Addend = placeOfAddend(Each);
  return {operandOf(Each, Addend == 1 || Addend == 2 ? 0 : 1),
          operandOf(Each, Addend == 2 ? 1 : 2)};
}

bool ValueFlow::mayFoldProduct(size_t Product) const {
  return llvm::none_of(factorsOf(Code[Product]), [&](Register Factor) {
    return sourceOf(Factor, Product) == Data;
  });
}

bool ValueFlow::mayFoldCall(size_t Call, bool IsPower) const {
  return sourceOf(FirstVector, Call) != Data ||
         (IsPower && sourceOf(Register(FirstVector + 1), Call) == Integers);
}

bool ValueFlow::mayFuseFactor(size_t Fused) const {
  auto [Left, Right] = factorsOf(Code[Fused]);
  return (productIn(Left, Fused) && sourceOf(Right, Fused) == Integers) ||
         (productIn(Right, Fused) && sourceOf(Left, Fused) == Integers);
}

} // namespace loopsmith::assist
