# The memory that the agent shares with the collector.
add_library(LoopsmithChannelFormat INTERFACE)
loopsmith_expose_headers(LoopsmithChannelFormat INTERFACE)

# It lives in the user's process, so it needs only libc, and exports only
# names that the C library or an OpenMP runtime has or looks for.
add_library(loopsmith-agent MODULE
  Agent.cpp
  Io.cpp
  Mpi.cpp
  MpiEntries.cpp
  MpiLibrary.cpp
  OpenMp.cpp
  Shmem.cpp
  Sites.cpp
  SpareStack.cpp
  Timer.cpp
  Trace.cpp
  Wrappers.cpp)
target_link_libraries(loopsmith-agent PRIVATE
  LoopsmithChannelFormat LoopsmithPlanFormat)
find_file(OMP_TOOLS_HEADER omp-tools.h REQUIRED
  HINTS ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include)
# Its folder also holds Clang's own headers, which other compilers must not see.
configure_file(${OMP_TOOLS_HEADER} ompt/omp-tools.h COPYONLY)
target_include_directories(loopsmith-agent SYSTEM PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR}/ompt)
target_compile_options(loopsmith-agent PRIVATE
  -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics -fvisibility=hidden
  -fasynchronous-unwind-tables -ftls-model=initial-exec)
target_link_options(loopsmith-agent PRIVATE
  -static-libgcc LINKER:--as-needed,--exclude-libs=ALL,-z,now,-z,defs
  LINKER:-z,start-stop-visibility=hidden)
