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
    HotNests.cpp
    Journal.cpp
    Judge.cpp
    NestPlan.cpp
    NestSearch.cpp
    NestTimes.cpp
    Optimizer.cpp
    PrintedNumber.cpp
    Reference.cpp
    Settings.cpp
    SourceChanges.cpp
    Trial.cpp
    ValueProfile.cpp
    Workspace.cpp
  LINK LoopsmithRewrite)

# These two are loaded into the user's processes, and use the C library alone.
add_library(loopsmith-compiler-watch MODULE preload/CompilerWatch.cpp)
add_library(loopsmith-slow-clock MODULE preload/SlowClock.cpp)
foreach(library loopsmith-compiler-watch loopsmith-slow-clock)
  target_compile_options(${library} PRIVATE -fno-exceptions)
  target_link_options(${library} PRIVATE LINKER:--as-needed)
  add_dependencies(LoopsmithTune ${library})
endforeach()
