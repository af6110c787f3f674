loopsmith_library(LoopsmithStudies
  SOURCES
    Comparison.cpp
    Contender.cpp
    FunctionMatching.cpp
    LoopDifferences.cpp
    LoopMatching.cpp
    Matching.cpp
    NestMatching.cpp
    OpenMpWaits.cpp
    Scaling.cpp
    Series.cpp
    Stability.cpp
  LINK LoopsmithProfile)
