#include "postlink/sample/SampledRun.h"

#include "support/JsonFields.h"

#include <sys/stat.h>

namespace loopsmith {

constexpr unsigned RecordVersion = 1;

uint64_t modificationTime(const std::string &Path) {
  struct stat File = {};
  if (stat(Path.c_str(), &File) != 0)
    return 0;
  return File.st_mtim.tv_sec * 1'000'000'000 + File.st_mtim.tv_nsec;
}

void FileUse::add(const FileUse &Other) {
  Reads += Other.Reads;
  Writes += Other.Writes;
  OtherCalls += Other.OtherCalls;
  SmallCalls += Other.SmallCalls;
  BytesRead += Other.BytesRead;
  BytesWritten += Other.BytesWritten;
  Seconds += Other.Seconds;
}

SampleCounts SampledRun::merged() const {
  SampleCounts Sum;
  for (const SampledProcess &Process : Processes)
    for (const auto &[Id, Thread] : Process.Threads)
      for (const auto &[Place, Count] : Thread.Samples)
        Sum[Place] += Count;
  return Sum;
}

template <typename IO> static void describe(IO &Fields, MappedFile &File) {
  Fields.field("path", File.Path);
  Fields.field("modified", File.Modified);
  Fields.field("build_id", File.BuildId);
}

template <typename IO> static void describe(IO &Fields, SampledThread &Thread) {
  Fields.field("name", Thread.Name);
  Fields.field("allowed_cpus", Thread.AllowedCpus);
  Fields.field("start", Thread.Start);
  Fields.field("end", Thread.End);
  Fields.packed("samples", Thread.Samples);
  Fields.packed("chains", Thread.Chains);
  Fields.packed("sleep", Thread.Sleep);
  Fields.packed("cpus", Thread.SamplesByCpu);
  Fields.packed("events", Thread.Events);
  Fields.field("kernel_seconds", Thread.KernelSeconds);
  Fields.field("queued_seconds", Thread.QueuedSeconds);
  Fields.field("page_faults", Thread.PageFaults);
}

template <typename IO>
static void describe(IO &Fields, SampledProcess &Process) {
  Fields.field("id", Process.Id);
  Fields.field("name", Process.Name);
  Fields.field("threads", Process.Threads);
}

template <typename IO> static void describe(IO &Fields, RecordedSite &Site) {
  static constexpr const char *Kinds[] = {"call", "remote_access", "region",
                                          "loop", "place"};
  Fields.field("name", Site.Name);
  Fields.packed("place", Site.Place);
  Fields.choice("of", Site.Of, InterfaceNames);
  Fields.choice("kind", Site.Kind, Kinds);
  Fields.field("calls", Site.Calls);
  Fields.field("small_calls", Site.SmallCalls);
  Fields.field("bytes", Site.Bytes);
  Fields.field("seconds", Site.Seconds);
  if (Site.Of != channel::OpenMp)
    return;
  Fields.field("imbalance", Site.Imbalance);
  Fields.field("overhead", Site.Overhead);
  Fields.field("barrier_wait", Site.BarrierWait);
  Fields.field("lock_wait", Site.LockWait);
  Fields.field("team_seconds", Site.TeamSeconds);
  Fields.field("team_size", Site.TeamSize);
  Fields.field("region", Site.Region);
}

template <typename IO> static void describe(IO &Fields, RecordedFile &File) {
  Fields.field("path", File.Path);
  describe(Fields, File.Use);
  Fields.field("small_site", File.SmallSite);
}

template <typename IO> static void describe(IO &Fields, AgentReport &Report) {
  Fields.field("process", Report.Process);
  Fields.field("rank", Report.Rank);
  Fields.field("world_size", Report.WorldSize);
  Fields.field("job", Report.JobName);
  Fields.field("ompt", Report.HasOmpt);
  Fields.field("unknown_mpi", Report.HasUnknownMpi);
  Fields.field("sites", Report.Sites);
  Fields.field("files", Report.Files);
  Fields.packed("thread_seconds", Report.ThreadSeconds);
  Fields.packed("unfinished", Report.Unfinished);
  Fields.field("abort_site", Report.AbortSite);
  Fields.field("abort_code", Report.AbortCode);
  Fields.field("trace", Report.Trace);
  Fields.field("trace_ended", Report.TraceEnded);
}

template <typename IO> static void describe(IO &Fields, SampledRun &Run) {
  Fields.derived("format_version", RecordVersion);
  Fields.field("finished", Run.IsFinished);
  Fields.field("result", Run.Result);
  Fields.field("collector", Run.Collector);
  Fields.field("rank", Run.Rank);
  Fields.field("rank_count", Run.RankCount);
  Fields.field("host", Run.Host);
  Fields.field("clock", Run.Clock);
  Fields.field("clock_to_epoch", Run.ClockToEpoch);
  Fields.field("counting_since", Run.CountingSince);
  Fields.field("saved", Run.Saved);
  Fields.field("machine", Run.Machine);
  Fields.field("rate", Run.Rate);
  Fields.field("by_timers", Run.ByTimers);
  Fields.field("events", Run.Events);
  Fields.field("files", Run.Files);
  Fields.packed("frames", Run.Frames);
  Fields.packed("sleep_calls", Run.SleepCalls);
  Fields.field("processes", Run.Processes);
  Fields.field("reports", Run.Reports);
  Fields.field("lost_records", Run.LostRecords);
  Fields.field("warnings", Run.Warnings);
}

std::string encodeRun(const SampledRun &Run) {
  return toJsonText(JsonWriter::write(Run), -1);
}

static void checkThread(const SampledRun &Run, const SampledThread &Thread) {
  auto CheckPlaces = [&](const SampleCounts &Counts) {
    for (const auto &[Place, Count] : Counts)
      JsonReader::require(Place.first < Run.Files.size(), "file");
  };
  CheckPlaces(Thread.Samples);
  for (const auto &[Event, Counts] : Thread.Events) {
    JsonReader::require(Event < Run.Events.size(), "event");
    CheckPlaces(Counts);
  }
  for (const auto &[Frame, Count] : Thread.Chains)
    JsonReader::require(UnknownCallers < Frame && Frame < Run.Frames.size(),
                        "frame");
  for (const auto &[Frame, Seconds] : Thread.Sleep)
    JsonReader::require(Frame < Run.Frames.size(), "frame");
}

static void checkReport(const SampledRun &Run, const AgentReport &Report) {
  size_t Sites = Report.Sites.size();
  JsonReader::require(Report.AbortSite < Sites, "site");
  JsonReader::require(!Report.WorldSize ||
                          (0 <= Report.Rank && Report.Rank < Report.WorldSize),
                      "rank");
  for (const RecordedSite &Site : Report.Sites)
    JsonReader::require(
        Site.Place.first < Run.Files.size() && Site.Region < Sites, "site");
  for (const RecordedFile &File : Report.Files)
    JsonReader::require(File.SmallSite < Sites, "site");
  for (const auto &[Site, Seconds] : Report.Unfinished)
    JsonReader::require(Site < Sites, "site");
}

Expected<SampledRun> decodeRun(StringRef Text) {
  try {
    auto Document = parseJson(Text);
    if (Error Failed = checkFormatVersion(Document, RecordVersion))
      return Failed;
    SampledRun Run;
    JsonReader::read(Document, Run);
    JsonReader::require(Run.Rate > 0, "rate");
    JsonReader::require(Run.Frames.size() > UnknownCallers, "frame");
    for (size_t Index = UnknownCallers + 1; Index < Run.Frames.size(); ++Index)
      JsonReader::require(Run.Frames[Index].first < Index &&
                              Run.Frames[Index].second.first < Run.Files.size(),
                          "frame");
    for (const SampledProcess &Process : Run.Processes)
      for (const auto &[Id, Thread] : Process.Threads)
        checkThread(Run, Thread);
    for (const AgentReport &Report : Run.Reports)
      checkReport(Run, Report);
    return Run;
  } catch (const std::exception &Problem) {
    return failure("is damaged (" + describeJsonProblem(Problem) + ")");
  }
}

} // namespace loopsmith
