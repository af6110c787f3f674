if(NOT LOOPSMITH_FORTRAN)
  loopsmith_library(LoopsmithFortran SOURCES Absent.cpp
    LINK LoopsmithCompiler LoopsmithLegality)
  return()
endif()

find_package(MLIR REQUIRED CONFIG HINTS ${LLVM_LIBRARY_DIR}/cmake/mlir)
find_package(Flang REQUIRED CONFIG HINTS ${LLVM_LIBRARY_DIR}/cmake/flang)

loopsmith_library(LoopsmithFortran
  SOURCES
    Allocations.cpp
    ArgumentSelectors.cpp
    ArrayMentions.cpp
    ArrayUses.cpp
    BlockBuilder.cpp
    CallSites.cpp
    CalleeCopy.cpp
    Evaluator.cpp
    Extents.cpp
    FileSearch.cpp
    Flags.cpp
    Flang.cpp
    FlangSymbols.cpp
    FortranDialect.cpp
    FortranHarness.cpp
    FortranRegion.cpp
    ImplicitNames.cpp
    Inclusions.cpp
    InlineExpansion.cpp
    Inlining.cpp
    Interleave.cpp
    LooseSums.cpp
    LowerCalls.cpp
    LowerDirectives.cpp
    LowerExpr.cpp
    LowerLoops.cpp
    LowerStmt.cpp
    Lowering.cpp
    Macros.cpp
    ModuleOutline.cpp
    MpiUsage.cpp
    OtherBuilds.cpp
    OuterDirectives.cpp
    Outlining.cpp
    Padding.cpp
    ParallelDirectives.cpp
    Parse.cpp
    PointerTests.cpp
    Reading.cpp
    RepeatedCalls.cpp
    Respelling.cpp
    Separation.cpp
    Shadowing.cpp
    SharedMemory.cpp
    SourceLines.cpp
    Sources.cpp
    Spelling.cpp
    StmtPrinter.cpp
    Subprogram.cpp
    SubscriptProof.cpp
    Surroundings.cpp
    SyntaxReader.cpp
    Tree.cpp
    Trivia.cpp
    UsedModules.cpp
    Writer.cpp
  LINK LoopsmithCompiler LoopsmithLegality FortranSemantics)
# Their speed does not matter, and optimizing doubles the time to build them.
set_source_files_properties(Flang.cpp FlangSymbols.cpp PROPERTIES
  COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS FLANG_LITTLE_ENDIAN=1)
