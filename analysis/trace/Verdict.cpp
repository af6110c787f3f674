#include "analysis/trace/Verdict.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using llvm::formatv;

namespace loopsmith {

/// A speedup that names a bound, and the least that its interval may reach.
constexpr double Notable = 1.3, Certain = 1.15;
/// A part that alone takes this share of the loop's time bounds it.
constexpr double MostOfTheTime = 0.75;
/// An unchanged copy that is off by this factor has other conditions than the
/// original, which could fake a notable gain or hide one.
constexpr double FarOff = 1.4;

static bool gains(const VariantFigures *Variant, double Speedup = Notable) {
  return Variant && Variant->Speedup >= Speedup &&
         Variant->LeastSpeedup >= std::min(Certain, (1 + Speedup) / 2);
}

static std::string describeGain(const VariantFigures &Variant) {
  return formatv("{0:f1}x on this loop, {1:f2}x overall", *Variant.Speedup,
                 *Variant.OverallSpeedup);
}

/// Of the loop's time; 0 if unknown.
static double shareOf(const VariantFigures *Variant) {
  return Variant && Variant->Speedup ? std::min(1 / *Variant->Speedup, 1.0) : 0;
}

std::string describeArray(const StaticLoop &Loop, const VariantFigures &Array) {
  if (!Array.Array.empty() || Array.Streams.empty() ||
      Array.Streams[0] >= Loop.Streams.size())
    return "'" + Array.Array + "'";
  const StreamSummary &Stream = Loop.Streams[Array.Streams[0]];
  std::string Text = formatv(
      "the {0} {1}",
      Stream.Stride == "indirect" ? Stream.Stride : Stream.Stride + "-stride",
      Stream.Stores ? "store" : "load");
  for (const AssemblyLine &Line : Loop.Assembly)
    if (!Stream.Instructions.empty() && Line.Address == Stream.Instructions[0])
      Text += Line.Line
                  ? formatv(" at {0}:{1}", llvm::sys::path::filename(Line.File),
                            Line.Line)
                        .str()
                  : formatv(" at {0:x}", Line.Address).str();
  return Text;
}

static std::string explainDataBound(MeasuredLoop &Loop) {
  constexpr double Helpful = 1.1;
  LoopVariants &All = Loop.Variants;
  std::string Text = "bound by data access; having all its data in the fastest "
                     "cache would give " +
                     describeGain(*All.find("dl1"));
  const VariantFigures *Worst = nullptr;
  for (const VariantFigures &Array : All.Arrays)
    if (gains(&Array, Helpful) && (!Worst || Array.Speedup > Worst->Speedup))
      Worst = &Array;
  if (Worst) {
    All.Result->Culprit = Worst - All.Arrays.data();
    Text += formatv("; with only {0} there, {1:f1}x",
                    describeArray(Loop.Code, *Worst), *Worst->Speedup);
  }
  const std::pair<const std::string, VariantFigures> *Best = nullptr;
  for (const auto &Kind : All.Kinds)
    if (StringRef(Kind.first).starts_with("prefetch_") &&
        gains(&Kind.second, Helpful) &&
        (!Best || Kind.second.Speedup > Best->second.Speedup))
      Best = &Kind;
  if (Best)
    Text += formatv("; prefetching {0} cache lines ahead, {1:f1}x",
                    StringRef(Best->first).split('_').second,
                    *Best->second.Speedup);
  return Text;
}

static std::pair<const char *, std::string> findBound(MeasuredLoop &Loop) {
  const LoopVariants &All = Loop.Variants;
  const VariantFigures *InCache = All.find("dl1"),
                       *NoDivide = All.find("no_divide");
  double Control = shareOf(All.find("fes")),
         Arithmetic = shareOf(All.find("fp")),
         Accesses = shareOf(All.find("ls"));
  if (gains(InCache) && All.Result->PageFaultShare > (1 - shareOf(InCache)) / 2)
    return {"page-faults",
            formatv("slowed by page faults, {0:N0} each time it runs; it uses "
                    "new memory, so allocate its arrays once and reuse them",
                    uint64_t(All.Result->InstancePageFaults))};
  if (gains(InCache) &&
      !(gains(NoDivide) && NoDivide->Speedup > InCache->Speedup))
    return {"data", explainDataBound(Loop)};
  if (gains(NoDivide))
    return {"divide",
            "bound by divisions and square roots; without them it would gain " +
                describeGain(*NoDivide)};
  if (Control >= MostOfTheTime &&
      Control * Notable > std::max(Arithmetic, Accesses) &&
      (Loop.Code.Paths > 1 ||
       std::max(Arithmetic, Accesses) < Control * Certain))
    return {
        "control",
        formatv("bound by its control; the tests and jumps, with the loads and "
                "arithmetic that they depend on, take {0:p0} of its time",
                Control)};
  if (!InCache || !InCache->Speedup)
    return {"unknown",
            "the changed copies that could run do not show what bounds it"};
  const char *Blocking = InCache->Speedup < Notable
                             ? "keeping its data in cache would gain little"
                             : "the timings are too noisy to tell what keeping "
                               "its data in cache would gain";
  if (Arithmetic >= MostOfTheTime && Arithmetic >= Accesses * Certain)
    return {
        "computation",
        formatv("bound by computation; its arithmetic alone takes {0:p0} of "
                "its time, and {1}",
                Arithmetic, Blocking)};
  if (Accesses >= MostOfTheTime && Accesses >= Arithmetic * Certain)
    return {"l1-access",
            formatv("bound by the number of its loads and stores, which alone "
                    "take {0:p0} of its time; {1}",
                    Accesses, Blocking)};
  if (!All.find("fp") && Accesses > 0)
    return {"computation",
            formatv("bound by integer computation; {0}", Blocking)};
  return {"mixed",
          formatv("bound by computation and accesses together; {0}", Blocking)};
}

bool isCopyFarOff(const Verdict &Result) {
  return Result.RefDiffers && Result.RefToOriginal &&
         (*Result.RefToOriginal > FarOff || *Result.RefToOriginal < 1 / FarOff);
}

static void forgetSpeedups(VariantFigures &Variant) {
  Variant.Speedup = Variant.LeastSpeedup = Variant.OverallSpeedup =
      std::nullopt;
}

void judge(MeasuredLoop &Loop) {
  Verdict &Result = *Loop.Variants.Result;
  if (!isCopyFarOff(Result)) {
    std::tie(Result.Bound, Result.Message) = findBound(Loop);
    return;
  }
  Result.Bound = "unknown";
  Result.Message = formatv(
      "no verdict: an unchanged copy took {0:p0} of the original's time, so "
      "changed copies say nothing about the original; {1}",
      *Result.RefToOriginal,
      Result.InstanceCycles < TrustedCycles
          ? "the loop is too short to be timed alone"
          : "the machine's load or the caches' contents differed between the "
            "runs");
  llvm::for_each(llvm::make_second_range(Loop.Variants.Kinds), forgetSpeedups);
  llvm::for_each(Loop.Variants.Arrays, forgetSpeedups);
}

} // namespace loopsmith
