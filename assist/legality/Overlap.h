// Run-time tests that different names are different memory.

#ifndef LOOPSMITH_ASSIST_LEGALITY_OVERLAP_H
#define LOOPSMITH_ASSIST_LEGALITY_OVERLAP_H

#include "assist/legality/Sites.h"

namespace loopsmith::assist {

/// False if the language or the way they were made keeps the two apart.
bool mayOverlap(const Region &Source, StorageId First, StorageId Second);

/// Gathers the pairs of storages that must not overlap, then tests each pair on
/// the ranges of all the accesses that took part.
class OverlapTests {
public:
  explicit OverlapTests(Proof &In) : In(In) {}

  /// The sites must outlive this object.
  Error add(const Site &A, const Site &B);
  /// Adds the tests to the guard.
  Error emit();
  /// The reads of the row pointers that the tests rely on.
  ArrayRef<Site> rowLoads() const { return RowLoads; }

private:
  bool needsNoTest(StorageId First, StorageId Second);
  Error addHolders(const Site &A, const Site &B);
  const Site &holderOf(const Site &Element);
  bool varies(const Site &At) const;
  bool cover(const Site &At);
  Error coverIndirect(StorageId Array);
  Error coverRows(StorageId Rows);

  Proof &In;
  std::map<const Site *, bool> Covered;
  std::map<StorageId, bool> CoveredAsWritten;
  std::map<const Site *, Site> Holders;
  std::vector<Site> RowLoads;
  std::map<StorageId, std::vector<ElementRange>> Ranges;
  std::set<std::pair<StorageId, StorageId>> Pairs;
};

} // namespace loopsmith::assist

#endif
