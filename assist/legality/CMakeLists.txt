find_path(ISL_INCLUDE_DIR isl/set.h REQUIRED)
find_library(ISL_LIBRARY isl REQUIRED)

loopsmith_library(LoopsmithLegality
  SOURCES
    Accessors.cpp
    Aliasing.cpp
    Analysis.cpp
    Barriers.cpp
    CallSummary.cpp
    Calls.cpp
    DataSharing.cpp
    Dependence.cpp
    Effects.cpp
    Guard.cpp
    GuardSimplifier.cpp
    IndexArrays.cpp
    IndexLists.cpp
    IndexScans.cpp
    Inductions.cpp
    IntegerSystem.cpp
    Integers.cpp
    Invariants.cpp
    Linearized.cpp
    LoopLimits.cpp
    Overflow.cpp
    Overlap.cpp
    OwnMemory.cpp
    Places.cpp
    Proof.cpp
    Races.cpp
    RangeProof.cpp
    Ranges.cpp
    Reductions.cpp
    Region.cpp
    RegionState.cpp
    Scalars.cpp
    ScratchArrays.cpp
    Shadowing.cpp
    Shorthands.cpp
    Sites.cpp
    ThreadSafety.cpp
    Threads.cpp
    ValuesAt.cpp
    VariableSteps.cpp
    Version.cpp
    Walks.cpp
  # libLLVM exports Polly's own copy of isl, so ours must come before it.
  LINK ${ISL_LIBRARY} LoopsmithProgram LoopsmithRaceFormat)
target_include_directories(LoopsmithLegality SYSTEM PUBLIC ${ISL_INCLUDE_DIR})
