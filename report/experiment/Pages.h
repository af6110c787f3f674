// The pages of an experiment's report.

#ifndef LOOPSMITH_REPORT_EXPERIMENT_PAGES_H
#define LOOPSMITH_REPORT_EXPERIMENT_PAGES_H

#include "analysis/experiment/SourceFunctions.h"
#include "report/document/Document.h"

namespace loopsmith {

/// What links need to know, gathered once.
class RunIndex {
public:
  explicit RunIndex(const Experiment &Run);

  /// Its name, linked to its page if it has one.
  Cell functionCell(StringRef Module, const std::string &Name,
                    bool IsInlined = false) const;
  /// The function in whose text \p Loop stands, which may be an inlined one.
  Cell ownerCell(const StaticLoop &Loop) const;

  const Experiment &Run;
  SourceFunctions Functions;
  /// By loop.
  std::vector<std::vector<unsigned>> InnerLoops;
  /// By the main loop: all that were made from its source loop.
  std::vector<std::vector<unsigned>> Versions;
};

/// Overview.cpp
Page makeSummaryPage(const RunIndex &Index);
Page makeActionsPage(const Experiment &Run);

/// MetricPages.cpp
Page makeMetricsPage(const Experiment &Run);
Page makeCategoriesPage(const Experiment &Run);

/// FunctionPages.cpp
Table functionTable(const RunIndex &Index);
FlameGraph makeFlameGraph(const RunIndex &Index);
/// \p Number is an index into RunIndex::Functions.
Page makeFunctionPage(const RunIndex &Index, size_t Number);

/// LoopPages.cpp
Table loopTable(const RunIndex &Index, std::vector<unsigned> Ids);
Page makeLoopPage(const RunIndex &Index, unsigned Id);

/// RooflinePage.cpp
inline constexpr char RooflineNote[] =
    "A FLOP is one floating-point operation. A loop's roof is the nearest of "
    "the machine's limits that applies to it: the bandwidth of a cache or of "
    "memory, or the peak rate of its instructions.";
Table rooflineTable(const Experiment &Run);
Page makeRooflinePage(const Experiment &Run);

/// SetupPages.cpp
Page makeTopologyPage(const Experiment &Run);
Page makeConfigurationPage(const Experiment &Run);

} // namespace loopsmith

#endif
