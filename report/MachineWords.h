// The parts of a CPU, and the ways through memory, in plain words.

#ifndef LOOPSMITH_REPORT_MACHINEWORDS_H
#define LOOPSMITH_REPORT_MACHINEWORDS_H

#include "analysis/model/StaticLoop.h"

namespace loopsmith {

/// What LLVM's port or group of ports does: "floating-point multiply units" for
/// "Zn4FPFMul01".
std::string describeUnit(StringRef Port);

/// Completes "the loop is limited by ...".
std::string describeLimit(const Timing &Time);

/// The cycles that each part of the core needs for one iteration, the busiest
/// first. Ports that do the same job have one entry.
std::vector<std::pair<std::string, double>> listBusyParts(const Timing &Time);

/// "multiplications" for the key "multiply" of Workload::Mix or Classes.
std::string describeInstructions(StringRef Kind);

/// "consecutive" for the stride "unit".
std::string describeStride(StringRef Stride);

/// What those words mean.
inline constexpr char StrideLegend[] =
    "From one iteration to the next, an access is fixed (the same element), "
    "consecutive (the next one), strided (a constant distance on), indirect "
    "(through an index that is loaded) or of unknown stride.";

std::vector<LoopIssue> listWorstFirst(const StaticLoop &Loop);

/// Explains the two scores of StaticTotals.
inline constexpr char ProgramScoresNote[] =
    "Code compiled with -g, at least -O2 and a target CPU gets the full "
    "options score. Loops that go through their arrays element by element get "
    "the full access efficiency.";

/// For a loop that is not the main one of its statement, what its role means.
/// It completes "this loop ...".
std::string explainRole(StringRef Role);

} // namespace loopsmith

#endif
