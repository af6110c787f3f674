// Loops that reach one limit of a core each.

#ifndef LOOPSMITH_ANALYSIS_MACHINE_KERNELS_H
#define LOOPSMITH_ANALYSIS_MACHINE_KERNELS_H

#include <cstddef>
#include <vector>

namespace loopsmith {

struct FlopKernel {
  const char *Precision;
  unsigned Lanes;
  double FlopsPerPass;
  void (*Run)(size_t Passes);
};

/// It sweeps \p Bytes at \p Data. Both are multiples of SweepUnit.
struct SweepKernel {
  const char *Name;
  /// The bytes loaded and stored for each byte of the data.
  double Traffic;
  void (*Run)(char *Data, size_t Bytes, size_t Passes);
};

inline constexpr size_t SweepUnit = 1024;

/// Those that this processor runs. Both are empty unless it is an x86-64 one.
std::vector<FlopKernel> listFlopKernels();
/// With its widest vectors.
std::vector<SweepKernel> listSweepKernels();

} // namespace loopsmith

#endif
