#include "analysis/profile/CallChains.h"

#include "llvm/ADT/SmallSet.h"
#include "llvm/Support/Path.h"

#include <cmath>

namespace loopsmith {

/// Chains with less of the time are left out of the tree.
constexpr double SmallestNode = 0.001;

static bool isAgent(const Routine &Code) {
  return llvm::sys::path::filename(Code.Module->File.Path) ==
         "libloopsmith-agent.so";
}

static StringRef chargedCategory(const Chain &Caller, const Routine &Callee) {
  StringRef Outer = Caller.Category, Own = Callee.Category;
  if (Outer == "user" || Outer == "system" || Outer == "other")
    return Own;
  // These two run the program's work, and other libraries' too.
  if (Outer == "openmp" || Outer == "pthread")
    return Own == "user" || Own == "math" || Own == "mpi" ? Own : Outer;
  if (Outer == "math" && (Own == "openmp" || Own == "pthread" || Own == "mpi"))
    return Own;
  // A library that is not known by name is either a helper of the caller's, or
  // the program, called back.
  bool IsHelper = Outer == "mpi" || Callee.Module == Caller.At->In->Module ||
                  isSystemFile(Callee.Module->File.Path);
  return Own == "user" && (Callee.HasSource || !IsHelper) ? Own : Outer;
}

unsigned CallChains::extend(unsigned Caller, const Spot &At) {
  auto [It, IsNew] = Indices.try_emplace({Caller, &At}, Chains.size());
  if (!IsNew)
    return It->second;
  const Chain &Outer = Chains[Caller];
  StringRef Name = At.In->Name;
  Chain New = {Caller, &At, chargedCategory(Outer, *At.In), Outer.Region};
  New.ReadsClock = Outer.ReadsClock || Name.starts_with("omp_get_wtime") ||
                   Name.contains_insensitive("mpi_wtime");
  New.HasMpi = Outer.HasMpi || New.Category == "mpi";
  New.HasProgram =
      Outer.HasProgram || New.Category == "math" ||
      (New.Category == "user" && !isSystemFile(At.In->Module->File.Path));
  if (New.ReadsClock)
    New.Category = "system";
  if ((Outer.Category == "openmp" &&
       (New.Category == "user" || New.Category == "math")) ||
      (!New.Region && Name.ends_with("[OpenMP]")))
    New.Region = At.In;
  if (New.Category == "openmp")
    New.Dispatch =
        Outer.Category == "openmp" ? Outer.Dispatch
        : Name.starts_with("__kmpc_dispatch_next") ||
                (Name.starts_with("GOMP_loop") && Name.contains("_next"))
            ? Outer.At
            : nullptr;
  Chains.push_back(New);
  return It->second;
}

std::vector<unsigned> CallChains::adopt(ArrayRef<ChainFrame> Frames,
                                        const CodeMap::Translation &ToOwn) {
  std::vector<unsigned> Adopted = {ThreadRoot, UnknownCallers};
  for (const auto &[Caller, Place] : Frames.drop_front(Adopted.size()))
    Adopted.push_back(extend(Adopted[Caller], Code.spotAt(ToOwn(Place))));
  return Adopted;
}

ChainWeights CallChains::weigh(const SampledThread &Thread,
                               ArrayRef<unsigned> Adopted,
                               const CodeMap::Translation &ToOwn) {
  llvm::DenseMap<const Routine *, double> Chained, All;
  for (const auto &[Frame, Count] : Thread.Chains)
    Chained[Chains[Adopted[Frame]].At->In] += Count;
  ChainWeights Weights;
  for (const auto &[Place, Count] : Thread.Samples) {
    const Spot &At = Code.spotAt(ToOwn(Place));
    All[At.In] += Count;
    if (Chained.lookup(At.In) == 0)
      Weights.emplace_back(extend(UnknownCallers, At), Count);
  }
  for (const auto &[Frame, Count] : Thread.Chains)
    if (const Routine *In = Chains[Adopted[Frame]].At->In; Count)
      Weights.emplace_back(Adopted[Frame], Count * All[In] / Chained[In]);
  return Weights;
}

namespace {

/// Chains by function and line, where the others are by address.
class NamedTree {
public:
  explicit NamedTree(ArrayRef<Chain> Chains);
  /// Callers first, and the callees of each by falling time.
  std::vector<CallNode> list(double SampleRate) const;

private:
  struct Node {
    CallNode Shown;
    double Samples = 0, Inclusive = 0;
    std::vector<unsigned> Callees;
  };
  /// A node, and the line that it is at.
  struct Position {
    unsigned Node = 0;
    std::string File;
    unsigned Line = 0;
  };
  void descend(Position &From, const std::string &Function,
               const std::string &Module, bool IsInlined);

