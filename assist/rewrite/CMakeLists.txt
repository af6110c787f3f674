loopsmith_library(LoopsmithRewrite
  SOURCES
    Advice.cpp
    Exchanges.cpp
    Layouts.cpp
    Plan.cpp
    Project.cpp
    Reorientation.cpp
    ShadowTree.cpp
    Verify.cpp
  LINK LoopsmithTune)
