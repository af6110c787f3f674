# The formats that the runtime shares with the tool.
add_library(LoopsmithPlanFormat INTERFACE)
loopsmith_expose_headers(LoopsmithPlanFormat INTERFACE)

if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()

add_library(LoopsmithRuntimeOptions INTERFACE)
target_link_libraries(LoopsmithRuntimeOptions INTERFACE LoopsmithPlanFormat)
# Probes change return addresses, so a process that loads them must not get a
# shadow stack. Some compilers would mark the library as fit for one.
target_compile_options(LoopsmithRuntimeOptions INTERFACE
  -O2 -fno-exceptions -fno-rtti -fno-stack-protector -fno-sanitize=all
  -fcf-protection=none -fvisibility=hidden -fasynchronous-unwind-tables)

add_library(LoopsmithProbes OBJECT Observe.cpp Probes.cpp Store.cpp)
set_target_properties(LoopsmithProbes PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(LoopsmithProbes PUBLIC LoopsmithRuntimeOptions)
set_source_files_properties(
  Embedded.cpp Faults.cpp Observe.cpp Probes.cpp Sandbox.cpp Store.cpp
  PROPERTIES COMPILE_OPTIONS "-mgeneral-regs-only;-fno-builtin")

# It lives in the user's process, so it needs only libc, and exports only what
# unwinders call.
add_library(loopsmith-runtime MODULE
  Faults.cpp Loader.cpp Sandbox.cpp Unwinding.cpp)
target_link_libraries(loopsmith-runtime PRIVATE LoopsmithProbes)
target_link_options(loopsmith-runtime PRIVATE
  LINKER:--as-needed,-z,initfirst,-z,now,-z,defs)

# It is never loaded: `instrument` copies its bytes.
add_library(loopsmith-embedded MODULE Embedded.cpp)
target_link_libraries(loopsmith-embedded PRIVATE LoopsmithProbes)
target_link_options(loopsmith-embedded PRIVATE -nostdlib LINKER:--eh-frame-hdr,-z,defs)
