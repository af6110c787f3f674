loopsmith_library(LoopsmithLoops
  SOURCES
    ArrayNames.cpp
    ControlFlow.cpp
    DecodedFunction.cpp
    Definitions.cpp
    JumpTables.cpp
    LoopBody.cpp
    LoopBound.cpp
    LoopForest.cpp
    NoReturn.cpp
    RegisterValues.cpp
    Streams.cpp
    SymbolicValues.cpp
  LINK LoopsmithIsa)
