// The pages of an experiment's report.

#ifndef LOOPSMITH_REPORT_EXPERIMENT_PAGES_H
#define LOOPSMITH_REPORT_EXPERIMENT_PAGES_H

#include "analysis/experiment/Experiment.h"
#include "report/document/Document.h"

namespace loopsmith {

/// What links need to know, gathered once.
class RunIndex {
public:
  explicit RunIndex(const Experiment &Run);

  /// Its name, linked to its page if it has one.
  Cell functionCell(StringRef Module, const std::string &Name) const;

  const Experiment &Run;
  /// By function: its loops, and its nodes of the call tree.
  std::vector<std::vector<unsigned>> LoopsOf, NodesOf;
  /// By node, and by loop.
  std::vector<std::vector<unsigned>> Callees, InnerLoops;
  /// By the main loop: all that were made from its source loop.
  std::vector<std::vector<unsigned>> Versions;

private:
  /// The index of the function with samples that has this module and name.
  std::optional<size_t> findFunction(StringRef Module, StringRef Name) const;

  std::map<std::pair<StringRef, StringRef>, size_t> Functions;
};

/// Overview.cpp
Page makeSummaryPage(const RunIndex &Index);
Page makeActionsPage(const Experiment &Run);

/// MetricPages.cpp
Page makeMetricsPage(const Experiment &Run);
Page makeCategoriesPage(const Experiment &Run);

/// FunctionPages.cpp
Table functionTable(const Experiment &Run);
FlameGraph makeFlameGraph(const RunIndex &Index);
Page makeFunctionPage(const RunIndex &Index, size_t Number);

/// LoopPages.cpp
Table loopTable(const RunIndex &Index, ArrayRef<unsigned> Ids);
Page makeLoopPage(const RunIndex &Index, unsigned Id);

/// RooflinePage.cpp
Table rooflineTable(const Experiment &Run);
Page makeRooflinePage(const Experiment &Run);

/// SetupPages.cpp
Page makeTopologyPage(const Experiment &Run);
Page makeConfigurationPage(const Experiment &Run);

} // namespace loopsmith

#endif
