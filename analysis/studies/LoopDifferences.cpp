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
    checkUnrolledInside();
    checkCalls();
    checkOrder();
    if (Code.Kind == "innermost" &&
        (OtherCode.Kind == "innermost" || !Other.Absorbed.empty()))
      checkInstructions();
  }

private:
  /// Time in a callee that the other inlined would make that one look slower.
  static double secondsWithCallees(const Experiment &Run,
                                   const LoopInRun &Loop) {
    double Share = 0;
    for (unsigned Id : Loop.Parts)
      Share += Run.Loops[Id].CoverageWithCallees.value_or(
          Run.Loops[Id].InclusiveCoverage);
    return Share * Run.wholeSeconds();
  }

  bool isFaster() {
    constexpr double Notable = 1.1, Deviations = 3;
    if (Run.wasSampled() && OtherRun.wasSampled()) {
      double Seconds = secondsWithCallees(Run, Own),
             OtherSeconds = secondsWithCallees(OtherRun, Other);
      double Noise = Deviations * std::sqrt(Seconds / Run.SampleRate +
                                            OtherSeconds / OtherRun.SampleRate);
      if (OtherSeconds + Noise <= Notable * Seconds)
        return false;
      if (Seconds > 0 && OtherSeconds - Seconds > Noise) {
        Base.Speedup = OtherSeconds / Seconds;
        Base.IsMeasured = true;
        return Base.Speedup >= Notable;
      }
    }
    auto Cycles = cyclesPerSourceIteration(Code),
         OtherCycles = cyclesPerSourceIteration(OtherCode);
    if (Cycles > 0 && OtherCycles && Code.Calls == OtherCode.Calls)
      Base.Speedup = *OtherCycles / *Cycles;
    return Base.Speedup.value_or(Notable) >= Notable;
  }

  LoopDifference &add(const char *Kind, std::string Message,
                      const StaticLoop &At, const std::string &Directive = "") {
    LoopDifference &New = Into.emplace_back(Base);
    New.Kind = Kind;
    New.Message = std::move(Message);
    New.File = At.File;
    New.Line = At.Line;
    if (!Directive.empty() && At.Line)
      New.Directive = (At.SourceLanguage == "fortran" ? "!$loopsmith "
                                                      : "#pragma loopsmith ") +
                      Directive;
    return New;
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
  void checkOrder() {
    if (!Code.Parent || !Code.Line ||
        Run.Loops[*Code.Parent].Code.Line <= Code.Line)
      return;
    const StaticLoop &Around = Run.Loops[*Code.Parent].Code;
    for (const MeasuredLoop &Inner : OtherRun.Loops) {
      if (Inner.Code.Parent != OtherCode.Id || Inner.Code.Line != Around.Line ||
          Inner.Code.File != OtherCode.File)
        continue;
      std::string First = variableOf(Inner.Code),
                  Second = variableOf(OtherCode);
      add("interchanged", "interchanges it with the loop inside", OtherCode,
          First.empty() || Second.empty()
              ? ""
              : "interchange(" + First + "," + Second + ")");
      return;
    }
  }

  void checkInstructions() {
    constexpr double Mostly = 0.5, Clearly = 0.4;
    const Workload &Work = Code.Work, &OtherWork = OtherCode.Work;
    double Ratio = Work.VectorizationRatio.value_or(0),
           OtherRatio = OtherWork.VectorizationRatio.value_or(0);
    if (Ratio >= Mostly && Ratio - OtherRatio >= Clearly)
      add("vectorized",
          formatv("packs {0:p0} of the work into vectors, not {1:p0}", Ratio,
                  OtherRatio),
          OtherCode, "vectorize");
    else if (Ratio >= Mostly && OtherWork.FlopLanes > 1 &&
             Work.FlopLanes > OtherWork.FlopLanes)
      add("wider-vectors",
          formatv("computes on {0} lanes, not {1}", Work.FlopLanes,
                  OtherWork.FlopLanes),
          OtherCode)
          .Flags =
          formatv("-march=native -mprefer-vector-width={0}",
                  Work.FlopLanes * (Work.isSinglePrecision() ? 32 : 64));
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
          OtherCode)
          .Flags = "-march=native -ffp-contract=fast";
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
