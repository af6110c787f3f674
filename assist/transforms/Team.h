// Writes the team of threads that shares a loop.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_TEAM_H
#define LOOPSMITH_ASSIST_TRANSFORMS_TEAM_H

#include "assist/legality/DataSharing.h"
#include "assist/transforms/Strips.h"

namespace loopsmith::assist {

ExprPtr isNan(const VariablePtr &Value);

/// What the threads do around a loop that they share.
class Team {
public:
  Team(NewCode &Code, const Node &Loop);

  /// Gives each thread what \p Data says that it needs for itself.
  Error privatize(const DataSharing &Data);
  /// Puts the team in the place of the loop. \p IsWorth may be null.
  void finish(const ExprPtr &IsWorth);
  /// The same, but only makes the statements. \p Serial does the loop's work if
  /// the threads' memory cannot be had.
  std::vector<Stmt> statements(const ExprPtr &IsWorth, Stmt Serial);

  /// The statement of Shared that stands for \p Inner.
  Stmt &edit(const Node &Inner);
  /// Puts a block of \p Statements in its place.
  void replace(const Node &Inner, std::vector<Stmt> Statements);

  NewCode &Code;
  const Node &Loop;
  /// The loop as the threads run it.
  Stmt Shared;
  /// Those of the directive that shares it.
  std::vector<Clause> Clauses;
  unsigned Loops = 1;
  /// Each thread's own memory, and what each does before and after the loop.
  ScratchMemory Memory;
  bool HasMemory = false;
  std::vector<Stmt> Before, After;
  /// Shared lacks the last iteration, which runs when the threads have ended.
  bool LeavesLast = false;

  /// Has the serial loop run afterwards too if Doubts is not 0 or one of the
  /// \p Tests holds, from the values that \p Restored had before.
  void allowRepeat(ArrayRef<VariablePtr> Restored, ArrayRef<ExprPtr> Tests);
  /// Null until then.
  VariablePtr Doubts;

private:
  Error copyExpandedScalars();
  std::vector<Stmt> restOf(const Stmt &Serial, const ExprPtr &IsSerial);
  Expected<VariablePtr> copyOf(StorageId Id);
  Pragma directiveFor(StringRef Name, const Stmt &Body) const;

  std::vector<VariablePtr> Private;
  std::vector<Stmt> Saves, Restores;
  ExprPtr Repeats;
  std::vector<std::pair<const Variable *, VariablePtr>> Copies;
};

} // namespace loopsmith::assist

#endif
