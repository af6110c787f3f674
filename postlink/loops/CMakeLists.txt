loopsmith_library(LoopsmithLoops
  SOURCES
    ControlFlow.cpp
    Definitions.cpp
    JumpTables.cpp
    LoopBody.cpp
    LoopForest.cpp
    NoReturn.cpp
    Streams.cpp
    SymbolicValues.cpp
  LINK LoopsmithIsa)
