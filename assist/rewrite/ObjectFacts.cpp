#include "assist/rewrite/ObjectFacts.h"

#include "postlink/loops/ControlFlow.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Regex.h"

namespace loopsmith::assist {

/// How many copies, shuffles and negations a value is followed through.
constexpr int MostCopies = 6;
constexpr size_t LastOperand = SIZE_MAX;

/// The Vector Function ABI, then SVML, ACML, AOCL, ArmPL and SLEEF.
static bool isVectorMath(StringRef Callee) {
  return llvm::any_of(
      ArrayRef<StringRef>{"_ZGV", "__svml_", "vmld", "vmls", "__vrd", "__vrs",
                          "amd_vr", "armpl_", "Sleef_"},
      [&](StringRef Start) { return Callee.starts_with(Start); });
}

/// The functions whose results are not exactly rounded, and so depend on who
/// computes them. Compilers merge and split `sin` and `cos`, so those share a
/// name. Empty for any other function.
static std::string inexactFunction(StringRef Callee) {
  static const llvm::StringSet<> Names = {
      "acos", "acosh", "asin",  "asinh",  "atan", "atan2", "atanh",
      "cbrt", "cos",   "cosh",  "erf",    "erfc", "exp",   "exp10",
      "exp2", "expm1", "hypot", "j0",     "j1",   "jn",    "lgamma",
      "log",  "log10", "log1p", "log2",   "pow",  "sin",   "sincos",
      "sinh", "tan",   "tanh",  "tgamma", "y0",   "y1",    "yn"};
  if (Callee.starts_with("__powi") || Callee.starts_with("_gfortran_pow_r") ||
      Callee.starts_with("_gfortran_pow_c"))
    return "pow";
  // With `c` for complex numbers, and `f` or `l` for the precision.
  for (StringRef Real : {Callee, Callee.drop_front(Callee.starts_with("c"))})
    for (StringRef Name :
         {Real, Real.drop_back(Real.ends_with("f") || Real.ends_with("l"))})
      if (Names.contains(Name))
        return Name == "sin" || Name == "cos" ? "sincos" : Name.str();
  return "";
}

namespace {

class FunctionReader {
public:
  using Locator = llvm::function_ref<std::vector<SourcePosition>(uint64_t)>;

  FunctionReader(const Image &Binary, const Function &Own, Locator Locate)
      : Binary(Binary), Machine(Isa::get(Binary.architecture())), Own(Own),
        Locate(Locate) {
    for (const auto &Each : buildControlFlow(Binary, Own).Blocks)
      for (const Instruction &Decoded : decodeBlock(Binary, Each)) {
        Code.push_back(Decoded);
        Blocks.push_back(Each.Begin);
      }
  }

  void read(ObjectFacts &Into, std::string &Bytes) const {
    StackFrame &Frame = Into.Frames[Own.Symbol.str()];
    Frame.Function = Own.name();
    Frame.IsMain =
        llvm::is_contained({"main", "MAIN__", "_QQmain"}, Own.Symbol);
    if (std::vector<SourcePosition> Chain = Locate(Own.entry()); !Chain.empty())
      Frame.Position = Chain.back();
    for (auto [Index, Each] : llvm::enumerate(Code)) {
      Bytes += llvm::toStringRef(Each.bytes());
      Frame.Bytes += stackTakenBy(Each);
      if (StringRef Callee = calleeOf(Each); !Callee.empty())
        Frame.Callees.emplace(Callee);
      addPrecisionSteps(Index, Into.PrecisionSteps);
      std::optional<RoundingStep> Made = stepOf(Each);
      if (!Made)
        continue;
      Into.MayFuse |= Made->Is <= RoundingStep::OtherArithmetic &&
                      (Binary.architecture() != Architecture::X86 ||
                       StringRef(Machine.text(Each)).starts_with("v"));
      Made->Chain = Locate(Each.Address);
      Made->Block = Blocks[Index];
      if (Made->Chain.empty() || !Made->Chain[0].Line)
        continue;
      if (std::optional<size_t> Product = productAddedBy(Index, Made->Is)) {
        std::vector<SourcePosition> Chain = Locate(Code[*Product].Address);
        Made->Product = Chain.empty() ? SourcePosition() : Chain[0];
      }
      Into.Steps.push_back(std::move(*Made));
    }
  }

private:
  int64_t stackTakenBy(const Instruction &Each) const {
    for (const IntegerEffect &Effect : Each.Effects)
      if (Effect.Dest == Machine.stackPointer() && Effect.A == Effect.Dest &&
          Effect.Offset < 0)
        return -Effect.Offset;
    return 0;
  }

