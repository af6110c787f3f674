loopsmith_library(LoopsmithConfine
  SOURCES
    Landlock.cpp
    Places.cpp
    Sandbox.cpp
    Shadow.cpp
    View.cpp
  LINK LoopsmithSupport)

# These two run among the user's processes, and do without LLVM.
add_library(loopsmith-redirect MODULE Redirect.cpp Shadow.cpp)
target_compile_options(loopsmith-redirect PRIVATE
  -fno-exceptions -fno-threadsafe-statics)
target_link_options(loopsmith-redirect PRIVATE LINKER:--as-needed)
add_executable(loopsmith-guard RankGuard.cpp Landlock.cpp)
set_target_properties(loopsmith-guard PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
foreach(target loopsmith-redirect loopsmith-guard)
  loopsmith_expose_headers(${target} PRIVATE)
  add_dependencies(LoopsmithConfine ${target})
endforeach()
