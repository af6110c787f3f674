// The datasets and attributes that an HDF5 or netCDF file must have.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_ARRAYSREFERENCE_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_ARRAYSREFERENCE_H

#include "assist/optimize/results/Arrays.h"
#include "assist/optimize/results/TextReference.h"

namespace loopsmith::results {

class ArraysReference {
public:
  /// Takes what decode() gives, which must outlive this.
  ArraysReference(StringRef Stored, IgnoreList Ignore);

  void learn(StringRef Run, bool SlowClock);
  void compare(StringRef Name, StringRef Run, Comparison &How) const;
  void describe(StringRef Name, Summary &Into) const;
  /// The data that varies and has no spread. compare() passes over it.
  void listIncomparable(StringRef Name, std::vector<std::string> &Into) const;

private:
  struct Entry {
    Array First;
    std::optional<TextReference> Text;
    History Past;
    std::vector<Variation> Numbers;
    /// The values seen that are not finite, where the first run had another.
    std::set<std::pair<uint64_t, std::string>> Spellings;
    /// Its shape, its presence or its opaque bytes vary.
    bool IsErratic = false;

    void learn(const Array &Run, bool SlowClock);
    void compare(StringRef Name, const Array &Run, Comparison &How) const;
    void describe(StringRef Name, Summary &Into) const;
    bool isIncidental() const;
    bool isLeftOut(uint64_t Index) const;
    std::optional<Difference::Nature>
    compareValue(const Array &Run, uint64_t Index, Comparison &How) const;
  };

  bool isIgnored(const Array &Values) const;
  /// The array of \p Run for each entry. \p Others gets the titles of the rest.
  std::vector<std::optional<Array>>
  match(StringRef Run, std::vector<std::string> &Others) const;

  IgnoreList Ignore;
  std::vector<Entry> Entries;
  /// The index of each entry, by its title.
  std::multimap<std::string, size_t> Titles;
  std::vector<std::string> Ignored;
  /// The titles of arrays that only later runs had.
  std::set<std::string> Extra;
};

} // namespace loopsmith::results

#endif
