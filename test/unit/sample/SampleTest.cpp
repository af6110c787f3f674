#include "postlink/sample/PerfEvents.h"
#include "postlink/sample/SampleCollector.h"

#include <gmock/gmock.h>

using namespace loopsmith;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

static TaskEvent event(decltype(TaskEvent::Kind) Kind, uint64_t Time,
                       int Process, uint64_t Address = 0) {
  TaskEvent Event;
  Event.Kind = Kind;
  Event.Time = Time;
  Event.Process = Event.Thread = Process;
  Event.Address = Address;
  return Event;
}

static TaskEvent mapping(uint64_t Time, uint64_t Address, uint64_t Size,
                         const char *Name, uint64_t Offset = 0) {
  TaskEvent Event = event(TaskEvent::Map, Time, 1, Address);
  Event.Size = Size;
  Event.Offset = Offset;
  Event.Name = Name;
  return Event;
}

static std::vector<std::string> places(SampleCollector &Collector) {
  SampledRun Run = Collector.finish();
  std::vector<std::string> Places;
  for (const auto &[Place, Count] : Run.merged())
    Places.insert(Places.end(), Count,
                  Run.Files[Place.first].Path + "+" +
                      std::to_string(Place.second));
  return Places;
}

TEST(SampleCollector, WaitsForAMappingFromAnotherCpu) {
  SampleCollector Collector;
  Collector.add(event(TaskEvent::Sample, 20, 1, 1010));
  Collector.endRound();
  Collector.add(mapping(10, 1000, 100, "a", 500));
  Collector.endRound();
  EXPECT_THAT(places(Collector), ElementsAre("a+510"));
}

TEST(SampleCollector, ANewMappingSplitsAnOldOne) {
  SampleCollector Collector;
  Collector.add(mapping(1, 1000, 300, "a"));
  Collector.add(event(TaskEvent::Sample, 2, 1, 1150));
  Collector.add(mapping(3, 1100, 100, "b"));
  for (uint64_t Address : {1099, 1150, 1200, 1300})
    Collector.add(event(TaskEvent::Sample, 4, 1, Address));
  EXPECT_THAT(places(Collector),
              ElementsAre("a+99", "a+150", "a+200", "b+50", "[unknown]+0"));
}

TEST(SampleCollector, ForkCopiesMappingsAndExecDropsThem) {
  SampleCollector Collector;
  Collector.add(mapping(1, 1000, 100, "a"));
  TaskEvent Fork = event(TaskEvent::Fork, 2, 2);
  Fork.Parent = 1;
  Collector.add(Fork);
  Collector.add(event(TaskEvent::Sample, 3, 2, 1001));
  Collector.add(event(TaskEvent::Exec, 4, 2));
  Collector.add(event(TaskEvent::Sample, 5, 2, 1002));
  Collector.add(event(TaskEvent::Sample, 6, 1, 1003));
  EXPECT_THAT(places(Collector), ElementsAre("a+1", "a+3", "[unknown]+0"));
}

TEST(PerfEvents, ARefusalNamesTheSettingAndTheRemedy) {
  EXPECT_THAT(explainPerfFailure(EACCES, 3),
              EndsWith("kernel.perf_event_paranoid is 3 and must be at most 2: "
                       "run 'sudo sysctl kernel.perf_event_paranoid=2'"));
  EXPECT_THAT(explainPerfFailure(EPERM, 2), HasSubstr("--cap-add PERFMON"));
}
