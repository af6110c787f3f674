// Sorts a loop's instructions into the kinds that rules ask about.

#include "analysis/model/LoopFacts.h"

#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace loopsmith {

bool isMathFunction(StringRef Name) {
  static const StringSet<> Names = {
      "acos",   "acosh", "asin",   "asinh", "atan",  "atan2", "atanh",
      "cabs",   "cbrt",  "cexp",   "clog",  "cos",   "cosh",  "cpow",
      "csqrt",  "erf",   "erfc",   "exp",   "exp10", "exp2",  "expm1",
      "fmod",   "hypot", "lgamma", "log",   "log10", "log1p", "log2",
      "pow",    "sin",   "sincos", "sinh",  "sqrt",  "tan",   "tanh",
      "tgamma", "ceil",  "floor",  "fma",   "fmax",  "fmin",  "nearbyint",
      "rint",   "round", "trunc"};
  // Vector versions, and the compilers' helpers for powers and complex numbers.
  if (Name.starts_with("_ZGV"))
    Name = Name.drop_front().split('_').second;
  if (Name.starts_with("__powi") || Name.starts_with("_gfortran_pow_") ||
      is_contained({"__divsc3", "__divdc3", "__mulsc3", "__muldc3"}, Name))
    return true;
  Name = Name.ltrim('_');
  Name.consume_back("_finite");
  return Names.contains(Name) ||
         ((Name.ends_with("f") || Name.ends_with("l")) &&
          Names.contains(Name.drop_back()));
}

static bool isGather(const Instruction &Code) {
  return !Code.Memory.empty() && Code.Memory.front().isGather();
}

static bool needsSinglePort(const Instruction &Code, Pipeline &Model) {
  const Cost *Own = Model.cost(Code);
  return Own && any_of(Own->Ports, [&](PortUse Use) {
           return Model.Cpu.Ports[Use.Port].Units == 1;
         });
}

static void markInstruction(const LoopFacts &Facts, const Instruction &Code,
                            const Usage &Use, Pipeline &Model,
                            LoopTraits &Into) {
  auto Mark = [&](const char *Kind, bool Holds) {
    if (Holds)
      Into.Instructions[Kind].push_back(Code.Address);
  };
  bool IsSlow = Code.Op == Operation::Divide || Code.Op == Operation::Root;
  bool IsMath = Code.isCall() && Code.Target &&
                isMathFunction(Facts.Binary.calleeAt(Code.Target));
  bool IsVector = Use.isPackable() && Use.Lanes > 1;
  Mark("adds", Code.IsFloat && Code.Op == Operation::Add);
  Mark("multiplies", Code.IsFloat && Code.Op == Operation::Multiply);
  Mark("fused", Code.IsFloat && Code.Op == Operation::Fma);
  Mark("divides", IsSlow && Code.IsFloat);
  Mark("integer_divides", IsSlow && !Code.IsFloat);
  Mark("conversions", Code.Op == Operation::Convert && Code.IsFloat);
  Mark("scalar_integer", isScalarInteger(Code) && Use.Why != Purpose::Control &&
                             Code.Op != Operation::Branch);
  Mark("math_calls", IsMath);
  Mark("other_calls", Code.isCall() && !IsMath);
  Mark("branches", Use.Why == Purpose::Branch && Code.Control != Flow::Jump);
  Mark("gathers", isGather(Code));
  Mark("single_port",
       (Code.Op == Operation::Shuffle || Code.Op == Operation::Convert) &&
           needsSinglePort(Code, Model));
  Mark("stack", Use.Walks && Use.Walks->OnStack);
  Mark("scalar", Use.isPackable() && !IsVector);
  Mark("vector", IsVector);
  Mark("masked", Code.IsMasked && !Code.IsScalable && !isGather(Code));
  if (IsVector)
    Into.VectorBits = std::max(
        Into.VectorBits, Code.IsScalable ? Model.Cpu.VectorBits : Use.bits());
}

void findTraits(const LoopFacts &Facts, Pipeline &Model, StaticLoop &Result) {
  LoopTraits &Found = Result.Traits.emplace();
  for (const auto &[Code, Use] : zip(Facts.Body.Instructions, Facts.Uses))
    markInstruction(Facts, Code, Use, Model, Found);
  Found.InnerLoops = Facts.Shape.Children.size();
  Found.IsReduction = Facts.IsReduction;
  Found.CpuVectorBits = Model.Cpu.VectorBits;
  Found.CpuMicroOps = Model.Cpu.CachedMicroOps;
  Found.CpuHasFma = Model.Cpu.HasFma;
}

} // namespace loopsmith
