loopsmith_library(LoopsmithCompiler
  SOURCES
    Arguments.cpp
    CompileCommand.cpp
    Compiler.cpp
  LINK LoopsmithNest clang-cpp)
