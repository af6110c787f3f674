// Decides what each thread of a new team needs for itself, and finds the
// updates of shared memory that several iterations make.

#ifndef LOOPSMITH_ASSIST_LEGALITY_DATASHARING_H
#define LOOPSMITH_ASSIST_LEGALITY_DATASHARING_H

#include "assist/legality/Sites.h"

namespace loopsmith::assist {

struct DataSharing {
  std::vector<VariablePtr> Private, LastPrivate;
  /// Scratch arrays that must not lie on a thread's stack, and those that a
  /// pointer leads to.
  std::vector<StorageId> OnHeap;
  /// Later code may read one of those. So the threads leave the last iteration,
  /// which then runs on the array itself.
  bool LeavesLast = false;
  /// The accesses to all other memory.
  std::vector<Site> Shared;
};

/// For threads that share the loops from \p Outer down to \p Inner. Their model
/// must be exact, and their variables dead.
Expected<DataSharing> findOwnData(Proof &In, const Node &Outer,
                                  const Node &Inner, bool MayLeaveLast = false);

/// Whether \p Loop reaches the variable \p Id only under its own name, so that
/// a clause can give each thread a copy.
bool isNamedDirectly(const Region &Source, const Node &Loop, StorageId Id);

/// Statements that combine values with the same memory in several iterations.
/// Nothing else in the loop touches that memory.
struct SharedUpdates {
  StorageId Target = 0;
  /// Plain is for those that Operator combines, or that all store one constant.
  Access::Combination Kind = Access::Plain;
  /// As a `reduction` clause spells it. Empty for the stores.
  std::string Operator;
  std::vector<Site> Sites;
  /// The statements, in their order. Empty if one of them does more.
  std::vector<const Node *> Statements;
  /// Why their order matters, as a sentence that names two accesses.
  std::string Conflict;

  bool isExact() const {
    return !Sites[0].What.Has.isFloating() || Operator.empty();
  }
};

/// The assignment that \p Code is, or that is all of its body. May be null.
const Expr *assignmentOf(const Stmt &Code);

/// Fails, naming two accesses, if the first \p Loops loops from \p Outer carry
/// a dependence among \p Sites that is no such update.
Expected<std::vector<SharedUpdates>> findSharedUpdates(Proof &In,
                                                       const Node &Outer,
                                                       unsigned Loops,
                                                       ArrayRef<Site> Sites);

/// Whether a `reduction` clause can stand for \p Updates, in some order.
bool fitsClause(const Region &Source, const Node &Loop,
                const SharedUpdates &Updates);

} // namespace loopsmith::assist

#endif
