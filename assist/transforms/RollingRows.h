// Keeps only those rows of a temporary array that a loop still needs.
//
//   for i: { t[i][:] = f(i);      c[i][:] = t[i][:] - t[i - 1][:]; }
//   for i: { t[i % 2][:] = f(i);  c[i][:] = t[i % 2][:] - t[(i - 1) % 2][:]; }
//
// If each iteration uses rows within a window of K, then the loop is done with
// row r before it comes to row r + K, and the two can share memory. They use
// the first K rows of the array itself, so nothing is allocated.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_ROLLINGROWS_H
#define LOOPSMITH_ASSIST_TRANSFORMS_ROLLINGROWS_H

#include "assist/legality/Sites.h"
#include "assist/transforms/NewCode.h"

namespace loopsmith::assist {

class RollingRows {
public:
  /// \p Sites are those of one array in \p Loop. Absent unless the loop writes
  /// all that it reads, and its rows move with it. The guard may gain tests.
  static std::optional<RollingRows> find(Proof &In, const Node &Loop,
                                         std::vector<Site> Sites);

  /// Adds the elements to \p Replacements, and to \p Start what each iteration
  /// must first compute. Returns false if an element cannot be written anew.
  bool write(NewCode &Code, std::map<const Expr *, ExprPtr> &Replacements,
             std::vector<Stmt> &Start) const;

  int64_t Window = 0;

private:
  bool splitByStrides(Proof &In);

  /// A linearized subscript has been split.
  std::vector<Site> Sites;
  /// The subscript that names the row.
  size_t Dimension = 0;
  /// For a linearized one: the length of a row.
  std::optional<Polynomial> Stride;
};

} // namespace loopsmith::assist

#endif
