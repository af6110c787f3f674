// Builds the variables, statements and loops that transformations add.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_NEWCODE_H
#define LOOPSMITH_ASSIST_TRANSFORMS_NEWCODE_H

#include "assist/legality/Sites.h"
#include "assist/legality/Version.h"

namespace loopsmith::assist {

class NewCode {
public:
  /// The new statements get the line of \p Near.
  NewCode(Version &In, const Stmt &Near);

  /// Variables without a name. Their NewType is empty if it cannot be spelled.
  Variable like(const Variable &Named) const;
  Variable like(const Expr &Value) const;

  VariablePtr scalar(const Variable &Like, StringRef Stem);
  /// A signed integer with at least \p Bits.
  VariablePtr integer(StringRef Stem, unsigned Bits = 32);
  /// An array on the stack, or with a \p Length of 0 on the heap.
  VariablePtr array(Variable Like, StringRef Stem, int64_t Length,
                    std::vector<std::pair<int64_t, int64_t>> Rows = {});

  /// Lets polynomials speak of a new integer.
  Polynomial symbol(const VariablePtr &Named) const;
  ExprPtr sum(const Polynomial &Value, unsigned Bits = 0) const;
  /// The least or the greatest of \p Values, in 64 bits.
  ExprPtr extreme(Op Which, ArrayRef<Polynomial> Values) const;
  ExprPtr element(const VariablePtr &Array, const Polynomial &Index,
                  ArrayRef<Polynomial> InRow = {}) const;
  /// 1 if \p Test holds, and else 0.
  static ExprPtr countOf(ExprPtr Test);

  Stmt declare(const VariablePtr &Named, ExprPtr Value = nullptr) const;
  Stmt assign(ExprPtr Target, ExprPtr Value) const;
  Stmt assign(const VariablePtr &Target, ExprPtr Value) const;
  /// \p Old with other code, and with its comments.
  Stmt restate(const Stmt &Old, ExprPtr Code) const;
  Stmt branch(ExprPtr Test, std::vector<Stmt> Then,
              std::vector<Stmt> Else = {}) const;
  /// A loop that declares \p Counter, and runs it within all the limits.
  Stmt loop(const VariablePtr &Counter, std::vector<Polynomial> Lower,
            std::vector<Polynomial> Upper, std::vector<Stmt> Body,
            int64_t Step = 1) const;
  /// A copy of \p Loop within other limits.
  Stmt narrowed(const Stmt &Loop, const LoopBounds &Bounds) const;

  /// Puts \p Statements in the place of \p Old. No later step reorders them.
  void replace(const Path &Old, std::vector<Stmt> Statements, StringRef Maker);

  Version &In;
  const Region &Source;
  const Dialect &Language;

private:
  Stmt Near;
};

/// Fails unless all that is spelled from its parts in \p Code can be.
Error requirePrintable(const Region &Source, ArrayRef<Stmt> Code);
/// The refusal for a value whose type has no name here.
Error unnamedType(const Twine &What);
/// Drops the hints of \p Loop. Fails if it has a directive that means more.
Error dropHints(Version &In, const Path &Loop);
/// Has later directives pass over \p Loop, a copy that runs few iterations.
void markAsEdge(Stmt &Loop);
/// The last name in \p Place, as a stem for that of a copy.
std::string stemOf(const Expr &Place);

} // namespace loopsmith::assist

#endif
