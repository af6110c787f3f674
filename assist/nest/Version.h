// A nest under transformation.

#ifndef LOOPSMITH_ASSIST_NEST_VERSION_H
#define LOOPSMITH_ASSIST_NEST_VERSION_H

#include "assist/nest/Guard.h"

namespace loopsmith::assist {

/// One rewritten form of a nest, and the test under which it may run.
struct Version {
  explicit Version(const Nest &Source) : Source(&Source), When(Source) {
    Top.Kind = Node::Branch;
    Top.Blocks.emplace_back().Nodes.push_back(Source.Root);
  }

  const Nest *Source;
  /// Holds the nodes that replace the root. It has no text of its own.
  Node Top;
  Guard When;
  /// The compiler is to be told that the arrays do not overlap.
  bool Restrict = false;
  /// What was done, as phrases for the comment above it. Empty if nothing.
  std::vector<std::string> Notes;
};

/// The first version whose guard passes runs, or else the original.
struct Rewrite {
  explicit Rewrite(const Nest &Source) : General(Source) {}

  std::vector<Version> Specialized;
  /// Tried last, and only if something was done to it.
  Version General;

  std::vector<const Version *> versions() const {
    std::vector<const Version *> All;
    All.reserve(Specialized.size() + 1);
    for (const Version &Each : Specialized)
      All.push_back(&Each);
    if (!General.Notes.empty())
      All.push_back(&General);
    return All;
  }
};

} // namespace loopsmith::assist

#endif
