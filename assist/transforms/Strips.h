// What the transformations that work in strips have in common.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_STRIPS_H
#define LOOPSMITH_ASSIST_TRANSFORMS_STRIPS_H

#include "assist/transforms/NewCode.h"

namespace loopsmith::assist {

/// If threads share the loop at \p Where, has them share strips of \p Length
/// iterations instead, and leaves \p Where at the loop within one. Drops that
/// loop's hints.
Error enterSharedStrips(Version &In, Path &Where, int64_t Length);

/// Fails unless \p Loop counts upwards by 1 from one start, and nothing reads
/// what the loops at or below it leave in their variables.
Error requirePlainRange(Proof &In, const Node &Loop);

/// The arrays that new code needs. Small ones are on the stack. The others are
/// on the heap, and the code must do without them if they cannot be had.
class ScratchMemory {
public:
  ScratchMemory(NewCode &Code, const Node &Loop);

  /// \p Length must be invariant.
  Expected<VariablePtr> add(const Variable &Like, StringRef Stem,
                            const Polynomial &Length,
                            std::vector<std::pair<int64_t, int64_t>> Rows = {});
  /// An array on the heap with the type and the bounds of \p Array.
  Expected<VariablePtr> addCopy(const VariablePtr &Array);
  /// They hold if all arrays are there.
  ArrayRef<ExprPtr> tests() const { return Tests; }
  /// \p Statements, with the code that gets and returns the arrays around them.
  std::vector<Stmt> surround(std::vector<Stmt> Statements) const;
  /// Puts \p Statements in the place of the loop. The arrays are allocated as
  /// far outside as each thread can have its own.
  void replace(std::vector<Stmt> Statements, StringRef Maker);

private:
  void add(const VariablePtr &Array, const VariablePtr &Status, HeapArray Heap,
           ArrayRef<Polynomial> Conditions);

  NewCode &Code;
  Path Own, Outermost;
  int64_t StackBytes = 0;
  std::vector<Stmt> Declarations, Allocations, Releases;
  std::vector<ExprPtr> Tests;
};

} // namespace loopsmith::assist

#endif
