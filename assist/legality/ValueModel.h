// Turns expressions into polynomials and places, at one point of a region.
//
// A value is an invariant if nothing in the region writes it under the same
// name. Writes under other names are for the legality checks, which is why a
// symbol lists the memory that it is read from.

#ifndef LOOPSMITH_ASSIST_LEGALITY_VALUEMODEL_H
#define LOOPSMITH_ASSIST_LEGALITY_VALUEMODEL_H

#include "assist/legality/Region.h"

namespace loopsmith::assist {

/// An integer's value, provided that all of Assumes are non-negative.
struct IntegerValue {
  Polynomial Value;
  std::vector<Polynomial> Assumes = {};
};

/// The memory that an expression names or points to.
struct Place {
  StorageId Target = 0;
  SubscriptList Subscripts = {};
  std::vector<Polynomial> Assumes = {};
  /// Its parts cannot be told apart, nor do they keep to one type.
  bool Overlaid = false;
  /// Pointer arithmetic moves the last subscript.
  bool Steps = false;
  /// The size of the last dimension, if it is a row of a larger object.
  std::optional<int64_t> RowSize = {};
  /// As in an Access.
  std::vector<Dimension> Dimensions = {};
  std::vector<LoopBounds> Loops = {};
  unsigned Whole = 0;
  bool Partial = false;
};

/// What is non-negative when a test has some outcome.
struct Facts {
  std::vector<Polynomial> Holds, Assumes;
  /// The test has that outcome whenever they hold.
  bool Complete = true;
};

class ValueModel {
public:
  /// Adds the invariants that it finds to \p Used.
  ValueModel(const Region &Source, std::set<SymbolId> &Used);

  const Region &Source;
  /// What variables are known to hold at the current point.
  struct Bindings {
    std::map<const Variable *, IntegerValue> Integers;
    /// What a pointer points to, or a reference names.
    std::map<const Variable *, Place> Places;
  } Bound;
  /// The variables of the counted loops around the current point.
  std::map<const Variable *, SymbolId> Counters;
  /// The region gets to the current point if all of these are non-negative.
  /// Absent if nothing says that it does.
  std::optional<std::vector<Polynomial>> Reached = std::vector<Polynomial>();
  /// Of the statement being read.
  unsigned Line = 0;

  /// Keeps the expressions that were made for calls, so that their addresses
  /// stay theirs.
  std::vector<ExprPtr> Kept;

  void forget(const VariableSet &Variables);
  /// Whether only the region's own statements can change \p Named, by its name.
  bool canFollow(const Variable &Named) const;

  // Integers.cpp
  std::optional<IntegerValue> integer(const ExprPtr &Value);
  /// The same, if it has only counters and invariants and assumes nothing.
  std::optional<Polynomial> plainInteger(const ExprPtr &Value);
  /// Adds what must hold for \p Value to fit \p Has.
  void assumeFits(IntegerValue &Value, const Type &Has) const;
  /// The values of which \p Value is the least or the greatest. Empty if one is
  /// unknown.
  std::vector<IntegerValue> operandsOf(const ExprPtr &Value, Op Extreme);
  Facts factsOf(const ExprPtr &Test, bool Outcome);
  Condition conditionOf(const ExprPtr &Test);
  /// Left minus right, for a comparison of integers.
  std::optional<IntegerValue> difference(const Expr &Test);

  // Invariants.cpp
  /// The symbol for an integer or a pointer that the region does not change.
  std::optional<SymbolId> invariant(const ExprPtr &Value);
  /// Whether the region has no write to \p Where under the same name.
  bool isUnchanged(const Place &Where) const;
  /// Whether an array that is passed has the same bounds throughout the region.
  bool keepsBounds(const ExprPtr &Passed);

  // Places.cpp
  Place place(const ExprPtr &Object);
  Place pointee(const ExprPtr &Pointer);
  /// The same as place(), without subscripts for the dimensions of a whole
  /// array.
  Place arrayPlace(const ExprPtr &Object);
  Place unknown();
  /// Moves a pointer. With \p Checked, it must be tested to stay in its row.
  Place offset(Place Base, const std::optional<IntegerValue> &Amount,
               bool Checked);
  Access access(const Expr &Object, const Place &Where,
                Access::Action Does) const;
  /// A bound as a declaration gives it, if the region can name all its
  /// variables.
  std::optional<Polynomial> declaredBound(const ExprPtr &Given);
  /// A bound or the size of a dimension of \p Array.
  std::optional<Polynomial> bound(const ExprPtr &Array, Op Which,
                                  unsigned Dimension);

  // Calls.cpp
  /// What a call does. Its Obstacle is set if that is not known.
  const CallSummary &summaryOf(const Expr &Call);
  /// The expression that \p Call returns, with its arguments put in. Null
  /// unless the callee does no more than that.
  ExprPtr resultOf(const Expr &Call);

private:
  /// What evaluating an invariant involves.
  struct Evaluation {
    std::vector<Access> Loads;
    bool MayTrap = false;
  };

  std::optional<IntegerValue> congruent(const ExprPtr &Value);
  std::optional<IntegerValue> arithmetic(const ExprPtr &Value);
  std::optional<IntegerValue> conversion(const Expr &Cast);
  std::optional<IntegerValue> division(const Expr &Value);
  std::optional<IntegerValue> indexElement(const ExprPtr &Value);
  void addFacts(const ExprPtr &Test, bool Outcome, Facts &Into);

  bool isInvariant(const ExprPtr &Value, Evaluation &Steps);
  bool isInvariantLoad(const ExprPtr &Object, Evaluation &Steps);
  bool hasInvariantAddress(const ExprPtr &Object, Evaluation &Steps);
  bool hasInvariantShape(const ExprPtr &Array, Evaluation &Steps);
  bool mayBeChangedByOthers(const Storage &Target) const;
  SymbolId addSymbol(const ExprPtr &Value, Evaluation Steps);

  Place variable(const VariablePtr &Named);
  Place member(const ExprPtr &Object);
  Place element(const ExprPtr &Object);
  std::optional<Polynomial> range(const Expr &Array, unsigned Index,
                                  Place &Into);
  void addDimension(const Expr &Object, unsigned Index, Place &Into);
  Place elementsOf(const ExprPtr &Contents);
  Place rowBehind(const ExprPtr &Pointer);
  Place pointeeOf(SymbolId Pointer, const std::string &Name);
  /// Goes down to a field or an element of \p Base.
  Place descend(Place Base, int64_t Subscript) const;
  /// Lets a guard ask where a Fortran pointer or target lies.
  void noteAddress(StorageId Id, const Declared &Named);

  // Accessors.cpp
  Place throughAccessor(const ExprPtr &Call, const ExprPtr &Result);
  Polynomial withPublicStrides(const ExprPtr &Call, const Polynomial &Value);
  ExprPtr callAtOrigin(const ExprPtr &Call, int Raised);

  std::set<SymbolId> &Used;
  /// Local variables that other threads may write while the region runs.
  VariableSet Contended;
  std::map<const Expr *, ExprPtr> Results;
};

} // namespace loopsmith::assist

#endif
