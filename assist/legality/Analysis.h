// What each statement of a region does: a tree beside that of the statements,
// with their accesses, the limits of their loops, and what holds under their
// tests. It is a pure function of the statements, so a transformation changes
// only those and asks again.

#ifndef LOOPSMITH_ASSIST_LEGALITY_ANALYSIS_H
#define LOOPSMITH_ASSIST_LEGALITY_ANALYSIS_H

#include "assist/legality/Access.h"

#include "llvm/ADT/DenseMap.h"

namespace loopsmith::assist {

class Region;

/// A test of integers, as far as it is understood.
struct Condition {
  enum { Unknown, NonNegative, Zero, Not, All, Any } Is = Unknown;
  Polynomial Value = {};
  /// Must be non-negative, or Value is wrong.
  std::vector<Polynomial> Assumes = {};
  std::vector<Condition> Parts = {};
};

struct Node;

struct NodeBlock {
  std::vector<Node> Nodes;
  /// Non-negative whenever the nodes run.
  std::vector<Polynomial> Holds;
  /// Must be non-negative whenever the nodes run, or the analysis is wrong.
  std::vector<Polynomial> Assumes;
};

/// Where a statement is in a tree: for each level, a block and a place in it.
using Path = std::vector<std::pair<unsigned, unsigned>>;

struct Node {
  enum {
    /// Anything else, loops without a counter included.
    Statement,
    /// Gives a variable a value computed from symbols and local scalars alone.
    Definition,
    /// Skips the rest of an iteration, on a test of the same.
    Filter,
    Loop,
    Branch,
    /// Its one block always runs.
    Scope
  } Kind = Statement;

  const Stmt *Code = nullptr;
  const Node *Parent = nullptr;
  unsigned Line = 0;
  /// It is in, or is, a statement that cannot be taken apart.
  bool Sealed = false;

  /// In the order they happen. For a loop or a branch: those of its head.
  std::vector<Access> Accesses;
  /// The symbols that its text or head names.
  std::set<SymbolId> Mentions;
  std::vector<Hazard> Hazards;
  /// Must be non-negative whenever it runs, or the analysis is wrong.
  std::vector<Polynomial> Assumes;
  /// It divides or calls, on more than the symbols that it mentions.
  bool MayTrap = false;
  /// It calls a function whose vector form rounds differently.
  bool RoundsInVectors = false;
  /// It may skip the rest of the enclosing loop's iteration.
  bool Skips = false;
  /// Non-negative for the nodes that follow it in its block.
  std::vector<Polynomial> Ensures;

  /// For a branch: when its first block runs.
  Condition Test;
  LoopBounds Bounds;
  /// Why a loop's iterations are not exactly those within its bounds, or why it
  /// must stay where it is. Empty if it can be moved.
  std::string Fixed;
  /// The line of a `break` out of this loop, or 0.
  unsigned BreakLine = 0;
  std::vector<NodeBlock> Blocks;

  const std::vector<Node> &body() const { return Blocks.front().Nodes; }
  const LoopHistory &history() const { return Code->Head.History; }
  bool repeats() const { return Code->Is == Stmt::Loop || Code->Repeats; }
  Path path() const;
};

struct Analysis {
  Analysis(const Region &Source, std::shared_ptr<const Stmt> Tree);
  Analysis(const Analysis &) = delete;

  const Node &at(const Path &Where) const;

  std::shared_ptr<const Stmt> Tree;
  Node Top;
  /// The invariants that it relies on.
  std::set<SymbolId> Invariants;
  /// What is used somewhere that cannot be spelled anew, as in a macro's body.
  VariableSet Hidden;
  std::set<SymbolId> HiddenSymbols;
  /// The counters that are also used outside their loops.
  VariableSet Stray;
  /// The expressions that stand for a symbol and can be replaced.
  llvm::DenseMap<const Expr *, SymbolId> SymbolAt;
  /// The calls whose callees keep nothing in memory of their own.
  std::set<const Expr *> Inlined;
  /// Those of SymbolAt where a constant could be an error of what never runs.
  std::set<const Expr *> Unsure;
};

/// Visits \p Top and all below it, parents first.
void forEachNode(const Node &Top, llvm::function_ref<void(const Node &)> Visit);
bool contains(const Node &Top, const Node &Inner);
/// Whether what follows \p Top may not be reached.
bool mayLeave(const Node &Top);

} // namespace loopsmith::assist

#endif
