// The issues that can be seen without a run. The catalogue has their advice.

#include "analysis/model/IssueCatalogue.h"
#include "analysis/model/LoopFacts.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace loopsmith {

static bool isMathFunction(StringRef Name) {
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

static std::string counted(size_t Count, StringRef Thing) {
  return (Twine(Count) + " " + Thing + (Count == 1 ? "" : "s")).str();
}

namespace {

class Checker {
public:
  Checker(const LoopFacts &Facts, Pipeline &Model, StaticLoop &Loop)
      : Facts(Facts), Model(Model), Loop(Loop) {}

  void run() {
    checkArithmetic();
    if (Loop.Time)
      checkTiming(*Loop.Time);
    checkControl();
    checkStreams();
    checkMemoryInstructions();
    if (Facts.Shape.Children.empty())
      checkVectors();
  }

private:
  using Addresses = std::vector<uint64_t>;

  Addresses
  select(function_ref<bool(const Instruction &, const Usage &)> Wanted) const {
    Addresses Found;
    for (const auto &[Code, Use] : zip(Facts.Body.Instructions, Facts.Uses))
      if (Wanted(Code, Use))
        Found.push_back(Code.Address);
    return Found;
  }

  void add(StringRef Rule, std::string Message, Addresses Behind = {},
           unsigned Count = 1) {
    Loop.Issues.push_back(makeIssue(Rule, Loop, std::move(Message), Count));
    Loop.Issues.back().Instructions = std::move(Behind);
  }

  /// One issue with a penalty for each instruction, if there is any.
  void addEach(StringRef Rule, StringRef Thing, Addresses Behind) {
    if (size_t Count = Behind.size())
      add(Rule, counted(Count, Thing), std::move(Behind), Count);
  }

  double gain(const char *WhatIf) const { return Loop.WhatIfs.at(WhatIf); }

  void checkArithmetic() {
    auto IsSlow = [](const Instruction &Code) {
      return Code.Op == Operation::Divide || Code.Op == Operation::Root;
    };
    addEach("expensive-fp", "divide or square root instruction",
            select([&](auto &Code, auto &) {
              return IsSlow(Code) && Code.IsFloat;
            }));
    addEach("integer-divide", "integer division",
            select([&](auto &Code, auto &) {
              return IsSlow(Code) && !Code.IsFloat;
            }));
    addEach("conversion", "conversion", select([](auto &Code, auto &) {
              return Code.Op == Operation::Convert && Code.IsFloat;
            }));

    auto Floats = [&](Operation Op) {
      return select(
          [&](auto &Code, auto &) { return Code.IsFloat && Code.Op == Op; });
    };
    Addresses Products = Floats(Operation::Multiply);
    size_t Sums = Floats(Operation::Add).size(),
           Fused = Floats(Operation::Fma).size(),
           All = Sums + Fused + Products.size();
    if (Model.Cpu.HasFma && Sums && !Products.empty() && Fused * 10 < All)
      add("low-fma",
          formatv("{0} of {1} additions and multiplications are fused", Fused,
                  All),
          std::move(Products));
  }

  void checkTiming(const Timing &Time) {
    if (gain("no_recurrence") > 1.1)
      add(Facts.IsReduction ? "reduction-cycle" : "recurrence",
          formatv("a chain of {0:F1} cycles through {1} links the iterations; "
                  "{2:F1}x faster without it",
                  Time.Recurrence,
                  Time.RecurrenceThroughMemory ? "memory" : "registers",
                  gain("no_recurrence")),
          Time.RecurrenceInstructions);
    if (gain("no_scalar_integer") > 1.1)
      add("scalar-integer",
          formatv("{0:F1}x faster without scalar integer work",
                  gain("no_scalar_integer")),
          select([](auto &Code, auto &Use) {
            return isScalarInteger(Code) && Use.Why != Purpose::Control &&
                   Code.Op != Operation::Branch;
          }));
    if (unsigned Capacity = Model.Cpu.CachedMicroOps;
        Capacity && Time.MicroOps > Capacity)
      add("large-body", formatv("{0:F0} micro-ops, and the cache holds {1}",
                                Time.MicroOps, Capacity));
    if (Time.Bottleneck == "front-end" && Time.BottleneckGain > 1.1)
      add("front-end-bound",
          formatv("issuing {0:F0} micro-ops takes {1:F1} cycles", Time.MicroOps,
                  Time.FrontEnd));
    if (Loop.StaticTripCount && Facts.Shape.Children.empty() &&
        *Loop.StaticTripCount < 10)
      add("low-trip-count",
          "always " + counted(*Loop.StaticTripCount, "iteration"));
  }

  void checkControl() {
    for (bool Math : {true, false}) {
      Addresses Calls = select([&](const Instruction &Code, auto &) {
        return Code.isCall() &&
               Math == isMathFunction(Code.Target
                                          ? Facts.Binary.calleeAt(Code.Target)
                                          : "");
      });
      SmallVector<StringRef> Names;
      for (StringRef Name : Loop.Calls)
        if (isMathFunction(Name) == Math && Names.size() < 3)
          Names.push_back(Name.starts_with("(") ? Name : Name.split('(').first);
      if (size_t Count = Calls.size())
        add(Math ? "math-call" : "call",
            counted(Count, "call") + ": " + join(Names, ", "), std::move(Calls),
            Count);
    }
    if (Loop.Paths > 1)
      add(Loop.Paths > 4 ? "many-paths" : "few-paths",
          (Loop.Paths == UINT32_MAX ? "over " : "") +
              counted(Loop.Paths, "path"),
          select([](auto &Code, auto &Use) {
            return Use.Why == Purpose::Branch && Code.Control != Flow::Jump;
          }),
          std::min(Loop.Paths, 1000U));
    if (size_t Count = Facts.Shape.Children.size())
      add("not-innermost", "holds " + counted(Count, "loop"));
  }

  void checkStreams() {
    static const std::array<const char *, 3> Kinds[] = {
        {"constant", "non-unit-stride", "strided stream"},
        {"unknown", "unknown-stride", "unknown-stride stream"},
        {"indirect", "indirect-access", "indirect stream"}};
    for (auto [Kind, Rule, Thing] : Kinds) {
      Addresses Behind;
      SmallVector<StringRef> Names;
      unsigned Count = 0;
      for (const StreamSummary &Walk : Loop.Streams) {
        if (Walk.Stride != Kind)
          continue;
        ++Count;
        append_range(Behind, Walk.Instructions);
        if (!Walk.Array.empty() && !is_contained(Names, Walk.Array))
          Names.push_back(Walk.Array);
      }
      if (Count)
        add(Rule,
            counted(Count, Thing) +
                (Names.empty() ? "" : ": " + join(Names, ", ")),
            std::move(Behind), Count);
    }
  }

  bool needsSinglePort(const Instruction &Code) {
    const Cost *Own = Model.cost(Code);
    return Own && any_of(Own->Ports, [&](PortUse Use) {
             return Model.Cpu.Ports[Use.Port].Units == 1;
           });
  }

  void checkMemoryInstructions() {
    addEach("gather-scatter", "gather or scatter instruction",
            select([](const Instruction &Code, auto &) {
              return !Code.Memory.empty() && Code.Memory.front().isGather();
            }));
    addEach("single-port", "single-port instruction",
            select([&](const Instruction &Code, auto &) {
              return (Code.Op == Operation::Shuffle ||
                      Code.Op == Operation::Convert) &&
                     needsSinglePort(Code);
            }));
    const Workload &Work = Loop.Work;
    if (Work.StackLoads > 0.2 * Work.Loads)
      add("stack-traffic",
          formatv("{0:P0} of the loads are from the stack",
                  Work.StackLoads / Work.Loads),
          select([](auto &, auto &Use) {
            return Use.Walks && Use.Walks->OnStack;
          }));
  }

  void checkVectors() {
    if (!Loop.Work.VectorizationRatio)
      return;
    double Ratio = *Loop.Work.VectorizationRatio;
    Addresses Scalar = select(
        [](auto &, auto &Use) { return Use.isPackable() && Use.Lanes == 1; });
    if (Ratio == 0)
      return add("not-vectorized", "all its work is scalar", std::move(Scalar));
    if (Ratio < 0.9)
      add("partly-vectorized", formatv("{0:P0} of its work is packed", Ratio),
          std::move(Scalar));
    unsigned Widest = 0;
    Addresses Packed = select([&](const Instruction &Code, const Usage &Use) {
      if (!Use.isPackable() || Use.Lanes == 1)
        return false;
      Widest =
          std::max(Widest, Code.IsScalable ? Model.Cpu.VectorBits : Use.bits());
      return true;
    });
    if (Widest < Model.Cpu.VectorBits)
      add("short-vectors",
          formatv("{0}-bit vectors on a CPU with {1}", Widest,
                  Model.Cpu.VectorBits),
          std::move(Packed));
    Addresses Masked = select([](const Instruction &Code, auto &) {
      return Code.IsMasked && !Code.IsScalable &&
             (Code.Memory.empty() || !Code.Memory.front().isGather());
    });
    if (size_t Count = Masked.size())
      add("masked", counted(Count, "masked instruction"), std::move(Masked));
  }

  const LoopFacts &Facts;
  Pipeline &Model;
  StaticLoop &Loop;
};

} // namespace

void findIssues(const LoopFacts &Facts, Pipeline &Model, StaticLoop &Result) {
  Checker(Facts, Model, Result).run();
}

void adjustIssuesToRole(StaticLoop &Loop) {
  if (Loop.Role == "peel" || Loop.Role == "tail") {
    erase_if(Loop.Issues, [](const LoopIssue &Each) {
      return Each.Rule == "not-vectorized" || Each.Rule == "short-vectors";
    });
    Loop.Issues.push_back(
        makeIssue("peel-tail", Loop, "a " + Loop.Role + " loop"));
  }
  stable_sort(Loop.Issues, [](const LoopIssue &A, const LoopIssue &B) {
    return A.Penalty > B.Penalty;
  });
}

} // namespace loopsmith
