loopsmith_library(LoopsmithCompiler
  SOURCES
    Arguments.cpp
    CompileCommand.cpp
    Compiler.cpp
    HarmlessFlags.cpp
  LINK LoopsmithNest clang-cpp)
