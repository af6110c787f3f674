loopsmith_library(LoopsmithLoops
  SOURCES
    ArrayNames.cpp
    ControlFlow.cpp
    Definitions.cpp
    JumpTables.cpp
    LoopBody.cpp
    LoopBound.cpp
    LoopForest.cpp
    NoReturn.cpp
    Streams.cpp
    SymbolicValues.cpp
  LINK LoopsmithIsa)
