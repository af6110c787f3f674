// What the reports and the commits say of one change of a patch.

#ifndef LOOPSMITH_REPORT_CHANGEWORDS_H
#define LOOPSMITH_REPORT_CHANGEWORDS_H

#include "analysis/experiment/Optimization.h"

namespace loopsmith {

/// As in "solver.c:12 in step", or the name of a change that is at no one
/// place.
std::string placeOf(const PatchChange &Own);
/// When its new code runs. Empty for a change that is at no one place.
std::string fastPathOf(const PatchChange &Own);

struct Section {
  std::string Title;
  std::vector<std::string> Paragraphs;
};

/// What was done, why it is safe, when it runs, what was compared, and the
/// gain.
std::vector<Section> explain(const Optimization &Result,
                             const PatchChange &Own);

} // namespace loopsmith

#endif
