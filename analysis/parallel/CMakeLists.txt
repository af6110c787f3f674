loopsmith_library(LoopsmithParallel
  SOURCES
    ClockOffsets.cpp
    Placement.cpp
    ThreadTimes.cpp
    TraceReplay.cpp
    WaitStates.cpp
  LINK LoopsmithExperiment)
