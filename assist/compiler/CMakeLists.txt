loopsmith_library(LoopsmithCompiler
  SOURCES
    Arguments.cpp
    CompileCommand.cpp
    Compiler.cpp
    ContentCache.cpp
    HarmlessFlags.cpp
    Preprocessing.cpp
    SourceCopies.cpp
  LINK LoopsmithLegality clang-cpp)
