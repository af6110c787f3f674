// The formats of scientific data. Their libraries are loaded when a file needs
// them, so Loopsmith also runs where they are not installed.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_ARRAYFORMATS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_ARRAYFORMATS_H

#include "assist/optimize/results/Arrays.h"

namespace loopsmith::results {

struct ArrayFormat {
  StringRef Name, Library;
  bool (*Recognizes)(StringRef Bytes);
  /// Takes the handle of the library. It runs in a process of its own, which it
  /// may leave with files open and memory allocated.
  bool (*Read)(void *Library, const std::string &Path, ArrayWriter &Out);
};

/// This covers netCDF-4, which is stored as HDF5.
extern const ArrayFormat Hdf5Format;
/// The classic, 64-bit offset and CDF5 formats.
extern const ArrayFormat NetcdfFormat;

/// What readArrays() takes. The error says why the file could not be read.
Expected<Snapshot> decode(const ArrayFormat &Format, StringRef Path,
                          uint64_t FileSize);

/// Declares a member that points to the function of this name in `Library`. The
/// name may be a macro that selects a version of the function.
#define LOOPSMITH_IMPORT(Name) LOOPSMITH_IMPORT_SYMBOL(Name)
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define LOOPSMITH_IMPORT_SYMBOL(Name)                                          \
  decltype(&::Name) Name =                                                     \
      reinterpret_cast<decltype(&::Name)>(dlsym(Library, #Name))
// NOLINTEND(bugprone-macro-parentheses)

} // namespace loopsmith::results

#endif