  /// The first is above all roots.
  std::vector<Node> Nodes = {{}};
  std::map<std::tuple<unsigned, std::string, unsigned, std::string>, unsigned>
      Indices;
};

} // namespace

void NamedTree::descend(Position &From, const std::string &Function,
                        const std::string &Module, bool IsInlined) {
  auto [It, IsNew] = Indices.try_emplace(
      {From.Node, Function, From.Line, Module}, Nodes.size());
  if (IsNew) {
    Nodes[From.Node].Callees.push_back(Nodes.size());
    Nodes.emplace_back().Shown = {
        From.Node, {Function, Module, From.File, From.Line}, IsInlined};
  }
  From = {It->second, "", 0};
}

NamedTree::NamedTree(ArrayRef<Chain> Chains) {
  std::vector<Position> Positions(UnknownCallers + 1);
  descend(Positions[UnknownCallers], "[callers unknown]", "", false);
  std::map<const Spot *, std::vector<SourceFrame>> Sources;
  for (const Chain &Each : Chains.drop_front(Positions.size())) {
    Position At = Positions[Each.Caller];
    const Routine &In = *Each.At->In;
    auto [Source, IsNew] = Sources.try_emplace(Each.At);
    if (IsNew)
      Source->second = Each.At->source();
    // The agent's frames would only repeat the name of what it stands in for.
    if (!isAgent(In))
      descend(At, In.Name, In.Module->File.Path, false);
    for (const SourceFrame &Frame : llvm::reverse(Source->second)) {
      if (&Frame != &Source->second.back() &&
          !StringRef(Frame.Function).ends_with("[OpenMP]"))
        descend(At, Frame.Function, In.Module->File.Path, true);
      At.File = Frame.File;
      At.Line = Frame.Line;
    }
    Positions.push_back(At);
    if (isAgent(In) && Each.Samples > 0)
      descend(At, "[measurement]", In.Module->File.Path, false);
    Nodes[At.Node].Samples += Each.Samples;
    Nodes[At.Node].Inclusive += Each.Samples;
    Nodes[At.Node].Shown.SleepSeconds += Each.SleepSeconds;
  }
  for (size_t Index = Nodes.size(); --Index > 0;) {
    Node &Caller = Nodes[*Nodes[Index].Shown.Caller];
    Caller.Inclusive += Nodes[Index].Inclusive;
    Caller.Shown.SleepSeconds += Nodes[Index].Shown.SleepSeconds;
  }
}

std::vector<CallNode> NamedTree::list(double SampleRate) const {
  auto Weight = [&](unsigned Index) {
    return Nodes[Index].Inclusive +
           Nodes[Index].Shown.SleepSeconds * SampleRate;
  };
  std::vector<CallNode> Listed;
  std::vector<std::pair<unsigned, std::optional<unsigned>>> Pending = {{0, {}}};
  while (!Pending.empty()) {
    auto [Index, Caller] = Pending.back();
    Pending.pop_back();
    const Node &Each = Nodes[Index];
    if (Index) {
      CallNode &New = Listed.emplace_back(Each.Shown);
      New.Caller = std::exchange(Caller, Listed.size() - 1);
      New.Samples = std::llround(Each.Samples);
      New.InclusiveSamples = std::llround(Each.Inclusive);
    }
    std::vector<unsigned> Callees = Each.Callees;
    llvm::stable_sort(
        Callees, [&](unsigned A, unsigned B) { return Weight(A) < Weight(B); });
    for (unsigned Callee : Callees)
      if (Weight(Callee) > SmallestNode * Weight(0))
        Pending.emplace_back(Callee, Caller);
  }
  return Listed;
}

void CallChains::summarize(Experiment &Run) const {
  if (llvm::all_of(Chains, [](const Chain &Each) {
        return !Each.At || Each.Caller == UnknownCallers;
      }))
    return;
  Run.CallTree = NamedTree(Chains).list(Run.SampleRate);
  // What is called from a function or a loop; its own samples are all known.
  std::vector<double> ByFunction(Run.Functions.size()),
      ByLoop(Run.Loops.size()), ByBody(Run.Loops.size());
  for (const Chain &Leaf : Chains) {
    if (Leaf.Samples == 0 || !Leaf.At)
      continue;
    // Recursion counts once.
    llvm::SmallSet<unsigned, 32> Functions, Loops;
    bool HasBody = false;
    for (const Chain *Each = &Leaf; Each->At; Each = &Chains[Each->Caller]) {
      double Called = Each == &Leaf ? 0 : Leaf.Samples;
      if (auto Index = Each->At->In->Measured;
          Index && Functions.insert(*Index).second)
        ByFunction[*Index] += Called;
      if (auto Id = Each->At->Loop;
          Id && Run.Loops[*Id].isUserCode() && !std::exchange(HasBody, true))
        ByBody[*Id] += Called;
      for (auto Id = Each->At->Loop; Id && Loops.insert(*Id).second;
           Id = Run.Loops[*Id].Code.Parent)
        ByLoop[*Id] += Called;
    }
  }
  auto ShareOf = [&](double Samples) {
    return Run.shareOfSamples(std::min<double>(Samples, Run.Samples));
  };
  for (auto [Function, Called] : llvm::zip(Run.Functions, ByFunction))
    Function.CoverageWithCallees = ShareOf(Function.Samples + Called);
  for (auto [Loop, Called, Body] : llvm::zip(Run.Loops, ByLoop, ByBody)) {
    Loop.CoverageWithCallees = ShareOf(Loop.InclusiveSamples + Called);
    Loop.BodyCoverage = ShareOf(Loop.Samples + Body);
  }
}

} // namespace loopsmith
