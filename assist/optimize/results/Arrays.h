// The datasets and attributes of an HDF5 or netCDF file, in one plain form.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_ARRAYS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_ARRAYS_H

#include "assist/optimize/results/Snapshot.h"

#include "llvm/Support/raw_ostream.h"

#include <vector>

namespace loopsmith::results {

/// A compound has an array for each member, such as "particles.x".
struct Array {
  /// Text has a line for each string. Opaque elements are only bytes.
  enum Class : uint64_t { Float, Signed, Unsigned, Text, Opaque };

  /// "dataset", "variable", "attribute" and so on.
  std::string Role;
  /// As in "grid/energy", or "grid/energy:units" for an attribute.
  std::string Name;
  Class Type = Opaque;
  uint64_t ElementSize = 1;
  std::vector<uint64_t> Shape;
  /// In this machine's byte order.
  StringRef Data;

  std::string title() const { return Role + " " + Name; }
  uint64_t size() const { return Data.size() / ElementSize; }
  StringRef element(uint64_t Index) const {
    return Data.substr(Index * ElementSize, ElementSize);
  }
  /// Only for numbers.
  double value(uint64_t Index) const;
  /// With all its digits.
  std::string spelling(uint64_t Index) const;
};

/// Stores arrays piece by piece, so that none has to fit into the memory.
class ArrayWriter {
public:
  ArrayWriter(llvm::raw_ostream &Out, uint64_t MostBytes)
      : Out(Out), Room(MostBytes) {}

  /// Starts an array, whose Data is not looked at.
  void begin(const Array &Head);
  void append(StringRef Data);
  void addText(StringRef Role, const Twine &Name, StringRef Text);
  /// Appends \p Data as lines of \p Width characters, without their padding.
  void appendStrings(StringRef Data, size_t Width);
  /// A damaged or sparse file can claim to hold any amount of data.
  bool hasRoomFor(double Bytes) const { return Bytes <= Room; }
  /// Ends the last array.
  void finish();

private:
  void put(uint64_t Number);
  void put(StringRef Text);

  llvm::raw_ostream &Out;
  double Room;
  /// Each array's head follows the data of all, since its size comes last.
  std::vector<std::pair<Array, uint64_t>> Heads;
};

/// The arrays that an ArrayWriter wrote. They point into \p Stored.
std::vector<Array> readArrays(StringRef Stored);

/// Calls \p Read with the start and the extent of consecutive blocks of an
/// array, which have some megabytes each, until it fails.
bool forEachBlock(
    ArrayRef<uint64_t> Shape, uint64_t ElementSize,
    llvm::function_ref<bool(ArrayRef<uint64_t> Start, ArrayRef<uint64_t> Extent,
                            uint64_t Elements)>
        Read);

/// As a double, which cannot overflow.
double bytesOf(ArrayRef<uint64_t> Shape, uint64_t ElementSize);

} // namespace loopsmith::results

#endif
