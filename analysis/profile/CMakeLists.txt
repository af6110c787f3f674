loopsmith_library(LoopsmithProfile
  SOURCES
    Attribution.cpp
    BatchScript.cpp
    CallChains.cpp
    CodeMap.cpp
    Communication.cpp
    HostChecks.cpp
    Launch.cpp
    LineProfile.cpp
    Merge.cpp
    OpenMpConstructs.cpp
    Outcome.cpp
    RunExperiment.cpp
    SourceExcerpts.cpp
  LINK LoopsmithConfine LoopsmithParallel LoopsmithRules LoopsmithTrace)
set_property(SOURCE HostChecks.cpp PROPERTY COMPILE_DEFINITIONS
  LOOPSMITH_FORTRAN=$<BOOL:${LOOPSMITH_FORTRAN}>)
