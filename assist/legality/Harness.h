// What takes a region's place in a build that times its versions. A front end
// prints it as assist/runtime/Frame.h shows.

#ifndef LOOPSMITH_ASSIST_LEGALITY_HARNESS_H
#define LOOPSMITH_ASSIST_LEGALITY_HARNESS_H

#include "assist/legality/RegionState.h"
#include "assist/legality/Version.h"

namespace loopsmith::assist {

/// A region whose outer loop runs from First to Last only.
struct SlicedLoop {
  Version Narrowed;
  VariablePtr First, Last;
  /// The limits of the whole loop, and its step.
  Polynomial Start, End;
  int64_t Step = 1;
};

struct Harness {
  /// All but the first leave a compiler nearly as free as the source does.
  enum Kind {
    /// The runtime chooses among the versions.
    Switching,
    /// The first version runs, after a call that counts the instance.
    Counting,
    /// The first version runs.
    Bare,
    /// The first version runs, and its instances and branches are counted.
    Tallying
  };

  unsigned Number = 0;
  /// Null stands for the original.
  std::vector<const Rewrite *> Versions = {};
  /// Null if the region is not to be replayed.
  const RegionState *State = nullptr;
  /// Null unless all versions are made from it.
  const SlicedLoop *Sliced = nullptr;
  /// The integers to log, and the guard under which they can be read.
  std::vector<SymbolId> Values = {};
  const Guard *Readable = nullptr;
  Kind Is = Switching;

  /// The first version, with the statement that \p Count gives for the number
  /// of a branch at the start of each but the original. They count from 1.
  Rewrite withTallies(llvm::function_ref<std::string(size_t)> Count) const {
    Rewrite Made = *Versions[0];
    size_t Branch = 0;
    for (Version &Each : llvm::concat<Version>(
             Made.Specialized, llvm::MutableArrayRef(Made.General))) {
      Stmt &Code = Each.edit(Path());
      Stmt Call = makeStatement(nullptr, Code.body()[0]);
      Call.Written = intern(Count(++Branch));
      Code.body().insert(Code.body().begin(), std::move(Call));
    }
    return Made;
  }

  /// Words for a comment before new code of \p Version, and for one after it.
  std::string startOf(size_t Version) const {
    return "loopsmith: start of " + std::to_string(Number) + "." +
           std::to_string(Version) + ".";
  }
  static constexpr const char *End = "loopsmith: end of the new code.";
};

} // namespace loopsmith::assist

#endif
