#include "analysis/experiment/Records.h"

namespace loopsmith {

void Records::add(SampledRun Run) {
  llvm::erase(Stems, Run.TraceStem);
  Own = std::make_shared<SampledRun>(std::move(Run));
}

std::vector<std::string> Records::forEach(
    llvm::function_ref<void(const SampledRun &, StringRef)> Use) const {
  if (Own)
    Use(*Own, Own->TraceStem);
  std::vector<std::string> Problems;
  for (const std::string &Stem : Stems) {
    if (Expected<SampledRun> Run = Inbox::read(Stem))
      Use(*Run, Stem);
    else
      Problems.push_back(toString(Run.takeError()));
  }
  return Problems;
}

} // namespace loopsmith
