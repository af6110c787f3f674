loopsmith_library(LoopsmithC
  SOURCES
    CNest.cpp
    CSyntax.cpp
    Capture.cpp
    CompileCommand.cpp
    Conditions.cpp
    CountedLoop.cpp
    Effects.cpp
    FileText.cpp
    GuardText.cpp
    Invariants.cpp
    KnownCalls.cpp
    NestBuilder.cpp
    NodePrinter.cpp
    Outline.cpp
    Parse.cpp
    Places.cpp
    Surroundings.cpp
    ValueModel.cpp
    Variables.cpp
  LINK LoopsmithNest clang-cpp)
set_source_files_properties(CompileCommand.cpp PROPERTIES COMPILE_DEFINITIONS
  CLANG_RESOURCES="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")
