loopsmith_library(LoopsmithVariants
  SOURCES
    AccessEditor.cpp
    InlineCalls.cpp
    LoopSlices.cpp
    MachineVariants.cpp
    Purpose.cpp
    Trace.cpp
    Variant.cpp
  LINK LoopsmithLoops LoopsmithPlanFormat)
