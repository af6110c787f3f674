// Recognizes three loops as a matrix product. Each element of the result is
// updated once for each term, from parts that move with its row or with its
// column, but not with both:
//
//   c[i][j] += (alpha * a[i][k]) * b[k][j]

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_PRODUCTFORM_H
#define LOOPSMITH_ASSIST_TRANSFORMS_PRODUCTFORM_H

#include "assist/transforms/Limits.h"
#include "assist/transforms/NewCode.h"

namespace loopsmith::assist {

struct ProductForm {
  /// The loops, outermost first; and the same by their roles.
  Band Loops;
  const Node *Row = nullptr, *Column = nullptr, *Term = nullptr;
  /// The update, with the variables that only name its parts replaced.
  ExprPtr Update;
  /// The parts that move with the row or only with the term, and those that
  /// move with the column.
  std::vector<ExprPtr> Left, Right;
  /// If the sum is in a variable: the statements before and after its loop.
  std::vector<Stmt> Before, After;

  const ExprPtr &sum() const { return Update->Operands[0]; }
  bool sumsInVariable() const { return sum()->Named != nullptr; }
};

/// For the three loops that end with the innermost \p Inner. Other statements
/// may stand between them.
std::optional<ProductForm> findProduct(const Proof &In, const Node &Inner);

/// 1 or -1 if the update only adds or subtracts the product of two parts, in
/// single or double precision. Else 0.
int signOfTerm(const ProductForm &Form);

/// Whether \p Child, in \p Outer or below it, only gives a private variable its
/// one value.
bool namesValue(const Proof &In, const Node &Outer, const Node &Child);

/// Proves that blocks of the result may be computed one after another, each
/// before it is stored.
Error requireBlockable(Proof &In, const ProductForm &Form);

} // namespace loopsmith::assist

#endif
