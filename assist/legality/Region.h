// A sequence of statements that transformations work on, with the symbols and
// storages that its analyses have named.

#ifndef LOOPSMITH_ASSIST_LEGALITY_REGION_H
#define LOOPSMITH_ASSIST_LEGALITY_REGION_H

#include "assist/legality/Analysis.h"
#include "assist/legality/Dialect.h"

#include <deque>
#include <functional>

namespace loopsmith::assist {

/// The way in which a region calls MPI, and the names for what `overlap` adds.
struct MpiBinding {
  std::string RequestType, ErrorType, NoStatus;
  /// It returns its error code in an argument, and its buffers need
  /// MPI_F_SYNC_REG.
  bool IsFortran = false;
};

class Region {
public:
  /// \p Statements are neighbours in \p Owner.
  Region(const Procedure &Owner, const Dialect &Language,
         ArrayRef<const Stmt *> Statements);
  Region(const Region &) = delete;

  /// A Scope with the statements as they were written.
  Stmt written() const;

  /// Analyses \p Tree, a Scope that stands for the statements. Call it once.
  void start(Stmt Tree);
  /// The statements before any transformation.
  const Analysis &original() const { return *Original; }
  const std::shared_ptr<const Analysis> &sharedOriginal() const {
    return Original;
  }
  /// The first of them.
  const Node &root() const { return Original->Top.body().front(); }
  bool isStarted() const { return Original != nullptr; }
  unsigned line() const { return Statements.front()->Line; }

  bool isCounter(SymbolId Id) const {
    return Symbols[Id].Kind == Symbol::Counter;
  }
  bool isInvariant(const Polynomial &Value) const;
  /// Whether it has only counters and invariants.
  bool isDirect(const Polynomial &Value) const;
  SymbolValues knownValues() const;
  /// The user's name for a loop with a counter.
  std::string counterName(const Node &Loop) const;
  /// The variable that a counter lives in.
  const Storage &counterStorage(const Node &Loop) const {
    return Storages[Symbols[Loop.Bounds.Counter].Memory.front().Target];
  }
  /// An expression for a symbol, to be put in new code.
  ExprPtr valueOf(SymbolId Id) const;

  StorageId storageOf(const VariablePtr &Given) const;
  SymbolId counterOf(const VariablePtr &Given) const;
  /// A counter that is no variable, for the range at this depth of an access.
  SymbolId implicitCounter(unsigned Depth) const;
  /// The one with the key, or else what \p Make gives.
  StorageId storage(const std::string &Key,
                    llvm::function_ref<Storage()> Make) const;
  SymbolId symbol(const std::string &Key,
                  llvm::function_ref<Symbol()> Make) const;
  /// The symbol for an invariant that reads no memory but that of other
  /// symbols, \p Parts.
  SymbolId derive(const ExprPtr &Value, const std::set<SymbolId> &Parts) const;
  /// Accesses of different classes cannot overlap.
  std::string typeClassOf(const Type &Has) const;

  const Procedure &Owner;
  const Dialect &Language;
  const std::vector<const Stmt *> Statements;
  /// The statements around them, outermost first.
  const std::vector<const Stmt *> Parents;
  Semantics Rules;

  /// They grow as transformations make new variables and limits.
  mutable std::deque<Symbol> Symbols;
  mutable std::deque<Storage> Storages;

  /// What the front end has found, about the text or the build.
  std::vector<Hazard> Hazards;
  /// Declarations that must run before the guard and all versions.
  std::vector<Stmt> Prologue;
  /// The line of a loop in or around the region whose sums the compiler has
  /// been allowed to reorder, or 0. Whether it does so depends on the code
  /// inside.
  unsigned ReassociationLine = 0;
  /// Whether two storages are known to lie in different objects. May be null.
  std::function<bool(const Storage &, const Storage &)> AreApart;
  /// The widest vector of the target.
  unsigned VectorBits = 128;
  /// The language can say of a pointer that it overlaps no other.
  bool HasRestrict = true;
  /// New code may allocate memory.
  bool HasHeap = true;
  /// Why no OpenMP directive may stand here, if none may.
  std::string WhyNoThreads;
  /// It is all of a procedure, and is analysed for its callers.
  bool IsCallee = false;
  MpiBinding Mpi;

  /// What analyses have found the region to change. It only grows.
  struct Changes {
    /// By Storage::Key: the constants among the subscripts of each write, and
    /// of each change of bounds.
    using Pattern = std::vector<std::optional<int64_t>>;
    std::map<std::string, std::set<Pattern>> Writes, Reshapes;
    /// Some code may write whatever is not its procedure's own.
    bool Anything = false;
    /// For each pair that may be the same memory, if one of them is written.
    std::multimap<std::string, std::pair<VariablePtr, Sharing>> Aliases;
    std::set<std::pair<std::string, std::string>> Compared;
  };
  mutable Changes Changed;
  /// For scratch arrays: whether the rest of the procedure never reads what the
  /// region leaves.
  mutable std::map<StorageId, bool> DeadOutside;
  /// The variables that the statements declare.
  VariableSet Inside;
  /// Those that they name.
  VariableSet Named;
  /// The keys of the variable steps of their DO loops, which are never zero.
  std::set<std::string> Steps;
  /// There is an OpenMP or OpenACC directive in or around them.
  bool HasThreads = false;
  /// Empties the tables. Only the first analysis may do so.
  void forget() const;

private:
  void addThreadHazards(const Stmt &Tree);
  void addThreadLocalHazards(const Node &Team);

  std::shared_ptr<const Analysis> Original;
  mutable std::map<std::string, SymbolId> SymbolsByKey;
  mutable std::map<std::string, StorageId> StoragesByKey;
};

} // namespace loopsmith::assist

#endif
