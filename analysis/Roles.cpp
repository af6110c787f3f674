// One source loop often becomes several machine loops: a vectorized or unrolled
// main loop, loops before and after it for the leftover iterations, and
// versions for other cases. This file finds how many source iterations each
// does at a time, and from that and their order, which is which.

#include "analysis/LoopFacts.h"

#include "llvm/ADT/DenseSet.h"

#include <numeric>

using namespace llvm;

namespace loopsmith {

/// The elements per iteration of the stores of each source position, or, with
/// no store, of all floating-point work. Each is a multiple of the factor.
static uint64_t repeatedWork(const LoopFacts &Facts) {
  std::map<std::tuple<const Stream *, unsigned, unsigned>, uint64_t> Stores;
  uint64_t Arithmetic = 0, Loads = 0, Common = 0;
  for (const auto &[Code, Use, Chain] :
       zip(Facts.Body.Instructions, Facts.Uses, Facts.Sources)) {
    if (!Use.isPackable())
      continue;
    uint64_t Elements = Use.Lanes;
    if (Use.Walks && Use.AccessBits && !Code.Memory.front().isGather())
      Elements = std::max(Code.Memory.front().Bytes * 8 / Use.AccessBits, 1);
    bool Moves = Use.Walks && Use.Walks->Kind != Stride::Zero;
    if (Moves && Code.stores())
      Stores[{Use.Walks, Chain.empty() ? 0 : Chain[0].Line,
              Chain.empty() ? 0 : Chain[0].Column}] += Elements;
    else if (Moves)
      Loads += Elements;
    if (isFloatArithmetic(Code))
      Arithmetic += Use.Lanes;
  }
  for (auto [Place, Elements] : Stores)
    Common = std::gcd(Common, Elements);
  return Common ? Common : std::gcd(Arithmetic, Loads);
}

void findUnrollFactor(const LoopFacts &Facts, const CpuModel &Cpu,
                      StaticLoop &Result) {
  unsigned Lanes = 0, Scale = 1;
  for (const auto &[Code, Use] : zip(Facts.Body.Instructions, Facts.Uses))
    if (Use.isPackable() && Use.Lanes > 1) {
      Lanes = std::max<unsigned>(Lanes, Use.Lanes);
      Scale = Code.IsScalable ? Cpu.VectorBits / 128 : Scale;
    }
  uint64_t Common = repeatedWork(Facts);
  for (const Stream &Walk : Facts.Body.Streams)
    if (unsigned Bytes = Facts.Uses[Walk.Accesses[0].Position].AccessBits / 8;
        Bytes && Walk.Kind == Stride::Unit && *Walk.Step % Bytes == 0)
      Common = std::gcd(Common, AbsoluteValue(*Walk.Step) / Bytes);
  // A vector loop may count its own iterations; a scalar one seldom does.
  bool CountsByOne = false;
  for (const Induction &Counter : Facts.Body.Inductions)
    if (Counter.Step && !Lanes) {
      CountsByOne |= AbsoluteValue(*Counter.Step) == 1;
      if (Common)
        Common = std::gcd(Common, AbsoluteValue(*Counter.Step));
    }
  if (CountsByOne || (!Common && Facts.Body.Inductions.empty()))
    Common = 1;
  if (!Common || Common > 4096 || (!Facts.Shape.Children.empty() && Common > 1))
    return;
  Result.SourceIterations = Common * Scale;
  Result.Unroll = Lanes ? std::max<unsigned>(Common / Lanes, 1) : Common;
}

namespace {

class Grouper {
public:
  Grouper(const ControlFlow &Graph, ArrayRef<Loop> Forest,
          std::vector<StaticLoop> &Loops)
      : Graph(Graph), Forest(Forest), Loops(Loops) {}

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

  /// A vector of complex numbers looks like twice as many iterations. A copy
  /// that does one iteration at a time shows how far each really goes.
  void correctWidths(ArrayRef<unsigned> Members) {
    const unsigned *Plain = find_if(Members, [&](unsigned Index) {
      return Loops[Index].SourceIterations == 1U && longestStep(Loops[Index]);
    });
    if (Plain == Members.end())
      return;
    uint64_t Unit = longestStep(Loops[*Plain]);
    for (unsigned Index : Members)
      if (uint64_t Own = longestStep(Loops[Index]);
          Own && Own % Unit == 0 && Own / Unit <= 4096 &&
          Loops[Index].Work.VectorizationRatio > 0.0 &&
          !is_contained(Loops[Index].InstructionSets, "SVE"))
        Loops[Index].SourceIterations = Own / Unit;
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
  std::vector<StaticLoop> &Loops;
};

} // namespace

void assignRoles(const ControlFlow &Graph, ArrayRef<Loop> Forest,
                 std::vector<StaticLoop> &Loops) {
  Grouper(Graph, Forest, Loops).run();
}

} // namespace loopsmith
