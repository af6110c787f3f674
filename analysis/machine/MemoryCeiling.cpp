// A quick measurement of one ceiling, which bounds the gains that are promised.

#include "analysis/machine/Ceilings.h"
#include "analysis/machine/Kernels.h"
#include "postlink/sample/Topology.h"
#include "support/Clocks.h"

#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Memory.h"

#include <cmath>
#include <cstring>

namespace loopsmith {

/// Other work on the host can only make a try longer.
static double shortestSeconds(llvm::function_ref<void()> Work) {
  constexpr unsigned Tries = 3;
  double Shortest = HUGE_VAL;
  for (unsigned Try = 0; Try < Tries; ++Try) {
    double Start = monotonicSeconds();
    Work();
    Shortest = std::min(Shortest, monotonicSeconds() - Start);
  }
  return Shortest;
}

/// Each addition of two registers waits one cycle for the one before.
static double measureClock() {
  constexpr unsigned Additions = 1U << 21;
  return Additions / shortestSeconds([] {
           uint64_t Sum = 0, Step = 1;
           asm volatile("" : "+r"(Step));
#pragma unroll 16
           for (unsigned Count = 0; Count < Additions; ++Count) {
             Sum += Step;
             asm volatile("" : "+r"(Sum));
           }
         });
}

std::optional<MemoryCeiling> measureMemoryCeiling(uint64_t Bytes) {
  // More data than a few times the last cache come no slower.
  constexpr uint64_t TimesCache = 4, Least = 1 << 25, Most = 1 << 29;
  std::vector<SweepKernel> Kernels = listSweepKernels();
  std::optional<Topology> Host = readTopology();
  if (Kernels.empty() || !Bytes || !Host || Host->CacheBytes.empty())
    return std::nullopt;
  size_t Size = llvm::alignTo(
      std::min({Bytes, TimesCache * Host->CacheBytes.rbegin()->second, Most}),
      SweepUnit);
  using llvm::sys::Memory;
  std::error_code Code;
  llvm::sys::OwningMemoryBlock Block(Memory::allocateMappedMemory(
      Size, nullptr, Memory::MF_READ | Memory::MF_WRITE, Code));
  if (Code)
    return std::nullopt;
  char *Data = static_cast<char *>(std::memset(Block.base(), 1, Size));
  MemoryCeiling Found = {Bytes, 0, measureClock()};
  size_t Passes = llvm::divideCeil(Least, Size);
  for (const SweepKernel &Each : Kernels)
    Found.BytesPerSecond =
        std::max(Found.BytesPerSecond,
                 Each.Traffic * Size * Passes /
                     shortestSeconds([&] { Each.Run(Data, Size, Passes); }));
  return Found;
}

} // namespace loopsmith
