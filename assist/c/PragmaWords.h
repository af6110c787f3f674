// What a pragma means to a rewrite.

#ifndef LOOPSMITH_ASSIST_C_PRAGMAWORDS_H
#define LOOPSMITH_ASSIST_C_PRAGMAWORDS_H

#include "support/Error.h"

#include <set>
#include <string>

namespace loopsmith::assist {

struct PragmaMeaning {
  /// Other compilers ignore it.
  bool IsIntels = false;
  enum Kind {
    Ours,
    /// It says nothing about the code near it.
    Harmless,
    /// It holds for all the code that follows in its scope, old or new.
    Setting,
    /// It advises the optimizer about the next loop.
    Hint,
    /// OpenMP or OpenACC.
    Parallel,
    Unknown
  } Is = Unknown;
  static constexpr unsigned AllLoops = ~0U;
  /// How many nested loops it may be about.
  unsigned Loops = 1;
  /// Threads need not all meet the same copy of it.
  bool CanCopy = true;
  /// It is `omp atomic` or `omp critical`.
  bool Excludes = false;
  bool ReordersSums = false, ClaimsIndependence = false;
  /// It lets the compiler round as it likes.
  bool IsFastMath = false;
  /// It is about code for a device.
  bool Offloads = false;
  /// It gives each thread its own copy of global variables.
  bool Privatizes = false;
  /// Its identifiers.
  std::set<std::string> Names;

  /// Whether the compiler ties it to the next statement.
  bool binds() const { return Is == Hint || Is == Parallel; }
};

/// \p Tokens are those after `pragma`. For an OpenMP construct, this is the
/// most that it could mean; OpenMp.h has the parser's reading.
PragmaMeaning readPragma(ArrayRef<std::string> Tokens);

} // namespace loopsmith::assist

#endif
