#include "analysis/experiment/Checks.h"

#include "analysis/experiment/Categories.h"
#include "analysis/experiment/Shares.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using llvm::formatv;

namespace loopsmith {

std::string describeEnding(const Experiment &Run) {
  bool IsStopped = Run.Result.Ending == ProcessResult::Stopped;
  if (Run.AttachedTo)
    return formatv(
        IsStopped ? "a part of the run of process {0}, which was left running"
                  : "the last part of the run of process {0}",
        *Run.AttachedTo);
  return IsStopped ? "a part of the run, after which the program was stopped "
                     "as --duration asks"
                   : "the program ran to its end";
}

/// A run may have samples enough, but spread over so much code that every share
/// is marked.
static std::optional<Check> checkSpread(const Experiment &Run,
                                        const std::string &Length) {
  constexpr double LoopsMatter = 0.1;
  uint64_t InFunction = 0, InLoop = 0;
  for (const MeasuredFunction &Function : Run.Functions)
    InFunction = std::max(InFunction, Function.Samples);
  for (unsigned Id : rankByTime(Run))
    InLoop = std::max(InLoop, totalSamples(Run, Run.Loops[Id]));
  bool OfLoops = Run.loopCoverage(false) >= LoopsMatter;
  uint64_t Most = OfLoops ? InLoop : InFunction;
  if (StringRef(sampleQuality(Most)) == "good")
    return std::nullopt;
  bool IsUseless =
      StringRef(sampleQuality(std::max(InLoop, InFunction))) == "unreliable";
  return Check{"length", IsUseless ? "bad" : "warn",
               formatv("{0}, but no {1} has more than {2} of them", Length,
                       OfLoops ? "loop" : "function", Most),
               "use an input that runs longer, or raise --rate"};
}

static Check checkLength(const Experiment &Run) {
  constexpr double LongEnough = 1;
  StringRef Quality = sampleQuality(Run.Samples);
  std::string Message = formatv("the run took {0:f2} s and gave {1:N} samples",
                                Run.Result.WallSeconds, Run.Samples);
  if (Quality == "good" && Run.Result.WallSeconds >= LongEnough)
    return checkSpread(Run, Message).value_or(Check{"length", "good", Message});
  return {"length", Quality == "unreliable" ? "bad" : "warn", Message,
          "use an input that computes for a second or more"};
}

static Check checkDisturbance(const Experiment &Run) {
  constexpr double Notable = 0.1;
  double Queued = 0, Busy = 0;
  for (const ThreadTime &Thread : Run.Threads) {
    Queued += Thread.QueuedSeconds;
    Busy += Thread.total();
  }
  if (Queued <= Notable * Busy || Queued < Notable * Run.Result.WallSeconds)
    return {"undisturbed", "good", "the threads had their CPUs"};
  return {"undisturbed", "warn",
          formatv("the threads waited {0:f2} s for a CPU", Queued),
          "stop other programs, or use fewer threads"};
}

/// The finding of \p Rule, or else that all is well, as far as \p IsKnown.
static Check checkBuild(const Experiment &Run, const char *Name, StringRef Rule,
                        bool IsKnown, const char *Fine) {
  for (const Finding &Item : Run.Findings)
    if (Item.Rule == Rule)
      return {Name, Rule == "generic-target" ? "warn" : "bad", Item.Message,
              Item.Advice};
  if (IsKnown)
    return {Name, "good", Fine};
  return {Name, "unknown", formatv("the {0} is not known", Name),
          "a build with gcc -g, or with $(loopsmith flags), records it"};
}

std::vector<Check> checkRun(const Experiment &Run) {
  if (!Run.wasSampled())
    return {};
  std::vector<Check> Checks = {
      Run.isPartial()
          ? Check{"complete", "bad", Run.describeFailure(),
                  "the figures cover only a part of the run"}
          : Check{"complete", "good",
                  (Run.AttachedTo || Run.Result.Ending == ProcessResult::Stopped
                       ? "the samples cover "
                       : "") +
                      describeEnding(Run)},
      checkLength(Run), checkDisturbance(Run)};
  if (StringRef(sampleQuality(Run.Samples)) == "unreliable")
    return Checks;
  Checks.push_back(checkBuild(Run, "debug information", "no-debug-info", true,
                              "the hot code has source lines"));
  Checks.push_back(checkBuild(Run, "optimization level", "low-optimization",
                              Run.OptionsScore.has_value(),
                              "it is compiled with -O2 or higher"));
  Checks.push_back(checkBuild(Run, "target CPU", "generic-target",
                              Run.OptionsScore.has_value(),
                              "no hot loop is held back by the target flags"));
  return Checks;
}

namespace {

/// Shares of the samples.
struct LibraryTimes {
  double Elementary = 0, VectorBlas = 0, MatrixBlas = 0;
};

} // namespace

static LibraryTimes findLibraryTimes(const Experiment &Run) {
  static const llvm::Regex Library("^lib(c?blas|blis|lapack|mkl|openblas)"),
      LowLevel("^(cblas_)?[sdcz](axpy|dot[uc]?|scal|copy|swap|nrm2|asum|rot|("
               "ge|sy|he|tr|gb|sb)mv|ger[uc]?|trsv)(_|$)"),
      HighLevel("^(cblas_)?[sdcz]((ge|sy|he|tr)mm|(sy|he)r2?k|trsm)(_|$)");
  LibraryTimes Times;
  for (const MeasuredFunction &Function : Run.Functions) {
    bool IsBlas = Library.match(llvm::sys::path::filename(Function.Module));
    if (LowLevel.match(Function.Name))
      Times.VectorBlas += Function.Coverage;
    else if (IsBlas || HighLevel.match(Function.Name))
      Times.MatrixBlas += Function.Coverage;
    else if (Function.Category == "math")
      Times.Elementary += Function.Coverage;
  }
  return Times;
}

std::vector<Check> checkStrategy(const Experiment &Run) {
  constexpr double EnoughInLoops = 0.3, EnoughInnermost = 0.2, Much = 0.1;
  if (StringRef(sampleQuality(Run.Samples)) == "unreliable")
    return {};
  std::vector<Check> Checks;
  auto Add = [&](const char *Name, double Share, bool IsFine,
                 const char *Advice) {
    Checks.push_back({Name, IsFine ? "good" : "warn",
                      formatv("{0:p0} of the time is in {1}", Share, Name),
                      IsFine ? "" : Advice});
  };
  double Loops = Run.loopCoverage(false), Innermost = Run.loopCoverage(true),
         Runtimes = 0;
  Add("loops", Loops, Loops >= EnoughInLoops,
      "tuning loops will gain little; look at the functions and their callers");
  Add("innermost loops", Innermost, Innermost >= EnoughInnermost,
      "inline calls and unroll short inner loops, so that the work can be "
      "vectorized");
  LibraryTimes Times = findLibraryTimes(Run);
  Add("math libraries", Times.Elementary, Times.Elementary < Much,
      "move the calls out of their loops or keep their results in a table, or "
      "let 'optimize' try a vector math "
      "library");
  Add("BLAS 1 and 2", Times.VectorBlas, Times.VectorBlas < Much,
      "these vector and matrix-vector routines wait for memory; fuse them with "
      "their neighbours, or gather them into matrix products (BLAS 3)");
  Add("BLAS 3 and LAPACK", Times.MatrixBlas, Times.MatrixBlas < Much,
      "make sure that the library is a tuned one, such as OpenBLAS or BLIS");
  for (const auto &[Name, Share] : Run.Categories)
    Runtimes += isRuntimeCategory(Name) ? Share : 0;
  Runtimes -= shareOfMpiSetup(Run);
  if (Runtimes > 0)
    Add("MPI, OpenMP and pthreads", Runtimes, Runtimes < Much,
        "look at the waits before the loops");
  return Checks;
}

} // namespace loopsmith
