loopsmith_library(LoopsmithStatistics
  SOURCES
    Distribution.cpp
    Speedup.cpp
    Spread.cpp
  LINK LoopsmithSupport)
