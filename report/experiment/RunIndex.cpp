// Who contains and calls whom.

#include "report/experiment/ExperimentWords.h"
#include "report/experiment/Pages.h"

namespace loopsmith {

RunIndex::RunIndex(const Experiment &Run)
    : Run(Run), Functions(Run), InnerLoops(Run.Loops.size()),
      Versions(Run.Loops.size()) {
  for (const MeasuredLoop &Loop : Run.Loops) {
    const StaticLoop &Code = Loop.Code;
    if (Code.Parent)
      InnerLoops[*Code.Parent].push_back(Code.Id);
    Versions[Code.Group].push_back(Code.Id);
  }
}

Cell RunIndex::functionCell(StringRef Module, const std::string &Name,
                            bool IsInlined) const {
  std::optional<size_t> Number = Functions.find(Module, Name, IsInlined);
  return nameCell(Module, Name).linked(Number ? functionPageId(*Number) : "");
}

Cell RunIndex::ownerCell(const StaticLoop &Loop) const {
  std::optional<size_t> Number = Functions.ownerOf(Loop);
  if (!Number || Functions.all()[*Number].Compiled)
    return functionCell(Loop.Module, Loop.Function);
  Cell Made = functionCell(Loop.Module, Functions.all()[*Number].Name, true);
  Made.Full += ", inlined in " + Loop.Function;
  return Made;
}

} // namespace loopsmith