  StringRef calleeOf(const Instruction &Each) const {
    bool Leaves = Each.isCall() ||
                  (Each.Control == Flow::Jump && !Own.contains(Each.Target));
    // An object file's first function is at 0.
    return Leaves && (Each.Target || Each.Control == Flow::Call)
               ? Binary.calleeAt(Each.Target)
               : "";
  }

  std::optional<RoundingStep> stepOf(const Instruction &Each) const {
    RoundingStep Made;
    if (StringRef Callee = calleeOf(Each); !Callee.empty()) {
      bool IsVector = isVectorMath(Callee);
      Made.Is = IsVector ? RoundingStep::VectorCall : RoundingStep::Call;
      Made.Callee = IsVector ? Callee.str() : inexactFunction(Callee);
      if (Made.Callee.empty() || Binary.definesCallee(Each.Target))
        return std::nullopt;
    } else if (Each.IsFloat && Each.Op == Operation::Add) {
      Made.Is = RoundingStep::Add;
    } else if (Each.IsFloat && Each.Op == Operation::Fma) {
      Made.Is = RoundingStep::Fused;
    } else if (Each.IsFloat &&
               llvm::is_contained(
                   {Operation::Multiply, Operation::Divide, Operation::Root},
                   Each.Op)) {
      Made.Is = RoundingStep::OtherArithmetic;
    } else if (Each.stores() && !Each.isCall() && !isSpill(Each)) {
      Made.Is = RoundingStep::Store;
    } else {
      return std::nullopt;
    }
    return Made;
  }

  bool isSpill(const Instruction &Each) const {
    return Each.Memory.size() == 1 && Each.Memory[0].Index == NoRegister &&
           (Each.Memory[0].Base == Machine.stackPointer() ||
            Each.Memory[0].Base == Machine.framePointer());
  }

