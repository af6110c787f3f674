// The blocks that show a machine loop, with or without a run.

#ifndef LOOPSMITH_REPORT_EXPERIMENT_LOOPCODE_H
#define LOOPSMITH_REPORT_EXPERIMENT_LOOPCODE_H

#include "analysis/experiment/Experiment.h"
#include "report/document/Document.h"

namespace loopsmith {

/// Samples by address; empty without a run.
using SampleMap = std::map<uint64_t, uint64_t>;

/// A callee's share of the run, to be shown below the line that calls it.
struct CallNote {
  SourcePlace Place;
  bool IsInlined = false;
  double Coverage = 0;
  Cell Callee;
};

/// The loop's own lines, then those that were inlined or moved into it. Without
/// any, it has a note that says why.
Listing listSource(const StaticLoop &Loop,
                   const std::map<std::string, SourceExcerpt> &Sources,
                   const SampleMap &Samples = {},
                   ArrayRef<CallNote> Calls = {});
Listing listAssembly(const StaticLoop &Loop, const SampleMap &Samples = {},
                     ArrayRef<CallNote> Calls = {});
/// The worst first.
ItemList listIssues(const StaticLoop &Loop);
ItemList listRemarks(const StaticLoop &Loop);
/// How to get the remarks of the compiler that made \p Loop.
std::string describeMissingRemarks(const StaticLoop &Loop);

/// The busy parts of the CPU, work, what-ifs, accesses and paths. \p Coverage
/// is the loop's, if it was run.
void addModel(const StaticLoop &Loop, std::optional<double> Coverage,
              Page &Into);

/// "401a0 401c8".
std::string describeBlocks(ArrayRef<uint64_t> Addresses);

} // namespace loopsmith

#endif
