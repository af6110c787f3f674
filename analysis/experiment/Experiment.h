// What a run showed, as plain data that needs neither the binary nor the
// sources.
//
// Every coverage and share is a fraction of one whole: the elapsed time, once
// for each working thread, less the time that those waited for a CPU. Samples
// see only the part of it that is spent in user mode; UnsampledTime is the
// rest.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_EXPERIMENT_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_EXPERIMENT_H

#include "analysis/experiment/Finding.h"
#include "analysis/experiment/ParallelProfile.h"
#include "analysis/experiment/Records.h"
#include "analysis/experiment/SourceFacts.h"
#include "analysis/experiment/TraceProfile.h"
#include "analysis/machine/Ceilings.h"
#include "analysis/model/StaticLoop.h"

namespace loopsmith {

/// How far a figure that rests on so many samples can be trusted: "good",
/// "caution" or "unreliable".
const char *sampleQuality(uint64_t Samples);

/// Estimated counts, by the names of the events.
using EventCounts = std::map<std::string, uint64_t>;

struct MeasuredModule {
  std::string Path, BuildId;
  uint64_t Samples = 0;
  /// Installed with the system or the compiler, so not the user's to change.
  bool IsSystem = false;
};

struct MeasuredFunction {
  std::string Name, Module;
  /// As the linker spells it; empty if the binary does not name it.
  std::string Symbol;
  /// A key of Experiment::Categories.
  std::string Category;
  /// Where it starts; empty and 0 if unknown.
  std::string File;
  unsigned Line = 0;
  uint64_t Address = 0;
  /// Without the functions that it calls.
  uint64_t Samples = 0;
  double Coverage = 0;
  std::optional<double> CoverageWithCallees;
  EventCounts Events;
  /// How it was compiled, as far as the binary tells.
  CompileUnit Unit;
  std::optional<FunctionTrace> Trace;
};

struct MeasuredLoop {
  /// Its position, inline chain, nesting and modelled figures.
  StaticLoop Code;
  /// That of its function.
  std::string Category;
  /// Without inner loops, and with them. Neither counts called functions.
  uint64_t Samples = 0, InclusiveSamples = 0;
  double Coverage = 0, InclusiveCoverage = 0;
  /// With its inner loops, and with all that they and it call.
  std::optional<double> CoverageWithCallees;
  /// The part of that which is in no other loop of the user's. It is large for
  /// a loop that calls pow(), and small for a time-step loop.
  std::optional<double> BodyCoverage;
  EventCounts Events;
  /// The ceiling that its best what-if and the memory set for the whole
  /// program.
  std::optional<double> Gain;
  /// The samples of Samples, by address.
  std::map<uint64_t, uint64_t> InstructionSamples;
  /// In machine iterations, and in the source iterations that those stand for.
  std::optional<TripCounts> Trips, SourceTrips;
  /// Set if the loop was to be traced, but Trips is empty.
  std::string TripsUnknownBecause;
  std::optional<LoopTrace> Trace;
  LoopVariants Variants;
  /// In a build with another compiler; not saved.
  std::optional<double> OtherVectorizationRatio;
  /// Set if its source was read.
  std::optional<SourceFacts> Source;
  /// It stands for a source loop of which no machine code is known; not saved.
  bool IsSourceOnly = false;

