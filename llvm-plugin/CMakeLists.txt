# Neither links LLVM: the plugin takes it from the program that loads it.
loopsmith_library(LoopsmithRecord SOURCES Record.cpp TripHints.cpp)
set_target_properties(LoopsmithRecord PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(LoopsmithPlugin MODULE ApplyHints.cpp Plugin.cpp Recorder.cpp)
target_link_libraries(LoopsmithPlugin PRIVATE LoopsmithRecord)
set_target_properties(LoopsmithPlugin PROPERTIES
  OUTPUT_NAME loopsmith-plugin PREFIX "")

file(CONFIGURE OUTPUT ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/loopsmith.cfg
  CONTENT "-gline-tables-only\n")
