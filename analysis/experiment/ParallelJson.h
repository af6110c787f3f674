// The fields of ParallelProfile.h in an experiment's JSON, for JsonFields.h.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_PARALLELJSON_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_PARALLELJSON_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

template <typename IO> void describe(IO &Fields, SourcePlace &Place) {
  Fields.ifKnown("function", Place.Function);
  Fields.ifKnown("module", Place.Module);
  Fields.ifKnown("file", Place.File);
  Fields.ifKnown("line", Place.Line);
}

template <typename IO> void describeTime(IO &Fields, TimeUse &Time) {
  Fields.field("samples", Time.Samples);
  Fields.derived("quality", sampleQuality(Time.Samples));
  Fields.field("category_seconds", Time.Categories);
  Fields.field("kernel_seconds", Time.KernelSeconds);
  Fields.field("sleep_seconds", Time.SleepSeconds);
  Fields.field("queued_seconds", Time.QueuedSeconds);
  Fields.field("page_faults", Time.PageFaults);
}

template <typename IO> void describe(IO &Fields, ThreadTime &Thread) {
  Fields.field("process", Thread.Process);
  Fields.field("thread", Thread.Thread);
  Fields.field("program", Thread.Program);
  Fields.ifKnown("host", Thread.Host);
  Fields.field("rank", Thread.Rank);
  Fields.ifKnown("name", Thread.Name);
  Fields.field("works", Thread.Works);
  Fields.field("seconds", Thread.Seconds);
  Fields.field("useful_seconds", Thread.UsefulSeconds);
  describeTime(Fields, Thread);
  Fields.field("runtime_kernel_seconds", Thread.RuntimeKernelSeconds);
  Fields.ifKnown("allowed_cpus", Thread.AllowedCpus);
  Fields.field("samples_by_cpu", Thread.SamplesByCpu);
  Fields.field("samples_by_function", Thread.Functions);
  Fields.field("samples_by_loop", Thread.Loops);
}

template <typename IO> void describe(IO &Fields, ProcessTime &Process) {
  Fields.field("process", Process.Process);
  Fields.field("program", Process.Program);
  Fields.field("host", Process.Host);
  Fields.field("rank", Process.Rank);
  describeTime(Fields, Process);
}

template <typename IO> void describe(IO &Fields, NodeTime &Node) {
  Fields.field("host", Node.Host);
  describeTime(Fields, Node);
  Fields.field("topology", Node.Machine);
  Fields.field("clock_offset_seconds", Node.ClockOffset);
  Fields.field("clock_uncertainty_seconds", Node.ClockUncertainty);
}

template <typename IO> void describe(IO &Fields, CallNode &Node) {
  Fields.field("caller", Node.Caller);
  describe(Fields, Node.Place);
  Fields.field("inlined", Node.IsInlined);
  Fields.field("samples", Node.Samples);
  Fields.field("inclusive_samples", Node.InclusiveSamples);
  Fields.derived("quality", sampleQuality(Node.InclusiveSamples));
  Fields.field("sleep_seconds", Node.SleepSeconds);
}

template <typename IO> void describe(IO &Fields, CallSite &Site) {
  Fields.field("call", Site.Name);
  describe(Fields, Site.Place);
  Fields.field("seconds", Site.Seconds);
  Fields.field("slowest_process_seconds", Site.SlowestSeconds);
  Fields.field("processes", Site.Processes);
  Fields.field("calls", Site.Calls);
  Fields.field("bytes", Site.Bytes);
  Fields.field("remote_access", Site.IsRemoteAccess);
  Fields.field("small_accesses", Site.SmallCalls);
}

template <typename IO> void describe(IO &Fields, WaitState &Wait) {
  Fields.field("rule", Wait.Rule);
  Fields.field("call", Wait.Call);
  describe(Fields, Wait.Place);
  Fields.field("seconds", Wait.Seconds);
  Fields.field("share", Wait.Share);
  Fields.field("instances", Wait.Instances);
  Fields.field("waiting_rank", Wait.WaitingRank);
  Fields.field("late_rank", Wait.LateRank);
  Fields.field("late_call", Wait.LatePlace);
}

template <typename IO> void describe(IO &Fields, OpenMpConstruct &Construct) {
  static constexpr const char *Kinds[] = {"region", "loop"};
  Fields.choice("kind", Construct.IsLoop, Kinds);
  describe(Fields, Construct.Place);
  Fields.field("region", Construct.Region);
  Fields.field("threads", Construct.Threads);
  Fields.field("samples", Construct.Samples);
  Fields.derived("quality", Construct.Samples
                                ? sampleQuality(*Construct.Samples)
                                : "good");
  Fields.field("instances", Construct.Instances);
  Fields.field("seconds", Construct.Seconds);
  Fields.field("share", Construct.Share);
  Fields.field("imbalance_seconds", Construct.Imbalance);
  Fields.field("overhead_seconds", Construct.Overhead);
  Fields.field("barrier_wait_seconds", Construct.BarrierWait);
  Fields.field("lock_wait_seconds", Construct.LockWait);
  Fields.field("balanced_speedup", Construct.BalancedSpeedup);
}

template <typename IO> void describe(IO &Fields, FileTime &File) {
  Fields.field("path", File.Path);
  describe(Fields, File.Use);
  Fields.field("processes", File.Processes);
  Fields.field("small_call", File.SmallPlace);
}

/// Its fields stand in the experiment's own object.
template <typename IO> void describe(IO &Fields, ParallelProfile &Profile) {
  Fields.field("nodes", Profile.Nodes);
  Fields.field("processes", Profile.Processes);
  Fields.ifKnown("work_seconds", Profile.WorkSeconds);
  Fields.ifKnown("working_threads", Profile.Width);
  Fields.ifKnown("ranks", Profile.Ranks);
  Fields.field("call_sites", Profile.CallSites);
  Fields.field("wait_states", Profile.WaitStates);
  Fields.field("traced_share", Profile.TracedShare);
  Fields.field("openmp", Profile.OpenMp);
  Fields.field("io", Profile.Files);
}

} // namespace loopsmith

#endif
