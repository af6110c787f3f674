// Functions, and who calls them.

#include "analysis/experiment/Categories.h"
#include "analysis/experiment/SampledModule.h"
#include "report/Format.h"
#include "report/experiment/ExperimentWords.h"
#include "report/experiment/Pages.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith {

static std::string listHosts(const SourceFunction &Own) {
  return llvm::join(llvm::map_range(Own.Hosts,
                                    [](const std::string &Name) {
                                      return briefFunctionName(Name);
                                    }),
                    ", ");
}

static std::string categoryOf(const SourceFunction &Own) {
  return Own.Compiled
             ? Own.Compiled->Category
             : categorize(Own.Module, Own.Name, !isSystemFile(Own.Module))
                   .str();
}

static Cell sourceCell(const SourceFunction &Own) {
  return Cell::position(Own.File, Own.Compiled ? Own.Compiled->Line : 0);
}

Table functionTable(const RunIndex &Index) {
  const Experiment &Run = Index.Run;
  Table Functions = {
      "Functions",
      std::string("'Own' is the time in a function's own lines. 'With inlined' "
                  "adds the functions that the compiler copied into it, and "
                  "'with callees' adds all that it calls. The time of inlined "
                  "functions is estimated from call chains. ") +
          SampleMarks,
      {"function", ">own", ">with inlined", ">with callees", ">CPU time",
       ">samples", "inlined into", "source", "module", "category"},
      {}};
  for (size_t Number : Index.Functions.rankByOwnTime())
    if (const SourceFunction &Each = Index.Functions.all()[Number];
        Run.wasSampled())
      Functions.Rows.push_back(
          {nameCell(Each.Module, Each.Name).linked(functionPageId(Number)),
           Cell::share(Each.OwnCoverage, Each.OwnSamples),
           Cell::share(Each.Coverage, Each.Samples),
           Cell::share(Each.CoverageWithCallees),
           Cell::seconds(Each.OwnSamples / Run.SampleRate),
           Cell::count(Each.OwnSamples), listHosts(Each), sourceCell(Each),
           Cell::position(Each.Module, 0), categoryOf(Each)});
  return named("functions", std::move(Functions));
}

FlameGraph makeFlameGraph(const RunIndex &Index) {
  constexpr double Narrowest = 0.0005;
  const Experiment &Run = Index.Run;
  FlameGraph Graph = {
      "Flame graph",
      "Each box is a function, below the one that calls it, and its width is "
      "its time. Blue is your code, green is a math library and orange is MPI, "
      "OpenMP or pthreads. Click a box to widen it, and again to open its "
      "page. Click the top box to see all again."};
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
      Cell Name = Index.functionCell(At.Module, At.Function, Node.IsInlined);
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
                  "The time includes callees. The nearest caller comes first.",
                  {">time", "called from"},
                  {}};
  std::vector<unsigned> Nodes = Index.Functions.all()[Number].Nodes;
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
  for (unsigned Node : Index.Functions.all()[Number].Nodes)
    for (unsigned Callee : Index.Functions.calleesOf(Node)) {
      const CallNode &Own = Index.Run.CallTree[Callee];
      Samples[{Own.Place.Module, Own.Place.Function, Own.IsInlined}] +=
          Own.InclusiveSamples;
    }
  Table Callees = {"Callees", "", {"function", ">time", "call"}, {}};
  for (const auto &[Key, Count] : Samples) {
    const auto &[Module, Name, IsInlined] = Key;
    Callees.Rows.push_back({Index.functionCell(Module, Name, IsInlined),
                            shareOf(Index.Run, Count),
                            IsInlined ? "inlined" : "called"});
  }
  llvm::stable_sort(Callees.Rows,
                    [](auto &A, auto &B) { return A[1].Value > B[1].Value; });
  return Callees;
}

/// The functions that hold its inlined copies, and its other form if the
/// compiler both inlined it and kept it.
static ItemList listCopies(const RunIndex &Index, const SourceFunction &Own) {
  ItemList List = {"Where its code is"};
  for (const std::string &Host : Own.Hosts)
    List.Items.push_back({Index.functionCell(Own.Module, Host),
                          "the compiler inlined it into this function."});
  bool IsInlined = !Own.Compiled;
  if (auto Other = Index.Functions.find(Own.Module, Own.Name, !IsInlined))
    List.Items.push_back(
        {Cell(IsInlined ? "Its own code" : "Its inlined copies")
             .linked(functionPageId(*Other)),
         "another " + formatPercent(Index.Functions.all()[*Other].Coverage) +
             " of the run is there."});
  return List;
}

Page makeFunctionPage(const RunIndex &Index, size_t Number) {
  const SourceFunction &Own = Index.Functions.all()[Number];
  const MeasuredFunction *Compiled = Own.Compiled;
  Page Made = {functionPageId(Number), nameCell(Own.Module, Own.Name).Text +
                                           (Compiled ? "" : " (inlined)")};
  Table Facts = {"Function", "", {}, {}};
  Facts.addFact("name", Own.Name);
  Facts.addFact("source", sourceCell(Own).fullText());
  Facts.addFact("module", Own.Module);
  Facts.addFact("category", categoryOf(Own));
  if (Compiled) {
    Facts.addFact("compiler", Compiled->Unit.Producer);
    Facts.addFact("flags", llvm::join(Compiled->Unit.Flags, " "));
  }
  Tiles Figures = {{"Own time", Cell::share(Own.OwnCoverage, Own.OwnSamples),
                    "of the run, in its own lines"},
                   {"With inlined code", Cell::share(Own.Coverage, Own.Samples),
                    formatCount(Own.Samples, "sample")},
                   {"With callees", Cell::share(Own.CoverageWithCallees)}};
  if (Compiled)
    Figures.push_back(
        {"Calls",
         Compiled->Trace ? Cell::count(Compiled->Trace->Calls) : UnknownFigure,
         "counted with --depth trace"});
  if (Index.Run.wasSampled())
    Made.add(std::move(Figures));
  Made.add(listCopies(Index, Own));
  Made.add(loopTable(Index, Own.Loops));
  Made.add(chainTable(Index, Number), Panel::Left);
  Made.add(calleeTable(Index, Number), Panel::Right);
  Made.add(std::move(Facts));
  return Made;
}

} // namespace loopsmith
