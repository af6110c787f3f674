// One function or subroutine as a typed tree.

#ifndef LOOPSMITH_ASSIST_PROGRAM_PROCEDURE_H
#define LOOPSMITH_ASSIST_PROGRAM_PROCEDURE_H

#include "assist/program/Stmt.h"

namespace loopsmith::assist {

class Procedure;
struct CallSummary;

/// Whether two variables are the same memory, although neither is a pointer.
struct Sharing {
  /// With Aligned, two elements are the same only if their subscripts are.
  enum Degree { None, Aligned, Anyhow } How = None;
  /// As in "in the call at main.f90:12".
  std::string Where = {};
};

/// A callee's definition, or else why there is none, as in "whose source was
/// not found".
struct Definition {
  const Procedure *Found = nullptr;
  std::string Obstacle = {}, Remedy = {};
  Rule Broken = Rule::SideEffect;
};

/// The rules in which the languages differ.
struct Semantics {
  /// `a && b` is sure to evaluate `a`, and evaluates `b` only if `a` holds.
  bool ShortCircuits = true;
  /// Nothing may change the variable of a loop, though it may be passed by
  /// reference.
  bool ProtectsCounters = false;
  /// In a team of threads, the variable of any loop is private.
  bool PrivatizesCounters = false;
  /// Builds commonly stop at a division of real numbers by zero.
  bool TrapsReals = false;
  bool IgnoresCase = false;
  /// SUM and its kin take their terms one by one, in the order of the elements.
  bool SumsInOrder = false;
  /// The compiler may take the arguments of MIN and MAX in any order, which
  /// shows if one is a NaN or two are zeros of different signs.
  bool ReordersExtremes = false;
  /// A store of one type cannot change an object of another.
  bool StrictAliasing = true;
  /// No caller is seen to break the promise of a `restrict` parameter.
  bool TrustsRestrict = true;
  /// A local array whose size is not a constant lies on the stack.
  bool StacksVariableArrays = true;
  /// In another build, real numbers or integers may have other sizes.
  bool RealsMayVary = false, IntegersMayVary = false;
};

class Procedure {
public:
  virtual ~Procedure() = default;

  /// Looks in this file and in the rest of the project.
  virtual Definition definitionOf(const Callee &Called) const = 0;
  /// The variable with the link name of \p Foreign, if this procedure can name
  /// it.
  virtual VariablePtr find(const Variable &Foreign) const = 0;
  virtual Sharing sharingOf(const Variable &, const Variable &) const {
    return {};
  }
  /// Whether a call may pass a global variable for \p Parameter.
  virtual bool mayBeGlobal(const Variable &) const { return false; }
  /// Whether a caller may take both from one COMMON block or structure.
  virtual bool mayBeNeighbours(const Variable &, const Variable &) const {
    return false;
  }
  /// Whether another build has code, beside that on the line, that uses the
  /// variable.
  virtual bool isUsedElsewhere(const Variable &, unsigned) const {
    return false;
  }

  /// The statements around \p Inner, outermost first. Body is the first of
  /// them.
  std::vector<const Stmt *> parentsOf(const Stmt &Inner) const;
  /// The neighbours from \p First to \p Last, or from the constructs that hold
  /// those if they are not in one block.
  std::vector<const Stmt *> statementsBetween(const Stmt &First,
                                              const Stmt &Last) const;

  /// The innermost `parallel` construct with a block that \p Inner is in, or
  /// null.
  const Stmt *teamAround(const Stmt &Inner) const;

  /// Null unless the front end's \p Origin became a statement.
  const Stmt *statementOf(const void *Origin) const;
  /// Whether anything may read the value that \p Named has after \p Last.
  bool isLiveAfter(const Variable &Named, const Stmt &Last) const;
  /// The same for the value that it has when the procedure starts.
  bool isLiveAtEntry(const Variable &Named) const;

  /// What the directives may do to a variable that only a callee names.
  enum class Scoping { Shared, Unlisted, Private };
  Scoping scopingOf(const Variable &Named) const;

  std::string Name;
  /// In C++, the first of a method is `this`. One that is no variable is null.
  std::vector<VariablePtr> Parameters;
  /// The variable that holds a Fortran function's result.
  VariablePtr Result;
  /// A Scope.
  Stmt Body;
  Semantics Rules;
  /// As Declared::Unit.
  const void *Unit = nullptr;
  /// It can tell which thread runs it.
  bool KnowsThread = false;
  /// What it does for a caller, once that has been worked out.
  mutable std::shared_ptr<const CallSummary> Effects;

private:
  /// Made on the first question.
  struct Tables;
  const Tables &tables() const;
  mutable std::shared_ptr<const Tables> Known;
  mutable std::optional<std::vector<const Clause *>> Clauses;
};

} // namespace loopsmith::assist

#endif
