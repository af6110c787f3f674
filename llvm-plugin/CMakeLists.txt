# Neither links LLVM: the plugin takes it from the program that loads it.
loopsmith_library(LoopsmithRecord SOURCES Record.cpp)
set_target_properties(LoopsmithRecord PROPERTIES POSITION_INDEPENDENT_CODE ON)
