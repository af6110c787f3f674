// Who contains and calls whom.

#include "report/experiment/ExperimentWords.h"
#include "report/experiment/Pages.h"

namespace loopsmith {

RunIndex::RunIndex(const Experiment &Run)
    : Run(Run), LoopsOf(Run.Functions.size()), NodesOf(Run.Functions.size()),
      Callees(Run.CallTree.size()), InnerLoops(Run.Loops.size()),
      Versions(Run.Loops.size()) {
  for (const auto &[Number, Function] : llvm::enumerate(Run.Functions))
    Functions.try_emplace({Function.Module, Function.Name}, Number);
  for (const MeasuredLoop &Loop : Run.Loops) {
    const StaticLoop &Code = Loop.Code;
    if (std::optional<size_t> Owner = findFunction(Code.Module, Code.Function))
      LoopsOf[*Owner].push_back(Code.Id);
    if (Code.Parent)
      InnerLoops[*Code.Parent].push_back(Code.Id);
    Versions[Code.Group].push_back(Code.Id);
  }
  for (const auto &[Number, Node] : llvm::enumerate(Run.CallTree)) {
    if (auto Owner = findFunction(Node.Place.Module, Node.Place.Function);
        Owner && !Node.IsInlined)
      NodesOf[*Owner].push_back(Number);
    if (Node.Caller)
      Callees[*Node.Caller].push_back(Number);
  }
}

std::optional<size_t> RunIndex::findFunction(StringRef Module,
                                             StringRef Name) const {
  auto Found = Functions.find({Module, Name});
  return Found == Functions.end() ? std::nullopt : std::optional(Found->second);
}

Cell RunIndex::functionCell(StringRef Module, const std::string &Name) const {
  std::optional<size_t> Number = findFunction(Module, Name);
  return nameCell(Module, Name).linked(Number ? functionPageId(*Number) : "");
}

} // namespace loopsmith
