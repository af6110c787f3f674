#include "report/VerificationReport.h"

#include "report/Format.h"

#include "llvm/Support/FormatVariadic.h"

namespace loopsmith {

constexpr char Row[] = "  {0,-7}{1,5}  {2,-8}{3,11}{4,12}{5,8}{6,12}\n";

static std::string rowsOf(StringRef Side, ArrayRef<StaticLoop> Loops) {
  if (Loops.empty())
    return llvm::formatv("  {0,-7}no loop is left in the compiled code\n",
                         Side);
  std::string Text;
  for (const StaticLoop &Loop : Loops) {
    std::optional<double> Cycles, PerFlop;
    if (Loop.Time && Loop.SourceIterations)
      Cycles = Loop.Time->Cycles / *Loop.SourceIterations;
    if (Loop.Time && Loop.Work.Flops > 0)
      PerFlop = Loop.Work.Flops / Loop.Time->Cycles;
    Text += llvm::formatv(Row, Text.empty() ? Side : "", Loop.Line, Loop.Role,
                          formatPercent(Loop.Work.VectorizationRatio, 0),
                          formatPercent(Loop.Work.VectorLengthUse, 0),
                          formatNumber(Cycles), formatNumber(PerFlop));
  }
  return Text;
}

std::string renderVerification(const VerifiedPart &Part) {
  std::string Text = llvm::formatv("{0}: {1}\n  built with {2}; cycles per "
                                   "source iteration are modelled for "
                                   "{3}\n",
                                   formatPosition(Part.File, Part.Line),
                                   Part.Request, Part.Compiler, Part.Cpu);
  Text += llvm::formatv(Row, "", "line", "role", "vectorized", "vector use",
                        "cycles", "FLOP/cycle");
  Text += rowsOf("before", Part.Before) + rowsOf("after", Part.After);
  for (const VerifiedPart::Verdict &Each : Part.Verdicts)
    Text += wrapText("  ", Each.Name + ": " +
                               (!Each.Honoured   ? "unknown"
                                : *Each.Honoured ? "honoured"
                                                 : "NOT honoured") +
                               "; " + Each.Evidence);
  return Text;
}

} // namespace loopsmith
