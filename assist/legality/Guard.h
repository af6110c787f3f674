// The run-time test in front of a rewritten region. Whatever a legality check
// cannot prove, it asks the guard to test; when that fails, the original runs.

#ifndef LOOPSMITH_ASSIST_LEGALITY_GUARD_H
#define LOOPSMITH_ASSIST_LEGALITY_GUARD_H

#include "assist/legality/IntegerSystem.h"
#include "assist/legality/Region.h"

namespace loopsmith::assist {

/// From Begin up to End, which is not in it.
struct Extent {
  Polynomial Begin, End;

  friend bool operator==(const Extent &A, const Extent &B) {
    return A.Begin == B.Begin && A.End == B.End;
  }
};

struct ElementRange {
  StorageId Target;
  Extent Elements;
  /// For rows behind a table of pointers. Elements is then about each of them.
  std::optional<Extent> Rows = {};

  friend bool operator==(const ElementRange &A, const ElementRange &B) {
    return A.Target == B.Target && A.Elements == B.Elements && A.Rows == B.Rows;
  }
};

class Guard {
public:
  struct Test {
    enum { NonNegative, Zero } Is;
    Polynomial Value;
  };

  /// A scan, which runs if the first \p After tests have passed.
  struct ScanStep {
    const IndexScan *Scan;
    size_t After;
  };

  explicit Guard(const Region &Source) : Source(&Source) {}

  /// Each of these fails if the test could never pass in this build, or reads
  /// something that may not be readable before the region.
  Error requireNonNegative(const Polynomial &Value);
  Error requireValue(SymbolId Id, int64_t Value);
  /// Of two ranges of the same rows, only different rows are compared.
  Error requireDisjoint(const ElementRange &A, const ElementRange &B);
  Error requireReadable(SymbolId Id);
  Error requireReadable(const Access &What);

  /// Drops the tests that the others imply, and rounds the bounds that only
  /// keep integers from overflowing.
  void simplify();

  size_t size() const { return Tests.size() + Disjoint.size(); }
  bool empty() const { return Tests.empty() && Disjoint.empty(); }
  /// To be evaluated in order and before disjointRanges(), stopping at the
  /// first that fails: one test can make the next safe.
  ArrayRef<Test> tests() const { return Tests; }
  ArrayRef<std::pair<ElementRange, ElementRange>> disjointRanges() const {
    return Disjoint;
  }
  ArrayRef<ScanStep> scans() const { return Scans; }
  const SymbolValues &values() const { return Values; }

  /// A system that holds what passing the guard proves.
  IntegerSystem facts() const;
  bool implies(const Polynomial &NonNegative) const;
  /// The outcome of \p Test, if the tests decide it. Only those of \p Steady
  /// and of values() are taken to keep their values.
  std::optional<bool> decide(const Condition &Test,
                             const std::set<SymbolId> &Steady) const;

  /// The storages that need no test for overlaps: since it is known where they
  /// come from, or on the user's word.
  std::set<StorageId> ProvedApart, AssumedApart;

private:
  /// With the first \p Count tests, apart from the one at \p Skipped.
  Guard prefix(size_t Count, size_t Skipped) const;
  bool canEvaluate(const Polynomial &Value, ArrayRef<Polynomial> Sums) const;
  bool isRedundant(size_t Index) const;
  void delayScans();
  bool contains(const ElementRange &Outer, const ElementRange &Inner) const;
  Error requireOperands(const Polynomial &Value);
  Error requireSigned(const Polynomial &Value);
  Error requireComputable(ArrayRef<Polynomial> Sums);
  Error add(const Test &New);
  Error add(const IndexScan &New);

  const Region *Source;
  std::vector<Test> Tests;
  std::vector<std::pair<ElementRange, ElementRange>> Disjoint;
  std::vector<ScanStep> Scans;
  SymbolValues Values;
};

/// A test with a constant this large only keeps an integer from overflowing.
constexpr int64_t LeastOverflowBound = 2'000'000'000;

/// Fails if \p Value cannot be written where the region stands.
Error requireNameable(const Region &Source, const Polynomial &Value);

} // namespace loopsmith::assist

#endif
