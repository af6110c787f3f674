// A binary file of no known format, which must keep its bytes.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_BYTESREFERENCE_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_BYTESREFERENCE_H

#include "assist/optimize/results/Comparison.h"
#include "assist/optimize/results/Summary.h"

#include <map>

namespace loopsmith::results {

/// Bytes that vary are left out only if they are a time stamp or a timing. If
/// others vary, the file cannot be compared.
class BytesReference {
public:
  /// \p Bytes must outlive this. \p Note tells why its format was not read.
  BytesReference(StringRef Bytes, std::string Note)
      : Bytes(Bytes), Note(std::move(Note)) {}

  void learn(StringRef Run, bool SlowClock);
  void compare(StringRef Name, StringRef Run, Comparison &How) const;
  void describe(StringRef Name, Summary &Into) const;
  /// The data that varies and has no spread. compare() passes over it.
  void listIncomparable(StringRef Name, std::vector<std::string> &Into) const;

private:
  /// The ends of ranges of bytes, by their starts.
  using Ranges = std::map<size_t, size_t>;
  std::optional<Ranges> incidentalBytes() const;
  std::string withNote(const Twine &Text) const;

  StringRef Bytes;
  std::string Note;
  struct Change {
    bool SlowClock;
    std::map<size_t, char> Bytes;
  };
  /// One for each run, as long as few bytes vary.
  std::vector<Change> Changes;
  bool VariesWidely = false;
};

} // namespace loopsmith::results

#endif
