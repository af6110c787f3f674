#include "assist/rewrite/ObjectFacts.h"

#include "assist/rewrite/ArgumentOrder.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Object/ObjectFile.h"

namespace loopsmith::assist {

/// The Vector Function ABI, then SVML, ACML, AOCL, ArmPL and SLEEF.
static bool isVectorMath(StringRef Callee) {
  return llvm::any_of(
      ArrayRef<StringRef>{"_ZGV", "__svml_", "vmld", "vmls", "__vrd", "__vrs",
                          "amd_vr", "armpl_", "Sleef_"},
      [&](StringRef Start) { return Callee.starts_with(Start); });
}

static bool hasIntegerExponent(StringRef Callee) {
  return Callee.starts_with("__powi") ||
         Callee.starts_with("_gfortran_pow_r") ||
         Callee.starts_with("_gfortran_pow_c");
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
  if (hasIntegerExponent(Callee))
    return "pow";
  if (Callee.ends_with("c3") && Callee.starts_with("__div"))
    return "complex quotient";
  for (StringRef Name : {"cabs", "carg", "csqrt"})
    if (Callee.starts_with(Name) && Callee.size() <= Name.size() + 1)
      return Name.str();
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
        Locate(Locate), Values(Binary, Own) {}

  void read(ObjectFacts &Into, std::string &Bytes) const {
    StackFrame &Frame = Into.Frames[Own.Symbol.str()];
    Frame.Function = Own.name();
    Frame.IsMain =
        llvm::is_contained({"main", "MAIN__", "_QQmain"}, Own.Symbol);
    if (std::vector<SourcePosition> Chain = Locate(Own.entry()); !Chain.empty())
      Frame.Position = Chain.back();
    for (auto [Index, Each] : llvm::enumerate(Values.Code)) {
      Bytes += llvm::toStringRef(Each.bytes());
      Frame.Bytes += stackTakenBy(Each);
      if (StringRef Callee = Values.calleeOf(Each); !Callee.empty())
        Frame.Callees.emplace(Callee);
      addPrecisionSteps(Index, Into.PrecisionSteps);
      std::optional<RoundingStep> Made = stepOf(Each);
      if (!Made)
        continue;
      Into.MayFuse |= Made->Is <= RoundingStep::OtherArithmetic &&
                      (Binary.architecture() != Architecture::X86 ||
                       StringRef(Machine.text(Each)).starts_with("v"));
      Made->Chain = chainOf(Index);
      Made->Block = Values.Blocks[Index];
      Made->Function = Own.entry();
      Made->Lanes = Each.Lanes;
      followOperands(Index, *Made);
      bool HasLine = !Made->Chain.empty() && Made->Chain[0].Line;
      (HasLine ? Into.Steps : Into.UnplacedSteps).push_back(std::move(*Made));
    }
    // On AArch64 the order of the arguments does not matter.
    if (Binary.architecture() == Architecture::X86)
      addMinMaxSteps(Into.MinMaxSteps);
  }

private:
  int64_t stackTakenBy(const Instruction &Each) const {
    for (const IntegerEffect &Effect : Each.Effects)
      if (Effect.Dest == Machine.stackPointer() && Effect.A == Effect.Dest &&
          Effect.Offset < 0)
        return -Effect.Offset;
    return 0;
  }

  std::optional<RoundingStep> stepOf(const Instruction &Each) const {
    RoundingStep Made;
    if (StringRef Callee = Values.calleeOf(Each); !Callee.empty()) {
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
    } else if (Each.stores() && !Each.isCall() && !Values.isSpill(Each)) {
      Made.Is = RoundingStep::Store;
    } else {
      return std::nullopt;
    }
    return Made;
  }

  std::vector<SourcePosition> chainOf(size_t Index) const {
    return Locate(Values.Code[Index].Address);
  }

  void followOperands(size_t Index, RoundingStep &Step) const {
    if (Step.Is == RoundingStep::Call)
      Step.MayFold = hasIntegerExponent(Values.calleeOf(Values.Code[Index])) ||
                     Values.mayFoldCall(Index, Step.Callee == "pow");
    if (Step.Is == RoundingStep::Fused)
      Step.MayFold =
          Values.mayFoldProduct(Index) || Values.mayFuseFactor(Index);
    if (Step.Is != RoundingStep::Add && Step.Is != RoundingStep::Fused)
      return;
    if (std::optional<size_t> Product = Values.productAddedBy(Index)) {
      std::vector<SourcePosition> Chain = chainOf(*Product);
      Step.Product = Chain.empty() ? SourcePosition() : Chain[0];
      if (Step.Is == RoundingStep::Add)
        Step.MayFold = Values.mayFoldProduct(*Product);
    }
  }

  void addMinMaxSteps(std::vector<MinMaxStep> &Into) const {
    size_t First = Into.size();
    std::string Bytes;
    for (auto [Index, Each] : llvm::enumerate(Values.Code)) {
      Bytes += llvm::toStringRef(Each.bytes())
                   .str()
                   .erase(Each.RelativeOffset, Each.RelativeSize);
      std::optional<MinMaxStep> Found = readMinMax(Values, Index);
      if (!Found)
        continue;
      for (MinMaxStep::Operand &Operand : Found->Operands)
        for (size_t Maker : Operand.Makers)
          if (std::vector<SourcePosition> Chain = chainOf(Maker);
              !Chain.empty() && Chain[0].Line)
            Operand.Lines.insert({Chain[0].File, Chain[0].Line});
      Into.emplace_back(*Found).Chain = chainOf(Index);
    }
    std::string Digest = digestOf(Bytes);
    for (MinMaxStep &Each : llvm::drop_begin(Into, First))
      Each.FunctionDigest = Digest;
  }

  void addPrecisionSteps(size_t Index, std::vector<PrecisionStep> &Into) const {
    const Instruction &Each = Values.Code[Index];
    // Scalar code also copies, clears and masks whole registers.
    if (Each.isPacked() && Each.Op != Operation::Logic &&
        (Each.Op != Operation::Move || !Each.Memory.empty()))
      Into.push_back({PrecisionStep::Packed, chainOf(Index)});
    if (!Values.changesPrecision(Each))
      return;
    Into.push_back({PrecisionStep::Conversion, chainOf(Index)});
    if (std::optional<size_t> First = Values.conversionBefore(Index))
      for (size_t End : {*First, Index})
        Into.push_back({PrecisionStep::RoundTrip, chainOf(End)});
  }

  const Image &Binary;
  const Isa &Machine;
  const Function &Own;
  Locator Locate;
  ValueFlow Values;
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

static bool hasComplexType(const std::string &Object) {
  auto File = llvm::expectedToOptional(
      llvm::object::ObjectFile::createObjectFile(Object));
  if (!File)
    return true;
  auto Dwarf = llvm::DWARFContext::create(*File->getBinary());
  return llvm::any_of(Dwarf->compile_units(), [](const auto &Unit) {
    return llvm::any_of(
        Unit->getUnitDIE(/*ExtractUnitDIEOnly=*/false).children(),
        [](const llvm::DWARFDie &Each) {
          return llvm::dwarf::toUnsigned(Each.find(llvm::dwarf::DW_AT_encoding),
                                         0) ==
                     llvm::dwarf::DW_ATE_complex_float &&
                 // g++ has no name for one of quadruple precision, which
                 // glibc's headers declare in every file.
                 StringRef(Each.getShortName()) != "__unknown__";
        });
  });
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
  Facts.HasComplex = hasComplexType(Object);
  Facts.Digest = digestOf(Bytes);
  return Facts;
}

} // namespace loopsmith::assist
