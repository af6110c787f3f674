// A loop is a strongly connected set of blocks. Removing the edges back to its
// header opens it, and the cycles that remain are its inner loops.
//
// With one entry block this gives exactly the natural loops. With several, the
// loop is irreducible, and we remove only those edges into an entry that the
// entry does not dominate. So a natural loop that starts at such an entry is
// kept as a child:
//
//   A -> B, A -> C, B -> C, C -> B, C -> C    gives {B, C} with the child {C}

#include "postlink/loops/LoopForest.h"

using namespace llvm;

namespace loopsmith {
namespace {

class Finder {
public:
  explicit Finder(const ControlFlow &Graph)
      : Graph(Graph), Nodes(Graph.Blocks.size()) {}

  std::vector<Loop> run() {
    std::vector<unsigned> All;
    for (unsigned Index = 0; Index < Nodes.size(); ++Index) {
      Nodes[Index].Next = Graph.Blocks[Index].Successors;
      if (counts(Index))
        All.push_back(Index);
    }
    queueCycles(All, std::nullopt);
    while (!Waiting.empty()) {
      auto [Members, Parent] = std::move(Waiting.back());
      Waiting.pop_back();
      addLoop(Members, Parent);
      queueCycles(Members, Forest.size() - 1);
    }
    return std::move(Forest);
  }

private:
  struct Node {
    /// The edges that are not removed yet.
    SmallVector<unsigned, 2> Next;
    /// Each holds the current stamp, or an older one for "no".
    unsigned Selected = 0, Visited = 0;
  };

  /// Loops in exception handlers are of no interest; those behind an unknown
  /// jump may be.
  bool counts(unsigned Block) const {
    return Graph.Blocks[Block].Reachable || Graph.HasUnknownJump;
  }

  void select(ArrayRef<unsigned> Members) {
    Selection = ++Stamp;
    for (unsigned Block : Members)
      Nodes[Block].Selected = Selection;
  }
  bool isSelected(unsigned Block) const {
    return Nodes[Block].Selected == Selection;
  }

  /// The selected blocks that \p Roots lead to without passing \p Barrier.
  std::vector<unsigned> postOrder(ArrayRef<unsigned> Roots,
                                  std::optional<unsigned> Barrier = {}) {
    unsigned Visit = ++Stamp;
    std::vector<unsigned> Order;
    SmallVector<std::pair<unsigned, unsigned>> Stack;
    auto Enter = [&](unsigned Block) {
      if (isSelected(Block) && Block != Barrier &&
          std::exchange(Nodes[Block].Visited, Visit) != Visit)
        Stack.emplace_back(Block, Nodes[Block].Next.size());
    };
    for (unsigned Root : Roots)
      for (Enter(Root); !Stack.empty();) {
        auto &[Block, Left] = Stack.back();
        if (Left) {
          Enter(Nodes[Block].Next[--Left]);
        } else {
          Order.push_back(Block);
          Stack.pop_back();
        }
      }
    return Order;
  }

  bool hasEdge(unsigned From, unsigned To) const {
    return is_contained(Nodes[From].Next, To);
  }

  /// Kosaraju's algorithm.
  void queueCycles(ArrayRef<unsigned> Members, std::optional<unsigned> Parent) {
    select(Members);
    std::vector<unsigned> Order = postOrder(Members), Component;
    size_t First = Waiting.size();
    for (unsigned Root : reverse(Order)) {
      if (!isSelected(Root))
        continue;
      Nodes[Root].Selected = 0;
      Component.assign(1, Root);
      for (size_t Next = 0; Next < Component.size(); ++Next)
        for (unsigned From : Graph.Blocks[Component[Next]].Predecessors)
          if (isSelected(From) && hasEdge(From, Component[Next])) {
            Nodes[From].Selected = 0;
            Component.push_back(From);
          }
      if (Component.size() > 1 || hasEdge(Root, Root)) {
        sort(Component);
        Waiting.emplace_back(Component, Parent);
      }
    }
    std::sort(Waiting.begin() + First, Waiting.end(), std::greater<>());
  }

  /// The entry blocks, in order. Edges from unreachable code do not make one.
  SmallVector<unsigned> findBorder(ArrayRef<unsigned> Members, Loop &New) {
    SmallVector<unsigned> Entries;
    for (unsigned Index : Members) {
      const Block &Member = Graph.Blocks[Index];
      bool IsEntry = Index == Graph.Entry;
      for (unsigned From : Member.Predecessors)
        if (!isSelected(From)) {
          New.Entries.push_back({From, Index});
          IsEntry |= Graph.Blocks[From].Reachable == Member.Reachable;
        }
      if (IsEntry)
        Entries.push_back(Index);
      for (unsigned To : Member.Successors)
        if (!isSelected(To))
          New.Exits.push_back({Index, To});
    }
    if (Entries.empty())
      Entries.push_back(Members.front());
    return Entries;
  }

  /// Returns the edges into \p Entry that close this loop, not an inner one.
  SmallVector<Edge, 2> closingEdges(unsigned Entry,
                                    ArrayRef<unsigned> Entries) {
    if (Entries.size() > 1)
      postOrder(Entries, Entry);
    SmallVector<Edge, 2> Closing;
    for (unsigned From : Graph.Blocks[Entry].Predecessors)
      if (isSelected(From) && hasEdge(From, Entry) &&
          (Entries.size() == 1 || Nodes[From].Visited == Stamp))
        Closing.push_back({From, Entry});
    return Closing;
  }

  void addLoop(ArrayRef<unsigned> Members, std::optional<unsigned> Parent) {
    select(Members);
    Loop New;
    SmallVector<unsigned> Entries = findBorder(Members, New);
    New.Header = Entries.front();
    New.Irreducible = Entries.size() > 1;
    New.Blocks = postOrder(New.Header);
    std::reverse(New.Blocks.begin(), New.Blocks.end());

    SmallVector<Edge> Closing;
    for (unsigned Entry : Entries)
      append_range(Closing, closingEdges(Entry, Entries));
    for (Edge Each : Closing) {
      erase(Nodes[Each.From].Next, Each.To);
      if (Each.To == New.Header)
        New.BackEdges.push_back(Each);
    }
    New.Parent = Parent;
    if (Parent) {
      New.Depth = Forest[*Parent].Depth + 1;
      Forest[*Parent].Children.push_back(Forest.size());
    }
    Forest.push_back(std::move(New));
  }

  const ControlFlow &Graph;
  std::vector<Node> Nodes;
  unsigned Stamp = 0, Selection = 0;
  /// Strongly connected sets, each with its parent loop. The last is next.
  std::vector<std::pair<std::vector<unsigned>, std::optional<unsigned>>>
      Waiting;
  std::vector<Loop> Forest;
};

} // namespace

std::vector<Loop> findLoops(const ControlFlow &Graph) {
  return Finder(Graph).run();
}

std::vector<AddressRange> loopRanges(const ControlFlow &Graph, const Loop &Of) {
  std::vector<unsigned> Sorted = Of.Blocks;
  sort(Sorted);
  std::vector<AddressRange> Ranges;
  for (unsigned Index : Sorted) {
    const Block &Next = Graph.Blocks[Index];
    if (!Ranges.empty() && Ranges.back().End >= Next.Begin)
      Ranges.back().End = std::max(Ranges.back().End, Next.end());
    else
      Ranges.push_back({Next.Begin, Next.end()});
  }
  return Ranges;
}

} // namespace loopsmith
