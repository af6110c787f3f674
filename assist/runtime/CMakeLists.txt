# What the runtime shares with the front ends and with the evaluator.
add_library(LoopsmithRaceFormat INTERFACE)
loopsmith_expose_headers(LoopsmithRaceFormat INTERFACE)

# It is linked into the user's program by its path, so it has no soname. It
# brings its own C++ library, and exports nothing of that.
add_library(loopsmith-race MODULE
  Channel.cpp Entries.cpp HeapBlocks.cpp RegionRunner.cpp SavedState.cpp
  Threads.cpp)
target_link_libraries(loopsmith-race PRIVATE LoopsmithRaceFormat)
target_compile_options(loopsmith-race PRIVATE
  -O2 -fno-exceptions -fno-rtti -fvisibility=hidden)
target_link_options(loopsmith-race PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--as-needed,--gc-sections,--exclude-libs,ALL,-z,now,-z,defs)
