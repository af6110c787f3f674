if(NOT LOOPSMITH_FORTRAN)
  loopsmith_library(LoopsmithFortran SOURCES Absent.cpp
    LINK LoopsmithCompiler LoopsmithNest)
  return()
endif()

find_package(MLIR REQUIRED CONFIG HINTS ${LLVM_LIBRARY_DIR}/cmake/mlir)
find_package(Flang REQUIRED CONFIG HINTS ${LLVM_LIBRARY_DIR}/cmake/flang)

loopsmith_library(LoopsmithFortran
  SOURCES
    Aliases.cpp
    Allocations.cpp
    ArrayMentions.cpp
    ArraySyntax.cpp
    ArrayUses.cpp
    CallSites.cpp
    Dialect.cpp
    Dimensions.cpp
    Effects.cpp
    Evaluator.cpp
    Extents.cpp
    FileSearch.cpp
    Flags.cpp
    Flang.cpp
    FlangSymbols.cpp
    FortranNest.cpp
    ImplicitNames.cpp
    Inlining.cpp
    Interleave.cpp
    Jumps.cpp
    LoopHeads.cpp
    LooseSums.cpp
    Macros.cpp
    MpiCalls.cpp
    NestBuilder.cpp
    OtherBuilds.cpp
    OuterDirectives.cpp
    ParallelDirectives.cpp
    Parse.cpp
    PointerTests.cpp
    Procedure.cpp
    PureFunctions.cpp
    Reading.cpp
    Respelling.cpp
    Shadowing.cpp
    SharedMemory.cpp
    SourceLines.cpp
    SubscriptProof.cpp
    Tree.cpp
    Trivia.cpp
    Values.cpp
    Writer.cpp
  LINK LoopsmithCompiler LoopsmithNest FortranSemantics)
# Their speed does not matter, and optimizing doubles the time to build them.
set_source_files_properties(Flang.cpp FlangSymbols.cpp PROPERTIES
  COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS FLANG_LITTLE_ENDIAN=1)
