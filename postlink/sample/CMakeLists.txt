find_package(PkgConfig REQUIRED)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.1)
find_library(PFM_LIBRARY pfm REQUIRED)

loopsmith_library(LoopsmithSample
  SOURCES
    AgentChannel.cpp
    Inbox.cpp
    InputRecorder.cpp
    PerfEvents.cpp
    SampleCollector.cpp
    SampledRun.cpp
    Sampler.cpp
    ThreadWatcher.cpp
    Topology.cpp
  LINK LoopsmithChannelFormat LoopsmithImage PkgConfig::HWLOC ${PFM_LIBRARY})
