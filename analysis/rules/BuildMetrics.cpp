// The metrics that tell how the program was compiled.

#include "analysis/experiment/BuildOptions.h"
#include "analysis/rules/MetricTable.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/TargetParser/Host.h"

namespace loopsmith::rules {

void addBuildMetrics(MetricTable<Experiment> Table) {
  Table.From = Source::Sampled;
  static const struct {
    const char *Name, *Summary;
    double BuildShares::*Field;
  } Shares[] = {
      {"own_loops", "the loops of your own code", &BuildShares::InLoops},
      {"loop_bodies", "those loops with the functions that they call",
       &BuildShares::InBodies},
      {"with_flags", "functions whose compiler flags the binary records",
       &BuildShares::WithFlags},
      {"below_o2", "those of them that are compiled with less than -O2",
       &BuildShares::BelowO2},
      {"unoptimized_loops", "loops that keep all their variables in the stack",
       &BuildShares::Unoptimized},
      {"without_lines", "functions of yours without source lines",
       &BuildShares::WithoutLines},
      {"sse_only", "floating-point loops that use SSE but not AVX",
       &BuildShares::SseOnly}};
  for (const auto &Each : Shares)
    Table.add(std::string("time.") + Each.Name,
              std::string("The share of ") + Each.Summary + ".",
              [&Each](const Experiment &Run) {
                return findBuildShares(Run).*Each.Field;
              });
  Table.From = Source::Static;
  Table.add(
      "host_has", "This machine's CPU has this feature.",
      [](const Experiment &, StringRef Name) {
        return llvm::sys::getHostCPUFeatures().lookup(Name);
      },
      "avx2");
}

} // namespace loopsmith::rules
