if(NOT LOOPSMITH_FORTRAN)
  loopsmith_library(LoopsmithFortran SOURCES Absent.cpp LINK LoopsmithNest)
  return()
endif()

find_package(MLIR REQUIRED CONFIG HINTS ${LLVM_LIBRARY_DIR}/cmake/mlir)
find_package(Flang REQUIRED CONFIG HINTS ${LLVM_LIBRARY_DIR}/cmake/flang)

loopsmith_library(LoopsmithFortran
  SOURCES
    Allocations.cpp
    ArrayMentions.cpp
    ArraySyntax.cpp
    ArrayUses.cpp
    Dialect.cpp
    Dimensions.cpp
    Effects.cpp
    Evaluator.cpp
    Extents.cpp
    Flang.cpp
    FortranNest.cpp
    ImplicitNames.cpp
    Inlining.cpp
    Interleave.cpp
    Jumps.cpp
    LoopHeads.cpp
    MpiCalls.cpp
    NestBuilder.cpp
    OuterDirectives.cpp
    Parse.cpp
    PointerTests.cpp
    Procedure.cpp
    PureFunctions.cpp
    Reading.cpp
    Respelling.cpp
    SourceLines.cpp
    SubscriptProof.cpp
    Tree.cpp
    Trivia.cpp
    Values.cpp
    Writer.cpp
  LINK LoopsmithNest FortranSemantics)
# Its speed does not matter, and optimizing it doubles the time to build it.
set_source_files_properties(Flang.cpp PROPERTIES
  COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS FLANG_LITTLE_ENDIAN=1)
