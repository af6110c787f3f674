loopsmith_library(LoopsmithMachine
  SOURCES
    Ceilings.cpp
    Kernels.cpp
    MemoryCeiling.cpp
    Measurement.cpp
  LINK LoopsmithSample LoopsmithStatistics)
