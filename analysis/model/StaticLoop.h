// All that is known of a loop without running it, as plain data.

#ifndef LOOPSMITH_ANALYSIS_MODEL_STATICLOOP_H
#define LOOPSMITH_ANALYSIS_MODEL_STATICLOOP_H

#include "postlink/image/Image.h"

#include <map>
#include <nlohmann/json_fwd.hpp>

namespace loopsmith {

struct AssemblyLine {
  uint64_t Address = 0;
  std::string Text;
  /// Empty and 0 if unknown.
  std::string File;
  unsigned Line = 0;
};

struct LoopRemark {
  /// Kind is "passed", "missed" or "analysis".
  std::string Pass, Kind, Message;
};

struct LoopIssue {
  std::string Rule;
  /// "computation", "control-flow", "data-access", "vectorization-roadblock"
  /// or "inefficient-vectorization".
  std::vector<std::string> Categories;
  unsigned Penalty = 0;
  /// What was found, and what to do about it.
  std::string Message, Advice;
  /// The compiler's own word on it, or empty.
  std::string Remark;
  /// The key of StaticLoop::WhatIfs that mending it would reach, or empty.
  std::string WhatIf;
  /// The addresses of the instructions behind it.
  std::vector<uint64_t> Instructions;
};

/// What rules need to know of a loop, beyond its work and its cycles.
struct LoopTraits {
  /// Addresses by kind, such as "divides". A kind that it lacks is left out.
  std::map<std::string, std::vector<uint64_t>> Instructions;
  /// Of its widest vector instruction, or 0.
  unsigned VectorBits = 0;
  unsigned InnerLoops = 0;
  /// Its longest chain between iterations only accumulates.
  bool IsReduction = false;
  /// Of the modelled CPU: its widest vector, the micro-ops that its cache of
  /// decoded instructions holds, and whether it has fused multiply-adds.
  unsigned CpuVectorBits = 0, CpuMicroOps = 0;
  bool CpuHasFma = false;
};

/// Whether a call of \p Name goes to the math library.
bool isMathFunction(StringRef Name);

struct StrideCounts {
  unsigned Zero = 0, Unit = 0, Constant = 0, Unknown = 0, Indirect = 0;
};

struct StreamSummary {
  /// "zero", "unit", "constant", "unknown" or "indirect".
  std::string Stride;
  /// Per machine iteration.
  std::optional<int64_t> StepBytes;
  /// Empty if unknown.
  std::string Array;
  unsigned Loads = 0, Stores = 0;
  std::vector<uint64_t> Instructions;
};

struct ClassUse {
  double Instructions = 0, VectorizationRatio = 0, VectorLengthUse = 0;
};

/// The work of one machine iteration. For a loop, the mean over its paths.
struct Workload {
  double Instructions = 0, Flops = 0, Loads = 0, Stores = 0;
  double BytesLoaded = 0, BytesStored = 0, StackLoads = 0, StackStores = 0;
  /// The part of Flops that is in single precision or less.
  double SingleFlops = 0;
  /// Of the widest instruction that counts in Flops.
  unsigned FlopLanes = 0;
  /// Empty if nothing is packable.
  std::optional<double> VectorizationRatio, VectorLengthUse;
  /// Instructions by what they do: "add", "fma", "branch", ...
  std::map<std::string, double> Mix;
  /// "load", "store", "add", "multiply", "fma", "divide_root", "other".
  std::map<std::string, ClassUse> Classes;

  bool isSinglePrecision() const { return 2 * SingleFlops > Flops; }
};

/// The modelled cycles of one machine iteration, with all data in L1.
struct Timing {
  /// The best estimate: the simulation's if there is one, or else the bound.
  double Cycles = 0;
  double Bound = 0;
  std::optional<double> Simulated;
  double MicroOps = 0, FrontEnd = 0, Recurrence = 0;
  /// Cycles for which each port, or group of ports, is busy.
  std::map<std::string, double> Ports;
  /// "front-end", "recurrence" or a key of Ports.
  std::string Bottleneck;
  /// For a port, the kind of instruction that keeps it busiest.
  std::string BottleneckWork;
  /// The speedup at which the next limit is met.
  double BottleneckGain = 1;
  std::vector<uint64_t> RecurrenceInstructions;
  bool RecurrenceThroughMemory = false;
};

struct PathSummary {
  /// The addresses of its blocks.
  std::vector<uint64_t> Blocks;
  Workload Work;
  std::optional<Timing> Time;
};

struct StaticLoop {
  unsigned Id = 0;
  std::optional<unsigned> Parent;
  /// The id of the main loop among those made from the same source loop.
  unsigned Group = 0;
  std::string Module, Function;
  uint64_t FunctionAddress = 0, Header = 0;
  /// With those of inner loops.
  std::vector<AddressRange> Ranges;

  /// The `for` or `do` statement. Empty and 0 if unknown.
  std::string File;
  unsigned Line = 0, EndLine = 0;
  /// The statement, then each call that it was inlined through.
  std::vector<SourceFrame> InlineChain;
  /// "c", "c++", "fortran"; "clang", "flang", "gcc", "gfortran"; or empty.
  std::string SourceLanguage, Compiler;

  unsigned Depth = 1;
  /// "innermost", "in_between" or "outermost".
  std::string Kind;
  /// "main", "peel", "tail" or "version".
  std::string Role = "main";
  bool Irreducible = false;
  /// Copies of the body in one machine iteration, vector lanes aside.
  std::optional<unsigned> Unroll;
  /// Source iterations in one machine iteration: Unroll times the lanes.
  std::optional<unsigned> SourceIterations;
  /// Of the source loop, if the compiler knew it.
  std::optional<uint64_t> StaticTripCount;
  unsigned Paths = 0;

  /// From here on, inner loops are left out.
  Workload Work;
  /// Empty if UnknownBecause says why.
  std::optional<Timing> Time;
  std::string UnknownBecause;
  /// Empty if there is one path.
  std::vector<PathSummary> PathDetails;
  std::vector<std::string> InstructionSets, Calls;
  StrideCounts Strides;
  std::vector<StreamSummary> Streams;
  /// Modelled speedups of this loop: "no_scalar_integer", "fp_vectorized",
  /// "fully_vectorized", "fp_only", "no_divide", "perfect_flow",
  /// "no_recurrence".
  std::map<std::string, double> WhatIfs;
  /// Absent in experiments of the first release.
  std::optional<LoopTraits> Traits;
  std::vector<LoopIssue> Issues;
  std::vector<LoopRemark> Remarks;
  /// With inner loops, in order of address. Empty unless asked for.
  std::vector<AssemblyLine> Assembly;
};

/// The same object as to_json() gives, as one line of text.
void appendJson(std::string &Text, const StaticLoop &Loop);
void to_json(nlohmann::ordered_json &Json, const StaticLoop &Loop);
/// Ignores fields that it does not know, and leaves missing ones at their
/// defaults. Throws on a value of the wrong type.
void from_json(const nlohmann::ordered_json &Json, StaticLoop &Loop);

} // namespace loopsmith

#endif
