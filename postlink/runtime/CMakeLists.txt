# The formats that the runtime shares with the tool.
add_library(LoopsmithPlanFormat INTERFACE)
loopsmith_expose_headers(LoopsmithPlanFormat INTERFACE)

if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()

# It lives in the user's process, so it needs only libc and exports nothing.
add_library(loopsmith-runtime MODULE Loader.cpp Probes.cpp)
target_link_libraries(loopsmith-runtime PRIVATE LoopsmithPlanFormat)
target_compile_options(loopsmith-runtime PRIVATE
  -O2 -fno-exceptions -fno-rtti -fno-stack-protector -fvisibility=hidden)
target_link_options(loopsmith-runtime PRIVATE
  LINKER:--as-needed,-z,initfirst,-z,now,-z,defs)
set_source_files_properties(Probes.cpp PROPERTIES
  COMPILE_OPTIONS -mgeneral-regs-only)
