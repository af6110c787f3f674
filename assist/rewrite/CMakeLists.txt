loopsmith_library(LoopsmithRewrite
  SOURCES
    Advice.cpp
    Exchanges.cpp
    Plan.cpp
    Project.cpp
    ShadowTree.cpp
    Verify.cpp
  LINK LoopsmithTune)
