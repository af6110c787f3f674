# These are loaded into the user's processes, and use the C library alone.
add_library(loopsmith-compiler-watch MODULE CompilerWatch.cpp)
add_library(loopsmith-slow-clock MODULE SlowClock.cpp)
add_library(loopsmith-thread-count MODULE ThreadCount.cpp)
foreach(library loopsmith-compiler-watch loopsmith-slow-clock
    loopsmith-thread-count)
  target_compile_options(${library} PRIVATE -fno-exceptions)
  target_link_options(${library} PRIVATE LINKER:--as-needed)
endforeach()

# The compiler watch starts it in the place of a compiler.
add_executable(loopsmith-compile CompileCache.cpp)
set_target_properties(loopsmith-compile PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
