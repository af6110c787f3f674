#include "analysis/studies/LoopDifferences.h"

#include "llvm/ADT/SmallSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using llvm::formatv;

namespace loopsmith {

std::optional<double> cyclesPerSourceIteration(const StaticLoop &Loop) {
  if (!Loop.Time || !Loop.SourceIterations || Loop.Kind != "innermost")
    return std::nullopt;
  return Loop.Time->Cycles / *Loop.SourceIterations;
}

namespace {

/// One source loop in two runs.
class LoopPair {
public:
  LoopPair(RunList Runs, const MatchedLoop &Row, LoopDifference Base,
           std::vector<LoopDifference> &Into)
      : Run(*Runs[Base.Has]), OtherRun(*Runs[Base.Lacks]),
        Own(*Row.Runs[Base.Has]), Other(*Row.Runs[Base.Lacks]),
        Code(Run.Loops[Own.Parts[0]].Code),
        OtherCode(OtherRun.Loops[Other.Parts[0]].Code), Base(std::move(Base)),
        Into(Into) {}

  void compare() {
    if (!isFaster())
      return;
    checkCalls();
    // Once the loops have changed places, their instructions differ because of
    // that, and asking for the same ones in the old order would be wrong.
    if (checkOrder() || checkOrderOnOneLine())
      return;
    checkUnrolledInside();
    if (Code.Kind == "innermost" &&
        (OtherCode.Kind == "innermost" || !Other.Absorbed.empty()))
      checkInstructions();
  }

private:
  /// Time in a callee that the other inlined would make that one look slower.
  static double secondsWithCallees(const Experiment &Run,
                                   const LoopInRun &Loop) {
    auto IsInsideAnother = [&](unsigned Id) {
      std::optional<unsigned> Around = Run.Loops[Id].Code.Parent;
      while (Around && !llvm::is_contained(Loop.Parts, *Around))
        Around = Run.Loops[*Around].Code.Parent;
      return Around.has_value();
    };
    double Share = 0;
    for (unsigned Id : Loop.Parts)
      Share += IsInsideAnother(Id) ? 0 : Run.Loops[Id].totalCoverage();
    return Share * Run.wholeSeconds();
  }

  /// Less time says nothing about the code if a run did less work, or did it
  /// elsewhere.
  bool didSameWork() const {
    return Run.wasSampled() && OtherRun.wasSampled() && !Run.isPartial() &&
           !OtherRun.isPartial() && Run.Host == OtherRun.Host &&
           Run.Parallel.Width == OtherRun.Parallel.Width &&
           ArrayRef(Run.Command).drop_front() ==
               ArrayRef(OtherRun.Command).drop_front();
  }

  /// By measurement, or failing that by the model.
  bool isFaster() {
    constexpr double Notable = 1.1, Deviations = 3;
    if (didSameWork()) {
      double Seconds = secondsWithCallees(Run, Own),
             OtherSeconds = secondsWithCallees(OtherRun, Other);
      double Noise = Deviations * std::sqrt(Seconds / Run.SampleRate +
                                            OtherSeconds / OtherRun.SampleRate);
      if (OtherSeconds + Noise <= Notable * Seconds)
        return false;
      if (Seconds > 0 && OtherSeconds - Noise > SingleRunAllowance * Seconds) {
        Base.Speedup = OtherSeconds / Seconds;
        Base.IsMeasured = true;
        return true;
      }
    }
    auto Cycles = cyclesPerSourceIteration(Code),
         OtherCycles = cyclesPerSourceIteration(OtherCode);
    if (Cycles > 0 && OtherCycles && Code.Calls == OtherCode.Calls)
      Base.Speedup = *OtherCycles / *Cycles;
    return Base.Speedup.value_or(Notable) >= Notable;
  }

  void add(const char *Kind, std::string Message, const StaticLoop &At,
           const std::string &Directive = "", const std::string &Flags = "") {
    LoopDifference &New = Into.emplace_back(Base);
    New.Kind = Kind;
    New.Message = std::move(Message);
    New.File = At.File;
    New.Line = At.Line;
    if (!New.IsMeasured)
      return;
    New.Flags = Flags;
    if (!Directive.empty() && At.Line)
      New.Directive = (At.SourceLanguage == "fortran" ? "!$loopsmith "
                                                      : "#pragma loopsmith ") +
                      Directive;
  }

  void checkUnrolledInside() {
    llvm::SmallSet<unsigned, 8> Lines;
    for (unsigned Id : Own.Absorbed)
      Lines.insert(Run.Loops[Id].Code.Line);
    for (unsigned Id : Other.Absorbed)
      if (const StaticLoop &Inner = OtherRun.Loops[Id].Code;
          Lines.insert(Inner.Line).second)
        add("fully-unrolled", "unrolls the inner loop fully", Inner,
            "full_unroll");
  }

  void checkCalls() {
    std::vector<std::string> Names;
    for (const std::string &Callee : OtherCode.Calls)
      if (std::string Name = portableName(Callee);
          llvm::none_of(
              Code.Calls,
              [&](auto &Each) { return portableName(Each) == Name; }) &&
          llvm::any_of(OtherRun.Functions, [&](auto &Each) {
            return Each.Category == "user" && Each.Name == Callee;
          }))
        Names.push_back(Name);
    if (!Names.empty())
      add("inlined", "inlines " + llvm::join(Names, ", "), OtherCode, "inline");
  }

