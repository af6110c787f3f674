loopsmith_library(LoopsmithSearch
  SOURCES
    Beam.cpp
    Changes.cpp
    Contest.cpp
    Frontier.cpp
    HotNests.cpp
    NestSearch.cpp
    Observers.cpp
    Optimizer.cpp
    Roadblocks.cpp
    Schedule.cpp
    Search.cpp
    SmallestPatch.cpp
    SourceChanges.cpp
    StoredProfile.cpp
  LINK LoopsmithInPlace)
