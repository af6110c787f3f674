#include "postlink/sample/Sampler.h"

#include "postlink/sample/PerfEvents.h"
#include "postlink/sample/SampleCollector.h"

#include <sys/stat.h>

namespace loopsmith {

uint64_t modificationTime(const std::string &Path) {
  struct stat File = {};
  if (stat(Path.c_str(), &File) != 0)
    return 0;
  return File.st_mtim.tv_sec * 1'000'000'000 + File.st_mtim.tv_nsec;
}

SampleCounts SampledRun::merged() const {
  SampleCounts Sum;
  for (const SampledProcess &Process : Processes)
    for (const auto &[Thread, Counts] : Process.Threads)
      for (const auto &[Place, Count] : Counts)
        Sum[Place] += Count;
  return Sum;
}

Expected<SampledRun> sampleProgram(const ProcessSpec &Spec, double Rate) {
  PerfEvents Events;
  SampleCollector Collector;
  auto Collect = [&](TaskEvent Event) {
    if (Event.Kind == TaskEvent::Map)
      Event.Modified = modificationTime(Event.Name);
    Collector.add(std::move(Event));
  };
  ProcessHooks Hooks;
  Hooks.BeforeExec = [&](int Child) { return Events.attach(Child, Rate); };
  Hooks.Poll = [&] {
    Events.drain(Collect);
    Collector.endRound();
  };
  Expected<ProcessResult> Result = runProcess(Spec, Hooks);
  if (!Result)
    return Result.takeError();
  Events.drain(Collect);
  SampledRun Run = Collector.finish();
  Run.Result = *Result;
  return Run;
}

} // namespace loopsmith
