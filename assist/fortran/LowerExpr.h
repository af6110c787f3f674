// Turns Fortran's expressions, assignments and calls into typed expressions.

#ifndef LOOPSMITH_ASSIST_FORTRAN_LOWEREXPR_H
#define LOOPSMITH_ASSIST_FORTRAN_LOWEREXPR_H

#include "assist/fortran/Lowering.h"

namespace loopsmith::assist::fortran {

class ExprLowering {
public:
  explicit ExprLowering(const FortranProcedure &Owner)
      : Owner(Owner), Source(Owner.File.Source) {}

  /// Makes \p Statement the one whose text the expressions have their slots in,
  /// and returns that. It has none unless \p Whole is given.
  StringRef begin(const Tree &Statement, std::optional<Span> Whole);

  /// Empty unless both are typed in the current statement.
  StringRef textOf(Origin First, Origin Last) const;

  ExprPtr value(const Tree &Code);
  /// The same for code that takes effect in another scope, where its names may
  /// be hidden.
  ExprPtr elsewhere(const Tree &Code);

  /// For an assignment, a call, or a statement that is not understood.
  ExprPtr action(const Tree &Code);

  /// The values in \p Code. What it names otherwise, it may change.
  std::vector<ExprPtr> operandsOf(const Tree &Code);

  /// \p Value without its slots, for use in another place.
  static ExprPtr withoutText(const ExprPtr &Value);

  /// What the names of the open ASSOCIATE constructs stand for, and their
  /// lines.
  std::map<const Entity *, std::pair<ExprPtr, unsigned>> Associated;
  /// No constant may take the place of an expression.
  bool RejectsConstants = false;

private:
  Expr lower(const Tree &Code);
  ExprPtr placed(Expr Made, Origin First, Origin Last) const;
  Expr opaque(const Tree &Code, const Twine &What);
  Expr name(const Tree &Code);
  Expr literal(const Tree &Code) const;
  Expr macro(const Tree &Code);
  Expr member(const Tree &Code);
  Expr element(const ExprPtr &Array, const Tree &Code);
  ExprPtr subscript(const Tree &Code);
  Expr operation(const Tree &Code);

  // LowerCalls.cpp
  Expr call(const Tree &Code, const Tree &Typed);
  Expr intrinsic(const Tree &Code, const Tree &Typed);
  Expr statementFunction(const Tree &Code, const Tree &Definition,
                         const Tree &Typed);
  ExprPtr argument(const Tree &Code, bool IsInput);

  const FortranProcedure &Owner;
  const SourceLines &Source;
  Slice Layout;
  StringRef Text;
  Span Extent;
  bool IsElsewhere = false;
  /// For each use of a macro: the expression that is all of it, or null.
  std::map<size_t, const Tree *> WholeMacros;
  /// The arguments of the statement function that is being expanded.
  std::map<std::string, ExprPtr> Arguments;
};

/// A name that no other expression has, for one that cannot be spelled.
StringRef uniqueName(StringRef Stem);

} // namespace loopsmith::assist::fortran

#endif
