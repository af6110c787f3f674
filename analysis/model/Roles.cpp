// One source loop often becomes several machine loops: a vectorized or unrolled
// main loop, loops before and after it for the leftover iterations, and
// versions for other cases. This file finds which is which, from their order
// and from how many source iterations each does at a time.

#include "analysis/model/LoopFacts.h"

#include "llvm/ADT/DenseSet.h"

using namespace llvm;

namespace loopsmith {

namespace {

class Grouper {
public:
  Grouper(const ControlFlow &Graph, ArrayRef<Loop> Forest,
          std::vector<FactorBasis> Bases, std::vector<StaticLoop> &Loops)
      : Graph(Graph), Forest(Forest), Bases(std::move(Bases)), Loops(Loops) {}

  void run() {
    using Key = std::vector<std::tuple<StringRef, unsigned, unsigned>>;
    std::map<Key, std::vector<unsigned>> BySource;
    for (StaticLoop &Each : Loops) {
      Each.Group = Each.Id;
      Key Place;
      for (const SourceFrame &Frame : Each.InlineChain)
        Place.emplace_back(Frame.File, Frame.Line, Frame.Column);
      // Loops nested on one line are different loops.
      Place.emplace_back(Each.Kind == "innermost" ? "" : "outer", 0, 0);
      if (Each.Line)
        BySource[Place].push_back(Each.Id);
    }
    for (const auto &[Place, Members] : BySource)
      if (Members.size() > 1)
        nameMembers(Members);
    for (const StaticLoop &Each : Loops)
      if (!Each.Line && width(Each.Id) > 1 && Each.Kind == "innermost")
        findTailByShape(Each);
    for (auto [Each, Basis] : zip(Loops, Bases))
      if (!Basis.IsConfirmed)
        Each.SourceIterations = Each.Unroll = std::nullopt;
  }

private:
  unsigned width(unsigned Index) const {
    unsigned Widest = Loops[Index].SourceIterations.value_or(1);
    for (unsigned Child : Forest[Index].Children)
      Widest = std::max(Widest, width(Child));
    return Widest;
  }

  /// The blocks that follow a loop within one iteration of its parent.
  DenseSet<unsigned> blocksAfter(unsigned Index, size_t Limit) const {
    DenseSet<unsigned> Seen, Barriers;
    for (auto Outer = Forest[Index].Parent; Outer;
         Outer = Forest[*Outer].Parent)
      Barriers.insert(Forest[*Outer].Header);
    SmallVector<unsigned> Queue;
    for (Edge Exit : Forest[Index].Exits)
      Queue.push_back(Exit.To);
    for (size_t Next = 0; Next < Queue.size() && Seen.size() < Limit; ++Next)
      if (!Barriers.contains(Queue[Next]) && Seen.insert(Queue[Next]).second)
        append_range(Queue, Graph.Blocks[Queue[Next]].Successors);
    return Seen;
  }

  static uint64_t longestStep(const StaticLoop &Each) {
    uint64_t Longest = 0;
    for (const StreamSummary &Walk : Each.Streams)
      Longest = std::max(Longest, AbsoluteValue(Walk.StepBytes.value_or(0)));
    return Longest;
  }

  /// A copy whose factor is confirmed shows how far one source iteration goes.
  /// The narrowest is the most trusted.
  void correctWidths(ArrayRef<unsigned> Members) {
    const StaticLoop *Known = nullptr;
    for (unsigned Index : Members)
      if (const StaticLoop &Each = Loops[Index];
          Bases[Index].IsConfirmed && isComparable(Each) &&
          longestStep(Each) % *Each.SourceIterations == 0 &&
          (!Known || Each.SourceIterations < Known->SourceIterations))
        Known = &Each;
    if (!Known)
      return;
    uint64_t Unit = longestStep(*Known) / *Known->SourceIterations;
    for (unsigned Index : Members) {
      StaticLoop &Each = Loops[Index];
      uint64_t Own = longestStep(Each);
      if (Bases[Index].IsConfirmed || !isComparable(Each) || Own % Unit ||
          Own / Unit > 4096 || Each.Strides.Unknown != Known->Strides.Unknown)
        continue;
      Each.SourceIterations = Own / Unit;
      Each.Unroll = std::max<unsigned>(Own / Unit / Bases[Index].Lanes, 1);
      Bases[Index].IsConfirmed = true;
    }
  }

  static bool isComparable(const StaticLoop &Each) {
    return longestStep(Each) && Each.Kind == "innermost" &&
           !is_contained(Each.InstructionSets, "SVE");
  }

  void nameMembers(ArrayRef<unsigned> Members) {
    correctWidths(Members);
    unsigned Main = *max_element(Members, [&](unsigned A, unsigned B) {
      return std::make_pair(width(A), Loops[A].Work.VectorizationRatio) <
             std::make_pair(width(B), Loops[B].Work.VectorizationRatio);
    });
    for (unsigned Index : Members) {
      Loops[Index].Group = Main;
      Loops[Index].Role = Index == Main ? "main" : "version";
    }
    for (unsigned Earlier : Members) {
      DenseSet<unsigned> After = blocksAfter(Earlier, 48);
      for (unsigned Later : Members) {
        if (Forest[Earlier].Parent != Forest[Later].Parent ||
            !Forest[Later].Children.empty() ||
            !After.contains(Forest[Later].Header))
          continue;
        if (width(Earlier) > width(Later))
          Loops[Later].Role = "tail";
        else if (width(Earlier) < width(Later) && Loops[Earlier].Role != "tail")
          Loops[Earlier].Role = "peel";
      }
    }
    // A remainder that the compiler unrolled again starts with its own
    // leftovers.
    for (unsigned Index : Members)
      if (Loops[Index].Role == "peel" &&
          blocksAfter(Main, 48).contains(Forest[Index].Header))
        Loops[Index].Role = "tail";
  }

  /// With no line to go by, a narrower loop that soon follows and does the same
  /// work per source iteration is a tail.
  void findTailByShape(const StaticLoop &Wide) {
    DenseSet<unsigned> After = blocksAfter(Wide.Id, 12);
    auto Signature = [](const StaticLoop &Each) {
      double Iterations = Each.SourceIterations.value_or(1);
      return std::make_tuple(Each.Work.Flops / Iterations,
                             Each.Work.BytesStored / Iterations,
                             Each.Strides.Unit, Each.Parent, Each.Kind);
    };
    for (StaticLoop &Other : Loops)
      if (After.contains(Forest[Other.Id].Header) && Other.SourceIterations &&
          width(Other.Id) < width(Wide.Id) &&
          Signature(Other) == Signature(Wide)) {
        Other.Role = "tail";
        Other.Group = Wide.Group;
      }
  }

  const ControlFlow &Graph;
  ArrayRef<Loop> Forest;
  std::vector<FactorBasis> Bases;
  std::vector<StaticLoop> &Loops;
};

} // namespace

void assignRoles(const ControlFlow &Graph, ArrayRef<Loop> Forest,
                 std::vector<FactorBasis> Bases,
                 std::vector<StaticLoop> &Loops) {
  Grouper(Graph, Forest, std::move(Bases), Loops).run();
}

} // namespace loopsmith
