loopsmith_library(LoopsmithTune
  SOURCES
    Bench.cpp
    Blocking.cpp
    BuildSteps.cpp
    Builder.cpp
    BuiltLoops.cpp
    Candidates.cpp
    Changes.cpp
    Confirmation.cpp
    CopyWorkspace.cpp
    FileStates.cpp
    HotNests.cpp
    Journal.cpp
    Judge.cpp
    NestPlan.cpp
    NestSearch.cpp
    NestTimes.cpp
    Observers.cpp
    Optimizer.cpp
    OtherConditions.cpp
    OverlayWorkspace.cpp
    PatchCheck.cpp
    RoundingOffers.cpp
    RunOutputs.cpp
    Schedule.cpp
    Settings.cpp
    SourceChanges.cpp
    SourceWords.cpp
    Trial.cpp
    ValueProfile.cpp
    Workspace.cpp
  LINK LoopsmithConfine LoopsmithResults LoopsmithRewrite)

# These are loaded into the user's processes, and use the C library alone.
add_library(loopsmith-compiler-watch MODULE preload/CompilerWatch.cpp)
add_library(loopsmith-slow-clock MODULE preload/SlowClock.cpp)
add_library(loopsmith-thread-count MODULE preload/ThreadCount.cpp)
foreach(library loopsmith-compiler-watch loopsmith-slow-clock
    loopsmith-thread-count)
  target_compile_options(${library} PRIVATE -fno-exceptions)
  target_link_options(${library} PRIVATE LINKER:--as-needed)
  add_dependencies(LoopsmithTune ${library})
endforeach()
