loopsmith_library(LoopsmithEdit
  SOURCES Diff.cpp Edit.cpp
  LINK LoopsmithSupport)