  /// The loop's time as reports show it: with inner loops, and with callees as
  /// far as call chains tell.
  double totalCoverage() const {
    return CoverageWithCallees.value_or(std::max(InclusiveCoverage, Coverage));
  }
  double bodyCoverage() const { return BodyCoverage.value_or(Coverage); }
  bool isInnermost() const { return Code.Kind == "innermost"; }
  bool isRemainder() const {
    return Code.Role == "peel" || Code.Role == "tail";
  }
  bool isUserCode() const { return Category == "user"; }
  /// It neither computes for the user nor in a math library: it may just spin.
  bool isRuntimeCode() const { return !isUserCode() && Category != "math"; }
};

/// What one what-if, applied to every loop, would gain. Modelled.
struct Potential {
  double Speedup = 1;
  unsigned LoopsFor80Percent = 0;
};

struct SourceExcerpt {
  /// The lines in and around the sampled loops, by number.
  std::map<unsigned, std::string> Lines;
  /// The file was changed after the binary was made, so lines may have moved.
  bool NewerThanBinary = false;
  /// Of the whole file, to tell whether it has changed since.
  std::string Digest;
};

/// The seconds of the whole that have no samples, summed over the threads.
struct UnsampledTime {
  /// 0 if timers took the samples, since those see the kernel's time too.
  double Kernel = 0;
  /// Working threads that slept, as for a file, a lock or a message.
  double Asleep = 0;
  /// Working threads that had not started yet, or had ended.
  double Idle = 0;
};

struct Experiment {
  /// The launcher's words, and the program's.
  std::vector<std::string> Launcher, Command;
  std::string Directory, Host, Date;
  /// "sample", "trace" or "variants".
  std::string Depth;
  /// The CPU that was modelled.
  std::string Cpu;
  ProcessResult Result;
  /// What failed or is missing, beyond what Result says.
  std::vector<std::string> Gaps;
  double SampleRate = 0, DelaySeconds = 0;
  /// The id of the process, if it was running already.
  std::optional<int> AttachedTo;
  /// Timers took some of the samples, which then include the kernel's time.
  bool ByTimers = false;
  /// Those of InterfaceNames whose calls were to be measured.
  std::vector<std::string> Wrapped;
  EventCounts Events;
  uint64_t Samples = 0;
  UnsampledTime Unsampled;

  /// These three hold what has samples, with the most first.
  std::vector<MeasuredModule> Modules;
  std::vector<MeasuredFunction> Functions;
  /// Also the other loops that were made from the same source loops. A loop's
  /// id is its index.
  std::vector<MeasuredLoop> Loops;
  std::vector<ThreadTime> Threads;
  /// Callers come before their callees.
  std::vector<CallNode> CallTree;
  ParallelProfile Parallel;
  /// Shares by CategoryNames; empty if there is no sample. The first is as in
  /// TimeUse, and with "idle" it adds up to 1. The second is the coverage of
  /// each one's functions.
  std::map<std::string, double> Categories, CpuCategories;
  /// By the names of StaticLoop::WhatIfs, and "perfect_runtime" and
  /// "perfect_balance".
  std::map<std::string, Potential> Potentials;
  /// These three are time-weighted fractions over the user's code.
  std::optional<double> ArrayAccessEfficiency, UnitStrideShare, OptionsScore;
  /// In the order in which to act on them.
  std::vector<Finding> Findings;
  /// From all their directives and the best setting of the environment. Absent
  /// if no source was asked.
  std::optional<double> ExpectedSpeedup;
  /// Findings are drawn from these two, which are not saved.
  std::vector<SourceRace> Races;
  std::vector<TeamDirective> TeamDirectives;
  /// What limits the trust in the figures.
  std::vector<std::string> Warnings;
  /// By absolute path.
  std::map<std::string, SourceExcerpt> Sources;

  /// Of the host, if they were measured.
  std::optional<Ceilings> Machine;
  std::optional<MemoryCeiling> Memory;
  /// The elapsed times of the later runs.
  std::optional<double> TracedSeconds, VariantsSeconds;

  /// These are saved for the record, but not loaded again.
  Records Raw;

  /// What the later runs wrote to their standard output and error.
  std::optional<std::string> TracedOutput, VariantsOutput;

  /// The program did not run to a successful end, or was not seen to.
  bool isPartial() const { return !Result.succeeded() || !Gaps.empty(); }
  /// Why it is partial.
  std::string describeFailure() const;
  bool measures(StringRef Interface) const {
    return llvm::is_contained(Wrapped, Interface);
  }
  /// The whole that all shares are of.
  double wholeSeconds() const;
  /// These two give shares of the whole, and 0 if there is none.
  double shareOfSeconds(double Seconds) const;
  double shareOfSamples(double Count) const;
  /// The share of time in loops, or in innermost ones, outside runtime code.
  double loopCoverage(bool InnermostOnly) const;
  /// False if it holds only the runs of instrumented files.
  bool wasSampled() const { return !Date.empty() || Samples; }
  bool isTraced() const { return Depth != "sample"; }
  /// The sampled run's time in the loop over the traced run's trips. After the
  /// runs of an instrumented file, it comes from their timed instances.
  std::optional<double> secondsPerIteration(const MeasuredLoop &Loop) const;
  /// For one thread, of \p PerIteration such as FLOP or bytes.
  std::optional<double> perSecond(const MeasuredLoop &Loop,
                                  double PerIteration) const;
};

} // namespace loopsmith

#endif