  /// The variable of `for (int i = 0; ...` or `do i = 1, n`.
  std::string variableOf(const StaticLoop &Loop) const {
    auto File = OtherRun.Sources.find(Loop.File);
    if (File == OtherRun.Sources.end() || !File->second.Lines.count(Loop.Line))
      return "";
    auto [Head, Rest] = StringRef(File->second.Lines.at(Loop.Line)).split('=');
    Head = Head.rtrim();
    return Rest.empty() ? "" : Head.substr(Head.find_last_of(" (\t") + 1).str();
  }

  /// The other run has this loop around the one that this run has around it.
  bool checkOrder() {
    if (!Code.Parent || !Code.Line ||
        Run.Loops[*Code.Parent].Code.Line <= Code.Line)
      return false;
    const StaticLoop &Around = Run.Loops[*Code.Parent].Code;
    for (const MeasuredLoop &Inner : OtherRun.Loops) {
      if (!Inner.Code.Parent || Inner.Code.Line != Around.Line ||
          !llvm::is_contained(Other.Parts, *Inner.Code.Parent))
        continue;
      const StaticLoop &Outer = OtherRun.Loops[*Inner.Code.Parent].Code;
      if (Outer.File != Inner.Code.File || Outer.Line >= Inner.Code.Line)
        continue;
      addInterchange(Outer, Inner.Code);
      return true;
    }
    return false;
  }

  /// GCC gives both loops of a nest that it has interchanged the outer one's
  /// line. The inner statement then seems to be gone, but was not unrolled: the
  /// nest is as deep as before. Only the strides show the new order.
  bool checkOrderOnOneLine() {
    if (!Code.Parent || !llvm::is_contained(Own.Parts, *Code.Parent))
      return false;
    for (unsigned Id :
         llvm::concat<const unsigned>(Other.Parts, Other.Absorbed)) {
      const StaticLoop &Inner = OtherRun.Loops[Id].Code;
      if (Inner.Kind != "innermost" || !Inner.Parent ||
          !llvm::is_contained(Other.Parts, *Inner.Parent))
        continue;
      const StaticLoop &Outer = OtherRun.Loops[*Inner.Parent].Code;
      if (Outer.Line == Inner.Line)
        continue;
      const StrideCounts &Now = Code.Strides, &Before = Inner.Strides;
      if (Now.Unit > Before.Unit &&
          Now.Constant + Now.Unknown < Before.Constant + Before.Unknown)
        addInterchange(Outer, Inner);
      return true;
    }
    return false;
  }

  void addInterchange(const StaticLoop &Outer, const StaticLoop &Inner) {
    std::string First = variableOf(Inner), Second = variableOf(Outer);
    add("interchanged", "interchanges it with the loop inside", Outer,
        First.empty() || Second.empty()
            ? ""
            : "interchange(" + First + "," + Second + ")");
  }

  void checkInstructions() {
    constexpr double Mostly = 0.5, Clearly = 0.4;
    const Workload &Work = Code.Work, &OtherWork = OtherCode.Work;
    double Ratio = Work.VectorizationRatio.value_or(0),
           OtherRatio = OtherWork.VectorizationRatio.value_or(0);
    if (Ratio >= Mostly && Ratio - OtherRatio >= Clearly)
      add("vectorized",
          formatv(
              "does {0:p0} of the work with vector instructions, not {1:p0}",
              Ratio, OtherRatio),
          OtherCode, "vectorize");
    else if (Ratio >= Mostly && OtherWork.FlopLanes > 1 &&
             Work.FlopLanes > OtherWork.FlopLanes)
      add("wider-vectors",
          formatv("computes {0} values in one instruction, not {1}",
                  Work.FlopLanes, OtherWork.FlopLanes),
          OtherCode, "",
          formatv("-march=native -mprefer-vector-width={0}",
                  Work.FlopLanes * (Work.isSinglePrecision() ? 32 : 64)));
    else if (Code.Unroll && OtherCode.Unroll &&
             *Code.Unroll >= 2 * *OtherCode.Unroll)
      add("unrolled",
          formatv("unrolls it {0} times, not {1}", *Code.Unroll,
                  *OtherCode.Unroll),
          OtherCode, formatv("unroll({0})", *Code.Unroll));
    if (Work.Mix.count("fma") && !OtherWork.Mix.count("fma") &&
        OtherWork.Mix.count("multiply") && OtherWork.Mix.count("add"))
      add("fused-multiply-add",
          "fuses multiplications and additions, which changes rounding",
          OtherCode, "", "-march=native -ffp-contract=fast");
  }

  const Experiment &Run, &OtherRun;
  const LoopInRun &Own, &Other;
  const StaticLoop &Code, &OtherCode;
  LoopDifference Base;
  std::vector<LoopDifference> &Into;
};

} // namespace

std::vector<LoopDifference> findDifferences(RunList Runs,
                                            ArrayRef<MatchedLoop> Loops) {
  std::vector<LoopDifference> Found;
  for (const auto &[Index, Row] : llvm::enumerate(Loops))
    for (size_t Has = 0; Has < Runs.size(); ++Has)
      for (size_t Lacks = 0; Lacks < Runs.size(); ++Lacks) {
        if (Has == Lacks || !Row.Runs[Has] || !Row.Runs[Lacks] ||
            Row.Category != "user")
          continue;
        LoopDifference Base;
        std::tie(Base.Loop, Base.Has, Base.Lacks) = std::tie(Index, Has, Lacks);
        LoopPair(Runs, Row, Base, Found).compare();
      }
  return Found;
}

} // namespace loopsmith
