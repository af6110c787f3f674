// Gives the integers of a procedure values that proofs can reason about.

#ifndef LOOPSMITH_ASSIST_FORTRAN_EVALUATOR_H
#define LOOPSMITH_ASSIST_FORTRAN_EVALUATOR_H

#include "assist/fortran/Allocations.h"
#include "assist/legality/RangeProof.h"

namespace loopsmith::assist::fortran {

struct Bounds {
  Polynomial Lower, Upper;
};

/// What is known at one point of a procedure.
struct Knowledge {
  /// Variables that are not here have the value that they had at its entry.
  std::map<const Entity *, Polynomial> Values;
  /// Of the arrays that can change them, by dimension.
  std::map<std::pair<Path, int>, Bounds> Shapes;
  std::vector<Fact> Facts;
  /// Nothing may define the variables of the loops around it.
  std::set<const Entity *> Counters;
};

/// The values of integer expressions at the current point.
class Evaluator {
public:
  Evaluator(const ParsedFile &File, const Allocations &Allocated,
            const Tree &Owner);
  Polynomial value(const Tree &Code);

  /// What follows if \p Test has the value \p Truth.
  Fact outcome(const Tree &Test, bool Truth);

  /// Nothing in \p Code is a real number that value() would take for whole.
  static bool isOfIntegers(const Tree &Code);
  Bounds bounds(ArrayRef<Selector> Array, int Number);

  RangeProof Proof;
  Knowledge Now;
  /// A call that changes one of these also allocates the arrays that it sizes.
  std::set<const Entity *> Sizes;
  std::set<std::string> Premises;

private:
  bool isInOwner(const Entity &Named) const;

  Polynomial variable(const Entity &Named);
  /// The macro or the constant that \p Code is, if another build may set that.
  std::string settingOf(const Tree &Code) const;
  /// The value that the file gives the named constant \p Code, or null.
  const Tree *definitionOf(const Tree &Code) const;
  bool mayVary(const Tree &Code) const;

  /// Some element of a list of constants.
  Polynomial oneOf(const Tree &List);
  Polynomial element(const Entity &Array);
  Polynomial intrinsic(const Tree &Call);
  Polynomial inquiry(StringRef Name, ArrayRef<Tree> Arguments);

  /// The bounds that a declaration gave at the entry of its procedure.
  void declared(const Entity &Array, int Number, Bounds &Into);

  /// That \p Own are the bounds which one of the allocations gives.
  Fact allocated(const Entity &Array, int Number, const Bounds &Own);

  const ParsedFile &File;
  const Allocations &Allocated;
  const Tree &Owner;
  std::set<const Entity *> Aliased;
  /// Absent for a variable that is not followed.
  std::map<const Entity *, std::optional<Polynomial>> AtEntry;
  std::map<std::pair<Path, int>, Bounds> Declared;
  /// Of the named constants, if other builds may change any.
  std::map<const Entity *, const Tree *> Definitions;
  /// By name, and by the value in this build.
  std::map<std::pair<std::string, int64_t>, Polynomial> Settings;
  /// If not null, the expression gave these arrays their bounds at some earlier
  /// time, and its variables count only if they cannot have changed since.
  std::set<const Entity *> *Fixed = nullptr;
};

} // namespace loopsmith::assist::fortran

#endif
