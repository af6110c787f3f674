// Functions, and who calls them.

#include "analysis/experiment/Categories.h"
#include "analysis/experiment/SampledModule.h"
#include "report/Format.h"
#include "report/experiment/ExperimentWords.h"
#include "report/experiment/Pages.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith {

Table functionTable(const Experiment &Run) {
  Table Functions = {"Functions",
                     "Measured (~ under 300 samples, ? under 100). Inlined "
                     "code counts for the function that holds it.",
                     {"function", ">time", ">with callees", ">CPU time",
                      ">samples", "source", "module", "category"},
                     {}};
  for (const auto &[Number, Each] : llvm::enumerate(Run.Functions))
    if (Run.wasSampled())
      Functions.Rows.push_back(
          {nameCell(Each.Module, Each.Name).linked(functionPageId(Number)),
           Cell::share(Each.Coverage, Each.Samples),
           Cell::share(Each.CoverageWithCallees),
           Cell::seconds(Each.Samples / Run.SampleRate),
           Cell::count(Each.Samples), Cell::position(Each.File, Each.Line),
           Cell::position(Each.Module, 0), Each.Category});
  return named("functions", std::move(Functions));
}

FlameGraph makeFlameGraph(const RunIndex &Index) {
  constexpr double Narrowest = 0.0005;
  const Experiment &Run = Index.Run;
  FlameGraph Graph = {
      "Flame graph",
      "Width is time, and callers are above. Blue is your code, green "
      "mathematics and orange "
      "a parallel runtime. Click a frame to widen it, and again to open it."};
  if (Run.CallTree.empty() || !Run.Samples)
    return Graph;
  Graph.Frames.push_back({0, 0, 1, "whole run", "", ""});
  // For each node, then for the top: its depth, and where its next callee
  // starts.
  std::vector<std::pair<unsigned, double>> Places(Run.CallTree.size() + 1);
  for (const auto &[Number, Node] : llvm::enumerate(Run.CallTree)) {
    auto &[Depth, Next] = Places[Node.Caller.value_or(Run.CallTree.size())];
    double Width = Run.shareOfSamples(Node.InclusiveSamples);
    Places[Number] = {Depth + 1, Next};
    if (const SourcePlace &At = Node.Place; Width >= Narrowest) {
      Cell Name = Index.functionCell(At.Module, At.Function);
      Graph.Frames.push_back(
          {Depth + 1, Next, Width, Name.Text,
           categorize(At.Module, At.Function, !isSystemFile(At.Module)).str(),
           Name.Link});
    }
    Next += Width;
  }
  double &End = Places.back().second;
  for (auto [Name, Seconds] : {std::pair("[kernel]", Run.Unsampled.Kernel),
                               std::pair("[asleep]", Run.Unsampled.Asleep),
                               std::pair("[idle]", Run.Unsampled.Idle)})
    if (double Width = Run.shareOfSeconds(Seconds); Width >= Narrowest)
      Graph.Frames.push_back(
          {1, std::exchange(End, End + Width), Width, Name, "system", ""});
  return Graph;
}

static Cell shareOf(const Experiment &Run, uint64_t Samples) {
  return Cell::share(Run.shareOfSamples(Samples), Samples);
}

static Table chainTable(const RunIndex &Index, size_t Number) {
  constexpr size_t MostChains = 20, LongestChain = 12;
  ArrayRef<CallNode> Tree = Index.Run.CallTree;
  Table Chains = {"Call chains",
                  "Time is with callees. The nearest caller is first.",
                  {">time", "called from"},
                  {}};
  std::vector<unsigned> Nodes = Index.NodesOf[Number];
  llvm::stable_sort(Nodes, [&](unsigned A, unsigned B) {
    return Tree[A].InclusiveSamples > Tree[B].InclusiveSamples;
  });
  for (unsigned Leaf : ArrayRef(Nodes).take_front(MostChains)) {
    std::vector<std::string> Steps;
    for (const CallNode *At = &Tree[Leaf];
         At->Caller && Steps.size() < LongestChain; At = &Tree[*At->Caller]) {
      const SourcePlace &Caller = Tree[*At->Caller].Place;
      Steps.push_back(
          nameCell(Caller.Module, Caller.Function).Text +
          (At->Place.Line ? " (" + describePlace(At->Place) + ")" : ""));
    }
    if (!Steps.empty())
      Chains.Rows.push_back({shareOf(Index.Run, Tree[Leaf].InclusiveSamples),
                             llvm::join(Steps, " \u2190 ")});
  }
  return Chains;
}

static Table calleeTable(const RunIndex &Index, size_t Number) {
  std::map<std::tuple<StringRef, std::string, bool>, uint64_t> Samples;
  for (unsigned Node : Index.NodesOf[Number])
    for (unsigned Callee : Index.Callees[Node]) {
      const CallNode &Own = Index.Run.CallTree[Callee];
      Samples[{Own.Place.Module, Own.Place.Function, Own.IsInlined}] +=
          Own.InclusiveSamples;
    }
  Table Callees = {"Callees", "", {"function", ">time", "call"}, {}};
  for (const auto &[Key, Count] : Samples) {
    const auto &[Module, Name, IsInlined] = Key;
    Callees.Rows.push_back({Index.functionCell(Module, Name),
                            shareOf(Index.Run, Count),
                            IsInlined ? "inlined" : "called"});
  }
  llvm::stable_sort(Callees.Rows,
                    [](auto &A, auto &B) { return A[1].Value > B[1].Value; });
  return Callees;
}

Page makeFunctionPage(const RunIndex &Index, size_t Number) {
  const MeasuredFunction &Own = Index.Run.Functions[Number];
  Page Made = {functionPageId(Number), nameCell(Own.Module, Own.Name).Text};
  Table Facts = {"Function", "", {}, {}};
  Facts.addFact("name", Own.Name);
  Facts.addFact("source", Cell::position(Own.File, Own.Line).fullText());
  Facts.addFact("module", Own.Module);
  Facts.addFact("category", Own.Category);
  Facts.addFact("compiler", Own.Unit.Producer);
  Facts.addFact("flags", llvm::join(Own.Unit.Flags, " "));
  if (Index.Run.wasSampled())
    Made.add(Tiles{{"Own time", Cell::share(Own.Coverage, Own.Samples),
                    formatCount(Own.Samples, "sample")},
                   {"With callees", Cell::share(Own.CoverageWithCallees)},
                   {"Calls",
                    Own.Trace ? Cell::count(Own.Trace->Calls) : UnknownFigure,
                    "counted with --depth trace"}});
  Made.add(loopTable(Index, Index.LoopsOf[Number]));
  Made.add(chainTable(Index, Number), Panel::Left);
  Made.add(calleeTable(Index, Number), Panel::Right);
  Made.add(std::move(Facts));
  return Made;
}

} // namespace loopsmith
