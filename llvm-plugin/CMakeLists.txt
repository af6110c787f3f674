loopsmith_library(LoopsmithRecord SOURCES Record.cpp TripHints.cpp)

add_library(LoopsmithPlugin MODULE Entry.cpp)
set_target_properties(LoopsmithPlugin PROPERTIES
  OUTPUT_NAME loopsmith-plugin PREFIX "")

# It takes LLVM from the program that loads it.
add_library(LoopsmithPasses MODULE
  ApplyHints.cpp Passes.cpp Record.cpp Recorder.cpp TripHints.cpp)
loopsmith_expose_headers(LoopsmithPasses PRIVATE)
set_target_properties(LoopsmithPasses PROPERTIES
  OUTPUT_NAME loopsmith-passes PREFIX "")

file(CONFIGURE OUTPUT ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/loopsmith.cfg
  CONTENT "-gline-tables-only\n")
