// They are written in assembly, so that no compiler or flag changes what is
// measured.

#include "analysis/machine/Kernels.h"

namespace loopsmith {

#ifdef __x86_64__

#define VECTORS                                                                \
  "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",      \
      "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"
#define EACH(List, Text) ".irp n," List "\n" Text "\n.endr\n"
#define CHAINS "0,1,2,3,4,5,6,7,8,9,10,11"
#define EIGHT "0,1,2,3,4,5,6,7"

/// A pass has 12 independent instructions, 4 times: enough to cover the latency
/// of two or three pipes. All values are 0, so none becomes denormal.
constexpr double InstructionsPerPass = 48;

#define REPEAT(Start, Body, End)                                               \
  [](size_t Passes) {                                                          \
    asm volatile(Start ".p2align 6\n1:\n.rept 4\n" Body                        \
                       ".endr\ndec %0\njnz 1b\n" End                           \
                 : "+r"(Passes)                                                \
                 :                                                             \
                 : "cc", VECTORS);                                             \
  }
#define FUSED(Type, Register)                                                  \
  REPEAT("vzeroall\n",                                                         \
         EACH(CHAINS, "vfmadd231" Type " %%" Register "14, %%" Register        \
                      "15, %%" Register "\\n"),                                \
         "vzeroupper")
#define SEPARATE(Type)                                                         \
  REPEAT(EACH(CHAINS ",15", "xorps %%xmm\\n, %%xmm\\n"),                       \
         EACH("0,1,2,3,4,5", "mul" Type " %%xmm15, %%xmm\\n")                  \
             EACH("6,7,8,9,10,11", "add" Type " %%xmm15, %%xmm\\n"),           \
         "")

std::vector<FlopKernel> listFlopKernels() {
  std::vector<FlopKernel> Kernels;
  bool HasFma = __builtin_cpu_supports("fma");
  using Code = void (*)(size_t);
  auto Add = [&](unsigned Bits, Code Double, Code Single) {
    double PerLane = InstructionsPerPass * (HasFma ? 2 : 1);
    unsigned Doubles = Bits ? Bits / 64 : 1, Singles = Bits ? Bits / 32 : 1;
    Kernels.push_back({"double", Doubles, PerLane * Doubles, Double});
    Kernels.push_back({"single", Singles, PerLane * Singles, Single});
  };
  if (!HasFma) {
    Add(0, SEPARATE("sd"), SEPARATE("ss"));
    Add(128, SEPARATE("pd"), SEPARATE("ps"));
    return Kernels;
  }
  Add(0, FUSED("sd", "xmm"), FUSED("ss", "xmm"));
  Add(128, FUSED("pd", "xmm"), FUSED("ps", "xmm"));
  Add(256, FUSED("pd", "ymm"), FUSED("ps", "ymm"));
  if (__builtin_cpu_supports("avx512f"))
    Add(512, FUSED("pd", "zmm"), FUSED("ps", "zmm"));
  return Kernels;
}

/// It walks the first of \p Parts equal parts of the data, 8 vectors a step. %1
/// is the position there, and %2 that in the last part.
#define SWEEP(Width, Parts, Body, End)                                         \
  [](char *Data, size_t Bytes, size_t Passes) {                                \
    char *From = nullptr, *To = nullptr;                                       \
    size_t Part = Bytes / (Parts);                                             \
    asm volatile("2:\nmov %3, %1\nmov %4, %2\n.p2align 6\n1:\n" Body           \
                 "add $8*" Width ", %1\nadd $8*" Width                         \
                 ", %2\ncmp %5, %1\njb 1b\ndec %0\njnz 2b\n" End               \
                 : "+&r"(Passes), "=&r"(From), "=&r"(To)                       \
                 : "r"(Data), "r"(Data + Bytes - Part), "r"(Data + Part)       \
                 : "cc", "memory", VECTORS);                                   \
  }
#define LOADS(Move, Register, Width)                                           \
  EACH(EIGHT, Move " \\n*" Width "(%1), %%" Register "\\n")
#define STORES(Move, Register, Width)                                          \
  EACH(EIGHT, Move " %%" Register "\\n, \\n*" Width "(%2)")
#define SWEEPS(Move, Register, Width, End)                                     \
  {                                                                            \
    {"load", 1, SWEEP(Width, 1, LOADS(Move, Register, Width), End)},           \
        {"copy", 1,                                                            \
         SWEEP(Width, 2,                                                       \
               LOADS(Move, Register, Width) STORES(Move, Register, Width),     \
               End)},                                                          \
    {                                                                          \
      "update", 2,                                                             \
          SWEEP(Width, 1,                                                      \
                LOADS(Move, Register, Width) STORES(Move, Register, Width),    \
                End)                                                           \
    }                                                                          \
  }

std::vector<SweepKernel> listSweepKernels() {
  if (__builtin_cpu_supports("avx512f"))
    return SWEEPS("vmovaps", "zmm", "64", "vzeroupper");
  if (__builtin_cpu_supports("avx"))
    return SWEEPS("vmovaps", "ymm", "32", "vzeroupper");
  return SWEEPS("movaps", "xmm", "16", "");
}

#else

std::vector<FlopKernel> listFlopKernels() { return {}; }
std::vector<SweepKernel> listSweepKernels() { return {}; }

#endif

} // namespace loopsmith
