#include "analysis/experiment/SourceFunctions.h"

#include <numeric>

namespace loopsmith {

/// The body of an OpenMP region is no function of the source, and the call tree
/// has no node for it where it is inlined.
static bool isSourceFunction(const SourceFrame &Frame) {
  return !Frame.Function.empty() &&
         !StringRef(Frame.Function).ends_with("[OpenMP]");
}

/// The frames of the inlined functions around \p Loop, the innermost first.
static auto inlinedFrames(const StaticLoop &Loop) {
  return llvm::make_filter_range(
      ArrayRef(Loop.InlineChain).drop_back(!Loop.InlineChain.empty()),
      isSourceFunction);
}

SourceFunctions::SourceFunctions(const Experiment &Run)
    : Run(Run), Callees(Run.CallTree.size()) {
  for (const MeasuredFunction &Each : Run.Functions) {
    Indices.try_emplace({Each.Module, Each.Name, false}, Functions.size());
    SourceFunction New = {Each.Name, Each.Module, Each.File, &Each};
    New.OwnSamples = New.Samples = Each.Samples;
    New.CoverageWithCallees = Each.CoverageWithCallees;
    Functions.push_back(std::move(New));
  }
  addCallTree();
  addLoops();
  for (SourceFunction &Each : Functions) {
    Each.Coverage = Each.Compiled ? Each.Compiled->Coverage
                                  : Run.shareOfSamples(Each.Samples);
    Each.OwnCoverage = Each.OwnSamples == Each.Samples
                           ? Each.Coverage
                           : Run.shareOfSamples(Each.OwnSamples);
  }
}

std::vector<size_t> SourceFunctions::rankByOwnTime() const {
  std::vector<size_t> Ranked(Functions.size());
  std::iota(Ranked.begin(), Ranked.end(), 0);
  auto Key = [&](size_t Index) {
    return std::pair(Functions[Index].OwnCoverage, Functions[Index].Coverage);
  };
  llvm::stable_sort(Ranked,
                    [&](size_t A, size_t B) { return Key(A) > Key(B); });
  return Ranked;
}

std::optional<size_t> SourceFunctions::find(StringRef Module, StringRef Name,
                                            bool IsInlined) const {
  auto Found = Indices.find({Module, Name, IsInlined});
  return Found == Indices.end() ? std::nullopt : std::optional(Found->second);
}

std::optional<size_t> SourceFunctions::ownerOf(const StaticLoop &Loop) const {
  auto Frames = inlinedFrames(Loop);
  return Frames.empty() ? find(Loop.Module, Loop.Function, false)
                        : find(Loop.Module, Frames.begin()->Function, true);
}

/// The strings must be those of the experiment, since the index refers to them.
size_t SourceFunctions::addInlined(const std::string &Module,
                                   const std::string &Name) {
  auto [Entry, IsNew] =
      Indices.try_emplace({Module, Name, true}, Functions.size());
  if (IsNew)
    Functions.push_back({Name, Module, ""});
  return Entry->second;
}

bool SourceFunctions::isRecursive(unsigned Node) const {
  const CallNode &Own = Run.CallTree[Node];
  for (auto Above = Own.Caller; Above; Above = Run.CallTree[*Above].Caller)
    if (const CallNode &Other = Run.CallTree[*Above];
        Other.IsInlined == Own.IsInlined &&
        Other.Place.Function == Own.Place.Function &&
        Other.Place.Module == Own.Place.Module)
      return true;
  return false;
}

void SourceFunctions::addCallTree() {
  ArrayRef<CallNode> Tree = Run.CallTree;
  // By node: the node of the binary's function that holds its code.
  std::vector<unsigned> Hosts;
  // By inlined function, the last node whose samples it was given.
  std::map<size_t, unsigned> Charged;
  for (const auto &[Number, Node] : llvm::enumerate(Tree)) {
    const SourcePlace &Place = Node.Place;
    bool IsInlined = Node.IsInlined && Node.Caller;
    Hosts.push_back(IsInlined ? Hosts[*Node.Caller] : Number);
    if (Node.Caller)
      Callees[*Node.Caller].push_back(Number);
    if (!IsInlined) {
      if (auto Index = find(Place.Module, Place.Function, false))
        Functions[*Index].Nodes.push_back(Number);
      continue;
    }
    SourceFunction &Own = Functions[addInlined(Place.Module, Place.Function)];
    const SourcePlace &Host = Tree[Hosts.back()].Place;
    Own.Nodes.push_back(Number);
    Own.Hosts.insert(Host.Function);
    Own.OwnSamples += Node.Samples;
    if (!isRecursive(Number))
      Own.CoverageWithCallees = Own.CoverageWithCallees.value_or(0) +
                                Run.shareOfSamples(Node.InclusiveSamples);
    for (unsigned At = Number; At != Hosts.back(); At = *Tree[At].Caller) {
      size_t Around =
          addInlined(Tree[At].Place.Module, Tree[At].Place.Function);
      if (std::exchange(Charged[Around], Number) != Number)
        Functions[Around].Samples += Node.Samples;
    }
    if (auto Index = find(Host.Module, Host.Function, false))
      Functions[*Index].OwnSamples -=
          std::min(Functions[*Index].OwnSamples, Node.Samples);
  }
  // A call's line is in the caller's file.
  for (SourceFunction &Each : Functions)
    for (unsigned Node : Each.Nodes)
      if (Each.File.empty() && !Callees[Node].empty())
        Each.File = Tree[Callees[Node].front()].Place.File;
}

/// A function that the call tree lacks gets the time of its loops.
void SourceFunctions::addLoops() {
  for (const MeasuredLoop &Loop : Run.Loops) {
    const StaticLoop &Code = Loop.Code;
    std::optional<size_t> Host = find(Code.Module, Code.Function, false);
    if (Host)
      Functions[*Host].Loops.push_back(Code.Id);
    std::set<size_t> Seen;
    for (const SourceFrame &Frame : inlinedFrames(Code)) {
      bool IsOwner = Seen.empty();
      size_t Index = addInlined(Code.Module, Frame.Function);
      if (!Seen.insert(Index).second)
        continue;
      SourceFunction &Own = Functions[Index];
      Own.File = Frame.File;
      Own.Hosts.insert(Code.Function);
      Own.Loops.push_back(Code.Id);
      if (!Own.Nodes.empty())
        continue;
      Own.Samples += Loop.Samples;
      Own.OwnSamples += IsOwner ? Loop.Samples : 0;
      if (Host && IsOwner)
        Functions[*Host].OwnSamples -=
            std::min(Functions[*Host].OwnSamples, Loop.Samples);
    }
  }
}

/// The nodes of the function in whose text \p Loop stands, as reached through
/// the very calls that this copy of the loop was inlined at.
std::vector<unsigned>
SourceFunctions::nodesAround(const StaticLoop &Loop) const {
  std::vector<unsigned> Nodes;
  if (auto Host = find(Loop.Module, Loop.Function, false))
    Nodes = Functions[*Host].Nodes;
  ArrayRef<SourceFrame> Chain = Loop.InlineChain;
  for (; Chain.size() > 1; Chain = Chain.drop_back()) {
    const SourceFrame &Call = Chain.back(), &Callee = Chain.drop_back().back();
    if (!isSourceFunction(Callee))
      continue;
    std::vector<unsigned> Below;
    for (unsigned Node : Nodes)
      for (unsigned Next : Callees[Node])
        if (const CallNode &Own = Run.CallTree[Next];
            Own.IsInlined && Own.Place.Line == Call.Line &&
            Own.Place.Function == Callee.Function)
          Below.push_back(Next);
    Nodes = std::move(Below);
  }
  return Nodes;
}

static bool isInside(const SourcePlace &Call, const StaticLoop &Loop) {
  if (!Call.Line)
    return false;
  return (Call.File == Loop.File && Call.Line >= Loop.Line &&
          Call.Line <= Loop.EndLine) ||
         llvm::any_of(Loop.Assembly, [&](const AssemblyLine &Each) {
           return Each.Line == Call.Line && Each.File == Call.File;
         });
}

std::vector<LineCall> SourceFunctions::callsFrom(const StaticLoop &Loop) const {
  std::set<unsigned> Counted;
  // In a recursive function, the outer call's time holds that of the inner.
  auto IsCounted = [&](std::optional<unsigned> Node) {
    while (Node && !Counted.count(*Node))
      Node = Run.CallTree[*Node].Caller;
    return Node.has_value();
  };
  std::vector<unsigned> Pending;
  for (unsigned Node : nodesAround(Loop))
    for (unsigned Callee : Callees[Node])
      if (isInside(Run.CallTree[Callee].Place, Loop) && !IsCounted(Callee)) {
        Counted.insert(Callee);
        Pending.push_back(Callee);
      }
  std::map<std::tuple<StringRef, unsigned, StringRef>, LineCall> ByLine;
  while (!Pending.empty()) {
    unsigned Number = Pending.back();
    Pending.pop_back();
    const CallNode &Node = Run.CallTree[Number];
    const SourcePlace &At = Node.Place;
    ByLine
        .try_emplace({At.File, At.Line, At.Function},
                     LineCall{At, Node.IsInlined})
        .first->second.Coverage += Run.shareOfSamples(Node.InclusiveSamples);
    if (Node.IsInlined)
      llvm::append_range(Pending, Callees[Number]);
  }
  auto Values = llvm::make_second_range(ByLine);
  std::vector<LineCall> Calls(Values.begin(), Values.end());
  llvm::stable_sort(Calls,
                    [](auto &A, auto &B) { return A.Coverage > B.Coverage; });
  return Calls;
}

} // namespace loopsmith
