loopsmith_library(LoopsmithVariants
  SOURCES
    Purpose.cpp
    Trace.cpp
    Variant.cpp
  LINK LoopsmithLoops)
