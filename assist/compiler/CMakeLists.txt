loopsmith_library(LoopsmithCompiler
  SOURCES
    CompileCommand.cpp
  LINK LoopsmithNest clang-cpp)
