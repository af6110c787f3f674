// How the body of a loop runs for several iterations side by side.
//
// Inner loops and branches that are the same in all lanes run once. The
// statements between them form runs, each of which gets a loop over the lanes.
// A variable that passes from one run to another needs an element for each
// lane.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_LANEPLAN_H
#define LOOPSMITH_ASSIST_TRANSFORMS_LANEPLAN_H

#include "assist/transforms/Strips.h"

namespace loopsmith::assist {

/// Ends a run. It is not printed.
Stmt runBreak();

class LanePlan {
public:
  /// \p Loop must have an exact model. It finds what is private and what is
  /// uniform.
  LanePlan(Proof &In, const Node &Loop);

  struct Run {
    ArrayRef<Node> Nodes;
    /// No lane depends on another in it.
    bool IsParallel = true;
  };
  /// Memory of which each lane has its own copy.
  struct Copy {
    StorageId Target;
    /// The least and the greatest value of each subscript.
    std::vector<std::pair<Polynomial, Polynomial>> Ranges = {};
    /// The last iteration's values may be read later.
    bool IsLive = false;
  };

  /// Proves that \p Width iterations may run side by side, and fills in Copies.
  Error prove(int64_t Width);

  /// Whether \p Child runs once for all lanes.
  bool isUniform(const Node &Child) const { return Uniform.count(&Child); }
  /// Whether each run that needs \p Child repeats it.
  bool isRepeated(const Node &Child) const { return Repeated.count(&Child); }
  static bool isBreak(const Node &Child);
  /// Whether the lanes use one element, or neighbouring ones.
  bool isConsecutive(const Access &What) const;

  std::set<StorageId> Private;
  /// In the order in which they are written.
  std::vector<Run> Runs;
  std::vector<Copy> Copies;

private:
  bool canBeUniform(const Node &Child) const;
  bool classify(const Node &Parent, bool IsUniform);
  void findRuns(const Node &Parent);
  bool dropRepeated();
  bool isRewrittenEachTime(StorageId Id) const;
  Error addCopy(StorageId Id, ArrayRef<Site> Sites);

  Proof &In;
  const Node &Loop;
  /// The private variables that differ between lanes.
  std::set<StorageId> Varying, Live;
  std::set<const Node *> Uniform, Repeated;
  std::map<const Node *, size_t> RunOf;
};

} // namespace loopsmith::assist

#endif
