loopsmith_library(LoopsmithMachine
  SOURCES
    Ceilings.cpp
    Kernels.cpp
    Measurement.cpp
  LINK LoopsmithSample LoopsmithStatistics)
