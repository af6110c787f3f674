// The fields of TraceProfile.h in an experiment's JSON, for JsonFields.h.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_TRACEJSON_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_TRACEJSON_H

#include "analysis/experiment/ParallelJson.h"
#include "support/JsonFields.h"

namespace loopsmith {

template <typename IO> void describe(IO &Fields, TripCounts &Trips) {
  Fields.field("instances", Trips.Instances);
  if (Trips.Instances) {
    Fields.field("min", Trips.Min);
    Fields.field("max", Trips.Max);
    Fields.derived("mean", Trips.mean());
  } else {
    for (const char *Key : {"min", "max", "mean"})
      Fields.derived(Key, nullptr);
  }
  Fields.field("total", Trips.Total);
}

template <typename IO> void describe(IO &Fields, Spread &Values) {
  Fields.field("count", Values.Count);
  Fields.field("min", Values.Min);
  Fields.field("median", Values.Median);
  Fields.field("mean", Values.Mean);
  Fields.field("max", Values.Max);
  Fields.derived("stability", Values.stability());
}

template <typename IO> void describeName(IO &Fields, ThreadName &Name) {
  Fields.field("host", Name.Host);
  Fields.field("rank", Name.Rank);
  Fields.field("process", Name.Process);
  Fields.field("thread", Name.Thread);
}

template <typename IO> void describe(IO &Fields, TripBin &Bin) {
  Fields.field("min", Bin.Min);
  Fields.field("max", Bin.Max);
  Fields.field("instances", Bin.Instances);
}

template <typename IO> void describeGroup(IO &Fields, InstanceGroup &Group) {
  Fields.field("instance_share", Group.InstanceShare);
  Fields.field("time_share", Group.TimeShare);
  Fields.field("mean_trips", Group.MeanTrips);
  Fields.field("cycles_per_iteration", Group.Cycles);
}

template <typename IO> void describe(IO &Fields, CycleBucket &Bucket) {
  Fields.field("from", Bucket.From);
  Fields.field("to", Bucket.To);
  describeGroup(Fields, Bucket);
  Fields.field("instance_numbers", Bucket.Instances);
}

template <typename IO> void describe(IO &Fields, CallerGroup &Caller) {
  describe(Fields, Caller.Place);
  Fields.ifKnown("return_address", Caller.ReturnAddress);
  describeGroup(Fields, Caller);
}

template <typename IO> void describe(IO &Fields, PathShare &Path) {
  Fields.field("blocks", Path.Blocks);
  Fields.field("share", Path.Share);
}

template <typename IO> void describe(IO &Fields, StreamTrace &Stream) {
  Fields.field("stream", Stream.Stream);
  Fields.ifKnown("array", Stream.Array);
  Fields.field("stride_bytes", Stream.StrideBytes);
  Fields.field("regularity", Stream.Regularity);
  Fields.field("span_bytes", Stream.SpanBytes);
  Fields.field("footprint_bytes", Stream.FootprintBytes);
}

template <typename IO> void describeFigures(IO &Fields, TraceFigures &Trace) {
  Fields.field("unfinished", Trace.Unfinished);
  Fields.field("histogram", Trace.Histogram);
  Fields.field("source_histogram", Trace.SourceHistogram);
  Fields.field("cycles_per_iteration", Trace.Cycles);
  Fields.field("cycles_per_instance", Trace.InstanceCycles);
  if (Trace.InstanceCycles)
    Fields.derived("quality", durationQuality(*Trace.InstanceCycles));
  else
    Fields.derived("quality", nullptr);
  Fields.field("seconds_per_iteration", Trace.SecondsPerIteration);
  Fields.field("buckets", Trace.Buckets);
  Fields.ifKnown("variation", Trace.Variation);
  Fields.field("call_sites", Trace.Callers);
  Fields.field("paths", Trace.Paths);
  Fields.field("streams", Trace.Streams);
}

template <typename IO> void describe(IO &Fields, ThreadTrace &Thread) {
  describeName(Fields, Thread);
  Fields.field("trips", Thread.Trips);
  Fields.field("source_trips", Thread.SourceTrips);
  describeFigures(Fields, Thread);
}

template <typename IO> void describe(IO &Fields, LoopTrace &Trace) {
  Fields.field("instrumented", Trace.IsInstrumented);
  describeFigures(Fields, Trace);
  Fields.field("threads", Trace.Threads);
}

template <typename IO> void describe(IO &Fields, ValueShare &Value) {
  Fields.field("value", Value.Value);
  Fields.field("share", Value.Share);
}

template <typename IO> void describe(IO &Fields, ArgumentValues &Argument) {
  Fields.field("name", Argument.Name);
  Fields.field("samples", Argument.Samples);
  Fields.field("min", Argument.Min);
  Fields.field("max", Argument.Max);
  Fields.field("values", Argument.Values);
}

template <typename IO> void describeCalls(IO &Fields, CallFigures &Calls) {
  Fields.field("calls", Calls.Calls);
  Fields.field("arguments", Calls.Arguments);
}

template <typename IO> void describe(IO &Fields, ThreadCalls &Thread) {
  describeName(Fields, Thread);
  describeCalls(Fields, Thread);
}

template <typename IO> void describe(IO &Fields, FunctionTrace &Trace) {
  describeCalls(Fields, Trace);
  Fields.field("threads", Trace.Threads);
}

template <typename IO> void describe(IO &Fields, ThreadCycles &Thread) {
  describeName(Fields, Thread);
  Fields.field("cycles_per_iteration", Thread.Cycles);
}

template <typename IO> void describe(IO &Fields, BucketCycles &Bucket) {
  Fields.field("from", Bucket.From);
  Fields.field("to", Bucket.To);
  Fields.field("cycles_per_iteration", Bucket.Cycles);
}

template <typename IO> void describe(IO &Fields, VariantFigures &Variant) {
  Fields.field("cycles_per_iteration", Variant.Cycles);
  if (Variant.Instances)
    Fields.derived("stability", Variant.Instances->stability());
  else
    Fields.derived("stability", nullptr);
  Fields.ifKnown("refused_because", Variant.RefusedBecause);
  Fields.ifKnown("array", Variant.Array);
  Fields.ifKnown("streams", Variant.Streams);
  Fields.ifKnown("baseline", Variant.Baseline);
  Fields.field("speedup", Variant.Speedup);
  Fields.field("least_speedup", Variant.LeastSpeedup);
  Fields.field("overall_speedup", Variant.OverallSpeedup);
  Fields.field("over_instances", Variant.Instances);
  Fields.field("over_threads", Variant.OverThreads);
  Fields.field("threads", Variant.Threads);
  Fields.field("buckets", Variant.Buckets);
  Fields.field("faults", Variant.Faults);
  Fields.field("assembly", Variant.Assembly);
}

template <typename IO> void describe(IO &Fields, Verdict &Result) {
  Fields.field("bound", Result.Bound);
  Fields.field("message", Result.Message);
  Fields.field("culprit", Result.Culprit);
  Fields.field("cycles_per_instance", Result.InstanceCycles);
  Fields.field("page_faults_per_instance", Result.InstancePageFaults);
  Fields.field("page_fault_share", Result.PageFaultShare);
  Fields.derived("quality", durationQuality(Result.InstanceCycles));
  Fields.field("ref_to_original", Result.RefToOriginal);
  Fields.field("ref_differs", Result.RefDiffers);
}

/// They stand among the loop's own fields.
template <typename IO> void describeVariants(IO &Fields, LoopVariants &All) {
  if (std::is_same_v<IO, JsonWriter> && All.Kinds.empty())
    Fields.derived("variants", nullptr);
  else
    Fields.field("variants", All.Kinds);
  Fields.field("array_variants", All.Arrays);
  Fields.field("verdict", All.Result);
  Fields.ifKnown("variants_unknown_because", All.UnknownBecause);
}

} // namespace loopsmith

#endif
