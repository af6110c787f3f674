// The output of `loops`.

#ifndef LOOPSMITH_REPORT_LOOPLISTING_H
#define LOOPSMITH_REPORT_LOOPLISTING_H

#include "analysis/experiment/StaticTotals.h"
#include "analysis/model/StaticLoop.h"

namespace loopsmith {

/// Gives the output in pieces, to be printed in the order of the calls.
class LoopListing {
public:
  enum Style { Table, Details, Json };
  explicit LoopListing(Style Chosen) : Chosen(Chosen) {}

  std::string opening(StringRef Cpu) const;
  std::string function(const Image &Binary, const Function &Code,
                       ArrayRef<StaticLoop> Loops);
  std::string closing() const;

private:
  Style Chosen;
  size_t LoopCount = 0, FunctionCount = 0, LocatedCount = 0;
  std::string FunctionsJson;
  StaticTotals Totals;
};

} // namespace loopsmith

#endif
