find_path(HWLOC_INCLUDE_DIR hwloc.h REQUIRED)
find_library(HWLOC_LIBRARY hwloc REQUIRED)
find_path(PFM_INCLUDE_DIR perfmon/pfmlib.h REQUIRED)
find_library(PFM_LIBRARY pfm REQUIRED)

loopsmith_library(LoopsmithSample
  SOURCES
    AgentChannel.cpp
    Inbox.cpp
    InputRecorder.cpp
    JobPlace.cpp
    PerfEvents.cpp
    RunningProcess.cpp
    SampleCollector.cpp
    SampledRun.cpp
    Sampler.cpp
    ThreadWatcher.cpp
    Topology.cpp
  LINK LoopsmithChannelFormat LoopsmithImage ${HWLOC_LIBRARY} ${PFM_LIBRARY})
target_include_directories(LoopsmithSample SYSTEM PRIVATE
  ${HWLOC_INCLUDE_DIR} ${PFM_INCLUDE_DIR})
