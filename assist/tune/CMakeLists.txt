loopsmith_library(LoopsmithTune
  SOURCES
    Bench.cpp
    Builder.cpp
    Candidates.cpp
    HotNests.cpp
    Languages.cpp
    LoopOrders.cpp
    NestSearch.cpp
    Optimizer.cpp
    Reference.cpp
    Trial.cpp
    ValueProfile.cpp
    Workspace.cpp
  LINK LoopsmithTransforms LoopsmithC LoopsmithFortran LoopsmithAnalysis)

# These two are loaded into the user's processes, and use the C library alone.
add_library(loopsmith-compiler-watch MODULE preload/CompilerWatch.cpp)
add_library(loopsmith-slow-clock MODULE preload/SlowClock.cpp)
foreach(library loopsmith-compiler-watch loopsmith-slow-clock)
  target_compile_options(${library} PRIVATE -fno-exceptions)
  target_link_options(${library} PRIVATE LINKER:--as-needed)
  add_dependencies(LoopsmithTune ${library})
endforeach()