  /// The vector register at \p Place among the operands, or InMemory. A place
  /// past them all is the last one.
  Register operandOf(const Instruction &Each, size_t Place) const {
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

  std::string mnemonicOf(const Instruction &Each) const {
    return llvm::getToken(Machine.text(Each)).first.str();
  }

  /// The operand of a fused operation that is added.
  Register addendOf(const Instruction &Each) const {
    std::string Text = mnemonicOf(Each);
    StringRef Name = Text;
    return operandOf(Each, Name.contains("132")   ? 1
                           : Name.contains("213") ? 2
                           : Name.contains("231") || Name.contains("ml")
                               ? 0
                               : LastOperand);
  }

  bool changesPrecision(const Instruction &Each) const {
    static const llvm::Regex Names(
        "^(v?cvt[sp][hsd]2[sp][hsd]x?|fcvt[ln]?2?)$");
    return Each.Op == Operation::Convert && Names.match(mnemonicOf(Each));
  }

  void addPrecisionSteps(size_t Index, std::vector<PrecisionStep> &Into) const {
    const Instruction &Each = Code[Index];
    // Scalar code also copies, clears and masks whole registers.
    if (Each.isPacked() && Each.Op != Operation::Logic &&
        (Each.Op != Operation::Move || !Each.Memory.empty()))
      Into.push_back({PrecisionStep::Packed, Locate(Each.Address)});
    if (!changesPrecision(Each))
      return;
    Into.push_back({PrecisionStep::Conversion, Locate(Each.Address)});
    if (std::optional<size_t> First =
            findMaker(operandOf(Each, LastOperand), Index,
                      [&](auto &Maker) { return changesPrecision(Maker); }))
      for (size_t End : {*First, Index})
        Into.push_back({PrecisionStep::RoundTrip, Locate(Code[End].Address)});
  }

  std::optional<size_t> productIn(Register Operand, size_t User) const {
    return findMaker(Operand, User, [](const Instruction &Maker) {
      return Maker.IsFloat && Maker.Op == Operation::Multiply;
    });
  }

  std::optional<size_t> productAddedBy(size_t Index,
                                       RoundingStep::Kind Is) const {
    const Instruction &Each = Code[Index];
    if (Is == RoundingStep::Fused)
      return productIn(addendOf(Each), Index);
    if (Is != RoundingStep::Add)
      return std::nullopt;
    for (Register Operand : Each.DataReads &RegisterSet::vectors())
      if (std::optional<size_t> Found = productIn(Operand, Index))
        return Found;
    return productIn(InMemory, Index);
  }

  /// The instruction whose result the one at \p User reads from \p Operand, if
  /// it \p IsWanted. Code is taken to run in the order of its addresses.
  std::optional<size_t>
  findMaker(Register Operand, size_t User,
            llvm::function_ref<bool(const Instruction &)> IsWanted,
            int Copies = MostCopies) const {
    if (Operand == InMemory && !isSpill(Code[User]))
      return std::nullopt;
    auto Defines = [&](const Instruction &Each) {
      if (Operand != InMemory)
        return Each.Writes.contains(Operand);
      const MemoryOperand &Slot = Code[User].Memory[0];
      return Each.stores() && isSpill(Each) &&
             Each.Memory[0].Base == Slot.Base &&
             Each.Memory[0].Offset == Slot.Offset;
    };
    size_t At = User;
    do {
      if (At-- == 0)
        return std::nullopt;
    } while (!Defines(Code[At]));
    // A running sum may start as a product, but is none in later iterations.
    for (size_t Later = User;
         Blocks[At] != Blocks[User] && Later < Code.size() &&
         Blocks[Later] == Blocks[User] && Code[Later].Control == Flow::Next;
         ++Later)
      if (Defines(Code[Later]) && !changesPrecision(Code[User]))
        return std::nullopt;
    const Instruction &Maker = Code[At];
    if (IsWanted(Maker))
      return At;
    if (!Copies ||
        !llvm::is_contained(
            {Operation::Move, Operation::Shuffle, Operation::Logic}, Maker.Op))
      return std::nullopt;
    for (Register Source : Maker.DataReads &RegisterSet::vectors())
      if (std::optional<size_t> Found =
              findMaker(Source, At, IsWanted, Copies - 1))
        return Found;
    return Maker.loads() ? findMaker(InMemory, At, IsWanted, Copies - 1)
                         : std::nullopt;
  }

  const Image &Binary;
  const Isa &Machine;
  const Function &Own;
  Locator Locate;
  std::vector<Instruction> Code;
  /// For each instruction, the address of its block.
  std::vector<uint64_t> Blocks;
};

} // namespace

static bool reachesItself(const ObjectFacts &Facts, const std::string &Symbol) {
  std::set<std::string> Reached;
  for (std::vector<std::string> Waiting = {Symbol}; !Waiting.empty();) {
    auto Next = Facts.Frames.find(Waiting.back());
    Waiting.pop_back();
    if (Next == Facts.Frames.end())
      continue;
    for (const std::string &Callee : Next->second.Callees)
      if (Reached.insert(Callee).second)
        Waiting.push_back(Callee);
  }
  return Reached.count(Symbol);
}

Expected<ObjectFacts> readObjectFacts(
    const std::string &Object,
    llvm::function_ref<std::string(const std::string &)> SourcePath) {
  Expected<std::unique_ptr<Image>> Binary = Image::open(Object);
  if (!Binary)
    return Binary.takeError();
  std::map<std::string, std::string> Paths;
  auto Locate = [&](uint64_t Address) {
    std::vector<SourcePosition> Chain;
    for (const SourceFrame &Frame : (*Binary)->sourceAt(Address)) {
      auto [Path, IsNew] = Paths.try_emplace(Frame.File);
      if (IsNew)
        Path->second = SourcePath(Frame.File);
      Chain.push_back({Path->second, Frame.Line, Frame.Column});
    }
    return Chain;
  };
  ObjectFacts Facts;
  std::string Bytes;
  for (const Function &Each : (*Binary)->functions())
    FunctionReader(**Binary, Each, Locate).read(Facts, Bytes);
  for (auto &[Symbol, Frame] : Facts.Frames)
    Frame.Recurses = reachesItself(Facts, Symbol);
  Facts.Digest = digestOf(Bytes);
  return Facts;
}

} // namespace loopsmith::assist
