loopsmith_library(LoopsmithPatch
  SOURCES
    CodeWriter.cpp
    JumpPlacer.cpp
    LoopPatcher.cpp
    TopTest.cpp
    TripTracer.cpp
  LINK LoopsmithLoops LoopsmithPlanFormat LoopsmithSample)
